package job

import (
	"context"
	"sync"

	"github.com/bureauhq/bureau/internal/handler"
)

// Work returns a job once it has ended, working it in this process unless
// another is at it. It needs no started queue. If ctx ends it cancels the job.
func (q *Queue) Work(ctx context.Context, r *handler.Request, id string) (Job, error) {
	// The attempt ends because its job does, and so never hands that back.
	lasts := context.WithoutCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	for {
		j, err := q.step(ctx, r, id, func(a *attempt) { running.Go(func() { a.run(lasts) }) })
		if ctx.Err() != nil {
			err = q.Audit.Write(lasts, r, func(tx *handler.Tx) (err error) {
				j, err = q.Cancel(lasts, tx, id)
				return err
			})
			return j, err
		}
		if err != nil || j.Status.Ended() {
			return j, err
		}
	}
}

// step starts the job if nobody is working it, and watches it for a while.
func (q *Queue) step(ctx context.Context, r *handler.Request, id string, start func(*attempt)) (Job, error) {
	site := Site{Catalog: r.Catalog, BaseURL: r.BaseURL}
	if err := q.rescue(ctx, site); err != nil {
		return Job{}, err
	}
	a, err := q.claim(ctx, site, r.DB.Workspace(), id, `status = 'queued'`)
	if err != nil {
		return Job{}, err
	}
	if a != nil {
		start(a)
	}
	return q.Wait(ctx, r, id, recoverInterval)
}
