package job

import (
	"context"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
)

// An outcome is what an attempt made. It is zero if that was nothing.
type outcome struct {
	result *op.JobResult
	// outputs stand for the result's files. They are received but not yet added.
	outputs []file.File
	// texts holds what was read in or put into files, by the file's id.
	texts map[string]string
	// originals holds the input of which an output is another form, by the output's id.
	originals map[string]string
}

// finish stores the job's end, trying again while the database is away.
func (a *attempt) finish(ctx context.Context, made outcome, cause error) error {
	a.log(ctx, cause)
	retried := false
	return a.lease.Retry(ctx, func() error {
		err := a.commit(ctx, made, cause)
		if made.result != nil && (errors.Is(err, fault.TooLarge) || errors.Is(err, fault.Internal)) {
			a.log(ctx, err)
			a.q.Files.Discard(ctx, made.outputs...)
			made, cause = outcome{}, err
			err = a.commit(ctx, made, cause)
		}
		if errors.Is(err, queue.ErrLeaseLost) && !retried { // an earlier try may have committed, for all its error
			a.q.Files.Discard(ctx, made.outputs...)
		}
		retried = true
		return err
	})
}

// commit stores the job's outputs, its result and its end in one transaction.
func (a *attempt) commit(ctx context.Context, made outcome, cause error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fault.Recovered(value)
		}
	}()
	// Outputs are stored even for a caller who has lost the right to attach them.
	r, refusal := a.reauthorize(ctx)
	if _, refused := errors.AsType[*fault.Error](refusal); refused {
		r = a.request()
	} else if refusal != nil {
		return refusal
	}
	r.Judged = true          // a tool was judged when it was queued
	r.Options.DryRun = false // a preview's job ends like any other
	return a.q.Audit.Write(ctx, r, func(tx *handler.Tx) error {
		if err := a.fence(ctx, tx.DB); err != nil {
			return err
		}
		result, err := a.store(ctx, tx, made, refusal)
		if err != nil {
			return err
		}
		j := a.Job
		j.Progress = a.fraction()
		return a.q.end(ctx, tx, &j, result, cause)
	})
}

// log records the private cause of a failure that is Bureau's, not the input's.
func (a *attempt) log(ctx context.Context, cause error) {
	if e := fault.From(cause); e != nil && (e.Code == fault.Internal || e.Code == fault.InternalError) {
		a.q.Logger.ErrorContext(ctx, "job failed", "job_id", a.ID, "request_id", a.RequestID, "operation", a.Tool, "code", e.Code, "cause", e.Unwrap())
	}
}

// store adds an outcome's files, and returns the result that names them. It
// changes nothing in made, since a transaction may run again.
func (a *attempt) store(ctx context.Context, tx *handler.Tx, made outcome, refusal error) (*op.JobResult, error) {
	if made.result == nil {
		return nil, nil
	}
	result, outputs := *made.result, slices.Clone(made.outputs)
	for i := range outputs {
		outputs[i].JobID, outputs[i].ExpiresAt = a.ID, tx.Now.Add(a.q.OutputTTL)
		if err := a.q.Files.Add(ctx, tx, &outputs[i]); err != nil {
			return nil, err
		}
	}
	for id, text := range made.texts {
		if err := file.Index(ctx, tx.DB, id, text); err != nil {
			return nil, err
		}
	}
	for id, original := range made.originals {
		if err := file.MarkCopy(ctx, tx.DB, id, original); err != nil {
			return nil, err
		}
	}
	warnings, err := a.attach(ctx, tx, outputs, refusal)
	result.Warnings = append(slices.Clip(result.Warnings), warnings...)
	result.Files = append([]op.FileInfo{}, result.Files...)
	if len(outputs) > 0 {
		result.Files = result.Files[:0]
	}
	for _, f := range outputs {
		result.Files = append(result.Files, f.FileInfo)
	}
	return &result, err
}

// attach attaches the outputs if that was asked for, or warns why it could not.
func (a *attempt) attach(ctx context.Context, tx *handler.Tx, outputs []file.File, refusal error) (warnings []string, err error) {
	record := a.payload.AttachTo
	if record == "" {
		return nil, nil
	}
	if len(outputs) == 0 {
		return []string{"Nothing was attached to " + record + ", because the run made no file."}, nil
	}
	if refusal == nil {
		refusal = a.q.Files.MayAttach(ctx, tx, record)
	}
	if known, ok := errors.AsType[*fault.Error](refusal); ok {
		return []string{"The outputs are stored but were not attached to " + record + ": " + known.Message}, nil
	} else if refusal != nil {
		return nil, refusal
	}
	for i := range outputs {
		if err := a.q.Files.Attach(ctx, tx, &outputs[i], record); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
