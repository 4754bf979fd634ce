package record

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

type undoRequestInput struct {
	ID         string `json:"id" is:"required,max=100" doc:"The request_id of the write to reverse."`
	OnConflict policy `json:"on_conflict" is:"enum=stop|skip" doc:"Keep later edits of other fields; at one of the same field, stop or skip."`
}

func undoRequestOp() *op.Operation {
	return handler.Job(op.Spec{
		ID: "requests.undo", Summary: "Reverse the record changes of one request.",
		Description: "Without on_conflict it refuses if a record has been edited since. An undo can itself be undone.",
		Route:       "POST /v1/requests/{id}/undo", Example: `{"id":"req` + exampleSuffix + `"}`,
		Errors:      []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.VersionConflict},
		Destructive: true, Everyday: true,
	}, func(ctx context.Context, work handler.Work, in undoRequestInput) (UndoReport, error) {
		// A caller whose first answer was lost knows only the request that replayed it.
		err := work.Request().DB.Row(ctx, `SELECT coalesce(max(replay_of), ?) FROM requests WHERE workspace_id = :workspace AND id = ?`, in.ID, in.ID).Scan(&in.ID)
		if err == nil {
			err = permitRequest(ctx, work.Request(), in.ID)
		}
		if err != nil {
			return UndoReport{}, err
		}
		first, last := audit.EventsOf(in.ID)
		p, err := undo{work: work, policy: in.OnConflict, target: in.ID}.run(ctx, first, last)
		switch {
		case err != nil:
			return UndoReport{}, err
		case len(p.Report.Changes) > 0 || p.Report.Skips > 0:
			return p.Report, nil
		case p.Already != nil:
			err := fault.StaleVersion(p.Already.ID, p.Already.Version)
			err.Message = "The request's changes have been reversed already."
			return UndoReport{}, err.WithRemediation("Nothing more is needed; to make them again, undo the request that reversed them.")
		}
		return UndoReport{}, fault.Newf(fault.Conflict, "The request changed no record.").
			WithRemediation("Give the request_id of the write itself, not that of a dry run or a failure.")
	})
}

// permitRequest says why a request is not the caller's to undo now, or returns nil.
func permitRequest(ctx context.Context, r *handler.Request, request string) error {
	first, last := audit.EventsOf(request)
	var account string
	var running bool
	err := r.DB.Row(ctx, `SELECT coalesce(
			(SELECT account_id FROM audit_events WHERE workspace_id = :workspace AND id > ? AND id < ? LIMIT 1),
			(SELECT account_id FROM requests WHERE workspace_id = :workspace AND id = ?)),
		EXISTS (SELECT 1 FROM jobs WHERE workspace_id = :workspace AND finished_at IS NULL AND request_id = ?)
			OR EXISTS (SELECT 1 FROM rewrites WHERE workspace_id = :workspace AND `+r.DB.Dialect().Member("origin", "request")+` = ?)`,
		first, last, request, request, request).Scan(db.Null(&account), &running)
	if err != nil {
		return err
	} else if account == "" {
		return fault.NoResource("request", request).WithRemediation("Give the request_id that a write returned; audit.list shows them.")
	} else if err := permitFor(r, account); err != nil || !running {
		return err
	}
	return fault.Newf(fault.Conflict, "The request's job has not ended.").WithRemediation("Wait for the job or cancel it, then undo again.")
}

type undoAccountInput struct {
	Account    string `json:"account" is:"required,max=100,ref=accounts" doc:"Whose changes to reverse: an id, a username, or me."`
	Since      string `json:"since" is:"required,max=50" doc:"From when: a time, a date, or a span before now such as 2h or 3d."`
	Until      string `json:"until" is:"max=50" doc:"Until when, in the same forms. Default: now."`
	OnConflict policy `json:"on_conflict" is:"enum=stop|skip,default=stop" doc:"At a field that has been edited since: stop and change nothing, or skip it and list it."`
}

