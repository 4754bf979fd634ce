package dispatch

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/supervise"
)

// run makes a job of a call, and waits for it as long as the caller asked.
func (c *call) run(ctx context.Context, args schema.Args) error {
	local := c.sent.Local != nil
	if local && c.Operation.Kind == op.KindTool && !c.Operation.UsesRecords(args, c.Options) && !c.Caller.Supervised() {
		return c.runOnPaths(ctx, args)
	}
	// There may be no server on the host's store, so its jobs are worked here.
	run := job.Run{Args: args, Here: c.sent.Host || c.sent.Here}
	if c.Operation.Kind == op.KindTool {
		run.Refusal = c.p.Queue.Sandbox.Check(ctx, c.Operation, args)
	}
	paths, err := c.submit(ctx, run)
	if err != nil {
		return err
	}
	c.keep, c.result.DryRun = true, c.Options.DryRun
	j, err := c.await(ctx)
	if err == nil && local {
		err = c.downloadOutputs(ctx, &j.JobState, paths)
	}
	switch {
	case err == nil:
		return c.answer(j.For(&c.Request))
	case local || c.result.Replayed || ctx.Err() != nil:
		return ofJob(err, c.event.Job)
	default:
		// Only the waiting failed. An error would invite a retry, and without a
		// key that would be a second job.
		return c.answer(c.newJob(c.event.Job, args))
	}
}

// newJob returns the call's job as it is before any work.
func (c *call) newJob(id string, args schema.Args) op.JobState {
	return op.JobState{ID: id, Tool: c.Operation.ID, Status: op.Queued, Params: job.Params(c.Operation, args), RequestID: c.ID, CreatedAt: c.Now}
}

func ofJob(err error, id string) error {
	failure := fault.From(err)
	failure.JobID = id
	return failure
}

// submit queues the job, or finds the one that the call's key names. For a local
// call it returns the path that each of the job's files was taken from.
func (c *call) submit(ctx context.Context, run job.Run) (paths map[string]string, err error) {
	queued := false
	defer func() { c.rollbackUnlessChanged(queued) }()
	if c.sent.Local != nil {
		if paths, err = c.uploadLocalInputs(ctx, &run); err != nil {
			return nil, err
		}
	}
	k, err := c.keyOfRun(ctx, run)
	if err != nil {
		return nil, err
	}
	err = c.p.Audit.Write(ctx, &c.Request, func(tx *handler.Tx) error {
		first, err := k.claim(ctx, tx)
		if err != nil {
			return err
		}
		started := first == nil
		if started {
			if c.event.Job, err = c.p.Queue.Submit(ctx, tx, run); err == nil {
				err = k.store(ctx, tx, storedResult{status: http.StatusAccepted, job: c.event.Job})
			}
		} else {
			c.replay(first)
			c.event.Job = first.job
			started, err = c.p.Queue.Restart(ctx, tx, first.job, run)
		}
		if err != nil {
			c.event.Job = ""
			return err
		}
		queued, c.result.Status = started, http.StatusAccepted
		return audit.Store(ctx, tx.DB, c.outcome())
	})
	if stoppedAtGate(err) {
		queued, c.event.Job = false, ""
	}
	if held, ok := errors.AsType[*supervise.Held](err); ok {
		queued, err = c.requestApproval(ctx, held, supervise.Call{Args: run.Args, Lent: run.Lent}, k)
	}
	return paths, err
}

// keyOfRun returns the call's key, which knows files by their content.
func (c *call) keyOfRun(ctx context.Context, run job.Run) (key, error) {
	if c.Options.IdempotencyKey == "" {
		return key{}, nil
	}
	digests := map[string]string{}
	for _, f := range run.Lent {
		digests[f.ID] = f.SHA256
	}
	args, err := op.MapFiles(c.Operation, run.Args, func(_, id string) (digest string, err error) {
		if digest = digests[id]; digest == "" {
			digest, err = c.p.Queue.Files.Digest(ctx, &c.Request, id)
		}
		if digest == "" {
			return id, err // it is refused in its turn
		}
		return digest, err
	})
	if err != nil {
		return key{}, err
	}
	c.Identify(c.Options.AttachTo)
	c.Identify(strconv.Itoa(c.Options.TimeoutSeconds))
	if c.Options.OutputName != "" { // so that a key from before this option still fits its run
		c.Identify(c.Options.OutputName)
	}
	return c.keyFor(args)
}

func (c *call) await(ctx context.Context) (job.Job, error) {
	q, id := c.p.Queue, c.event.Job
	if c.sent.Local != nil || c.sent.Here {
		return q.Work(ctx, &c.Request, id)
	}
	if c.sent.Host {
		unwatched := c.Request
		unwatched.Progress = nil
		c.p.working.Go(func() {
			_, _ = q.Work(c.p.life, &unwatched, id) // whoever asks for the job learns how it went
		})
	}
	return q.Wait(ctx, &c.Request, id, time.Duration(c.Options.WaitSeconds)*time.Second)
}

// answer makes a job the call's result, and the job's error the call's.
func (c *call) answer(j op.JobState) error {
	c.result.Data, c.result.Status = schema.Marshal(j), http.StatusOK
	if !j.Status.Ended() {
		c.result.Status = http.StatusAccepted
	}
	if j.Error == nil {
		return nil
	}
	return ofJob(j.Error, j.ID)
}
