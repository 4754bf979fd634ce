package record

import (
	"context"
	"slices"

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
	// maxListedChanges is how many changes a report names.
	maxListedChanges = 100
)

type undoInput struct {
	ID string `json:"id" is:"required,max=100" doc:"The request_id of the write to reverse."`
}

// An UndoReport says what an undo did, or in a dry run would do.
type UndoReport struct {
	Deleted  int      `json:"deleted"`
	Restored int      `json:"restored"`
	Updated  int      `json:"updated"`
	Changes  []Undone `json:"changes" doc:"The first 100 changes."`
	Kept     []string `json:"kept" doc:"The types of the request's changes that are not to records, and so still stand."`
}

// Undone is one change that an undo made.
type Undone struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

func (e *Engine) undoOp() *op.Operation {
	return handler.Job(op.Spec{
		ID: "requests.undo", Summary: "Reverse the record changes of one request.",
		Description: "It refuses if a record has been edited since. An undo can itself be undone.",
		Route:       "POST /v1/requests/{id}/undo", Example: `{"id":"req_01jf3m8x5e9v7q2r4t6y8b0c1d"}`,
		Errors:      []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.VersionConflict},
		Destructive: true, Everyday: true,
	}, func(ctx context.Context, work handler.Work, in undoInput) (UndoReport, error) {
		return undo{engine: e, work: work, request: in.ID}.run(ctx)
	})
}

// An undo reverses one request's events, last first, so that each finds the
// keys and references as they then were.
//
// A record counts as edited if its data differs from what the request left, not
// its version. So a series of requests can be undone one after another.
type undo struct {
	engine  *Engine
	work    handler.Work
	request string
}

// progress is an undo's checkpoint.
type progress struct {
	// Last is the id of the last event dealt with, and Seen is how many were.
	Last   string     `json:"last"`
	Seen   int        `json:"seen"`
	Report UndoReport `json:"report"`
	// Already is a record that was as it had been before the request.
	Already *stale `json:"already"`
}

type stale struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
}

func newProgress() progress {
	return progress{Report: UndoReport{Changes: []Undone{}, Kept: []string{}}}
}

func (u undo) run(ctx context.Context) (UndoReport, error) {
	total, err := u.authorize(ctx)
	if err != nil {
		return UndoReport{}, err
	}
	done := newProgress()
	if err := u.work.Resume(&done); err != nil {
		return UndoReport{}, err
	}
	size := undoAtOnce
	if total > undoAtOnce {
		size = undoChunk
		if done.Seen == 0 {
			if preview, err := u.precheck(ctx); err != nil || u.work.Request().Options.DryRun {
				return preview, err
			}
		}
	}
	for done.Seen < total {
		var next progress
		err := u.work.Commit(ctx, func(tx *handler.Tx) (any, error) {
			next, err = u.reverseSome(ctx, tx, done, size)
			return next, err
		})
		if err != nil {
			return UndoReport{}, err
		}
		if next.Seen == done.Seen {
			break // the audit log has been trimmed meanwhile
		}
		done = next
		u.work.Progress(float64(done.Seen) / float64(total))
	}
	return done.result()
}

// authorize checks that the request is the caller's to undo, and counts its changes.
func (u undo) authorize(ctx context.Context) (total int, err error) {
	r := u.work.Request()
	first, last := audit.EventsOf(u.request)
	var account string
	var running bool
	err = r.DB.Row(ctx, `SELECT count(CASE WHEN `+isChange+` THEN 1 END),
			coalesce(min(account_id), (SELECT account_id FROM requests WHERE workspace_id = :workspace AND id = ?)),
			EXISTS (SELECT 1 FROM jobs WHERE workspace_id = :workspace AND finished_at IS NULL AND request_id = ?)
		FROM audit_events WHERE workspace_id = :workspace AND id > ? AND id < ?`,
		u.request, u.request, first, last).Scan(&total, db.Null(&account), &running)
	switch {
	case err != nil:
		return 0, err
	case account == "":
		return 0, fault.NoResource("request", u.request).WithRemediation("Give the request_id that a write returned; audit.list shows them.")
	case account != r.Caller.AccountID && !r.Caller.Role.IsAdmin():
		return 0, fault.Newf(fault.Forbidden, "Only an admin may undo another account's request.")
	case account != r.Caller.AccountID && !r.Caller.IsAdmin():
		return 0, fault.NeedsScope(string(op.SettingsAdmin))
	case running:
		return 0, fault.Newf(fault.Conflict, "The request's job has not ended.").WithRemediation("Wait for the job or cancel it, then undo again.")
	}
	return total, nil
}

