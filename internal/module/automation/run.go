package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// maxDepth is how many automations may set each other off in a row.
	maxDepth = 8
	// retention is how long a run is kept after it has ended.
	retention = 30 * 24 * time.Hour
)

// A Run is one time that an automation takes its steps.
type Run struct {
	ID           string          `json:"id"`
	AutomationID string          `json:"automation_id"`
	Status       op.JobStatus    `json:"status" is:"enum=queued|running|succeeded|failed|cancelled" doc:"One that waits for a job or an approval is running."`
	Event        string          `json:"event,omitempty" doc:"The type of the event that started it, if one did."`
	SubjectID    string          `json:"subject_id,omitempty" doc:"What that event was about."`
	Input        json.RawMessage `json:"input,omitempty"`
	Steps        []Call          `json:"steps" doc:"Its calls so far. Their arguments and data are only for those who could have made them."`
	Error        *fault.Error    `json:"error" doc:"What it ended in, with the step's index."`
	CreatedAt    time.Time       `json:"created_at"`
	FinishedAt   *time.Time      `json:"finished_at"`
	Trial        *Trial          `json:"trial,omitempty" doc:"What it would do, in a dry run."`

	// eventID is the event's in the audit log, which has its before and after.
	eventID string
	defined []Step
	permits []string
	// ledBy names the automations whose runs led to this one, the first first.
	ledBy []string
}

const selectRuns = `SELECT id, automation_id, status, event, event_id, subject_id, input, steps, permits, led_by, error, created_at, finished_at
	FROM automation_runs WHERE workspace_id = :workspace`

func scanRun(row db.Scanner) (r Run, err error) {
	var finished time.Time
	err = row.Scan(&r.ID, &r.AutomationID, &r.Status, db.Null(&r.Event), db.Null(&r.eventID), db.Null(&r.SubjectID), db.JSON(&r.Input),
		db.JSON(&r.defined), db.JSON(&r.permits), db.JSON(&r.ledBy), db.JSON(&r.Error), &r.CreatedAt, &finished)
	if !finished.IsZero() {
		r.FinishedAt = &finished
	}
	return r, err
}

