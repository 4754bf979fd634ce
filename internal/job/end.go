package job

import (
	"context"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// readGuard is the operation whose permission is the right to hear of a job.
	readGuard = "jobs.get"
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

// Prune forgets the jobs that had ended more than 35 days before now.
func (q *Queue) Prune(ctx context.Context, now time.Time) error {
	return q.DB.Prune(ctx, "jobs", "id", `finished_at < ?`, now.Add(-retention))
}

// Suspend takes an account's jobs from their workers, as it is paused. Nothing that
// those do has any effect from then on. The jobs go on when the account does.
func Suspend(ctx context.Context, tx *db.Tx, account string) error {
	return tx.Exec(ctx, `UPDATE jobs SET status = 'queued', lease_until = NULL WHERE workspace_id = :workspace AND account_id = ? AND finished_at IS NULL`, account)
}
