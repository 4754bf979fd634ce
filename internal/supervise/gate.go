// Package supervise lets an agent be left alone: it holds calls back for a person's
// approval, and keeps callers within their daily budgets.
//
// It judges changes, not the names of operations. [Gate] sees each transaction of a
// supervised caller before it commits, so a batch, a merge or an undo is held like
// the delete within it. A job commits in chunks, so it is judged whole by its dry
// run; see [Review]. Callers with no supervision never get here.
package supervise

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

// Gate charges a transaction's changes to its caller's budgets, and fails with a
// [*Held] if they need approval.
func Gate(ctx context.Context, tx *handler.Tx) error {
	if tx.Continues || tx.Operation.Access == op.Public || tx.Operation.Access == op.Personal {
		return nil // it was judged by its Deferred, or concerns only the person's own sign-in
	}
	t, err := tallyAndCharge(ctx, tx)
	if err != nil {
		return err
	}
	return t.held()
}

func tallyAndCharge(ctx context.Context, tx *handler.Tx) (*tally, error) {
	t := newTally(tx.Request)
	return t, charge(ctx, tx, t.addAll(tx), "")
}

// Foretell is [Gate] for a dry run, which only warns of an approval.
func Foretell(ctx context.Context, tx *handler.Tx) error {
	if !tx.Caller.Supervised() {
		return nil
	}
	t, err := tallyAndCharge(ctx, tx)
	if held, ok := errors.AsType[*Held](t.held()); ok {
		tx.Warnf("Without dry_run a person must approve this call, because %s.", held.preview.Why)
	}
	return err
}

// Held is the error of a transaction whose changes need approval. It is rolled back,
// and whoever knows the call passes this to [Service.Request].
type Held struct {
	preview Preview
	changes []Change
}

func (h *Held) Error() string { return "held for approval, because " + h.preview.Why }

// Unwrap returns what a caller is told where no approval can be requested.
func (h *Held) Unwrap() error {
	return fault.Newf(fault.Conflict, "The work stopped where it needs an approval that it did not need when it began, because %s.", h.preview.Why).
		WithRemediation("Send the call again with a new idempotency key, to ask for approval of the rest.")
}