func loadRun(ctx context.Context, h db.Handle, id, suffix string) (Run, error) {
	r, err := scanRun(h.Row(ctx, selectRuns+` AND id = ?`+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("run", id)
	}
	return r, err
}

// start stores a run and queues it, unless it has an error already. The credential is that of
// the call which caused it, and tells whether another automation did.
func (m *Module) start(ctx context.Context, tx *db.Tx, a stored, run *Run, credentialID string) error {
	run.ID, run.AutomationID, run.Status, run.Steps, run.CreatedAt = ids.New("run"), a.ID, op.Queued, []Call{}, db.Now()
	if cause := auth.CauseOf(credentialID); cause != "" {
		var leader Definition
		err := tx.Row(ctx, `SELECT r.led_by, a.definition FROM automation_runs r LEFT JOIN automations a ON a.id = r.automation_id
			WHERE r.workspace_id = :workspace AND r.id = ?`, cause).Scan(db.JSON(&run.ledBy), db.JSON(&leader))
		if err != nil && !errors.Is(err, db.ErrNoRows) {
			return err
		}
		run.ledBy = append(run.ledBy, leader.Name)
	}
	if len(run.ledBy) >= maxDepth {
		run.Error = fault.Newf(fault.LimitExceeded, "Automations have set each other off %d times in a row, which is the limit. The loop is: %s.", maxDepth, loopIn(run.ledBy, a.Name)).
			WithRemediation("Give one of them an if that its own changes do not meet.")
	}
	var finished time.Time
	if run.Error != nil {
		run.Status, run.Error, finished = op.Failed, run.Error.Stamp(ids.New("req"), m.BaseURL), run.CreatedAt
	}
	err := tx.Exec(ctx, `INSERT INTO automation_runs (workspace_id, id, automation_id, status, event, event_id, subject_id, input, steps, permits, led_by, error, created_at, finished_at)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, run.ID, a.ID, string(run.Status), db.Null(&run.Event), db.Null(&run.eventID), db.Null(&run.SubjectID),
		db.JSON(&run.Input), db.JSON(&a.Steps), string(schema.Marshal(a.permits)), db.JSON(&run.ledBy), db.JSON(&run.Error), run.CreatedAt, finished)
	if err != nil || run.Error != nil {
		return err
	}
	return m.runs.Enqueue(ctx, tx, run.ID, queue.Options{Key: run.ID, Share: a.ID})
}

// loopIn names the automations from the last run of one to its next.
func loopIn(ledBy []string, name string) string {
	from := 0
	for i, earlier := range ledBy {
		if earlier == name {
			from = i
		}
	}
	return strings.Join(append(slices.Clone(ledBy[from:]), name), " → ")
}

// cancelRuns ends those of an automation's runs that meet a condition. Their tasks then find nothing to do.
func cancelRuns(ctx context.Context, tx *handler.Tx, automation, condition string) error {
	n, err := tx.DB.Affect(ctx, `UPDATE automation_runs SET status = 'cancelled', finished_at = ? WHERE workspace_id = :workspace AND automation_id = ? AND `+condition, tx.Now, automation)
	if n > 0 {
		tx.Warnf("%d of its runs had not ended, and were cancelled.", n)
	}
	return err
}

// recheckAfter is how long a waiting run sleeps if nothing wakes it.
const recheckAfter = time.Minute

// work takes a run as far as it can go without waiting.
func (m *Module) work(ctx context.Context, t *queue.Task[string]) error {
	h := m.DB.Read(t.Workspace)
	run, err := loadRun(ctx, h, t.Args, "")
	if errors.Is(err, fault.ResourceNotFound) || err == nil && run.Status.Ended() {
		return nil
	} else if err != nil {
		return err
	}
	x, err := m.execution(ctx, h, run)
	if err == nil {
		x.commit = func(ctx context.Context) error { return m.saveProgress(ctx, t, x.journal, op.Running, nil) }
		err = x.run(ctx)
	}
	refusal, _ := errors.AsType[*fault.Error](err)
	switch {
	case errors.Is(err, auth.ErrPaused):
		return queue.Snooze(2 * time.Second)
	case errors.Is(err, errWaiting):
		return cmp.Or(x.commit(ctx), queue.Snooze(recheckAfter))
	case err == nil:
		return m.saveProgress(ctx, t, x.journal, op.Succeeded, nil)
	case x == nil || refusal == nil:
		return err
	case refusal.Retryable:
		return cmp.Or(x.commit(ctx), err)
	}
	return m.saveProgress(ctx, t, x.journal, op.Failed, refusal)
}

func (m *Module) execution(ctx context.Context, h db.Handle, run Run) (*execution, error) {
	a, err := load(ctx, h, run.AutomationID, "")
	if err != nil {
		return nil, err
	}
	r, err := m.request(ctx, a, run.ID)
	if err != nil {
		return nil, err
	} else if err := permitEvent(r, run.Event); err != nil {
		return nil, err
	}
	x := &execution{
		compiler: newCompiler(ctx, r, run.Event), steps: run.defined, values: values{Input: run.Input},
		invoke: m.invokeAs(op.Call{Origin: op.Origin{Interface: op.Automation}, As: r.Caller, Name: a.ID}),
	}
	if run.eventID != "" {
		if x.values.Before, x.values.After, err = audit.StatesOf(ctx, h, run.eventID); err != nil {
			return nil, err
		}
	}
	x.journal, err = loadJournal(ctx, h, run.ID)
	return x, err
}

// saveProgress saves a run's journal, which may be nil, with its status.
func (m *Module) saveProgress(ctx context.Context, t *queue.Task[string], j *journal, status op.JobStatus, failure *fault.Error) error {
	if failure != nil && failure.RequestID == "" {
		failure = failure.Stamp(ids.New("req"), m.BaseURL)
	}
	return m.DB.Write(ctx, t.Workspace, func(tx *db.Tx) error {
		var finished time.Time
		fence := t.Fence
		if status.Ended() {
			finished, fence = db.Now(), t.Finish
		}
		open, err := tx.Affect(ctx, `UPDATE automation_runs SET status = ?, error = ?, finished_at = ? WHERE workspace_id = :workspace AND id = ? AND finished_at IS NULL`,
			string(status), db.JSON(&failure), finished, t.Args)
		switch err = cmp.Or(err, fence(ctx, tx)); {
		case err != nil || j == nil || open == 0 && status.Ended():
			return err
		case open == 0:
			return fault.New(fault.Cancelled)
		}
		return j.save(ctx, tx)
	})
}

func (m *Module) markFailed(ctx context.Context, t *queue.Task[string], cause error) error {
	return m.saveProgress(ctx, t, nil, op.Failed, fault.From(cause))
}

// Prune forgets the runs that ended long ago, and the calls of those and of chains.
func (m *Module) Prune(ctx context.Context) error {
	before := time.Now().Add(-retention)
	return errors.Join(
		m.DB.Prune(ctx, "automation_runs", "id", `id < ? AND finished_at < ?`, ids.Floor("run", before), before),
		m.DB.Prune(ctx, "step_calls", "workspace_id, run_id, step, item", `created_at < ? AND NOT EXISTS (SELECT 1 FROM automation_runs WHERE id = run_id)`, before))
}

// Erase is a [purge.Eraser]. It forgets the runs that were about an erased record or that
// name one, and so ends those that were still going.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	names := `%` + p.IDs[len(p.IDs)-1] + `%` // those before it are entries that went with it
	runs, err := db.All(ctx, tx.Handle, db.Column[string], `SELECT id FROM automation_runs WHERE workspace_id = :workspace AND (subject_id `+tx.InList()+` OR input LIKE ?)
		UNION SELECT run_id FROM step_calls WHERE workspace_id = :workspace AND state LIKE ?`, db.JSON(&p.IDs), names, names)
	if err != nil || len(runs) == 0 {
		return err
	}
	return errors.Join(
		tx.Exec(ctx, `DELETE FROM automation_runs WHERE workspace_id = :workspace AND id `+tx.InList(), db.JSON(&runs)),
		tx.Exec(ctx, `DELETE FROM step_calls WHERE workspace_id = :workspace AND run_id `+tx.InList(), db.JSON(&runs)))
}
