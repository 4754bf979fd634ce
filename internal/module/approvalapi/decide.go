package approvalapi

import (
	"cmp"
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

func decision(spec op.Spec) op.Spec {
	spec.Only, spec.Errors = []op.Interface{op.REST, op.CLI, op.Console}, []fault.Code{fault.ResourceNotFound, fault.Conflict}
	return spec
}

// checkPerson refuses all but a person's own request for this very operation.
func checkPerson(r *handler.Request, id string) error {
	if supervise.IsPerson(r) && r.Operation.ID == id {
		return nil
	}
	return fault.Newf(fault.Forbidden, "Only a person decides on an approval. No token, grant or automation can.").
		WithRemediation("Ask a person to open %s/console/approvals, and wait with approvals.get.", r.BaseURL)
}

// checkOpen says why the caller cannot decide on an approval now, or returns nil.
func checkOpen(ctx context.Context, r *handler.Request, h db.Handle, a supervise.Stored) error {
	if err := cmp.Or(checkVisible(r, a), a.MayDecide(ctx, r, h)); err != nil || a.Status == supervise.Pending {
		return err
	}
	return fault.Exists(a.ID, "This approval is no longer pending: its status is %s.", a.Status).WithRemediation("See how it ended with approvals.get.")
}

func lockOpen(ctx context.Context, tx *handler.Tx, id string) (supervise.Stored, error) {
	a, err := supervise.Lock(ctx, tx.DB, id)
	if err != nil {
		return a, err
	}
	return a, checkOpen(ctx, tx.Request, tx.DB.Handle, a)
}

func (m module) close(ctx context.Context, tx *handler.Tx, a supervise.Stored) (supervise.Approval, error) {
	if err := m.jobs.Approvals.Close(ctx, tx, &a); err != nil {
		return supervise.Approval{}, err
	}
	a, err := supervise.Load(ctx, tx.DB.Handle, a.ID) // a purge has erased what it showed
	if err != nil {
		return supervise.Approval{}, err
	}
	return show(ctx, tx.Request, tx.DB.Handle, a)
}

func (m module) reject() *op.Operation {
	type input struct {
		byID
		Reason string `json:"reason" is:"max=1000" doc:"Why not, for the agent and its user to read."`
	}
	const id = "approvals.reject"
	return handler.Mutation(decision(op.Spec{
		ID: id, Route: "POST /v1/approvals/{id}/reject", Example: `{"id": "apr_01jf3m8x5kq2v7w9y0z4a6b8cd", "reason": "She is still a customer."}`,
		Summary:     "Refuse a call that waits for approval.",
		Description: "Only a person may, in a session or on the host.",
	}), func(ctx context.Context, tx *handler.Tx, in input) (supervise.Approval, error) {
		if err := checkPerson(tx.Request, id); err != nil {
			return supervise.Approval{}, err
		}
		a, err := lockOpen(ctx, tx, in.ID)
		if err != nil {
			return supervise.Approval{}, err
		}
		a.Status, a.Reason = supervise.Rejected, in.Reason
		return m.close(ctx, tx, a)
	})
}

// approve makes the call in the transaction that closes its approval. So it is made
// exactly once, however many approve and whenever the process dies.
func (m module) approve() *op.Operation {
	const id = "approvals.approve"
	return handler.Staged(decision(op.Spec{
		ID: id, Route: "POST /v1/approvals/{id}/approve", Example: example, Destructive: true,
		Summary: "Approve a call that was held back, which then runs with its asker's rights.",
		Description: "Only a person may, in a session or on the host, and only one who could make the call unasked. " +
			"If a record has changed since the preview, the status is failed and nothing changes.",
	}), func(ctx context.Context, r *handler.Request, in byID) (*heldCall, error) {
		if err := checkPerson(r, id); err != nil {
			return nil, err
		}
		a, err := find(ctx, r, in.ID)
		if err != nil {
			return nil, err
		}
		if a.Status != supervise.Pending { // the transaction says so, unless this is a replay
			return &heldCall{approval: a}, nil
		}
		if err := a.MayDecide(ctx, r, r.DB); err != nil {
			return nil, err
		}
		return m.stage(ctx, r, a)
	}, func(ctx context.Context, tx *handler.Tx, call *heldCall) (supervise.Approval, error) {
		a, err := lockOpen(ctx, tx, call.approval.ID)
		if err != nil {
			return supervise.Approval{}, err
		}
		if err := m.run(ctx, tx, call, &a); err != nil {
			return supervise.Approval{}, err
		}
		return m.close(ctx, tx, a)
	})
}
