package record

import (
	"context"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// undoAtOnce is the most changes that are undone in one transaction.
	undoAtOnce = 1000
	// undoChunk is the size of each transaction of a larger undo.
	undoChunk = 250
	// maxListedChanges is how many changes a report names, and maxListedSkips how
	// many that it left.
	maxListedChanges, maxListedSkips = 100, 1000
)

// An UndoReport says what an undo did, or in a dry run would do.
type UndoReport struct {
	DryRun   bool      `json:"dry_run"`
	Deleted  int       `json:"deleted"`
	Restored int       `json:"restored"`
	Updated  int       `json:"updated"`
	Changes  []Undone  `json:"changes" doc:"The first 100 changes."`
	Skipped  []Skipped `json:"skipped" doc:"The first 1,000 changes that still stand, in whole or in part, and why."`
	Skips    int       `json:"skips" doc:"How many those are in all."`
	Kept     []string  `json:"kept" doc:"The types of the changes that cannot be taken back, such as mail.sent."`
}

// Undone is one change that an undo made.
type Undone struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

// Skipped is one change that an undo left.
type Skipped struct {
	Undone
	Fields []string `json:"fields,omitempty" doc:"The fields that have been edited since."`
	Reason string   `json:"reason"`
}

// A policy says what an undo does about later edits.
type policy string

const (
	// untouched wants each record's data to be just as the change left it. It is the
	// data that counts, not the version, so requests can be undone one after another.
	untouched policy = ""
	// stop and skip work field by field, and differ over a field that was edited again.
	stop policy = "stop"
	skip policy = "skip"
)

// An undo reverses some events of the audit log, last first, so that each finds the
// keys and references as they then were.
type undo struct {
	work   handler.Work
	policy policy
	// target names what is undone, for two undos of it to know each other.
	target string
	// account, if not empty, is the only one whose events count.
	account string
}

// progress is an undo's checkpoint.
type progress struct {
	// Target must come first, since it is how a query knows an undo.
	Target string `json:"target"`
	// The events that are left have ids between First and Last. Seen is how many
	// have been dealt with.
	First  string     `json:"first"`
	Last   string     `json:"last"`
	Seen   int        `json:"seen"`
	Report UndoReport `json:"report"`
	// Already is a record that was as it had been before the change.
	Already *stale `json:"already"`
}

type stale struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
}

// clone returns a copy for a transaction to change, since it may be run again.
func (p progress) clone() *progress {
	p.Report.Changes, p.Report.Kept, p.Report.Skipped = slices.Clip(p.Report.Changes), slices.Clip(p.Report.Kept), slices.Clip(p.Report.Skipped)
	return &p
}

// run reverses the events with ids between two.
func (u undo) run(ctx context.Context, first, last string) (*progress, error) {
	r := u.work.Request()
	done := &progress{Target: u.target, First: first, Last: last, Report: UndoReport{DryRun: r.Options.DryRun, Changes: []Undone{}, Skipped: []Skipped{}, Kept: []string{}}}
	if err := u.work.Resume(done); err != nil {
		return nil, err
	}
	var left int
	from := u.from(done)
	if err := r.DB.Row(ctx, `SELECT count(*)`+from.sql, from.args...).Scan(&left); err != nil {
		return nil, err
	}
	total, size := done.Seen+left, undoAtOnce
	if total > undoAtOnce {
		if size = undoChunk; done.Seen == 0 {
			if preview, err := u.precheck(ctx, done.clone()); err != nil || r.Options.DryRun {
				return preview, err
			}
		}
	}
	for done.Seen < total {
		var next *progress
		err := u.work.Commit(ctx, func(tx *handler.Tx) (any, error) {
			next = done.clone()
			return next, u.reverseSome(ctx, tx, next, size)
		})
		if err != nil {
			return nil, err
		}
		if next.Seen == done.Seen {
			break // the audit log has been trimmed meanwhile
		}
		done = next
		u.work.Progress(float64(done.Seen) / float64(total))
	}
	return done, nil
}

