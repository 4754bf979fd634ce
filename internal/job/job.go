// Package job runs tools and long work on records, durably.
//
// The jobs table is a table of work in package queue, whose leases fence every
// write of a worker. So when a job is cancelled, or passes to another node,
// whatever the old worker does is without effect, and outputs appear once.
package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Job is a stored job.
type Job struct {
	op.JobState
	workspace, account string
}

const (
	selectJob   = `SELECT id, workspace_id, account_id, request_id, tool, params, status, progress, error, created_at, finished_at, result FROM jobs`
	inWorkspace = ` WHERE workspace_id = :workspace`
)

func scan(row db.Scanner) (j Job, err error) {
	var finished time.Time
	err = row.Scan(&j.ID, &j.workspace, &j.account, &j.RequestID, &j.Tool, db.JSON(&j.Params), &j.Status, &j.Progress,
		db.JSON(&j.Error), &j.CreatedAt, &finished, db.JSON(&j.Result))
	if !finished.IsZero() {
		j.FinishedAt = &finished
	}
	return j, err
}

// Load returns a job whoever owns it, for a caller whose right to it has been
// settled already.
func Load(ctx context.Context, h db.Handle, id string) (Job, error) { return load(ctx, h, id, "") }

func load(ctx context.Context, h db.Handle, id, suffix string) (Job, error) {
	j, err := scan(h.Row(ctx, selectJob+inWorkspace+` AND id = ?`+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		return Job{}, fault.NoSuch("job", id)
	} else if err != nil {
		return Job{}, err
	}
	return j, refreshExpiries(ctx, h, j)
}

// Get returns a job of the caller's own, or any for an admin, if the caller may
// call the operation that it runs. Someone else's job is not_found.
func Get(ctx context.Context, r *handler.Request, h db.Handle, id string) (Job, error) {
	j, err := Load(ctx, h, id)
	if err == nil {
		err = j.visibleTo(r)
	}
	if err != nil {
		return Job{}, err
	}
	return j, nil
}

func (j Job) visibleTo(r *handler.Request) error {
	if j.account != r.Caller.AccountID && !r.Caller.IsAdmin() || r.Catalog.ByID(j.Tool) == nil {
		return fault.NoSuch("job", j.ID)
	}
	return r.Permit(j.Tool)
}

// For returns the job as the caller may see it. What a job read in a file is
// that file's data, so another account's is only for those who may read files.
func (j Job) For(r *handler.Request) op.JobState {
	if j.account == r.Caller.AccountID || file.ReadsShared(r) {
		return j.JobState
	}
	if j.Result != nil {
		j.Result = newResult()
	}
	if j.Error != nil { // which can name or quote the file
		j.Error = fault.New(j.Error.Code).Stamp(j.RequestID, r.BaseURL)
	}
	return j.JobState
}

func newResult() *op.JobResult {
	return &op.JobResult{Files: []op.FileInfo{}, Warnings: []string{}, Failures: []op.Failure{}}
}

// List returns the jobs that [Get] would, without the text and info of their
// results, which can be large. An empty status means any.
func List(ctx context.Context, r *handler.Request, p handler.Paging, status op.JobStatus) (op.Page[op.JobState], error) {
	l := handler.Listing[Job]{Select: selectJob + inWorkspace, ID: func(j Job) string { return j.ID }}
	l.Scan = func(row db.Scanner) (Job, error) {
		j, err := scan(row)
		if j.Result != nil {
			j.Result.Text, j.Result.Info = "", nil
		}
		return j, err
	}
	permitted := []any{""} // an empty list is not SQL
	for _, o := range r.Catalog.All() {
		if o.Runs() && r.May(o.ID) {
			permitted = append(permitted, o.ID)
		}
	}
	l.Where(`tool IN (`+db.Placeholders(len(permitted))+`)`, permitted...)
	if !r.Caller.IsAdmin() {
		l.Where(`account_id = ?`, r.Caller.AccountID)
	}
	if status != "" {
		l.Where(`status = ?`, string(status))
	}
	page, err := handler.List(ctx, r.DB, p, l)
	if err != nil {
		return op.Page[op.JobState]{}, err
	}
	shown := op.Page[op.JobState]{NextCursor: page.NextCursor}
	for _, j := range page.Items {
		shown.Items = append(shown.Items, j.For(r))
	}
	return shown, refreshExpiries(ctx, r.DB, page.Items...)
}

// Unfinished counts the queued and the running jobs of every workspace.
func (q *Queue) Unfinished(ctx context.Context) (map[op.JobStatus]int, error) {
	var all, running int
	err := q.DB.Global().Row(ctx, `SELECT COUNT(*), COUNT(*) FILTER (WHERE status = 'running') FROM jobs WHERE finished_at IS NULL`).Scan(&all, &running)
	return map[op.JobStatus]int{op.Queued: all - running, op.Running: running}, err
}

// refreshExpiries corrects, in place, the outputs that were kept after the end.
func refreshExpiries(ctx context.Context, h db.Handle, jobs ...Job) error {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return j.Result == nil || len(j.Result.Files) == 0 })
	if len(jobs) == 0 {
		return nil
	}
	var ids []string
	for _, j := range jobs {
		ids = append(ids, j.ID)
	}
	expiries, err := file.Expiries(ctx, h, ids)
	for _, j := range jobs {
		for i, f := range j.Result.Files {
			if at, stored := expiries[f.ID]; stored {
				j.Result.Files[i].ExpiresAt = at
			}
		}
	}
	return err
}
