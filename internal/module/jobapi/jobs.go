// Package jobapi declares the operations that follow and stop jobs.
package jobapi

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const example = `{"id": "job_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

// Operations returns the operations on jobs.
func Operations(q *job.Queue) []*op.Operation {
	return []*op.Operation{get(q), list(), cancel(q), events(q)}
}

type byID struct {
	ID string `json:"id" is:"required,max=100" doc:"The job's id."`
}

func get(q *job.Queue) *op.Operation {
	type input struct {
		byID
		WaitSeconds int `json:"wait_seconds" is:"option,min=0,max=300" doc:"How long to wait for the job to end before returning it unfinished."`
	}
	return handler.Query(op.Spec{
		ID: "jobs.get", Route: "GET /v1/jobs/{id}", Everyday: true,
		Summary:     "Get a job's status and result, waiting for it to end if asked.",
		Description: "A job that failed is returned like any other, with its error in the field error.",
		Example:     `{"id": "job_01jf3m8x5kq2v7w9y0z4a6b8cd", "wait_seconds": 30}`, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (op.JobState, error) {
		j, err := job.Get(ctx, r, r.DB, in.ID)
		if err == nil && in.WaitSeconds > 0 && !j.Status.Ended() {
			j, err = q.Wait(ctx, r, j.ID, time.Duration(in.WaitSeconds)*time.Second)
		}
		return j.For(r), err
	})
}

func list() *op.Operation {
	type input struct {
		Status op.JobStatus `json:"status" is:"enum=queued|running|succeeded|failed|cancelled" doc:"List only jobs with this status."`
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "jobs.list", Route: "GET /v1/jobs", Shows: "jobs.get",
		Summary:     "List your jobs, newest first.",
		Description: "An admin's list has all of the workspace's jobs. Each result is without its text and info, which jobs.get gives.",
		Example:     `{"status": "running"}`,
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[op.JobState], error) {
		return job.List(ctx, r, in.Paging, in.Status)
	})
}

func cancel(q *job.Queue) *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "jobs.cancel", Route: "POST /v1/jobs/{id}/cancel", Shows: "jobs.get", Everyday: true, Destructive: true,
		Summary:     "Stop a job that has not ended.",
		Description: "A tool leaves no output; an import keeps the rows that it has committed. A job that has ended is returned as it is.",
		Example:     example, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, tx *handler.Tx, in byID) (op.JobState, error) {
		j, err := job.Get(ctx, tx.Request, tx.DB.Handle, in.ID)
		if err == nil {
			j, err = q.Cancel(ctx, tx, j.ID)
		}
		return j.For(tx.Request), err
	})
}

const (
	// keepAlive is more often than proxies drop a silent connection.
	keepAlive = 15 * time.Second
	// streamLimit makes a listener reconnect, so that none is held for good.
	streamLimit = 5 * time.Minute
)

func events(q *job.Queue) *op.Operation {
	return handler.Query(op.Spec{
		ID: "jobs.events", Route: "GET /v1/jobs/{id}/events", Shows: "jobs.get", Only: []op.Interface{op.REST, op.Console},
		Summary: "Follow a job as server-sent events.", Streams: []string{"text/event-stream"},
		Description: "Each event is named for the job's status and holds the job. The stream ends when the job does, " +
			"or after five minutes; connect again if the last status was queued or running.",
		Example: example, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, r *handler.Request, in byID) (*op.Stream, error) {
		if _, err := job.Get(ctx, r, r.DB, in.ID); err != nil {
			return nil, err
		}
		content, w := io.Pipe()
		go func() { w.CloseWithError(follow(ctx, q, r, in.ID, w)) }()
		return &op.Stream{MIME: "text/event-stream", Size: -1, Content: content}, nil
	})
}

// follow writes events until the job ends or nobody reads them.
func follow(ctx context.Context, q *job.Queue, r *handler.Request, id string, w io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	send := func(j job.Job) {
		if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", j.Status, schema.Marshal(j.For(r))); err != nil {
			stop()
		}
	}
	for range streamLimit / keepAlive {
		// Each watch begins by sending the job as it stands.
		if j, err := q.Follow(ctx, r, id, keepAlive, send); err != nil || j.Status.Ended() || q.Draining() {
			return err
		}
	}
	return nil
}
