package job

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// readGuard is the operation whose permission is the right to hear of a job.
	readGuard = "jobs.get"
	// maxLosses stops a job that brings down each node that takes it.
	maxLosses = 3
	// retention outlasts the 30 days of the idempotency key that names a job.
	retention = 35 * 24 * time.Hour
)

// lock returns a job, holding it against other writers.
func lock(ctx context.Context, tx *db.Tx, id string) (Job, error) {
	return load(ctx, tx.Handle, id, tx.ForUpdate())
}

// SetOutcome gives a job its final status, according to err.
func SetOutcome(j *op.JobState, result *op.JobResult, err error, baseURL string) {
	j.Result, j.FinishedAt = result, new(db.Now())
	switch j.Error = fault.From(err); {
	case err == nil:
		j.Status, j.Progress = op.Succeeded, 1
		return
	case j.Error.Code == fault.Cancelled:
		j.Status, j.Error = op.Cancelled, fault.New(fault.Cancelled)
	default:
		j.Status = op.Failed
	}
	j.Error = j.Error.Stamp(j.RequestID, baseURL)
	if result != nil {
		for i, failure := range result.Failures {
			result.Failures[i].Error = failure.Error.Stamp(j.RequestID, baseURL)
		}
	}
}

// end stores the end of a job that the transaction has locked.
func (q *Queue) end(ctx context.Context, tx *handler.Tx, j *Job, result *op.JobResult, cause error) error {
	SetOutcome(&j.JobState, result, cause, tx.BaseURL)
	err := tx.DB.Exec(ctx, `UPDATE jobs SET status = ?, progress = ?, result = ?, error = ?, finished_at = ?,
		orders = NULL, lease_until = NULL, checkpoint = CASE WHEN ? THEN checkpoint END WHERE workspace_id = :workspace AND id = ?`,
		string(j.Status), j.Progress, db.JSON(&j.Result), db.JSON(&j.Error), *j.FinishedAt, j.Error != nil && j.Error.Retryable, j.ID)
	if err != nil {
		return err
	}
	tx.Record(handler.Change{Type: "job." + string(j.Status), SubjectID: j.ID, Guard: readGuard})
	tx.DB.AfterCommit(func() { q.signals.notify(j.ID) })
	return q.Files.Release(ctx, tx.DB, j.ID)
}

// Cancel ends a job, unless it has ended, and returns it. Nothing that its
// worker does has any effect from then on, and the worker stops within a second.
func (q *Queue) Cancel(ctx context.Context, tx *handler.Tx, id string) (Job, error) {
	j, err := lock(ctx, tx.DB, id)
	if err == nil && !j.Status.Ended() {
		err = q.end(ctx, tx, &j, nil, fault.New(fault.Cancelled))
	}
	return j, err
}

// rescue takes back each job whose lease has run out.
func (q *Queue) rescue(ctx context.Context, site Site) error {
	abandoned, err := db.All(ctx, q.DB.Global(), scan, selectJob+` WHERE finished_at IS NULL AND lease_until < ?`, db.Now())
	if err != nil {
		return err
	}
	for _, j := range abandoned {
		caller, failure := j.caller(ctx, q.DB.Read(j.workspace))
		if failure == nil {
			failure = q.Audit.Write(ctx, q.requestOf(site, j, caller), func(tx *handler.Tx) error { return q.takeBack(ctx, tx, j) })
		}
		err = errors.Join(err, failure)
	}
	return err
}

// caller returns the owner in its workspace as that is now. It has no rights, and
// serves to record what becomes of a job whatever has become of its credential.
func (o owner) caller(ctx context.Context, h db.Handle) (*op.Caller, error) {
	w, err := auth.ScanWorkspace(h.Row(ctx, `SELECT `+auth.WorkspaceColumns+` FROM workspaces w WHERE w.id = :workspace`))
	return &op.Caller{AccountID: o.account, Workspace: w}, err
}

func (q *Queue) takeBack(ctx context.Context, tx *handler.Tx, j Job) error {
	var losses int
	err := tx.DB.Row(ctx, `UPDATE jobs SET status = 'queued', lease_until = NULL, losses = losses + 1
		WHERE workspace_id = :workspace AND id = ? AND lease_until < ? RETURNING losses`, j.ID, db.Now()).Scan(&losses)
	if errors.Is(err, db.ErrNoRows) {
		return nil // its worker spoke up, or another node came first
	}
	if err != nil || losses < maxLosses {
		return err
	}
	return q.end(ctx, tx, &j, nil, fault.Newf(fault.InternalError, "The job was given up after its worker vanished %d times.", losses))
}

// requestOf returns the request that started a job, for what the job writes.
func (q *Queue) requestOf(site Site, j Job, caller *op.Caller) *handler.Request {
	o := site.Catalog.ByID(j.Tool)
	if o == nil { // a node of another version queued it
		o = &op.Operation{Spec: op.Spec{ID: j.Tool}}
	}
	return &handler.Request{
		ID: j.RequestID, Operation: o, Caller: caller, Now: db.Now(),
		DB: q.DB.Read(j.workspace), Catalog: site.Catalog, Jobs: q, BaseURL: site.BaseURL,
	}
}

// Prune forgets the jobs that had ended more than 35 days before now.
func (q *Queue) Prune(ctx context.Context, now time.Time) error {
	return q.DB.Prune(ctx, "jobs", "id", `finished_at < ?`, now.Add(-retention))
}
