package audit

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The feed is a workspace's changes in the order of commit, numbered from 1 without
// gaps. Whoever has read up to a position will never find more before it.
//
// SQLite's one writer numbers its own rows. On PostgreSQL that would make all
// writers queue, so they store a negative ticket, taken while they hold the locks
// of what they changed. Whoever next reads stamps the rows that have committed, in
// the order of their tickets.

// DefaultChangeTTL is how long a change stays in the feed.
const DefaultChangeTTL = 90 * day

const (
	// stampsAtOnce is how many rows one transaction stamps.
	stampsAtOnce = 5000
	// maxReadBytes ends a read early, once its states are this large together.
	maxReadBytes = 16 << 20
)

// feed takes each change's event id, type, version and time.
var feed = &db.Buffer[[]any]{Tables: []string{"changes"}, Store: appendToFeed}

func appendToFeed(ctx context.Context, tx *db.Tx, rows [][]any) error {
	insert := db.Insert{Into: `changes (workspace_id, event_id, type, version, created_at, position)`, Row: `(:workspace, ?, ?, ?, ?, nextval('change_tickets'))`}
	if tx.Dialect() == db.PostgreSQL {
		return insert.Store(ctx, tx, rows)
	}
	var last int64 // the rows go behind any tickets that a backup from PostgreSQL has brought
	err := tx.Row(db.WithoutTimeout(ctx), `SELECT coalesce((SELECT max(position) FROM changes WHERE workspace_id = :workspace AND position < 0),
		(SELECT max(position) FROM changes WHERE workspace_id = :workspace), 0)`).Scan(&last)
	if err != nil {
		return err
	}
	for i, row := range rows {
		rows[i] = append(slices.Clip(row), last+int64(i)+1)
	}
	insert.Row = `(:workspace, ?, ?, ?, ?, ?)`
	return insert.Store(ctx, tx, rows)
}

// ErrExpired is the error for a position whose successor is no longer kept.
var ErrExpired = errors.New("the feed no longer has the changes after this position")

// An Entry is a change with its place in the feed. Its states are nil once the
// subject has been purged.
type Entry struct {
	handler.Change
	Position int64
	// EventID is its id in the audit log; see [RequestOf].
	EventID string
	// Version is the subject's after the change, if it has one.
	Version int64
	// AccountID made the change, by calling Operation.
	AccountID, CredentialID, Operation string
	At                                 time.Time
}

// Behind is the SQL condition that the feed has changes after a position. Its
// arguments are SQL too, such as the columns of a table of readers.
func Behind(workspace, position string) string {
	const found = `EXISTS (SELECT 1 FROM changes WHERE changes.workspace_id = `
	return `(` + found + workspace + ` AND changes.position > ` + position + `) OR ` + found + workspace + ` AND changes.position < 0))`
}

// Head returns the position of the newest change, or 0. Every write that had
// returned when it was called is at or before that. It must not be called within
// a transaction.
func (l *Log) Head(ctx context.Context, workspace string) (int64, error) {
	var first, last int64
	err := l.db.Read(workspace).Row(ctx, `SELECT (SELECT min(position) FROM changes WHERE workspace_id = :workspace),
		(SELECT max(position) FROM changes WHERE workspace_id = :workspace)`).Scan(db.Null(&first), db.Null(&last))
	for stamped := int64(stampsAtOnce); err == nil && first < 0 && stamped == stampsAtOnce; {
		err = l.db.Write(ctx, workspace, func(tx *db.Tx) (err error) {
			last, stamped, err = stamp(ctx, tx)
			return err
		})
	}
	return last, err
}

// stamp numbers some of the committed changes that have only a ticket.
func stamp(ctx context.Context, tx *db.Tx) (last, stamped int64, err error) {
	if err := tx.Lock(ctx, "changes"); err != nil {
		return 0, 0, err
	}
	if err := tx.Row(ctx, `SELECT max(position) FROM changes WHERE workspace_id = :workspace AND position > 0`).Scan(db.Null(&last)); err != nil {
		return 0, 0, err
	}
	stamped, err = tx.Affect(ctx, `UPDATE changes SET position = CAST(? AS BIGINT) + waiting.place
		FROM (SELECT ticket, row_number() OVER (ORDER BY ticket) AS place FROM (
			SELECT position AS ticket FROM changes WHERE workspace_id = :workspace AND position < 0 ORDER BY position LIMIT ?) AS first) AS waiting
		WHERE workspace_id = :workspace AND position < 0 AND position = waiting.ticket`, last, stampsAtOnce)
	return last + stamped, stamped, err
}

