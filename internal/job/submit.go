package job

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Run is what a request asks of the queue.
type Run struct {
	// Args is the bound input, in which files are ids.
	Args schema.Args
	// Lent, if not nil, holds the files that Args names, received from the
	// caller's own machine for this job alone.
	Lent []file.File
	// Here reserves the job for [Queue.Work] in this process.
	Here bool
	// Refusal is why the job could not run on this machine. It is reported only
	// after the checks against stored data.
	Refusal error
}

// payload is what a worker needs of the request. It is a stored format, which a
// later version must be able to read, and is erased when the job ends.
type payload struct {
	// Args is replaced by Sealed if it holds a secret.
	Args   schema.Args `json:"args,omitempty"`
	Sealed []byte      `json:"sealed,omitempty"`

	// These name the caller and hold none of its rights, which are looked up afresh.
	Method     op.AuthMethod `json:"method"`
	Credential string        `json:"credential_id,omitempty"`
	Interface  op.Interface  `json:"interface"`
	Host       bool          `json:"host,omitempty"`
	Patterns   op.Patterns   `json:"patterns,omitzero"`

	DryRun         bool   `json:"dry_run,omitempty"`
	AttachTo       string `json:"attach_to,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
	OutputName     string `json:"output_name,omitempty"`
}

// Submit queues a job for the transaction's request, and returns its id.
func (q *Queue) Submit(ctx context.Context, tx *handler.Tx, run Run) (string, error) {
	id := ids.New("job")
	err := tx.DB.Exec(ctx, `INSERT INTO jobs (workspace_id, id, account_id, request_id, tool, params, status, progress, attempt, losses, created_at, finished_at)
		VALUES (:workspace, ?, ?, ?, ?, '{}', 'queued', 0, 0, 0, ?, ?)`, id, tx.Caller.AccountID, tx.ID, tx.Operation.ID, tx.Now, tx.Now)
	if err != nil {
		return "", err
	}
	return id, q.enqueue(ctx, tx, id, run)
}

// Restart queues a job again if it failed with a retryable error, and reports
// whether it did. Work on records goes on from its checkpoint.
func (q *Queue) Restart(ctx context.Context, tx *handler.Tx, id string, run Run) (bool, error) {
	j, err := lock(ctx, tx.DB, id)
	if err != nil || j.Status != op.Failed || !j.Error.Retryable {
		return false, err
	}
	return true, q.enqueue(ctx, tx, id, run)
}

// enqueue checks a run against what is stored, and makes the job's row a
// waiting one.
func (q *Queue) enqueue(ctx context.Context, tx *handler.Tx, id string, run Run) error {
	if err := q.holdInputs(ctx, tx, id, run); err != nil {
		return err
	}
	if tx.Options.AttachTo != "" {
		if err := q.Files.MayAttach(ctx, tx, tx.Options.AttachTo); err != nil {
			return err
		}
	}
	reader := *tx.Request
	reader.DB = tx.DB.Handle // which sees a record that the transaction has made
	if _, err := q.withRecords(ctx, &reader, run.Args, 0); err != nil {
		return err
	}
	if run.Refusal != nil {
		return run.Refusal
	}
	if err := q.checkBacklog(ctx, tx.DB); err != nil {
		return err
	}
	o, err := q.newPayload(tx.Request, run)
	if err != nil {
		return err
	}
	var lease time.Time
	if run.Here {
		lease = db.Now().Add(q.Lease)
	} else if err := q.pool.Wake(ctx, tx.DB); err != nil {
		return err
	}
	tx.Record(handler.Change{Type: "job.queued", SubjectID: id, Guard: readGuard})
	return tx.DB.Exec(ctx, `UPDATE jobs SET status = 'queued', params = ?, orders = ?, lease_until = ?, losses = 0,
		result = NULL, error = NULL, finished_at = NULL WHERE workspace_id = :workspace AND id = ?`,
		string(Params(tx.Operation, run.Args)), db.JSON(&o), lease, id)
}

func (q *Queue) holdInputs(ctx context.Context, tx *handler.Tx, id string, run Run) error {
	for _, f := range run.Lent {
		f.Borrowed = true
		if err := q.Files.Add(ctx, tx, &f); err != nil {
			return err
		}
	}
	_, err := op.MapFiles(tx.Operation, run.Args, func(param, ref string) (_ string, err error) {
		if run.Lent == nil {
			_, err = q.Files.Get(ctx, tx.Request, tx.DB.Handle, ref)
		}
		if err == nil {
			err = file.Hold(ctx, tx.DB, id, ref)
		}
		if errors.Is(err, fault.NotFound) {
			err = fault.InvalidParam(param, "'%s' is not the id of a file that you may read", ref).
				WithRemediation("Upload the file (over MCP, through files_upload_url or files_create) and give the id that comes back, or find its id with files.list.")
		}
		return ref, err
	})
	return err
}

func (q *Queue) checkBacklog(ctx context.Context, tx *db.Tx) error {
	if err := tx.Lock(ctx, "job backlog"); err != nil {
		return err
	}
	var unfinished int
	err := tx.Row(ctx, `SELECT COUNT(*) FROM jobs`+inWorkspace+` AND finished_at IS NULL`).Scan(&unfinished)
	if err != nil || unfinished < q.Backlog {
		return err
	}
	return fault.RetryAfter(fault.RateLimited, 5*time.Second, "This workspace has %d unfinished jobs, which is its limit.", q.Backlog)
}

func (q *Queue) newPayload(r *handler.Request, run Run) (o payload, err error) {
	o = payload{
		Args: run.Args, Method: r.Caller.Method, Credential: r.Caller.CredentialID,
		Interface: r.Origin.Interface, Host: r.Origin.Host, Patterns: r.Origin.Patterns,
		DryRun: r.Options.DryRun, AttachTo: r.Options.AttachTo, TimeoutSeconds: r.Options.TimeoutSeconds, OutputName: r.Options.OutputName,
	}
	if r.Operation.Input.HasSecret(run.Args) {
		o.Args = nil
		o.Sealed, err = q.Key.Seal(sealPurpose, run.Args.JSON())
	}
	return o, err
}

const sealPurpose = "job parameters"

// Params returns a run's arguments as a job shows them, with secrets redacted.
func Params(o *op.Operation, args schema.Args) json.RawMessage {
	shown := schema.Args{}
	for name, value := range args {
		if shown[name] = value; o.Input.Lookup(name).Secret {
			shown[name] = schema.Marshal("[redacted]")
		}
	}
	return shown.JSON()
}
