package dispatch

import (
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/supervise"
)

// limitAll counts the call against the rates of its account and its credential, and
// then the workspace's, so that a caller who is over its own uses none of that. The
// result tells of the one that has least left.
func (c *call) limitAll() error {
	var tightest op.RateState
	for _, o := range c.Caller.Oversight {
		if o.RateLimit == nil {
			continue
		}
		verdict := c.p.limiter.Take(o.HolderID, *o.RateLimit)
		if tightest.Limit == 0 || verdict.Remaining < tightest.Remaining || !verdict.Allowed {
			tightest = op.RateState{Limit: *o.RateLimit, Remaining: verdict.Remaining, ResetSeconds: int(math.Ceil(verdict.Reset.Seconds()))}
		}
		if c.result.Rate = tightest; !verdict.Allowed {
			return fault.RetryAfter(fault.RateLimited, verdict.Reset, "This caller has made its own %d requests for the minute.", *o.RateLimit)
		}
	}
	err := c.limit()
	if err == nil && tightest.Limit > 0 && tightest.Remaining < c.result.Rate.Remaining {
		c.result.Rate = tightest
	}
	return err
}

// requestApproval stores the approval that a call was held back for, with the call's
// key, and returns the call's error. It reports whether the call's files were kept.
func (c *call) requestApproval(ctx context.Context, held *supervise.Held, call supervise.Call, k key) (kept bool, err error) {
	c.result, c.event.Job, c.Judged = op.Result{Rate: c.result.Rate}, "", true
	defer func() { c.Judged = false }()
	held.LookUp(ctx, &c.Request)
	var refusal *fault.Error
	err = c.p.Audit.Write(ctx, &c.Request, func(tx *handler.Tx) error {
		if first, err := k.claim(ctx, tx); err != nil {
			return err
		} else if first != nil {
			return decidedMeanwhile()
		}
		a, made, err := c.p.Approvals.Request(ctx, tx, call, held)
		if err != nil {
			return err
		}
		if a.Status = supervise.Pending; !a.DecidedAt.IsZero() {
			return decidedMeanwhile()
		}
		kept, refusal = made, a.Refusal(c.BaseURL)
		return k.store(ctx, tx, storedResult{status: http.StatusForbidden, approval: a.ID})
	})
	if _, refused := errors.AsType[*fault.Error](err); err != nil {
		return kept && !refused, err
	}
	return kept, refusal
}

func decidedMeanwhile() error {
	return fault.Newf(fault.Conflict, "The same call was decided on while this one was being checked.").
		WithRemediation("Look for its outcome with approvals.list before you send it again.")
}

// keepBody stores the body of a call that may be held back, which could not be read
// a second time, and has the call read that copy. The file is nil for any other call.
func (c *call) keepBody(ctx context.Context) (body *file.File, closeBody func(), err error) {
	if c.Body == nil || !c.Operation.Body || !supervise.Names(c.Caller, c.Operation.ID, "files.create") {
		return nil, func() {}, nil
	}
	f, err := c.p.Queue.Files.Upload(ctx, c.Caller, "body", c.Body)
	if err != nil {
		return nil, nil, err
	}
	content, err := c.p.Queue.Files.Open(ctx, f)
	if err != nil {
		c.p.Queue.Files.Discard(ctx, f)
		return nil, nil, err
	}
	c.Body = content
	return &f, func() { content.Close() }, nil
}

// stoppedAtGate reports whether a transaction was rolled back for its changes, after
// its function had made them.
func stoppedAtGate(err error) bool {
	_, held := errors.AsType[*supervise.Held](err)
	return held || errors.Is(err, fault.BudgetExceeded)
}