func (u undo) reverseSome(ctx context.Context, tx *handler.Tx, p *progress, size int) error {
	if err := LockMany(ctx, tx); err != nil {
		return err
	}
	if err := Of(tx.Request).lockDefinitions(ctx, tx); err != nil {
		return err
	}
	if p.Seen == 0 {
		if err := u.claim(ctx, tx); err != nil {
			return err
		}
	}
	events, err := u.events(ctx, tx.DB.Handle, p, size)
	if err != nil {
		return err
	}
	r := reversal{undo: u, request: tx.Request, progress: p, tx: tx}
	return r.reverse(ctx, tx.DB.Handle, events)
}

// claim refuses an undo while another of the same changes is part of the way.
func (u undo) claim(ctx context.Context, tx *handler.Tx) error {
	rivals, err := db.All(ctx, tx.DB.Handle, db.Column[string], `SELECT id FROM jobs
		WHERE workspace_id = :workspace AND finished_at IS NULL AND request_id <> ? AND checkpoint LIKE ?`, tx.ID, `{"target":"`+u.target+`"%`)
	if err != nil || len(rivals) == 0 {
		return err
	}
	return fault.Newf(fault.VersionConflict, "These changes are being reversed already.").WithRemediation("Wait for the job %s, which is doing it.", rivals[0])
}

// precheck finds, before a large undo changes anything, a missing right, a purge
// or an edit that would stop it part of the way. It takes no locks.
func (u undo) precheck(ctx context.Context, p *progress) (*progress, error) {
	request := u.work.Request()
	r := reversal{undo: u, request: request, progress: p, previewed: map[string]*Record{}}
	for {
		events, err := u.events(ctx, request.DB, p, undoAtOnce)
		if err != nil || len(events) == 0 {
			return p, err
		}
		if err := r.reverse(ctx, request.DB, events); err != nil {
			return nil, err
		}
	}
}

// isChange is the condition that leaves out the events that only tell of others:
// a refusal, a job's start and end, and the note of a merge.
const isChange = `type <> '` + audit.Refused + `' AND type NOT LIKE 'job.%' AND type NOT LIKE '%.` + merged + `'`

// from returns the FROM and WHERE clauses for the events that are left.
func (u undo) from(p *progress) condition {
	from := condition{` FROM audit_events WHERE workspace_id = :workspace AND id > ? AND id < ? AND ` + isChange, []any{p.First, p.Last}}
	if u.account != "" {
		return from.and(condition{`account_id = ?`, []any{u.account}})
	}
	return from
}

// An event is an entry of the audit log.
type event struct {
	id string
	at time.Time
	handler.Change
}

// events returns the next events to reverse, and notes that they have been seen.
func (u undo) events(ctx context.Context, h db.Handle, p *progress, limit int) ([]event, error) {
	from := u.from(p)
	events, err := db.All(ctx, h, func(row db.Scanner) (e event, err error) {
		err = row.Scan(&e.id, &e.at, &e.Type, db.Null(&e.SubjectID), db.Null(&e.Guard), db.Raw(&e.Before), db.Raw(&e.After))
		return e, err
	}, `SELECT id, created_at, type, subject_id, guard, before_state, after_state`+from.sql+` ORDER BY id DESC LIMIT ?`, append(from.args, limit)...)
	for i := 0; i < len(events) && err == nil; i++ {
		err = audit.Expand(ctx, h, events[i].SubjectID, &events[i].Before, &events[i].After)
	}
	if len(events) > 0 {
		p.Last, p.Seen = events[len(events)-1].id, p.Seen+len(events)
	}
	return events, err
}

// permitFor says why the caller may not undo what an account did, or returns nil.
func permitFor(r *handler.Request, account string) error {
	switch {
	case account == r.Caller.AccountID || r.Caller.IsAdmin():
		return nil
	case r.Caller.Role.IsAdmin():
		return fault.NeedsScope(string(op.SettingsAdmin))
	}
	return fault.Newf(fault.Forbidden, "Only an admin may undo what another account did.")
}
