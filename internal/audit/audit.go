// Package audit keeps the history: what each write changed, and how each
// request went.
//
// A change is stored in the transaction that makes it, so the log has every
// change and nothing that did not happen.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Listener is told of a transaction's changes before it commits, and may add
// writes of its own.
type Listener func(context.Context, *handler.Tx) error

// A Log writes the history. It is safe for concurrent use.
type Log struct {
	// Gate, if not nil, sees the changes of a supervised caller before they are
	// stored, and may refuse them. Set it before the first write.
	Gate Listener
	// Catalogs, if not nil, gives the listeners a catalogue for a request that is Bureau's own.
	Catalogs handler.Catalogs

	db        *db.DB
	logger    *slog.Logger
	listeners []Listener

	failures *rate.Limiter
	counts   counts
	commits  commits
}

// New returns the log of a database.
func New(d *db.DB, logger *slog.Logger, listeners ...Listener) *Log {
	return &Log{db: d, logger: logger, listeners: listeners, failures: rate.New(time.Minute)}
}

// Listen adds a listener. It must not be called once the log is in use.
func (l *Log) Listen(listener Listener) { l.listeners = append(l.listeners, listener) }

// Write runs fn in a transaction on the request's workspace, under the rules of
// [db.DB.Write], and stores in it the changes that fn records.
func (l *Log) Write(ctx context.Context, r *handler.Request, fn func(*handler.Tx) error) (err error) {
	if r.Catalog == nil && l.Catalogs != nil {
		if r.Catalog, err = l.Catalogs.For(ctx, &r.Caller.Workspace); err != nil {
			return err
		}
	}
	return l.db.Write(ctx, r.Caller.Workspace.ID, func(inner *db.Tx) error { return l.Within(ctx, r, inner, fn) })
}

// Within is [Log.Write] in a transaction that has begun, which may be another request's.
func (l *Log) Within(ctx context.Context, r *handler.Request, inner *db.Tx, fn func(*handler.Tx) error) error {
	tx := &handler.Tx{Request: r, DB: inner}
	if err := fn(tx); err != nil || len(tx.Changes) == 0 {
		return err
	}
	if r.Caller.Supervised() && !r.Judged && l.Gate != nil {
		if err := l.Gate(ctx, tx); err != nil {
			return err
		}
	}
	if err := appendChanges(ctx, tx); err != nil {
		return err
	}
	inner.AfterCommit(func() { l.commits.announce(inner.Workspace()) })
	for _, listen := range l.listeners {
		if err := listen(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

var (
	insertEvents = db.Insert{
		Into: `audit_events (workspace_id, id, account_id, credential_id, interface, operation, type, subject_id, guard, before_state, after_state, created_at, delayed)`,
		Row:  `(:workspace, ` + db.Placeholders(12) + `)`,
	}
	events = &db.Buffer[[]any]{Tables: []string{"audit_events"}, Store: insertEvents.Store}
)

// appendChanges stores the transaction's changes in the log and in the feed.
func appendChanges(ctx context.Context, tx *handler.Tx) error {
	place, err := lastPlace(ctx, tx)
	if err != nil {
		return err
	}
	var delayed any // one event speaks for its transaction
	if ids.Floor("req", tx.Now.Add(-maxSkew)) > tx.ID {
		delayed = true
	}
	now := db.Now() // a long job's request is much older than its changes
	for _, c := range tx.Changes {
		place++
		id, version := eventID(tx.ID, place), versionOf(c.After)
		for _, state := range []*json.RawMessage{&c.Before, &c.After} {
			if len(*state) < longText || gjson.GetBytes(*state, "id").Str != c.SubjectID {
				continue
			}
			if *state, err = Shorten(ctx, tx.DB, *state); err != nil {
				return err
			}
		}
		event := []any{
			id, tx.Caller.AccountID, tx.Caller.CredentialID, string(tx.Origin.Interface), tx.Operation.ID,
			c.Type, orNull(c.SubjectID), orNull(c.Guard), orNull(c.Before), orNull(c.After), tx.Now, delayed,
		}
		if err := errors.Join(events.Add(ctx, tx.DB, event), feed.Add(ctx, tx.DB, []any{id, c.Type, version, now})); err != nil {
			return err
		}
		delayed = nil
	}
	return nil
}

// versionOf returns the version in a subject's state, or 0.
func versionOf(state json.RawMessage) int64 { return gjson.GetBytes(state, "version").Int() }

// lastPlace returns how many changes the request has stored before. A request that
// has several transactions makes them one at a time.
func lastPlace(ctx context.Context, tx *handler.Tx) (uint64, error) {
	if tx.Operation.Kind == op.KindMutation && !tx.Continues {
		return 0, nil
	}
	first, last := EventsOf(tx.ID)
	var latest string
	err := tx.DB.Row(ctx, `SELECT (SELECT id FROM audit_events WHERE workspace_id = :workspace AND id > ? AND id < ? ORDER BY id DESC LIMIT 1)`, first, last).Scan(db.Null(&latest))
	if err != nil || latest == "" {
		return 0, err
	}
	return strconv.ParseUint(latest[len(first):], 16, 32)
}

func orNull[T string | json.RawMessage](text T) any {
	if len(text) == 0 {
		return nil
	}
	return string(text)
}

// An event's id is its request's, followed by its place in that request. Changes
// count from 1; place 0 is for the request's refusal.

const placeDigits = 8

func eventID(requestID string, place uint64) string {
	first, _ := EventsOf(requestID)
	return fmt.Sprintf("%s%0*x", first, placeDigits, place)
}

// EventsOf returns the two texts between which lie the ids of a request's events.
func EventsOf(requestID string) (first, last string) {
	ulid, ok := strings.CutPrefix(requestID, "req_")
	if !ok || len(ulid) != 26 { // a part of an id would span other requests
		return "", ""
	}
	return "evt_" + ulid, "evt_" + ulid + "~"
}

// RequestOf returns the id of the request that an event belongs to.
func RequestOf(eventID string) string {
	return "req_" + eventID[len("evt_"):len(eventID)-placeDigits]
}

// OfSubject is the condition for the events about one subject, whose id is its
// argument. The expression keeps a planner from walking the workspace's whole
// log for the sake of its order.
const OfSubject = `subject_id = ? AND workspace_id || '' = :workspace`

// WriteAsSystem is [Log.Write] for Bureau's own work, which no request is waiting for.
// Its changes are those of the system's account, in the name of an operation.
func (l *Log) WriteAsSystem(ctx context.Context, workspace, operation string, fn func(*handler.Tx) error) error {
	caller, h := auth.System(op.Patterns{}), l.db.Read(workspace)
	var err error
	if caller.Workspace, err = auth.ScanWorkspace(h.Row(ctx, `SELECT `+auth.WorkspaceColumns+` FROM workspaces w WHERE w.id = :workspace`)); err != nil {
		return err
	}
	return l.Write(ctx, &handler.Request{
		ID: ids.New("req"), Now: db.Now(), Caller: caller, DB: h, Operation: &op.Operation{Spec: op.Spec{ID: operation}, Kind: op.KindMutation},
	}, fn)
}

// NextEventID returns the id that the transaction's next change will have in the log.
func NextEventID(ctx context.Context, tx *handler.Tx) (string, error) {
	place, err := lastPlace(ctx, tx)
	return eventID(tx.ID, place+uint64(len(tx.Changes))+1), err
}
