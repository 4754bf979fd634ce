package job

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/supervise"
)

// review has a supervised caller's job judged whole, by its dry run, unless an earlier
// attempt has begun the work. Given is the input as it was sent, and args the same
// with its files ready.
func (a *attempt) review(ctx context.Context, r *handler.Request, given, args schema.Args) (*supervise.Review, error) {
	review, err := a.q.Approvals.Review(ctx, r, a.ID)
	if err != nil || a.checkpoint != nil {
		return review, err
	}
	dry := *r
	dry.Options.DryRun = true
	if _, err := r.Operation.Handler.(handler.JobFunc)(ctx, previewWork{a, &dry, review}, args); err != nil {
		return nil, err
	}
	review.Preview(&handler.Tx{Request: &dry}) // for the rights that it needed between chunks

	var approval *supervise.Stored
	judged := *r
	judged.Judged = true
	err = a.q.Audit.Write(ctx, &judged, func(tx *handler.Tx) (err error) {
		if err := a.fence(ctx, tx.DB); err != nil {
			return err
		}
		approval, err = review.Clear(ctx, tx, given)
		return err
	})
	if err != nil || approval == nil {
		return review, err
	}
	approval.Status = supervise.Pending // if it was decided this very moment, waiting for it says so
	return nil, approval.Refusal(r.BaseURL)
}

// A previewWork is the [handler.Work] of that dry run.
type previewWork struct {
	attempt *attempt
	request *handler.Request
	review  *supervise.Review
}

func (w previewWork) Request() *handler.Request { return w.request }

func (previewWork) Resume(any) error { return nil }

func (previewWork) Progress(float64) {}

func (w previewWork) Preview(c handler.Change) {
	w.review.Preview(&handler.Tx{Request: w.request, Changes: []handler.Change{c}})
}

func (w previewWork) Commit(ctx context.Context, fn func(*handler.Tx) (any, error)) error {
	var last *handler.Tx
	err := w.attempt.q.Audit.Write(ctx, w.request, func(tx *handler.Tx) error {
		if _, err := fn(tx); err != nil {
			return err
		}
		last = tx
		return errPreviewed
	})
	if !errors.Is(err, errPreviewed) {
		return err
	}
	w.review.Preview(last)
	return ctx.Err()
}

func (previewWork) Deliver([]op.FileInfo) {}
