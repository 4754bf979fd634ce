package audit

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// How many failures are stored in a minute: with each code for each account,
	// and for all strangers together. So a flood hides no other failure.
	ownFailures, anonymousFailures = 300, 120

	// What is kept of a request whose size its sender chose.
	maxText, maxFieldErrors, maxCause = 500, 20, 16 << 10

	// storeLimit bounds the wait for a database that is itself the trouble.
	storeLimit = 3 * time.Second
)

// A Request is how one request went.
type Request struct {
	ID string
	// Workspace, Account and Credential are ids, and empty if the request had no
	// valid credential.
	Workspace, Account, Credential string
	Interface                      op.Interface
	// Operation is empty if none was found. Name is what the caller asked for.
	Operation, Name string
	Status          int
	Err             *fault.Error
	// Cause is the private cause of Err.
	Cause string
	// Job is the job that the request ran, and ReplayOf the request that it repeated.
	Job, ReplayOf string
	Began         time.Time
	Duration      time.Duration
}

var requests = &db.Buffer[[]any]{Tables: []string{"requests"}, Store: db.Insert{
	Into:     `requests (workspace_id, id, account_id, credential_id, interface, operation, name, status, error, cause, job_id, replay_of, duration_us, created_at)`,
	Row:      `(:workspace, ` + db.Placeholders(13) + `)`,
	Conflict: `ON CONFLICT (id) DO UPDATE SET status = excluded.status, error = excluded.error, cause = excluded.cause, duration_us = excluded.duration_us`,
}.Store}

// Store writes a request's row, or brings it up to date.
func Store(ctx context.Context, tx *db.Tx, r *Request) error {
	return requests.Add(ctx, tx, []any{
		r.ID, r.Account, r.Credential, string(r.Interface), r.Operation, storable(r.Name, maxText), r.Status, db.JSON(new(abridged(r.Err))),
		orNull(storable(r.Cause, maxCause)), orNull(r.Job), orNull(r.ReplayOf), r.Duration.Microseconds(), r.Began,
	})
}

// Note logs and counts a request that has ended.
func (l *Log) Note(ctx context.Context, r *Request) {
	l.Print(ctx, r)
	l.counts.add(r)
}

// Finish is [Log.Note], and also stores the request if keep is set, or if it
// failed and is not one of a flood. It returns only once the request can be
// traced, and works although ctx has ended.
func (l *Log) Finish(ctx context.Context, r *Request, keep bool) {
	l.Note(ctx, r)
	if !l.db.Opened() || !keep && (r.Err == nil || !l.hasRoomFor(r)) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeLimit)
	defer cancel()
	err := l.db.Write(ctx, r.Workspace, func(tx *db.Tx) error {
		if err := Store(ctx, tx, r); err != nil || r.Status != http.StatusForbidden || r.Account == "" {
			return err
		}
		why := schema.Marshal(struct {
			Code fault.Code `json:"code"`
		}{r.Err.Code})
		return events.Add(ctx, tx, []any{eventID(r.ID, 0), r.Account, r.Credential, string(r.Interface), r.Operation, Refused, nil, nil, nil, string(why), r.Began, nil})
	})
	if err != nil {
		l.logger.WarnContext(ctx, "cannot store a request", "request_id", r.ID, "error", err)
	}
}

// Broke logs a request again, because its answer failed while it was being sent.
func (l *Log) Broke(ctx context.Context, r *Request, err error) {
	r.Status, r.Err, r.Cause = http.StatusInternalServerError, fault.From(err), err.Error()
	if cause := r.Err.Unwrap(); cause != nil {
		r.Cause = cause.Error()
	}
	l.Print(ctx, r)
}

// Refused is the type of the event for a known caller's 403.
const Refused = "request.refused"

func (l *Log) hasRoomFor(r *Request) bool {
	if r.Account == "" {
		return l.failures.Take("", anonymousFailures).Allowed
	}
	return l.failures.Take(r.Account+string(r.Err.Code), ownFailures).Allowed
}

// Print writes a request's line in the log.
func (l *Log) Print(ctx context.Context, r *Request) {
	if handler := l.logger.Handler(); handler.Enabled(ctx, r.level()) {
		_ = handler.Handle(ctx, r.line()) // a log that fails has nowhere to say so
	}
}

func (r *Request) level() slog.Level {
	if r.Status == http.StatusInternalServerError {
		return slog.LevelError
	}
	return slog.LevelInfo
}

func (r *Request) line() slog.Record {
	line := slog.NewRecord(r.Began.Add(r.Duration), r.level(), "request", 0)
	attrs := make([]slog.Attr, 0, 12)
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	text("request_id", r.ID)
	text("interface", string(r.Interface))
	text("operation", r.Operation)
	text("name", storable(r.Name, maxText))
	text("workspace_id", r.Workspace)
	text("account_id", r.Account)
	attrs = append(attrs, slog.Int("status", r.Status), slog.Float64("duration_ms", milliseconds(r.Duration)))
	if r.Err != nil {
		text("code", string(r.Err.Code))
	}
	text("cause", r.Cause)
	text("job_id", r.Job)
	text("replay_of", r.ReplayOf)
	line.AddAttrs(attrs...)
	return line
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// storable returns the start of a text, as both databases take it.
func storable(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", "\uFFFD"), "\uFFFD")
}

// abridged returns an error whose size does not depend on the input that it quotes.
func abridged(e *fault.Error) *fault.Error {
	if e == nil {
		return nil
	}
	brief := *e
	for _, text := range []*string{&brief.Message, &brief.Remediation, &brief.ID, &brief.Param} {
		*text = storable(*text, maxText)
	}
	brief.FieldErrors = nil
	for _, field := range e.FieldErrors[:min(len(e.FieldErrors), maxFieldErrors)] {
		field.Field, field.Message = storable(field.Field, maxText), storable(field.Message, maxText)
		brief.FieldErrors = append(brief.FieldErrors, field)
	}
	if more := len(e.FieldErrors) - maxFieldErrors; more > 0 {
		brief.Message += fmt.Sprintf(" The last %d are not kept.", more)
	}
	return &brief
}
