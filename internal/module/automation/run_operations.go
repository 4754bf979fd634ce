package automation

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const runExample = `{"id": "run_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

// mayStart says why the caller may not set going what runs with the maker's rights, or returns nil.
func (a stored) mayStart(r *handler.Request) error {
	for _, id := range a.permits {
		if err := r.Permit(id); err != nil && r.Catalog.ByID(id) != nil {
			return err
		}
	}
	// Another automation may start it only if its own maker could.
	starter := cmp.Or(r.Caller.Maker, r.Caller)
	if !starter.Reads(a.MakerID) || r.Caller.Supervised() && r.Caller.AccountID != a.MakerID {
		return fault.Newf(fault.Forbidden, "The automation has its maker's rights, so only they or an admin may start it.").
			WithRemediation("Ask one of them, or run the same steps as yourself with chain.run.")
	}
	return nil
}

func (m *Module) runOp() *op.Operation {
	type input struct {
		byID
		Input schema.Args `json:"input" is:"max=1000" doc:"What its expressions read as input."`
		subject
	}
	return handler.Mutation(op.Spec{
		ID: "automations.run", Route: "POST /v1/automations/{id}/run", Status: http.StatusAccepted, Scope: op.Automations.Write(),
		Summary:     "Start an automation by hand, even one that is off.",
		Description: "Its if is not asked. automations.get_run waits for the end. A dry run tries the steps, and answers with them.",
		Example:     example, Errors: []fault.Code{fault.ResourceNotFound, fault.NotFound},
	}, func(ctx context.Context, tx *handler.Tx, in input) (run Run, err error) {
		a, err := load(ctx, tx.DB.Handle, in.ID, tx.DB.ForShare())
		if err != nil {
			return run, err
		} else if err := a.mayStart(tx.Request); err != nil {
			return run, err
		}
		after, eventType, err := in.state(ctx, tx)
		if err != nil {
			return run, err
		}
		if run.SubjectID, run.Event = in.RecordID, eventType; in.Input != nil {
			run.Input = in.Input.JSON()
		}
		// The run reads its subject from this event, as it would from any other.
		started := handler.Change{Type: "automation.started", SubjectID: cmp.Or(in.RecordID, a.ID), Guard: readGuard, After: after}
		if subject, ok := event.SubjectOf(tx.Catalog, eventType); ok {
			if started.Guard = subject.Guard; subject.Personal {
				started.Guard = handler.OwnGuard(subject.Guard)
			}
			if run.eventID, err = audit.NextEventID(ctx, tx); err != nil {
				return run, err
			}
		}
		if tx.Record(started); tx.Options.DryRun {
			if run.Trial, err = try(ctx, tx, a.Definition, in.subject, run.Input); err != nil {
				return run, err
			}
		}
		return run, m.start(ctx, tx.DB, a, &run, tx.Caller.CredentialID)
	})
}

// show returns a run with its calls, but without the data that the caller may not read.
func show(ctx context.Context, r *handler.Request, h db.Handle, a stored, run Run) (Run, error) {
	j, err := loadJournal(ctx, h, run.ID)
	run.Steps = j.list()
	if r.Caller.Reads(a.MakerID) && !slices.ContainsFunc(run.permits, func(id string) bool { return !r.May(id) && r.Catalog.ByID(id) != nil }) {
		return run, err
	}
	if run.Input = nil; run.Error != nil {
		bare := fault.New(run.Error.Code).Stamp(run.Error.RequestID, r.BaseURL)
		bare.Index, run.Error = run.Error.Index, bare
	}
	for i, c := range run.Steps {
		run.Steps[i] = Call{Index: c.Index, Item: c.Item, Operation: c.Operation, Status: c.Status, RequestID: c.RequestID, ApprovalID: c.ApprovalID}
	}
	return run, err
}

func runsOp() *op.Operation {
	type input struct {
		byID
		Status op.JobStatus `json:"status" is:"enum=queued|running|succeeded|failed|cancelled" doc:"Only those with this status."`
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "automations.runs", Route: "GET /v1/automations/{id}/runs", Scope: op.Automations.Read(), Shows: readGuard,
		Summary: "List an automation's runs of the last 30 days, newest first.", Example: example, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (page op.Page[Run], err error) {
		a, err := load(ctx, r.DB, in.ID, "")
		if err != nil {
			return page, err
		}
		l := handler.Listing[Run]{Select: selectRuns + ` AND automation_id = ?`, Args: []any{a.ID}, Scan: scanRun, ID: func(run Run) string { return run.ID }}
		if in.Status != "" {
			l.Where(`status = ?`, string(in.Status))
		}
		page, err = handler.List(ctx, r.DB, in.Paging, l)
		for i := 0; err == nil && i < len(page.Items); i++ {
			page.Items[i], err = show(ctx, r, r.DB, a, page.Items[i])
		}
		return page, err
	})
}

type byRunID struct {
	ID string `json:"id" is:"required,max=100" doc:"The run's id."`
}

// findRun returns a run and its automation. The suffix may lock the run.
func findRun(ctx context.Context, h db.Handle, id, suffix string) (Run, stored, error) {
	run, err := loadRun(ctx, h, id, suffix)
	if err != nil {
		return run, stored{}, err
	}
	a, err := load(ctx, h, run.AutomationID, "")
	return run, a, err
}

func getRunOp() *op.Operation {
	type input struct {
		byRunID
		WaitSeconds int `json:"wait_seconds" is:"option,min=0,max=60" doc:"How long to wait for it to end."`
	}
	return handler.Query(op.Spec{
		ID: "automations.get_run", Route: "GET /v1/automation-runs/{id}", Scope: op.Automations.Read(), Shows: readGuard,
		Summary: "Get a run of an automation, step by step.", Example: runExample, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (Run, error) {
		until := time.Now().Add(time.Duration(in.WaitSeconds) * time.Second)
		for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
			run, a, err := findRun(ctx, r.DB, in.ID, "")
			if err != nil {
				return run, err
			} else if run.Status.Ended() || time.Now().After(until) {
				return show(ctx, r, r.DB, a, run)
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return run, ctx.Err()
			}
		}
	})
}

func (m *Module) retryOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "automations.retry", Route: "POST /v1/automation-runs/{id}/retry", Status: http.StatusAccepted, Scope: op.Automations.Write(),
		Summary:     "Go on with a failed run from the step that failed.",
		Description: "What it had done is not done again. That step and those after it are taken as the automation now has them.",
		Example:     runExample, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in byRunID) (Run, error) {
		run, a, err := findRun(ctx, tx.DB.Handle, in.ID, tx.DB.ForUpdate())
		if err != nil {
			return run, err
		} else if err := a.mayStart(tx.Request); err != nil {
			return run, err
		} else if run.Status != op.Failed {
			return run, fault.Exists(run.ID, "Only a failed run can be retried, and this one's status is %s.", run.Status).WithRemediation("Start another with automations.run.")
		}
		if err := forgetFailure(ctx, tx.DB, run.ID); err != nil {
			return run, err
		}
		from := min(*cmp.Or(run.Error.Index, new(0)), len(a.Steps))
		run.Status, run.Error, run.FinishedAt, run.defined = op.Queued, nil, nil, slices.Concat(run.defined[:from], a.Steps[from:])
		run.permits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(run.permits, a.permits))))
		tx.Record(handler.Change{Type: "automation.retried", SubjectID: a.ID, Guard: readGuard})
		err = tx.DB.Exec(ctx, `UPDATE automation_runs SET status = 'queued', error = NULL, finished_at = NULL, steps = ?, permits = ? WHERE workspace_id = :workspace AND id = ?`,
			db.JSON(&run.defined), string(schema.Marshal(run.permits)), run.ID)
		if err = cmp.Or(err, m.runs.Enqueue(ctx, tx.DB, run.ID, queue.Options{Key: run.ID, Share: a.ID})); err != nil {
			return run, err
		}
		return show(ctx, tx.Request, tx.DB.Handle, a, run)
	})
}

// forgetFailure takes out of a run the call that was refused, so that it is made afresh.
// One whose error is retryable may have taken effect, and keeps its key.
func forgetFailure(ctx context.Context, tx *db.Tx, run string) error {
	j, err := loadJournal(ctx, tx.Handle, run)
	for _, c := range j.calls {
		if c.Status == failed && !c.Error.Retryable {
			err = errors.Join(err, tx.Exec(ctx, `DELETE FROM step_calls WHERE workspace_id = :workspace AND run_id = ? AND step = ? AND item = ?`, run, c.Index, c.Item))
		}
	}
	return err
}