func (u undo) reverseSome(ctx context.Context, tx *handler.Tx, p progress, size int) (progress, error) {
	p.Report.Changes, p.Report.Kept = slices.Clip(p.Report.Changes), slices.Clip(p.Report.Kept)
	events, err := u.events(ctx, tx.DB.Handle, p.Last, size)
	if err != nil {
		return p, err
	}
	writers := map[*Kind]*Writer{}
	for _, e := range events {
		step, err := u.step(tx.Request, e, &p)
		if err != nil {
			return p, err
		}
		if step.kind == nil {
			continue
		}
		if writers[step.kind] == nil {
			writers[step.kind] = step.kind.In(tx)
		}
		if err := step.apply(ctx, writers[step.kind], &p); err != nil {
			return p, err
		}
	}
	return p, nil
}

// precheck finds, before a large undo changes anything, a missing right, a purge
// or an edit that would stop it part of the way. It takes no locks.
func (u undo) precheck(ctx context.Context) (UndoReport, error) {
	r, p := u.work.Request(), newProgress()
	for {
		events, err := u.events(ctx, r.DB, p.Last, undoAtOnce)
		if err != nil {
			return UndoReport{}, err
		}
		if len(events) == 0 {
			return p.result()
		}
		for _, e := range events {
			step, err := u.step(r, e, &p)
			if err == nil && step.from != nil {
				err = step.precheck(ctx, r.DB, e.final, &p)
			}
			if err != nil {
				return UndoReport{}, err
			}
		}
	}
}

// isChange is the condition that leaves out the events that only tell of others:
// a job's start and end, and the note of a merge.
const isChange = `type NOT LIKE 'job.%' AND type NOT LIKE '%.` + merged + `'`

// An event is an entry of the audit log.
type event struct {
	id, typ, subject, before, after string
	// first means that the request had not changed the record before, and final
	// that it did not change it again.
	first, final bool
}

// events returns the request's events that precede one, last first.
func (u undo) events(ctx context.Context, h db.Handle, before string, limit int) ([]event, error) {
	first, last := audit.EventsOf(u.request)
	if before == "" {
		before = last
	}
	return db.All(ctx, h, func(row db.Scanner) (e event, err error) {
		err = row.Scan(&e.id, &e.typ, db.Null(&e.subject), db.Null(&e.before), db.Null(&e.after), &e.first, &e.final)
		return e, err
	}, `SELECT id, type, subject_id, before_state, after_state,
			NOT EXISTS (SELECT 1 FROM audit_events earlier WHERE earlier.subject_id = e.subject_id
				AND earlier.id || '' < e.id AND earlier.id || '' > ? AND (earlier.before_state IS NOT NULL OR earlier.type LIKE '%.created')),
			NOT EXISTS (SELECT 1 FROM audit_events later WHERE later.subject_id = e.subject_id
				AND later.id || '' > e.id AND later.id || '' < ? AND later.before_state IS NOT NULL)
		FROM audit_events e WHERE workspace_id = :workspace AND id > ? AND id < ? AND `+isChange+` ORDER BY id DESC LIMIT ?`,
		first, last, first, before, limit)
}

func (p *progress) note(id string, from, to *Record) {
	_, event := transition(from, to)
	switch event {
	case "deleted":
		p.Report.Deleted++
	case "restored":
		p.Report.Restored++
	default:
		p.Report.Updated++
	}
	if len(p.Report.Changes) < maxListedChanges {
		p.Report.Changes = append(p.Report.Changes, Undone{id, from.Kind.Noun + "." + event})
	}
}

func (p *progress) result() (UndoReport, error) {
	switch {
	case len(p.Report.Changes) > 0:
		return p.Report, nil
	case p.Already != nil:
		err := fault.StaleVersion(p.Already.ID, p.Already.Version)
		err.Message = "The request's changes have been reversed already."
		return UndoReport{}, err.WithRemediation("Nothing more is needed; to make them again, undo the request that reversed them.")
	default:
		return UndoReport{}, fault.Newf(fault.Conflict, "The request changed no record.").
			WithRemediation("Give the request_id of the write itself, not that of a replay, a dry run or a failure.")
	}
}
