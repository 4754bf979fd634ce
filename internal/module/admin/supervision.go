package admin

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// amend sets the supervision that is given, and removes the settings that are named.
func (a *Account) amend(s op.Supervision, remove []string) {
	if s.Approve != nil {
		a.Approve = s.Approve
	}
	a.ApproveOver, a.RateLimit = cmp.Or(s.ApproveOver, a.ApproveOver), cmp.Or(s.RateLimit, a.RateLimit)
	a.DailyChanges, a.DailyRuns = cmp.Or(s.DailyChanges, a.DailyChanges), cmp.Or(s.DailyRuns, a.DailyRuns)
	lists := map[string]*[]string{"allow": &a.Allow, "deny": &a.Deny, "approve": &a.Approve}
	numbers := map[string]**int{"approve_over": &a.ApproveOver, "daily_changes": &a.DailyChanges, "daily_runs": &a.DailyRuns, "rate_limit": &a.RateLimit}
	for _, name := range remove {
		switch {
		case lists[name] != nil:
			*lists[name] = nil
		case numbers[name] != nil:
			*numbers[name] = nil
		default:
			a.DisplayName = ""
		}
	}
}

// checkUnsupervised refuses a supervised caller what would get it, or another, out
// from under supervision.
func checkUnsupervised(c *op.Caller, doing string) error {
	if !c.Supervised() {
		return nil
	}
	return fault.Newf(fault.Forbidden, "A caller that has approval rules, budgets or a rate of its own may not %s.", doing).
		WithRemediation("Ask an admin who has none.")
}

func maySupervise(c *op.Caller, before, after Account) error {
	if bytes.Equal(schema.Marshal(before.Supervision), schema.Marshal(after.Supervision)) {
		return nil
	}
	return checkUnsupervised(c, "change an account's")
}

// mayBringPerson refuses a supervised caller a person, who could then approve its calls.
func mayBringPerson(c *op.Caller) error { return checkUnsupervised(c, "make or add a person") }

func (m module) pauseAccount() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.pause", Route: "POST /v1/admin/accounts/{id}/pause", Destructive: true,
		Summary:     "Stop an account at once, with its jobs and automations.",
		Description: "Its credentials stay, and accounts.resume lets it go on.",
		Example:     `{"id": "importer"}`, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in byAccount) (Account, error) {
		a, err := m.setPaused(ctx, tx, in.ID, "account.paused", tx.Now)
		if err != nil {
			return a, err
		}
		if a.ID == tx.Caller.AccountID {
			return a, fault.Exists(a.ID, "You cannot pause your own account.").WithRemediation("Ask another admin, or revoke the credential.")
		}
		return a, job.Suspend(ctx, tx.DB, a.ID)
	})
}

func (m module) resumeAccount() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.resume", Route: "POST /v1/admin/accounts/{id}/resume", Summary: "Let a paused account and its jobs go on.",
		Example: `{"id": "importer"}`, Errors: []fault.Code{fault.NotFound},
	}), func(ctx context.Context, tx *handler.Tx, in byAccount) (Account, error) {
		if err := checkUnsupervised(tx.Caller, "resume an account"); err != nil {
			return Account{}, err
		}
		return m.setPaused(ctx, tx, in.ID, "account.resumed", time.Time{})
	})
}

func (m module) setPaused(ctx context.Context, tx *handler.Tx, ref, event string, since time.Time) (Account, error) {
	before, err := lockAccount(ctx, tx, ref)
	if err != nil || before.PausedAt.IsZero() == since.IsZero() {
		return before, err
	}
	a := before
	a.PausedAt = since
	record(m, tx, handler.Change{Type: event, SubjectID: a.ID, Guard: "accounts.get"}, &before, &a)
	return a, tx.DB.Exec(ctx, `UPDATE members SET paused_at = ? WHERE workspace_id = :workspace AND account_id = ?`, since, a.ID)
}

func accountBudgets() *op.Operation {
	return handler.Query(administrative(op.Spec{
		ID: "accounts.budgets", Route: "GET /v1/admin/accounts/{id}/budgets", Shows: "accounts.get",
		Summary: "List what an account, its tokens and its grants have left of their budgets today.",
		Example: `{"id": "importer"}`, Errors: []fault.Code{fault.NotFound},
	}), func(ctx context.Context, r *handler.Request, in byAccount) (page op.Page[supervise.Budget], err error) {
		a, err := findAccount(ctx, r.DB, in.ID)
		if err != nil {
			return page, err
		}
		oversight, err := db.All(ctx, r.DB, func(row db.Scanner) (o op.Oversight, err error) {
			err = row.Scan(&o.HolderID, db.JSON(&o.Supervision))
			return o, err
		}, `SELECT id, supervision FROM grants WHERE workspace_id = :workspace AND account_id = ? AND expires_at > ?`, a.ID, r.Now)
		if err != nil {
			return page, err
		}
		err = r.DB.Each(ctx, func(row db.Scanner) error {
			var ofToken []op.Oversight
			err := row.Scan(db.JSON(&ofToken))
			oversight = append(oversight, ofToken...)
			return err
		}, `SELECT supervision FROM tokens WHERE workspace_id = :workspace AND account_id = ? AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?)`, a.ID, r.Now)
		if err == nil {
			page.Items, err = supervise.Budgets(ctx, r.DB, &r.Caller.Workspace, append(oversight, op.Oversight{HolderID: a.ID, Supervision: a.Supervision}))
		}
		return page, err
	})
}
