// Package queue runs stored work in the background, on any number of nodes.
//
// A piece of work is a row. A worker claims it by taking a [Lease], and renews
// that while it works. When a node dies its leases run out within seconds, and
// other workers claim those rows. Each claim is a new attempt, and [Lease.Fence]
// lets only the latest attempt commit. So work is attempted at least once, and
// what it writes behind the fence is written once.
//
// Most work is a [Task], which adds arguments, retries, snoozing and schedules:
//
//	send := queue.Define(q, queue.Kind[message]{Name: "mail.send", Run: m.send})
//	err := send.Enqueue(ctx, tx, message{ID: id}, queue.Options{})
//
// Work that has a table of its own, as jobs and webhooks do, declares a [Table].
// Either way each kind of work has its own workers, which workspaces share fairly.
package queue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/store/db"
)

// pollInterval bounds the delay of work that nothing announces: its time has
// come, or its lease has run out.
const pollInterval = time.Second

// A Queue is the background work of one database. Declare every kind of work
// before any other use. After that it is safe for concurrent use.
type Queue struct {
	db     *db.DB
	logger *slog.Logger
	pools  map[string]*Pool
	chores chores
}

// New returns a queue that has touched nothing.
func New(d *db.DB, logger *slog.Logger) *Queue {
	q := &Queue{db: d, logger: logger, pools: map[string]*Pool{}}
	q.chores.define(q)
	return q
}

// Serve runs the workers until ctx ends. It then interrupts them, and returns
// once they have handed their work back. A process that never serves can still
// queue work for the others.
func (q *Queue) Serve(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, p := range q.pools {
		running.Go(func() { p.serve(ctx) })
	}
	running.Go(func() { q.retryForever(ctx, "cannot schedule the chores", q.chores.schedule) })
	q.retryForever(ctx, "cannot listen for other nodes' work", func(ctx context.Context) error {
		return q.db.Listen(ctx, func(name string) {
			if p := q.pools[name]; p != nil { // a newer node may know more
				p.ring()
			}
		})
	})
}

// retryForever calls fn until it succeeds or ctx ends, and logs its first failure.
func (q *Queue) retryForever(ctx context.Context, what string, fn func(context.Context) error) {
	err := fn(ctx)
	q.logError(ctx, what, err)
	for err != nil && sleep(ctx, pollInterval) {
		err = fn(ctx)
	}
}

// logError logs an error that has no caller to go to, unless it only says that
// the work was interrupted.
func (q *Queue) logError(ctx context.Context, what string, err error, attrs ...any) {
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrLeaseLost) {
		q.logger.ErrorContext(ctx, what, append(attrs, "error", err, "cause", errors.Unwrap(err))...)
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// gracePeriod is how long a worker that was interrupted has to store its work.
const gracePeriod = 15 * time.Second

// WithGracePeriod returns a context that ends a while after ctx, for writes that
// must be made although the server is stopping.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	last, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return last, func() {
		forget()
		cancel()
	}
}
