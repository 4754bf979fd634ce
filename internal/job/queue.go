package job

import (
	"cmp"
	"context"
	"sync"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
)

// A Queue takes jobs, and works them once it is started. Any number of
// processes may have one on the same store. It is safe for concurrent use.
type Queue struct {
	Config
	pool    *queue.Pool
	signals signals

	draining chan struct{}
	drain    func()
}

// ready is true of a job that has not ended, unless its account is paused.
const ready = `finished_at IS NULL AND NOT EXISTS (SELECT 1 FROM members m
	WHERE m.workspace_id = jobs.workspace_id AND m.account_id = jobs.account_id AND m.paused_at IS NOT NULL)`

// NewQueue returns a queue that has started nothing and touched nothing.
func NewQueue(c Config) *Queue {
	c.Limits = Limits{
		Timeout: cmp.Or(c.Timeout, DefaultTimeout), OutputTTL: cmp.Or(c.OutputTTL, DefaultOutputTTL),
		Backlog: cmp.Or(c.Backlog, DefaultBacklog), Lease: cmp.Or(c.Lease, DefaultLease),
	}
	q := &Queue{
		Config: c, signals: signals{listeners: map[string][]chan struct{}{}},
		draining: make(chan struct{}),
	}
	q.drain = sync.OnceFunc(func() { close(q.draining) })
	q.pool = c.Background.Add("jobs", queue.Table{
		Name: "jobs", Ready: ready, Share: "account_id", OnClaim: `status = 'running'`, Lease: c.Lease,
	})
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
func (q *Queue) Serve(ctx context.Context, site Site, workers int) {
	defer q.drain()
	defer context.AfterFunc(ctx, q.drain)()
	if workers == 0 {
		<-ctx.Done()
		return
	}
	q.pool.Workers = workers
	q.pool.Work = func(ctx context.Context, lease *queue.Lease) error { return q.runAttempt(ctx, site, lease, q.Timeout) }
	q.Background.Serve(ctx)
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
