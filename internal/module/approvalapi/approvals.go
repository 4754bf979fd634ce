// Package approvalapi declares the operations on the calls that wait for a person.
package approvalapi

import (
	"context"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

const example = `{"id": "apr_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

type module struct{ jobs *job.Queue }

// Operations returns the package's declarations.
func Operations(jobs *job.Queue) []*op.Operation {
	m := module{jobs}
	return []*op.Operation{list(), count(), m.get(), m.approve(), m.reject()}
}

type byID struct {
	ID string `json:"id" is:"required,max=100" doc:"The approval's id."`
}

// visible returns the condition for the approvals that a caller may know of: its own
// account's, any for an admin, and for another person those on records alone.
func visible(r *handler.Request) (string, []any) {
	return `(a.account_id = ? OR ? OR ? AND NOT a.admins_only)`, []any{r.Caller.AccountID, r.Caller.IsAdmin(), isColleague(r)}
}

func isColleague(r *handler.Request) bool {
	return supervise.IsPerson(r) && r.Caller.Role != op.ReadOnly
}

func checkVisible(r *handler.Request, a supervise.Stored) error {
	if a.AccountID == r.Caller.AccountID || r.Caller.IsAdmin() || isColleague(r) && !a.AdminsOnly {
		return nil
	}
	return fault.NoResource("approval", a.ID)
}

func find(ctx context.Context, r *handler.Request, id string) (supervise.Stored, error) {
	a, err := supervise.Load(ctx, r.DB, id)
	if err != nil {
		return a, err
	}
	return a, checkVisible(r, a)
}

// show returns an approval without the data that the caller may not read.
func show(ctx context.Context, r *handler.Request, h db.Handle, a supervise.Stored) (supervise.Approval, error) {
	shown := a.Approval
	mayRead := func(eventType string) bool { return r.Sees(a.Preview.Guards[eventType], a.AccountID) }
	shown.Changes = slices.Clone(a.Changes)
	for i, c := range shown.Changes {
		if !mayRead(c.Type) {
			shown.Changes[i].Before, shown.Changes[i].After = nil, nil
		}
	}
	if a.Status == supervise.Rejected || a.Status == supervise.Expired {
		shown.Error = a.Refusal(r.BaseURL).Stamp(r.ID, r.BaseURL)
	}
	// The asker's own credential sent the arguments, and the result was made for it.
	readsAll := r.May(a.Operation) && !slices.ContainsFunc(a.Preview.Permits, func(id string) bool { return !r.May(id) })
	for eventType := range a.Preview.Guards {
		readsAll = readsAll && (mayRead(eventType) || a.CredentialID == r.Caller.CredentialID)
	}
	if !readsAll {
		if shown.Arguments, shown.Result = nil, nil; a.Status == supervise.Failed {
			shown.Error = fault.New(a.Error.Code).Stamp(a.RequestID, r.BaseURL)
		}
		return shown, nil
	}
	if a.JobID == "" {
		return shown, nil
	}
	j, err := job.Load(ctx, h, a.JobID)
	if err == nil {
		state := j.For(r)
		shown.Result, shown.Error = schema.Marshal(state), state.Error
	} else if fault.From(err).Code == fault.NotFound { // jobs are forgotten sooner
		err = nil
	}
	return shown, err
}

func list() *op.Operation {
	type input struct {
		Status    string `json:"status" is:"enum=pending|approved|rejected|expired|failed" doc:"List only those with this status."`
		AccountID string `json:"account_id" is:"max=100,ref=accounts" doc:"List only those that this account asked for."`
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "approvals.list", Route: "GET /v1/approvals", Shows: supervise.ReadGuard, Example: `{"status": "pending"}`,
		Summary:     "List the calls that were held back for a person's approval, newest first.",
		Description: "An agent's list has its own. Each has at most 10 of its changes, and approvals.get has the rest.",
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[supervise.Approval], error) {
		l := handler.Listing[supervise.Stored]{Select: supervise.Select, Args: []any{r.Now}, IDColumn: "a.id", ID: func(a supervise.Stored) string { return a.ID }}
		l.Scan = func(row db.Scanner) (supervise.Stored, error) {
			a, err := supervise.Scan(row)
			a.Changes = firstChanges(a.Changes)
			return a, err
		}
		condition, args := visible(r)
		if l.Where(condition, args...); in.Status != "" {
			l.Where(supervise.StatusSQL+` = ?`, r.Now, in.Status)
		}
		if in.AccountID != "" {
			l.Where(`a.account_id = ?`, in.AccountID)
		}
		found, err := handler.List(ctx, r.DB, in.Paging, l)
		page := op.Page[supervise.Approval]{NextCursor: found.NextCursor, Items: make([]supervise.Approval, len(found.Items))}
		for i := 0; err == nil && i < len(found.Items); i++ {
			page.Items[i], err = show(ctx, r, r.DB, found.Items[i])
		}
		return page, err
	})
}

// firstChanges returns those that a list shows, the ones that a rule holds first.
func firstChanges(all []supervise.Change) []supervise.Change {
	const most = 10
	first := []supervise.Change{}
	for _, held := range []bool{true, false} {
		for _, c := range all {
			if c.Held == held && len(first) < most {
				first = append(first, c)
			}
		}
	}
	return first
}

// count is for the console's navigation, which shows it on every page.
func count() *op.Operation {
	type waiting struct {
		Pending int `json:"pending"`
	}
	return handler.Query(op.Spec{
		ID: "approvals.count", Route: "GET /v1/approval-count", Only: []op.Interface{op.Console}, Shows: supervise.ReadGuard,
		Summary: "Count the approvals that are pending.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (w waiting, err error) {
		condition, args := visible(r)
		err = r.DB.Row(ctx, `SELECT COUNT(*) FROM approvals a WHERE a.workspace_id = :workspace AND a.status = 'pending' AND `+condition+` AND a.expires_at > ?`,
			append(args, r.Now)...).Scan(&w.Pending)
		return w, err
	})
}

// pollInterval is how soon a waiting caller learns of a decision, on whichever node.
const pollInterval = 200 * time.Millisecond

func (m module) get() *op.Operation {
	type input struct {
		byID
		WaitSeconds int `json:"wait_seconds" is:"option,min=0,max=300" doc:"How long to wait for the decision, and for an approved job to end."`
	}
	return handler.Query(op.Spec{
		ID: "approvals.get", Route: "GET /v1/approvals/{id}", NeedsNoAllow: true, // a caller who is held back is told to call it
		Summary:     "Get a call that was held back, waiting for a person's decision if asked.",
		Description: "Once it is approved, result has the call's data. Otherwise error says why it was not made.",
		Example:     example, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (supervise.Approval, error) {
		a, err := find(ctx, r, in.ID)
		if err == nil && in.WaitSeconds > 0 {
			a, err = m.wait(ctx, r, a, time.Now().Add(time.Duration(in.WaitSeconds)*time.Second))
		}
		if err != nil {
			return supervise.Approval{}, err
		}
		return show(ctx, r, r.DB, a)
	})
}

// wait returns an approval once it is settled or the time is up, unless the caller has
// lost the right to it by then.
func (m module) wait(ctx context.Context, r *handler.Request, a supervise.Stored, until time.Time) (supervise.Stored, error) {
	for ticks := time.Tick(pollInterval); time.Now().Before(until) && !m.jobs.Draining(); {
		var open bool
		err := r.DB.Row(ctx, `SELECT a.status = 'pending' AND a.expires_at > ? OR j.id IS NOT NULL AND j.finished_at IS NULL
			FROM approvals a LEFT JOIN jobs j ON j.id = a.job_id WHERE a.workspace_id = :workspace AND a.id = ?`, db.Now(), a.ID).Scan(&open)
		if err != nil {
			return a, err
		} else if !open {
			break
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return a, ctx.Err()
		}
	}
	caller, err := m.jobs.Auth.Refresh(ctx, r.Caller, r.Origin)
	if err == nil {
		r.Caller, err = caller, caller.Permit(r.Operation)
	}
	if err != nil {
		return a, err
	}
	return find(ctx, r, a.ID)
}
