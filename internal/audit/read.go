package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// SelectRequests begins the query whose rows [ScanRequest] reads.
const SelectRequests = `SELECT id, workspace_id, account_id, credential_id, interface, operation, name, status, error, cause,
	job_id, replay_of, duration_us, created_at FROM requests`

// ScanRequest reads a row of [SelectRequests].
func ScanRequest(row db.Scanner) (r Request, err error) {
	err = row.Scan(&r.ID, &r.Workspace, &r.Account, &r.Credential, &r.Interface, &r.Operation, &r.Name, &r.Status,
		db.JSON(&r.Err), db.Null(&r.Cause), db.Null(&r.Job), db.Null(&r.ReplayOf), &r.Duration, &r.Began)
	r.Duration *= time.Microsecond
	return r, err
}

// Find returns a stored request of the handle's workspace or, if anonymous is
// set, one that had no valid credential.
func Find(ctx context.Context, h db.Handle, id string, anonymous bool) (Request, error) {
	r, err := ScanRequest(h.Row(ctx, SelectRequests+` WHERE id = ? AND (workspace_id = :workspace OR workspace_id = '' AND ?)`, id, anonymous))
	if errors.Is(err, db.ErrNoRows) {
		err = untraceable(id)
	}
	return r, err
}

// untraceable is the one answer for a request that was not stored and for one
// of another workspace.
func untraceable(id string) error {
	return fault.NoResource("stored request", id).
		WithRemediation("Search the server's log for the id: successful reads, local tool runs and floods of failures are logged but not stored.")
}

// Milliseconds returns how long the request took.
func (r *Request) Milliseconds() float64 { return milliseconds(r.Duration) }

// Line returns the request's entry in the log, as JSON.
func (r *Request) Line(ctx context.Context) (json.RawMessage, error) {
	var out bytes.Buffer
	err := slog.NewJSONHandler(&out, nil).Handle(ctx, r.line())
	return bytes.TrimSpace(out.Bytes()), err
}

// StatesOf returns the before and after of an event. They are nil once its subject has been purged.
func StatesOf(ctx context.Context, h db.Handle, eventID string) (before, after json.RawMessage, err error) {
	var subjectID string
	err = h.Row(ctx, `SELECT subject_id, before_state, after_state FROM audit_events WHERE workspace_id = :workspace AND id = ?`, eventID).
		Scan(db.Null(&subjectID), db.JSON(&before), db.JSON(&after))
	if err == nil {
		err = Expand(ctx, h, subjectID, &before, &after)
	}
	return before, after, err
}
