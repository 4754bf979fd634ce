package dispatch

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/supervise"
)

// errPreviewed rolls back the transaction of a dry run.
var errPreviewed = errors.New("the transaction was a preview")

// mutate makes a write. Its change, its key and its history commit together.
func (c *call) mutate(ctx context.Context, stage handler.StageFunc, args schema.Args) error {
	changed := false
	defer func() { c.rollbackUnlessChanged(changed) }()
	body, closeBody, err := c.keepBody(ctx)
	if err != nil {
		return err
	}
	bodyKept := false
	defer func() {
		if closeBody(); body != nil && !bodyKept {
			c.p.Queue.Files.Discard(ctx, *body)
		}
	}()
	commit, err := stage(ctx, &c.Request, args)
	if err != nil {
		return err
	}
	k, err := c.keyFor(args)
	if err != nil {
		return err
	}
	err = c.p.Audit.Write(ctx, &c.Request, func(tx *handler.Tx) error {
		first, err := k.claim(ctx, tx)
		if err != nil {
			return err
		}
		if first != nil {
			c.replay(first)
		} else if err := c.change(ctx, tx, commit, k); err != nil {
			return err
		}
		changed = first == nil
		return audit.Store(ctx, tx.DB, c.outcome())
	})
	changed = changed && !stoppedAtGate(err)
	if held, ok := errors.AsType[*supervise.Held](err); ok {
		call := supervise.Call{Args: args}
		if body != nil {
			call.Lent, call.BodyID = []file.File{*body}, body.ID
		}
		bodyKept, err = c.requestApproval(ctx, held, call, k)
		return err
	}
	if errors.Is(err, errPreviewed) {
		c.result.Status, c.result.DryRun, c.keep = http.StatusOK, true, true
		return nil
	} else if err != nil {
		c.result = op.Result{Rate: c.result.Rate}
	}
	return err
}

func (c *call) change(ctx context.Context, tx *handler.Tx, commit handler.Commit, k key) (err error) {
	if c.result.Answer, err = commit(ctx, tx); err != nil {
		return err
	}
	if c.Options.DryRun {
		// A secret that was never stored would only mislead.
		c.result.Data, err = c.Operation.Output.Redact(c.result.Data)
		return cmp.Or(err, supervise.Foretell(ctx, tx), errPreviewed)
	}
	c.result.Status = cmp.Or(c.Operation.Status, http.StatusOK)
	data, err := c.Operation.Output.Redact(c.result.Data)
	if err != nil {
		return err
	}
	return k.store(ctx, tx, storedResult{status: c.result.Status, data: data})
}

func (c *call) replay(first *storedResult) {
	c.result.Replayed, c.result.Status, c.result.Data = true, first.status, first.data
	c.event.ReplayOf, c.Warnings = first.request, first.warnings
}

// rollbackUnlessChanged undoes what was staged, unless its change may have been made.
func (c *call) rollbackUnlessChanged(changed bool) {
	if changed {
		return
	}
	for _, abort := range c.Aborts {
		abort()
	}
}
