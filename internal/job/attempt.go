package job

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// heartbeatInterval is how often a worker stores its progress, and looks whether the
// job is still its own.
const heartbeatInterval = 250 * time.Millisecond

// errSuperseded stops an attempt whose job was cancelled or has passed to
// another worker.
var errSuperseded = errors.New("the job is no longer this worker's")

// An attempt is one worker's turn at a job.
type attempt struct {
	Job
	q          *Queue
	site       Site
	number     int
	payload    payload
	checkpoint json.RawMessage
	// caller is the job's account in its workspace, with no rights.
	caller *op.Caller
	// timeout is zero for none.
	timeout time.Duration
	done    atomic.Uint64 // the bits of a fraction
}

// claim begins an attempt if the job is waiting and meets the condition, and
// otherwise returns nil.
func (q *Queue) claim(ctx context.Context, site Site, workspace, id, condition string) (*attempt, error) {
	a := &attempt{q: q, site: site}
	err := q.DB.Write(ctx, workspace, func(tx *db.Tx) error {
		err := tx.Row(ctx, `UPDATE jobs SET status = 'running', attempt = attempt + 1, lease_until = ?
			WHERE workspace_id = :workspace AND id = ? AND finished_at IS NULL AND `+condition+` RETURNING attempt, orders, checkpoint`,
			db.Now().Add(q.Lease), id).Scan(&a.number, db.JSON(&a.payload), db.JSON(&a.checkpoint))
		if err == nil {
			a.Job, err = Load(ctx, tx.Handle, id)
		}
		if err == nil {
			a.caller, err = a.owner.caller(ctx, tx.Handle)
		}
		return err
	})
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	a.caller.Method, a.caller.CredentialID = a.payload.Method, a.payload.Credential
	a.timeout = time.Duration(a.payload.TimeoutSeconds) * time.Second
	a.report(a.Progress)
	q.signals.notify(id)
	return a, nil
}

// run works the job and stores its end. If ctx ends first, it hands the job back.
func (a *attempt) run(ctx context.Context) {
	working, stop := context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { stop(a.heartbeat(working)) })
	defer beating.Wait()
	defer stop(nil)

	made, err := a.work(working)
	last, cancel := withGracePeriod(ctx)
	defer cancel()
	if err != nil && working.Err() != nil {
		a.q.Files.Discard(ctx, made.outputs...)
		err = a.requeue(last)
	} else {
		err = a.finish(last, made, err)
	}
	if !errors.Is(err, errSuperseded) {
		a.q.logError(ctx, "cannot store the end of a job, which will run again", err, "job_id", a.ID, "request_id", a.RequestID)
	}
}

// work does the job itself, within its time limit.
func (a *attempt) work(ctx context.Context) (made product, err error) {
	defer func() {
		if value := recover(); value != nil {
			made, err = product{}, fault.Recovered(value)
		}
	}()
	for {
		catalog, err := a.q.Catalogs.Latest(ctx, a.workspace)
		if err != nil {
			return product{}, err
		}
		a.site.Catalog = catalog
		// Work on records goes on from its checkpoint, under the new definitions.
		if made, err = a.workOnce(ctx); !errors.Is(err, handler.ErrStaleCatalog) {
			return made, err
		}
	}
}

func (a *attempt) workOnce(ctx context.Context) (product, error) {
	o := a.site.Catalog.ByID(a.Tool)
	if o == nil {
		return product{}, fault.NoSuch("tool", a.Tool)
	}
	r, err := a.reauthorize(ctx) // the job may have waited for long
	if err != nil {
		return product{}, err
	}
	args, err := a.args()
	if err != nil {
		return product{}, err
	}
	dir, remove, err := a.q.Sandbox.Folder()
	if err != nil {
		return product{}, err
	}
	defer remove()
	if o.Kind == op.KindTool {
		return a.runTool(ctx, o, args, dir)
	}
	return a.runWork(ctx, r, args, dir)
}

func (a *attempt) args() (args schema.Args, err error) {
	if a.payload.Sealed == nil {
		return a.payload.Args, nil
	}
	opened, err := a.q.Key.Open(sealPurpose, a.payload.Sealed)
	if err == nil {
		err = json.Unmarshal(opened, &args)
	}
	return args, err
}

// request returns the job's request, with a caller that has no rights.
func (a *attempt) request() *handler.Request {
	r := a.q.requestOf(a.site, a.Job, a.caller)
	r.Origin = op.Origin{Interface: a.payload.Interface, Host: a.payload.Host, Patterns: a.payload.Patterns}
	r.Options = op.Options{DryRun: a.payload.DryRun, AttachTo: a.payload.AttachTo}
	return r
}

// reauthorize returns the job's request with its caller as it is now, or says
// why that caller could not make it any more.
func (a *attempt) reauthorize(ctx context.Context) (*handler.Request, error) {
	r := a.request()
	caller, err := a.q.Auth.Refresh(ctx, r.Caller, r.Origin)
	if err != nil {
		return nil, err
	}
	r.Caller = caller
	return r, caller.Permit(r.Operation)
}

func (a *attempt) report(fraction float64) {
	if fraction >= 0 { // not NaN
		a.done.Store(math.Float64bits(min(fraction, 1)))
	}
}

func (a *attempt) fraction() float64 { return math.Float64frombits(a.done.Load()) }

// ours is the condition under which an attempt may touch its job.
const ours = ` WHERE workspace_id = :workspace AND id = ? AND attempt = ? AND status = 'running'`

// fence renews the lease and holds the job for the transaction, or fails with
// [errSuperseded]. Each of an attempt's transactions begins with it.
func (a *attempt) fence(ctx context.Context, tx *db.Tx) error {
	n, err := tx.Affect(ctx, `UPDATE jobs SET lease_until = ?, progress = ?`+ours, db.Now().Add(a.q.Lease), a.fraction(), a.ID, a.number)
	if err == nil && n == 0 {
		return errSuperseded
	}
	tx.AfterCommit(func() { a.q.signals.notify(a.ID) })
	return err
}

// heartbeat keeps the lease and stores progress, until the attempt is superseded or
// ctx ends. It outlasts a database that fails: the fence makes that safe.
func (a *attempt) heartbeat(ctx context.Context) error {
	changed, leave := a.q.signals.listen(a.ID)
	defer leave()
	tick := time.NewTicker(heartbeatInterval)
	defer tick.Stop()
	stored, renewed := a.Progress, time.Now()
	for {
		due := false
		select {
		case <-changed:
		case <-tick.C:
			due = a.fraction() != stored || time.Since(renewed) > a.q.Lease/4
		case <-ctx.Done():
			return nil
		}
		var err error
		if fraction := a.fraction(); !due {
			err = a.q.DB.Read(a.workspace).Row(ctx, `SELECT 1 FROM jobs`+ours, a.ID, a.number).Scan(new(int))
		} else if err = a.q.DB.Write(ctx, a.workspace, func(tx *db.Tx) error { return a.fence(ctx, tx) }); err == nil {
			stored, renewed = fraction, time.Now()
		}
		if errors.Is(err, errSuperseded) || errors.Is(err, db.ErrNoRows) {
			return errSuperseded
		}
	}
}

// requeue returns the job to the queue. That does not count as a loss.
func (a *attempt) requeue(ctx context.Context) error {
	return a.q.DB.Write(ctx, a.workspace, func(tx *db.Tx) error {
		return tx.Exec(ctx, `UPDATE jobs SET status = 'queued', lease_until = NULL`+ours, a.ID, a.number)
	})
}
