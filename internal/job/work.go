package job

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// runWork runs the function of a [handler.Job], in this process.
func (a *attempt) runWork(ctx context.Context, r *handler.Request, args schema.Args, dir string) (outcome, error) {
	if limit := a.timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fault.TimedOut(limit))
		defer cancel()
	}
	given := args
	args, err := op.MapFiles(r.Operation, args, func(_, id string) (op.File, error) { return a.input(ctx, id, dir) })
	result := newResult()
	w := work{attempt: a, request: r, result: result}
	if err == nil && r.Caller.Supervised() && !a.payload.DryRun {
		w.review, err = a.review(ctx, r, given, args)
	}
	if err == nil {
		result.Info, err = r.Operation.Handler.(handler.JobFunc)(ctx, w, args)
	}
	if err == nil {
		result.Warnings = append(result.Warnings, slices.Compact(r.Warnings)...)
		return outcome{result: result}, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return outcome{}, err
}

// work implements [handler.Work].
type work struct {
	attempt *attempt
	request *handler.Request
	result  *op.JobResult
	// review is nil unless the caller is supervised.
	review *supervise.Review
}

func (w work) Deliver(files []op.FileInfo) { w.result.Files = append(w.result.Files, files...) }

func (work) Preview(handler.Change) {}

func (w work) Request() *handler.Request { return w.request }

func (w work) Progress(fraction float64) { w.attempt.report(fraction) }

func (w work) Resume(checkpoint any) error {
	if w.attempt.checkpoint == nil {
		return nil
	}
	return json.Unmarshal(w.attempt.checkpoint, checkpoint)
}

var errPreviewed = errors.New("the transaction was a preview")

// Commit authorises each chunk afresh, so that a revoked token stops its job.
func (w work) Commit(ctx context.Context, fn func(*handler.Tx) (any, error)) error {
	a := w.attempt
	r, err := a.reauthorize(ctx)
	if err != nil {
		return err
	}
	var reached json.RawMessage
	judged := func() {}
	r.Judged = w.review != nil
	err = a.q.Audit.Write(ctx, r, func(tx *handler.Tx) error {
		if err := a.fence(ctx, tx.DB); err != nil {
			return err
		}
		checkpoint, err := fn(tx)
		if err != nil {
			return err
		}
		if a.payload.DryRun {
			return errPreviewed
		}
		if w.review != nil {
			if judged, err = w.review.Chunk(ctx, tx); err != nil {
				return err
			}
		}
		if reached, err = json.Marshal(checkpoint); err != nil {
			return err
		}
		return a.lease.Update(ctx, tx.DB, `checkpoint = ?, losses = 0`, db.JSON(&reached))
	})
	if err == nil || errors.Is(err, errPreviewed) {
		for _, warning := range r.Warnings {
			w.request.Warnf("%s", warning)
		}
	}
	switch {
	case err == nil:
		judged()
		a.checkpoint, a.lease.Losses = reached, 0 // a job that gets on is not given up
	case errors.Is(err, errPreviewed):
		return nil
	}
	return err
}
