package job

import (
	"cmp"
	"context"
	"time"

	"github.com/bureauhq/bureau/internal/store/db"
)

// serve is one worker.
func (q *Queue) serve(ctx context.Context, site Site) {
	for ctx.Err() == nil {
		a, err := q.next(ctx, site)
		q.logError(ctx, "cannot claim a job", err)
		if a != nil {
			a.timeout = min(cmp.Or(a.timeout, q.Timeout), q.Timeout)
			ring(q.wake) // there may be more, for another worker
			a.run(ctx)
			q.claiming.Lock()
			q.shares.give(a.owner)
			q.claiming.Unlock()
			continue
		}
		q.idle.Add(1)
		select {
		case <-q.wake:
		case <-q.tickets:
		case <-ctx.Done():
		}
		q.idle.Add(-1)
	}
}

// next claims the most deserving job, if there is one that may start.
func (q *Queue) next(ctx context.Context, site Site) (*attempt, error) {
	q.claiming.Lock()
	defer q.claiming.Unlock()
	for {
		waiting, err := db.All(ctx, q.DB.Global(), scanCandidate, `SELECT workspace_id, account_id, MIN(id) FROM jobs
			WHERE finished_at IS NULL AND lease_until IS NULL GROUP BY workspace_id, account_id`)
		if waiting = q.shares.rank(waiting); err != nil || len(waiting) == 0 {
			return nil, err
		}
		a, err := q.claim(ctx, site, waiting[0].workspace, waiting[0].id, `lease_until IS NULL`)
		if a != nil {
			q.shares.take(a.owner)
		}
		if a != nil || err != nil {
			return a, err
		}
	}
}

func scanCandidate(row db.Scanner) (c candidate, err error) {
	err = row.Scan(&c.workspace, &c.account, &c.id)
	return c, err
}

// recoverInterval bounds the delay of a job that no ticket announces.
const recoverInterval = time.Second

// recoverLoop takes back the jobs of dead workers, and has the queue looked at.
func (q *Queue) recoverLoop(ctx context.Context, site Site) {
	for {
		q.logError(ctx, "cannot recover abandoned jobs", q.rescue(ctx, site))
		ring(q.wake)
		select {
		case <-time.After(recoverInterval):
		case <-ctx.Done():
			return
		}
	}
}
