package auditapi

import (
	"context"
	"encoding/json"
	"time"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// An AuditEvent is one change, or one refusal of a known caller.
type AuditEvent struct {
	ID           string          `json:"id"`
	Type         string          `json:"type" doc:"Such as contact.created or request.refused."`
	SubjectID    string          `json:"subject_id,omitempty" doc:"The id of what was changed."`
	Operation    string          `json:"operation"`
	Account      string          `json:"account" doc:"The username of who did it."`
	CreatedAt    time.Time       `json:"created_at"`
	RequestID    string          `json:"request_id"`
	AccountID    string          `json:"account_id"`
	CredentialID string          `json:"credential_id,omitempty" doc:"The id of the token, session or OAuth grant."`
	Interface    op.Interface    `json:"interface,omitempty" is:"enum=rest|mcp|cli|console|oauth|automation|web"`
	Before       json.RawMessage `json:"before" doc:"The subject as it was, or null."`
	After        json.RawMessage `json:"after" doc:"The subject as it became, or null."`
	Redacted     bool            `json:"redacted,omitempty" doc:"Whether before and after are withheld, because you may not read the subject."`
}

// events returns the listing of the workspace's events, as the caller may see them.
func events(r *handler.Request) handler.Listing[AuditEvent] {
	return handler.Listing[AuditEvent]{
		Select: `SELECT id, type, subject_id, operation, ` + username + `, created_at, account_id, credential_id, interface,
			guard, before_state, after_state FROM audit_events`,
		ID: func(e AuditEvent) string { return e.ID },
		Scan: func(row db.Scanner) (e AuditEvent, err error) {
			var guard string
			err = row.Scan(&e.ID, &e.Type, db.Null(&e.SubjectID), &e.Operation, db.Null(&e.Account), &e.CreatedAt, &e.AccountID,
				&e.CredentialID, &e.Interface, db.Null(&guard), db.JSON(&e.Before), db.JSON(&e.After))
			if err != nil {
				return e, err
			}
			if e.RequestID = audit.RequestOf(e.ID); !r.Sees(guard, e.AccountID) {
				e.Before, e.After, e.Redacted = nil, nil, true
			}
			return e, nil
		},
	}
}

type eventFilter struct {
	SubjectID string `json:"subject_id" is:"max=100" doc:"Only events about the record, file or job with this id."`
	RequestID string `json:"request_id" is:"max=100" doc:"Only the events of this request."`
	Account   string `json:"account" is:"max=100" doc:"Only those of the account with this id or username."`
	Operation string `json:"operation" is:"max=100" doc:"Only those made by this operation, such as contacts.update."`
	Type      string `json:"type" is:"max=100" doc:"Only those of this type, such as contact.deleted."`
	audit.Period
	handler.Paging
}

func listEvents() *op.Operation {
	return handler.Query(op.Spec{
		ID: "audit.list", Route: "GET /v1/audit", Scope: op.AuditRead,
		Summary:     "List the audit log, newest first.",
		Description: "Each event has the before and after of what it changed, if you may read that.",
		Example:     `{"operation": "contacts.create", "limit": 20}`,
	}, findEvents)
}

func findEvents(ctx context.Context, r *handler.Request, in eventFilter) (op.Page[AuditEvent], error) {
	l := events(r)
	if in.SubjectID != "" {
		l.Select, l.Args = l.Select+` WHERE `+audit.OfSubject, []any{in.SubjectID}
	} else {
		l.Select += ` WHERE workspace_id = :workspace`
	}
	if in.RequestID != "" {
		first, last := audit.EventsOf(in.RequestID)
		l.Where(`id > ? AND id < ?`, first, last)
	}
	if in.Account != "" {
		id, err := accountID(ctx, r, in.Account)
		if err != nil {
			return op.Page[AuditEvent]{}, err
		}
		l.Where(`account_id = ?`, id)
	}
	if in.Operation != "" {
		l.Where(`operation = ?`, in.Operation)
	}
	if in.Type != "" {
		l.Where(`type = ?`, in.Type)
	}
	period, args, err := in.Events(ctx, r)
	if err != nil {
		return op.Page[AuditEvent]{}, err
	}
	l.Where(period, args...)
	page, err := handler.List(ctx, r.DB, in.Paging, l)
	for i := 0; i < len(page.Items) && err == nil; i++ {
		e := &page.Items[i]
		err = audit.Expand(ctx, r.DB, e.SubjectID, &e.Before, &e.After)
	}
	return page, err
}
