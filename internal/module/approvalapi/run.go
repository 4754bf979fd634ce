package approvalapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// A heldCall is an approval's call, made ready outside the transaction.
type heldCall struct {
	approval supervise.Stored
	// request is the asker's, so the changes are theirs in the audit log and to undo.
	request *handler.Request
	// commit is set for a write, and run for a job.
	commit handler.Commit
	run    job.Run
	// refusal is why the call cannot be made any more.
	refusal error
}

// isFinal reports whether an error is the call's own answer, and not trouble that may
// pass. Only such a one ends an approval.
func isFinal(err error) bool {
	e, known := errors.AsType[*fault.Error](err)
	return known && !e.Retryable && e.Code != fault.Cancelled && e.Code != fault.Timeout
}

func (m module) stage(ctx context.Context, decider *handler.Request, a supervise.Stored) (*heldCall, error) {
	p, err := m.jobs.Approvals.Payload(ctx, decider.DB, a.ID)
	if err != nil {
		return nil, err
	}
	call := &heldCall{approval: a, request: &handler.Request{
		ID: ids.New("req"), Now: decider.Now, DB: decider.DB, Catalog: decider.Catalog, Jobs: decider.Jobs, BaseURL: decider.BaseURL, Judged: true,
		Operation: decider.Catalog.ByID(a.Operation),
		Caller:    &op.Caller{AccountID: a.AccountID, Workspace: decider.Caller.Workspace, Method: p.Method, CredentialID: a.CredentialID},
		Origin:    op.Origin{Interface: p.Interface, Patterns: p.Patterns},
		Options:   p.Options,
	}}
	decider.OnAbort(call.abort)
	// There may be no server on the host's store, so its jobs are worked there.
	call.run = job.Run{Args: p.Args, Here: decider.Origin.Host}
	if call.refusal = m.prepare(ctx, call, p); call.refusal != nil && !isFinal(call.refusal) {
		return nil, call.refusal
	}
	return call, nil
}

func (c *heldCall) abort() {
	for _, abort := range c.request.Aborts {
		abort()
	}
}

// prepare makes the checks that the pipeline would, with the asker's rights as they
// now stand, and whatever the operation does before its transaction.
func (m module) prepare(ctx context.Context, call *heldCall, p supervise.Payload) error {
	r := call.request
	if r.Operation == nil {
		return fault.NoSuch("operation", call.approval.Operation)
	}
	if p.Method == "" { // another decision has just erased it, as the transaction will find
		return supervise.Changed("")
	}
	caller, err := m.jobs.Auth.Refresh(ctx, r.Caller, r.Origin)
	if err != nil {
		return err
	}
	r.Caller = caller
	if err := cmp.Or(caller.Permit(r.Operation), call.approval.CheckLookedUp(ctx, r)); err != nil {
		return err
	}
	if p.BodyID != "" {
		f, err := file.Load(ctx, r.DB, p.BodyID)
		if err != nil {
			return err
		}
		body, err := m.jobs.Files.Open(ctx, f)
		if err != nil {
			return err
		}
		defer body.Close()
		r.Body = body
	}
	switch stage, writes := r.Operation.Handler.(handler.StageFunc); {
	case writes:
		call.commit, err = stage(ctx, r, p.Args)
	case r.Operation.Kind == op.KindTool:
		err = m.jobs.Sandbox.Check(ctx, r.Operation, p.Args)
	}
	return err
}

// run makes the call within the decider's transaction, and notes the outcome in the
// approval. An error that it returns leaves the approval pending.
func (m module) run(ctx context.Context, decider *handler.Tx, call *heldCall, a *supervise.Stored) error {
	r, err := call.request, call.refusal
	event := audit.Request{
		ID: r.ID, Workspace: decider.DB.Workspace(), Account: a.AccountID, Credential: a.CredentialID,
		Interface: r.Origin.Interface, Operation: a.Operation, Name: a.ID, Began: time.Now(),
	}
	if err == nil {
		err = decider.DB.Try(ctx, func() error {
			return m.jobs.Audit.Within(ctx, r, decider.DB, func(tx *handler.Tx) (err error) {
				event.Status, err = m.perform(ctx, tx, call, a)
				return err
			})
		})
	}
	switch a.Status, a.RequestID = supervise.Approved, r.ID; {
	case isFinal(err):
		a.Status, a.Result, a.JobID, a.Error = supervise.Failed, nil, "", fault.From(err).Stamp(r.ID, r.BaseURL)
		event.Status, event.Err = a.Error.Code.Info().HTTPStatus, a.Error
		decider.DB.AfterCommit(call.abort)
		decider.Warnf("The call was not made. %s", a.Error.Message)
	case err != nil:
		return err
	case a.JobID != "" && call.run.Here:
		id := a.JobID
		decider.DB.AfterCommit(func() { _, _ = m.jobs.Work(ctx, decider.Request, id) }) // the approval tells how it went
	}
	event.Job, event.Duration = a.JobID, time.Since(event.Began)
	return audit.Store(ctx, decider.DB, &event)
}

// perform makes the call, and gives its result to the idempotency keys that wait for it.
func (m module) perform(ctx context.Context, tx *handler.Tx, call *heldCall, a *supervise.Stored) (status int, err error) {
	if call.commit == nil {
		status = http.StatusAccepted
		a.JobID, err = m.jobs.Submit(ctx, tx, call.run)
	} else {
		status = cmp.Or(tx.Operation.Status, http.StatusOK)
		a.Result, err = commitRedacted(ctx, tx, call.commit)
	}
	if err != nil {
		return 0, err
	}
	if err := a.Confirm(ctx, tx); err != nil {
		return 0, err
	}
	return status, tx.DB.Exec(ctx, `UPDATE idempotency_keys SET approval_id = NULL, request_id = ?, status = ?, data = ?, job_id = ?, permits = ?, warnings = ?
		WHERE workspace_id = :workspace AND approval_id = ?`,
		tx.ID, status, db.Null(new(string(a.Result))), db.Null(&a.JobID), db.JSON(&tx.Permits), db.JSON(&tx.Warnings), a.ID)
}

// commitRedacted returns a write's data without the secrets, which are never stored.
func commitRedacted(ctx context.Context, tx *handler.Tx, commit handler.Commit) ([]byte, error) {
	answer, err := commit(ctx, tx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(tx.Operation.Output.Fields, func(f *schema.Field) bool { return f.Secret }) {
		tx.Warnf("A secret in the result was not kept, because the call was made on approval.")
	}
	return tx.Operation.Output.Redact(answer.Data)
}