func undoAccountOp() *op.Operation {
	return handler.Job(op.Spec{
		ID: "changes.undo", Summary: "Reverse all that an account did in a span of time.",
		Description: "It works field by field, so others' later edits of other fields stay. Files come back too, and result.info lists what cannot. " +
			"Try dry_run first. requests.undo reverses the undo.",
		Route: "POST /v1/changes/undo", Example: `{"account":"me","since":"2h","on_conflict":"skip"}`,
		Errors: []fault.Code{fault.ValidationFailed, fault.Conflict, fault.VersionConflict}, Destructive: true,
	}, func(ctx context.Context, work handler.Work, in undoAccountInput) (UndoReport, error) {
		r := work.Request()
		first, last, err := in.span(r)
		if err != nil {
			return UndoReport{}, err
		}
		account, err := permitAccount(ctx, r, in.Account)
		if err != nil {
			return UndoReport{}, err
		}
		p, err := undo{work: work, policy: in.OnConflict, target: account, account: account}.run(ctx, first, last)
		if err != nil {
			return UndoReport{}, err
		}
		return p.Report, warnOfDelegates(ctx, r, account, first, last)
	})
}

// warnOfDelegates names the automations and forms that an account made, and that changed something
// in the span. They are accounts of their own, whose work may well be wanted.
func warnOfDelegates(ctx context.Context, r *handler.Request, maker, first, last string) error {
	names, err := db.All(ctx, r.DB, db.Column[string], `SELECT username FROM accounts a
		WHERE id IN (SELECT account_id FROM delegations WHERE workspace_id = :workspace AND maker_id = ?)
		AND EXISTS (SELECT 1 FROM audit_events WHERE workspace_id = :workspace AND account_id = a.id AND id > ? AND id < ?) ORDER BY 1`, maker, first, last)
	if len(names) > 0 {
		r.Warnf("Its automations and forms go on, and what they did stays. Pause or undo their accounts too: %s.", strings.Join(names, ", "))
	}
	return err
}

// span returns the two texts between which lie the ids of the events to reverse.
// Those of the undo itself are never among them.
func (in undoAccountInput) span(r *handler.Request) (first, last string, err error) {
	last, _ = audit.EventsOf(r.ID)
	since, until, err := audit.Period{Since: in.Since, Until: in.Until}.Bounds(r)
	if err != nil {
		return "", "", err
	} else if !until.IsZero() {
		last = min(last, ids.Floor("evt", until.Add(time.Millisecond)))
	}
	return ids.Floor("evt", since), last, nil
}

// permitAccount returns the id of an account whose changes the caller may undo now.
// One that has left the workspace is still known by its history.
func permitAccount(ctx context.Context, r *handler.Request, name string) (string, error) {
	account, err := Member(ctx, r.DB, r.Caller.AccountID, name)
	if err == nil && account == "" {
		err = r.DB.Row(ctx, `SELECT id FROM accounts a WHERE (id = ? OR username = ?)
			AND EXISTS (SELECT 1 FROM audit_events WHERE workspace_id = :workspace AND account_id = a.id)`, name, strings.ToLower(name)).Scan(&account)
	}
	if errors.Is(err, db.ErrNoRows) {
		return "", fault.InvalidFields(fault.Field("account", "must be the id or username of an account in this workspace, or me"))
	} else if err != nil {
		return "", err
	} else if err := permitFor(r, account); err != nil {
		return "", err
	}
	jobs, err := db.All(ctx, r.DB, db.Column[string], `SELECT id FROM jobs WHERE workspace_id = :workspace AND account_id = ?
		AND finished_at IS NULL AND checkpoint IS NOT NULL AND checkpoint NOT LIKE '{"target":%'`, account) // which is an undo's; PostgreSQL cannot parse every import's
	if len(jobs) > 0 {
		return "", fault.Exists(jobs[0], "A job of that account is still changing records.").
			WithRemediation("Wait for the job that existing_id names or cancel it, then undo again.")
	}
	return account, err
}
