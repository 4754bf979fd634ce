package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// progressInterval is how often a worker stores its progress.
const progressInterval = 250 * time.Millisecond

// An attempt is one worker's turn at a job.
type attempt struct {
	Job
	q          *Queue
	site       Site
	lease      *queue.Lease
	payload    payload
	checkpoint json.RawMessage
	// caller is the job's account in its workspace. It has no rights, and serves
	// to record what becomes of the job whatever has become of its credential.
	caller *op.Caller
	// timeout is zero for none.
	timeout time.Duration
	done    atomic.Uint64 // the bits of a fraction
}

// runAttempt works a job that was just claimed. Its time limit is at most
// maxTimeout, unless that is zero.
func (q *Queue) runAttempt(ctx context.Context, site Site, lease *queue.Lease, maxTimeout time.Duration) error {
	a := &attempt{q: q, site: site, lease: lease}
	last, cancel := queue.WithGracePeriod(ctx)
	defer cancel()
	if err := lease.Retry(last, func() error { return a.load(last) }); err != nil {
		return err
	}
	q.signals.notify(a.ID)
	if lease.Losses >= queue.MaxLosses {
		return a.finish(last, outcome{}, fault.Newf(fault.InternalError, "The job was given up after its worker vanished %d times.", lease.Losses))
	}
	if a.timeout = time.Duration(a.payload.TimeoutSeconds) * time.Second; maxTimeout > 0 {
		a.timeout = min(cmp.Or(a.timeout, maxTimeout), maxTimeout)
	}

	working, stop := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() { a.storeProgress(working) })
	made, err := a.work(working)
	stop()
	reporting.Wait()
	switch {
	case err != nil && ctx.Err() != nil, errors.Is(err, auth.ErrPaused):
		q.Files.Discard(ctx, made.outputs...)
		return a.requeue(last)
	case made.result == nil && isTransient(err) && lease.Losses+1 < queue.MaxLosses:
		q.Logger.WarnContext(ctx, "a job was interrupted, and will go on", "job_id", a.ID, "request_id", a.RequestID, "cause", fault.From(err).Unwrap())
		return lease.Abandon(last, time.Second<<lease.Losses)
	default:
		return a.finish(last, made, err)
	}
}

// isTransient reports whether a job failed because a server that Bureau needs
// was away, and not because of anything in the job.
func isTransient(err error) bool { return db.IsTransient(err) && fault.From(err).Retryable }

func (a *attempt) load(ctx context.Context) (err error) {
	if err := a.lease.Read(ctx, `orders, checkpoint`, db.JSON(&a.payload), db.JSON(&a.checkpoint)); err != nil {
		return err
	}
	h := a.q.DB.Read(a.lease.Workspace)
	if a.Job, err = Load(ctx, h, a.lease.ID); err != nil {
		return err
	}
	a.report(a.Progress)
	workspace, err := auth.ScanWorkspace(h.Row(ctx, `SELECT `+auth.WorkspaceColumns+` FROM workspaces w WHERE w.id = :workspace`))
	a.caller = &op.Caller{AccountID: a.account, Workspace: workspace, Method: a.payload.Method, CredentialID: a.payload.Credential}
	return err
}

// work does the job itself. The job's time limit takes the place of its queries'.
func (a *attempt) work(ctx context.Context) (made outcome, err error) {
	defer func() {
		if value := recover(); value != nil {
			made, err = outcome{}, fault.Recovered(value)
		}
	}()
	ctx = db.WithoutTimeout(ctx)
	for {
		catalog, err := a.q.Catalogs.Latest(ctx, a.workspace)
		if err != nil {
			return outcome{}, err
		}
		a.site.Catalog = catalog
		// Work on records goes on from its checkpoint, under the new definitions.
		if made, err = a.workOnce(ctx); !errors.Is(err, handler.ErrStaleCatalog) {
			return made, err
		}
	}
}

func (a *attempt) workOnce(ctx context.Context) (outcome, error) {
	o := a.site.Catalog.ByID(a.Tool)
	if o == nil {
		return outcome{}, fault.NoSuch("tool", a.Tool)
	}
	r, err := a.reauthorize(ctx) // the job may have waited for long
	if err != nil {
		return outcome{}, err
	}
	args, err := a.args()
	if err != nil {
		return outcome{}, err
	}
	dir, remove, err := a.q.Sandbox.Folder()
	if err != nil {
		return outcome{}, err
	}
	defer remove()
	if o.Kind == op.KindTool {
		if args, err = a.q.withRecords(ctx, r, args, referenceDepth); err != nil {
			return outcome{}, err
		}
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

// request returns the request that started the job, with a caller that has no rights.
func (a *attempt) request() *handler.Request {
	o := a.site.Catalog.ByID(a.Tool)
	if o == nil { // a node of another version queued it
		o = &op.Operation{Spec: op.Spec{ID: a.Tool}}
	}
	return &handler.Request{
		ID: a.RequestID, Operation: o, Caller: a.caller, Now: db.Now(),
		DB: a.q.DB.Read(a.workspace), Catalog: a.site.Catalog, Jobs: a.q, BaseURL: a.site.BaseURL,
		Origin:  op.Origin{Interface: a.payload.Interface, Host: a.payload.Host, Patterns: a.payload.Patterns},
		Options: op.Options{DryRun: a.payload.DryRun, AttachTo: a.payload.AttachTo},
	}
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

// fence holds the job for the transaction and stores its progress, or fails with
// [queue.ErrLeaseLost]. Each of an attempt's transactions begins with it.
func (a *attempt) fence(ctx context.Context, tx *db.Tx) error {
	if err := a.lease.Fence(ctx, tx); err != nil {
		return err
	}
	tx.AfterCommit(func() { a.q.signals.notify(a.ID) })
	return a.lease.Update(ctx, tx, `progress = ?`, a.fraction())
}

// storeProgress stores the job's progress as it changes, until ctx ends.
func (a *attempt) storeProgress(ctx context.Context) {
	for stored, tick := a.Progress, time.Tick(progressInterval); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if fraction := a.fraction(); fraction != stored && a.lease.Write(ctx, func(tx *db.Tx) error { return a.fence(ctx, tx) }) == nil {
			stored = fraction
		}
	}
}

// requeue returns the job to the queue. That neither counts as a loss nor makes up for one.
func (a *attempt) requeue(ctx context.Context) error {
	return a.lease.Write(ctx, func(tx *db.Tx) error { return a.lease.Update(ctx, tx, `status = 'queued', lease_until = NULL`) })
}