// Start returns the position just before the oldest change that is kept.
func (l *Log) Start(ctx context.Context, workspace string) (int64, error) {
	var first int64
	err := l.db.Read(workspace).Row(ctx, `SELECT min(position) FROM changes WHERE workspace_id = :workspace AND position > 0`).Scan(db.Null(&first))
	return max(0, first-1), err
}

// EventAt returns the id of the event at a position, or "" if none is kept there.
func (l *Log) EventAt(ctx context.Context, workspace string, position int64) (id string, err error) {
	err = l.db.Read(workspace).Row(ctx, `SELECT max(event_id) FROM changes WHERE workspace_id = :workspace AND position = ?`, position).Scan(db.Null(&id))
	return id, err
}

// A Range selects part of a workspace's feed.
type Range struct {
	Workspace string
	// After is the last position that has been read. Until is one from [Log.Head].
	After, Until int64
	// Types, unless nil, are the only ones wanted, such as file.created.
	Types []string
	Limit int
	// Shortened leaves references in the place of long texts, for a reader that only compares states.
	Shortened bool
}

// Read returns the first changes of a range, and the position to read on from.
// That is Until only if it has returned them all. It checks no rights: see
// [handler.Change.Guard]. It fails with [ErrExpired] rather than leave any out.
func (l *Log) Read(ctx context.Context, r Range) (entries []Entry, next int64, err error) {
	h := l.db.Read(r.Workspace)
	// The limit is within the join, so that no planner starts from the audit log.
	chosen, args := `SELECT position, event_id, version, created_at FROM changes WHERE workspace_id = :workspace AND position > ? AND position <= ?`, []any{r.After, r.Until}
	if r.Types != nil {
		chosen, args = chosen+` AND type IN (SELECT value FROM `+expression.Elements(h.Dialect(), `CAST(? AS TEXT)`, "wanted")+`)`, append(args, db.JSON(&r.Types))
	}
	size, full := 0, errors.New("enough has been read")
	err = h.Each(ctx, func(row db.Scanner) error {
		var e Entry
		err := row.Scan(&e.Position, &e.EventID, db.Null(&e.Version), &e.At, &e.Type, db.Null(&e.SubjectID), db.Null(&e.Guard),
			&e.AccountID, db.Null(&e.CredentialID), &e.Operation, db.Raw(&e.Before), db.Raw(&e.After))
		if e.Version == 0 {
			e.Version = versionOf(e.After)
		}
		references := bytes.Count(e.Before, []byte(referencePrefix)) + bytes.Count(e.After, []byte(referencePrefix))
		entries, size = append(entries, e), size+len(e.Before)+len(e.After)+usualLongText*references
		if err == nil && (len(entries) == r.Limit || size > maxReadBytes) {
			return full
		}
		return err
	}, `SELECT c.position, c.event_id, c.version, c.created_at, type, subject_id, guard, account_id, credential_id, operation, before_state, after_state
		FROM (`+chosen+` ORDER BY position LIMIT ?) AS c CROSS JOIN audit_events e
		WHERE e.workspace_id = :workspace AND e.id = c.event_id ORDER BY c.position`, append(args, r.Limit)...)
	if next = max(r.After, r.Until); errors.Is(err, full) {
		next = entries[len(entries)-1].Position
	} else if err != nil {
		return nil, 0, err
	}
	for i := 0; i < len(entries) && !r.Shortened; i++ {
		if err := Expand(ctx, h, entries[i].SubjectID, &entries[i].Before, &entries[i].After); err != nil {
			return nil, 0, err
		}
	}
	// Only now, since a prune may have run meanwhile.
	if start, err := l.Start(ctx, r.Workspace); err != nil {
		return nil, 0, err
	} else if r.After < start {
		return nil, 0, ErrExpired
	}
	return entries, next, nil
}

// PruneChanges takes out of every feed what is older than a time. The newest
// change stays, so that the numbering goes on.
func (l *Log) PruneChanges(ctx context.Context, before time.Time) error {
	workspaces, err := db.All(ctx, l.db.Global(), db.Column[string], `SELECT id FROM workspaces UNION SELECT ''`)
	for _, workspace := range workspaces {
		err = errors.Join(err, l.pruneChanges(ctx, workspace, before))
	}
	return err
}

func (l *Log) pruneChanges(ctx context.Context, workspace string, before time.Time) error {
	head, err := l.Head(ctx, workspace)
	if err != nil {
		return err
	}
	var keep int64
	err = l.db.Read(workspace).Row(ctx, `SELECT position FROM changes WHERE workspace_id = :workspace AND position > 0
		AND (created_at >= ? OR position = ?) ORDER BY position LIMIT 1`, before, head).Scan(&keep)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	// Oldest first, so that what is left never has a gap.
	return l.db.Prune(ctx, "changes", "workspace_id, position", `workspace_id = ? AND position > 0 AND position < ? ORDER BY position`, workspace, keep)
}
