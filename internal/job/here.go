package job

import (
	"context"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/queue"
)

// Work returns a job once it has ended, working it in this process unless
// another is at it. It needs no started queue. If ctx ends it cancels the job.
func (q *Queue) Work(ctx context.Context, r *handler.Request, id string) (Job, error) {
	// The attempt ends because its job does, and so never hands that back.
	detached := context.WithoutCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	for {
		j, err := q.startOrWatch(ctx, r, id, func(lease *queue.Lease) {
			running.Go(func() {
				lease.Run(detached, func(ctx context.Context, lease *queue.Lease) error {
					return q.runAttempt(ctx, Site{Catalog: r.Catalog, BaseURL: r.BaseURL}, lease, 0)
				})
			})
		})
		if ctx.Err() != nil {
			err = q.Audit.Write(detached, r, func(tx *handler.Tx) (err error) {
				j, err = q.Cancel(detached, tx, id)
				return err
			})
			return j, err
		}
		if err != nil || j.Status.Ended() {
			return j, err
		}
	}
}

// startOrWatch starts the job if nobody is working it, and watches it for a second.
func (q *Queue) startOrWatch(ctx context.Context, r *handler.Request, id string, start func(*queue.Lease)) (Job, error) {
	lease, err := q.pool.Claim(ctx, r.DB.Workspace(), id, `status = 'queued'`)
	if err != nil {
		return Job{}, err
	}
	if lease != nil {
		start(lease)
	}
	return q.Wait(ctx, r, id, time.Second)
}
