package auditapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A RequestEvent is how one request went.
type RequestEvent struct {
	ID           string       `json:"id"`
	Interface    op.Interface `json:"interface" is:"enum=rest|mcp|cli|console|oauth|automation|web"`
	Operation    string       `json:"operation" doc:"Its id; empty if the request led to none."`
	Name         string       `json:"name" doc:"What was asked for: the MCP tool, the route or the command."`
	Account      string       `json:"account" doc:"The username; empty if there was no valid credential."`
	Status       int          `json:"status" doc:"The HTTP status, whatever the interface."`
	CreatedAt    time.Time    `json:"created_at"`
	DurationMS   float64      `json:"duration_ms"`
	AccountID    string       `json:"account_id"`
	CredentialID string       `json:"credential_id,omitempty" doc:"The id of the token, session or OAuth grant."`
	Error        *fault.Error `json:"error"`
	Cause        string       `json:"cause,omitempty" doc:"The error's private cause, for operators."`
	JobID        string       `json:"job_id,omitempty"`
	ReplayOf     string       `json:"replay_of,omitempty" doc:"The request whose answer this one repeated."`
}

// A Trace is a request with all that came of it.
type Trace struct {
	RequestEvent
	AuditEvents []AuditEvent    `json:"audit_events" doc:"In order; the last 100 if there are more, which audit.list has."`
	Job         *op.JobState    `json:"job"`
	Log         json.RawMessage `json:"log" doc:"Its entry in the log."`
}

// censor leaves in a stored request only what the caller may see of it. An
// error can quote records, so another credential's is shown in full only to
// those who could have made the call; refusals and limits quote none.
func censor(r *handler.Request, stored *audit.Request) {
	if !r.Caller.IsOperator() {
		stored.Cause = ""
	}
	own := stored.Account == r.Caller.AccountID && stored.Credential == r.Caller.CredentialID
	harmless := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, stored.Status)
	// A job's error can also name or quote its account's files.
	files := stored.Job == "" || stored.Account == r.Caller.AccountID || r.Caller.IsAdmin() && file.ReadsShared(r)
	if stored.Err != nil && !own && !harmless && stored.Operation != "" && (!files || !mayRepeat(r, stored.Operation)) {
		stored.Err = fault.New(stored.Err.Code).Stamp(stored.ID, r.BaseURL)
	}
}

// mayRepeat reports whether the caller could make a call and see all it says.
// For an operation that authorises item by item, that takes every module's data.
func mayRepeat(r *handler.Request, id string) bool {
	o := r.Catalog.ByID(id)
	if o == nil || r.Caller.Permit(o) != nil {
		return false
	}
	return o.Scope != "" && o.Kind != op.KindTool || len(r.Caller.Patterns) == 0 &&
		!slices.ContainsFunc(op.Modules(), func(m op.Module) bool { return m != op.Tools && m != op.Webhooks && !r.Caller.Holds(m.Read()) })
}

func show(ctx context.Context, r *handler.Request, stored ...audit.Request) ([]RequestEvent, error) {
	shown, names := []RequestEvent{}, map[string]string{"": ""}
	for _, s := range stored {
		name, known := names[s.Account]
		if !known {
			if err := r.DB.Global().Row(ctx, `SELECT MAX(username) FROM accounts WHERE id = ?`, s.Account).Scan(db.Null(&name)); err != nil {
				return nil, err
			}
			names[s.Account] = name
		}
		shown = append(shown, RequestEvent{
			ID: s.ID, Interface: s.Interface, Operation: s.Operation, Name: s.Name, Account: name, AccountID: s.Account, CredentialID: s.Credential,
			Status: s.Status, Error: s.Err, Cause: s.Cause, JobID: s.Job, ReplayOf: s.ReplayOf, DurationMS: s.Milliseconds(), CreatedAt: s.Began,
		})
	}
	return shown, nil
}

func trace() *op.Operation {
	type input struct {
		ID string `json:"id" is:"required,max=100" doc:"The request_id of an answer or an error."`
	}
	return handler.Query(op.Spec{
		ID: "requests.get", Route: "GET /v1/requests/{id}",
		Summary:     "Trace a request: how it went, what it changed, and its job.",
		Description: "Writes, runs and failures are kept. Another account's request needs the scope audit:read.",
		Example:     `{"id": "req_01jf3m8x5e9v7q2r4t6y8b0c1d"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (Trace, error) {
		stored, err := audit.Find(ctx, r.DB, in.ID, r.Caller.IsOperator())
		if err != nil {
			return Trace{}, err
		}
		if stored.Account != r.Caller.AccountID && !r.Caller.Holds(op.AuditRead) {
			return Trace{}, fault.NeedsScope(string(op.AuditRead))
		}
		censor(r, &stored)
		return traceOf(ctx, r, stored)
	})
}

func traceOf(ctx context.Context, r *handler.Request, stored audit.Request) (t Trace, err error) {
	shown, err := show(ctx, r, stored)
	if err != nil {
		return t, err
	}
	changes, err := findEvents(ctx, r, eventFilter{RequestID: stored.ID, Paging: handler.Paging{Limit: 100}})
	if err != nil {
		return t, err
	}
	t.RequestEvent, t.AuditEvents = shown[0], changes.Items
	slices.Reverse(t.AuditEvents)
	if stored.Job != "" && r.May("jobs.get") {
		j, err := job.Get(ctx, r, r.DB, stored.Job)
		if _, refused := errors.AsType[*fault.Error](err); err == nil {
			t.Job = new(j.For(r))
		} else if !refused {
			return t, err
		}
	}
	t.Log, err = stored.Line(ctx)
	return t, err
}

func listRequests() *op.Operation {
	type input struct {
		Failed  bool   `json:"failed" doc:"List only the requests that failed."`
		Account string `json:"account" is:"max=100" doc:"Only those of the account with this id or username."`
		audit.Period
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "requests.list", Route: "GET /v1/requests",
		Summary: "List stored requests, newest first: your own, or with audit:read the workspace's.",
		Example: `{"failed": true, "limit": 10}`,
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[RequestEvent], error) {
		l := handler.Listing[audit.Request]{Select: audit.SelectRequests + ` WHERE workspace_id = :workspace`, ID: func(s audit.Request) string { return s.ID }}
		l.Scan = func(row db.Scanner) (audit.Request, error) {
			stored, err := audit.ScanRequest(row)
			censor(r, &stored)
			return stored, err
		}
		if in.Failed {
			l.Where(`error IS NOT NULL`)
		}
		if in.Account == "" && !r.Caller.Holds(op.AuditRead) {
			in.Account = "me"
		}
		if in.Account != "" {
			id, err := accountID(ctx, r, in.Account)
			if err == nil && id != r.Caller.AccountID && !r.Caller.Holds(op.AuditRead) {
				err = fault.NeedsScope(string(op.AuditRead))
			}
			if err != nil {
				return op.Page[RequestEvent]{}, err
			}
			l.Where(`account_id = ?`, id)
		}
		period, args, err := in.Requests(r)
		if err != nil {
			return op.Page[RequestEvent]{}, err
		}
		l.Where(period, args...)
		page, err := handler.List(ctx, r.DB, in.Paging, l)
		if err != nil {
			return op.Page[RequestEvent]{}, err
		}
		shown, err := show(ctx, r, page.Items...)
		return op.Page[RequestEvent]{Items: shown, NextCursor: page.NextCursor}, err
	})
}
