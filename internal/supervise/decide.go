package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// IsPerson reports whether a request is a person's own: in a session, or on the host.
// An agent that runs 'bureau mcp' on the host is not.
func IsPerson(r *handler.Request) bool {
	return r.Caller.Method == op.BySession || r.Caller.Method == op.ByHost && r.Origin.Interface != op.MCP
}

// MayDecide says why a person could not make an approval's call unasked, or returns nil.
func (a Stored) MayDecide(ctx context.Context, r *handler.Request, h db.Handle) error {
	refuse := func(why string) error {
		return fault.Newf(fault.Forbidden, "You could not make this call yourself: %s.", why).WithRemediation("Leave the decision to someone who could, such as an owner.")
	}
	if a.AdminsOnly && !r.Caller.IsAdmin() {
		return refuse("it takes an admin")
	}
	needed := appendNew([]string{a.Operation}, a.Preview.Permits...)
	for _, guard := range a.Preview.Guards {
		needed = appendNew(needed, handler.GuardOperation(guard))
	}
	for _, id := range appendNew(needed, a.Preview.Operations...) {
		if r.Catalog.ByID(id) != nil && !r.May(id) && (r.Caller.Workspace.Has(r.Catalog.ByID(id).Module) || !r.Caller.IsAdmin()) {
			return refuse("you may not call " + id)
		}
	}
	if _, over := overLimit(r.Caller, a.Preview.Records); over || Names(r.Caller, a.Preview.Operations...) {
		return refuse("you would need approval too")
	}
	if o := r.Catalog.ByID(a.Operation); o != nil && o.Access >= op.Admins { // where an owner may do more than an admin
		return auth.MayRevoke(ctx, h, r.Caller, a.AccountID)
	}
	return nil
}

// Changed returns the error for a call that would no longer do what was approved.
// The subject may be empty.
func Changed(subject string) error {
	return fault.Newf(fault.VersionConflict, "%s has changed since the call was previewed, so it would not do what was approved.", cmp.Or(subject, "Something")).
		WithRemediation("Read the records again. If the change is still wanted, send it with a new idempotency key to ask again.")
}

// CheckLookedUp fails if a subject that [Held.LookUp] read has changed since.
func (a Stored) CheckLookedUp(ctx context.Context, r *handler.Request) error {
	for _, c := range a.Changes {
		if was, ok := a.Preview.LookedUp[c.ID]; ok && c.After == nil && hash(string(lookUp(ctx, r, a.Preview.Guards[c.Type], c.ID))) != was {
			return Changed(c.ID)
		}
	}
	return nil
}

// Confirm takes the place of [Gate] in the transaction that makes an approved call.
// It fails unless the changes are those that the person saw, and within the budgets.
func (a Stored) Confirm(ctx context.Context, tx *handler.Tx) error {
	t := newTally(tx.Request)
	cost := t.addAll(tx)
	if t.Digest != a.Preview.Digest && tx.Operation.Kind != op.KindJob { // which its Review compares
		return a.changed(tx.Changes)
	}
	return charge(ctx, tx, cost, "")
}

// changed names the record that differs from the preview, if that lists it.
func (a Stored) changed(now []handler.Change) error {
	for _, c := range now {
		i := slices.IndexFunc(a.Changes, func(seen Change) bool { return seen.ID == c.SubjectID })
		var is, was struct{ Version int64 }
		if i >= 0 && json.Unmarshal(c.Before, &is) == nil && json.Unmarshal(a.Changes[i].Before, &was) == nil && is != was {
			e := fault.From(Changed(c.SubjectID))
			e.CurrentVersion = is.Version
			return e
		}
	}
	return Changed("")
}

// Close stores the decision on an approval that the transaction has locked: its status
// and what goes with that.
func (s *Service) Close(ctx context.Context, tx *handler.Tx, a *Stored) error {
	if a.DecidedAt = tx.Now; a.Status != Expired {
		a.DecidedBy = tx.Caller.AccountID
	}
	a.record(tx, "decided")
	err := tx.DB.Exec(ctx, `UPDATE approvals SET status = ?, reason = ?, decided_by = ?, decided_at = ?, request_id = ?, result = ?, job_id = ?, error = ?, payload = NULL
		WHERE workspace_id = :workspace AND id = ?`,
		string(a.Status), a.Reason, db.Null(&a.DecidedBy), a.DecidedAt, db.Null(&a.RequestID), db.JSON(&a.Result), db.Null(&a.JobID), db.JSON(&a.Error), a.ID)
	if err != nil {
		return err
	}
	return s.Files.Release(ctx, tx.DB, a.ID)
}

// Expire closes the approvals that nobody decided on in time, and forgets the old.
func (s *Service) Expire(ctx context.Context, now time.Time) error {
	type due struct{ workspace, id string }
	all, err := db.All(ctx, s.DB.Global(), func(row db.Scanner) (d due, err error) {
		err = row.Scan(&d.workspace, &d.id)
		return d, err
	}, `SELECT workspace_id, id FROM approvals WHERE status = 'pending' AND expires_at <= ?`, now)
	for _, d := range all {
		err = errors.Join(err, s.expire(ctx, d.workspace, d.id))
	}
	return errors.Join(err, s.DB.Prune(ctx, "approvals", "id", `id < ? AND status <> 'pending'`, ids.Floor("apr", now.Add(-retention))))
}

func (s *Service) expire(ctx context.Context, workspace, id string) error {
	return s.Audit.WriteAsSystem(ctx, workspace, "approvals.reject", func(tx *handler.Tx) error {
		a, err := Lock(ctx, tx.DB, id)
		if err != nil || !a.DecidedAt.IsZero() {
			return err
		}
		a.Status = Expired
		return s.Close(ctx, tx, &a)
	})
}
