package mcp

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The operations that follow a job once its call has returned.
const (
	waitOperation   = "jobs.get"
	cancelOperation = "jobs.cancel"
)

// keepRuns is how long a finished run can still be asked about, or replayed.
const keepRuns = time.Hour

// runs holds the calls on local paths. Such a call lasts as long as its job,
// since this process must deliver the outputs, and a client will not wait that
// long. So it goes on in the background, and jobs_get and jobs_cancel find it
// here.
type runs struct {
	// life ends with the session, and so stops every run.
	life   context.Context
	active sync.WaitGroup
	byJob  sync.Map // job id → *run
	byKey  sync.Map // idempotency key → *run
}

// A run is one call on local paths.
type run struct {
	key runKey
	// life ends when the run is cancelled, or just after it is done.
	life   context.Context
	cancel context.CancelFunc
	// named is closed once job has an id, and done once result is set.
	named, done chan struct{}
	result      op.Result

	mu      sync.Mutex
	job     op.JobState
	watcher func(op.JobState)
}

// start makes a call and returns its result, or after the wait its job as it
// stands. The client's cancelling this request cancels the job. If the key is
// that of an earlier run, that one answers instead.
func (rs *runs) start(ctx context.Context, key runKey, wait time.Duration, progress func(op.JobState),
	call func(context.Context, func(op.JobState)) op.Result,
) (op.Result, error) {
	r := &run{key: key, named: make(chan struct{}), done: make(chan struct{}), watcher: progress}
	r.life, r.cancel = context.WithCancel(rs.life)
	if first := rs.claim(r); first != nil {
		r.cancel()
		if first.key != key {
			return op.Result{}, fault.KeyReused(key.text)
		}
		result := rs.answer(ctx, first, wait, progress)
		result.Replayed = true
		return result, nil
	}
	defer context.AfterFunc(ctx, r.cancel)()
	rs.active.Go(func() {
		defer r.cancel()
		r.result = call(r.life, r.report)
		close(r.done)
	})
	return rs.answer(r.life, r, wait, progress), nil
}

// answer waits for a run, and keeps one that is unfinished for [runs.follow].
func (rs *runs) answer(ctx context.Context, r *run, wait time.Duration, progress func(op.JobState)) op.Result {
	select {
	case <-r.named:
	case <-r.done:
	}
	result, finished := r.await(ctx, wait, progress)
	if !finished {
		id := r.state().ID
		rs.byJob.Store(id, r)
		r.forgetLater(&rs.byJob, id)
	}
	return result
}

// forgetLater takes the run out of an index, [keepRuns] after its end.
func (r *run) forgetLater(index *sync.Map, name string) {
	context.AfterFunc(r.life, func() { time.AfterFunc(keepRuns, func() { index.CompareAndDelete(name, r) }) })
}

// follow answers a call that waits for or cancels a run, and reports whether
// the call was one.
func (rs *runs) follow(ctx context.Context, o *op.Operation, call op.Call) (op.Result, bool) {
	if o.ID != waitOperation && (o.ID != cancelOperation || call.ReadOnly) || !call.Patterns.Allows(o.ID) {
		return op.Result{}, false
	}
	args, _, _ := o.Args.Bind(call.Args, nil, schema.Lenient) // the pipeline refuses bad ones
	var id string
	_ = json.Unmarshal(args["id"], &id)
	found, ok := rs.byJob.Load(id)
	if !ok {
		return op.Result{}, false
	}
	r, wait := found.(*run), patience(args, 0)
	dryRun := string(args["dry_run"]) == "true"
	if o.ID == cancelOperation && !dryRun {
		r.cancel()
		wait = maxWaitSeconds * time.Second
	}
	result, _ := r.await(ctx, wait, call.Progress)
	if result.DryRun = dryRun; result.Data != nil {
		result.Err = nil // asking after a job succeeds, even if the job did not
	}
	return result, true
}

// patience returns the wait_seconds among valid arguments.
func patience(args schema.Args, otherwise int) time.Duration {
	seconds, err := strconv.Atoi(string(args["wait_seconds"]))
	if err != nil {
		seconds = otherwise
	}
	return time.Duration(seconds) * time.Second
}

// report notes the job's progress. That it has ended is not passed on, since
// its files are not yet where they belong.
func (r *run) report(job op.JobState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job.Status.Ended() {
		return
	}
	if r.job.ID == "" && job.ID != "" {
		close(r.named)
	}
	if r.job = job; r.watcher != nil {
		r.watcher(job)
	}
}

func (r *run) state() op.JobState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job
}

func (r *run) watch(watcher func(op.JobState)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watcher = watcher
}

// await returns the call's result and true, or if the wait or ctx ends first,
// the job as it stands.
func (r *run) await(ctx context.Context, wait time.Duration, progress func(op.JobState)) (op.Result, bool) {
	r.watch(progress)
	defer r.watch(nil)
	select {
	case <-r.done:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	select {
	case <-r.done:
		return r.result, true
	default:
		job := r.state()
		return op.Result{RequestID: job.RequestID, Answer: op.Answer{Data: schema.Marshal(job)}}, false
	}
}
