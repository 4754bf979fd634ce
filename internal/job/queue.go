package job

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/bureauhq/bureau/internal/op"
)

// A Queue takes jobs, and works them once it is started. Any number of
// processes may have one on the same store. It is safe for concurrent use.
type Queue struct {
	Config
	signals signals

	draining chan struct{}
	drain    func()

	// An idle worker looks for a job when wake rings or it is handed a ticket.
	idle          atomic.Int32
	wake, tickets chan struct{}

	claiming sync.Mutex
	shares   *shares
}

// NewQueue returns a queue that has started nothing and touched nothing.
func NewQueue(c Config) *Queue {
	c.Limits = Limits{
		Timeout: cmp.Or(c.Timeout, DefaultTimeout), OutputTTL: cmp.Or(c.OutputTTL, DefaultOutputTTL),
		Backlog: cmp.Or(c.Backlog, DefaultBacklog), Lease: cmp.Or(c.Lease, DefaultLease),
	}
	q := &Queue{
		Config: c, signals: signals{listeners: map[string][]chan struct{}{}},
		draining: make(chan struct{}), wake: make(chan struct{}, 1), tickets: make(chan struct{}),
	}
	q.drain = sync.OnceFunc(func() { close(q.draining) })
	AddWorker(c.Background, ticketQueue, 1, river.WorkFunc(q.redeem))
	return q
}

// A Site is the program that a job runs in, as its request would see it.
type Site struct {
	Catalog *op.Catalog
	BaseURL string
}

// Serve works jobs and background tasks until ctx ends, with no workers only
// waiting for that. It then releases whoever is waiting for a job, stops the
// jobs in flight, and returns once they are back in the queue. Call it once.
func (q *Queue) Serve(ctx context.Context, site Site, workers int) error {
	defer q.drain()
	if workers == 0 {
		<-ctx.Done()
		return nil
	}
	if err := q.Background.Start(ctx); err != nil {
		return err
	}
	q.shares = newShares(workers)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { q.serve(ctx, site) })
	}
	running.Go(func() { q.recoverLoop(ctx, site) })
	<-ctx.Done()
	q.drain()
	last, cancel := withGracePeriod(ctx)
	defer cancel()
	defer running.Wait()
	return q.Background.Stop(last)
}

// Draining reports whether the server is shutting down.
func (q *Queue) Draining() bool {
	select {
	case <-q.draining:
		return true
	default:
		return false
	}
}

// logError logs an error that has no caller to go to, unless it comes of stopping.
func (q *Queue) logError(ctx context.Context, what string, err error, attrs ...any) {
	if err != nil && !errors.Is(err, context.Canceled) {
		q.Logger.ErrorContext(ctx, what, append(attrs, "error", err)...)
	}
}

// withGracePeriod returns a context that ends a while after ctx, for writes that must be
// made although the server is stopping.
func withGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	last, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(15*time.Second, cancel) })
	return last, func() {
		forget()
		cancel()
	}
}
