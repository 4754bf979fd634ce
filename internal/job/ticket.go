package job

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/bureauhq/bureau/internal/store/db"
)

const ticketQueue = "jobs"

// A ticket tells some node that a job is waiting. Which job that node then
// claims is up to [Queue.next], and a ticket that is lost costs only time.
type ticket struct{}

func (ticket) Kind() string { return "job" }

// announce has a worker look at the queue once tx commits: one of this node's,
// which is quickest, if any is idle.
func (q *Queue) announce(ctx context.Context, tx *db.Tx) error {
	tx.AfterCommit(func() { ring(q.wake) })
	if q.idle.Load() > 0 && !q.Draining() {
		return nil
	}
	return q.Background.Insert(ctx, tx, ticket{}, &river.InsertOpts{Queue: ticketQueue, MaxAttempts: 1})
}

// redeem waits for an idle worker, so that a busy node takes no more tickets.
func (q *Queue) redeem(ctx context.Context, _ *river.Job[ticket]) error {
	select {
	case q.tickets <- struct{}{}:
	case <-ctx.Done():
	}
	return nil
}
