package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// JobStatus is how far a job has come.
type JobStatus string

// The statuses of a job. The last three are final.
const (
	JobQueued    JobStatus = "queued"
	JobRunning   JobStatus = "running"
	JobSucceeded JobStatus = "succeeded"
	JobFailed    JobStatus = "failed"
	JobCancelled JobStatus = "cancelled"
)

// A Job is one run of a tool, an import or other long work.
type Job struct {
	ID     string    `json:"id"`
	Tool   string    `json:"tool"`
	Status JobStatus `json:"status"`
	// Progress runs from 0 to 1.
	Progress float64         `json:"progress"`
	Params   json.RawMessage `json:"params"`
	// Result is empty until the job has made something.
	Result JobResult    `json:"result"`
	Error  *fault.Error `json:"error"`
	// RequestID is that of the request that started the job.
	RequestID  string    `json:"request_id"`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Ended reports whether the job's status is final.
func (j Job) Ended() bool {
	return j.Status == JobSucceeded || j.Status == JobFailed || j.Status == JobCancelled
}

// A JobResult is what a job made.
type JobResult struct {
	Files []File `json:"files"`
	Text  string `json:"text"`
	// Info holds facts in a form that depends on the tool.
	Info     json.RawMessage `json:"info"`
	Warnings []string        `json:"warnings"`
	// Failures lists the inputs that failed, where others may have succeeded.
	Failures []JobFailure `json:"failures"`
}

// A JobFailure is one input that a tool could not process.
type JobFailure struct {
	// Input is the file's id.
	Input string       `json:"input"`
	Error *fault.Error `json:"error"`
}

// Run starts a tool or other long work, and waits for it to end. If the context
// ends first, the job is cancelled. A job that fails is returned beside its
// error, with any outputs that it did make. Progress may be nil.
func (c *Client) Run(ctx context.Context, operation string, params any, progress func(Job)) (Job, error) {
	var job Job
	response, err := c.Do(ctx, Request{Operation: operation, Args: params, Await: true, Progress: progress})
	if response != nil {
		if err := response.Decode(&job); err != nil {
			return job, err
		}
	}
	return job, err
}

// Wait waits for a job to end, and returns it as [Client.Run] does. Unlike Run,
// it leaves the job running if the context ends first.
func (c *Client) Wait(ctx context.Context, id string, progress func(Job)) (Job, error) {
	job, _, err := c.poll(ctx, getJob(id, progress), id, progress)
	if err == nil && job.Error != nil {
		return job, job.failure()
	}
	return job, err
}

// Cancel asks the server to stop a job.
func (c *Client) Cancel(ctx context.Context, id string) error {
	_, err := c.send(ctx, message{method: http.MethodPost, path: jobPath(id) + "/cancel", key: rand.Text()})
	return err
}

func jobPath(id string) string { return "/v1/jobs/" + url.PathEscape(id) }

// failure returns the job's error as a caller that waited for it sees it.
func (j Job) failure() *fault.Error {
	if j.Error == nil {
		return nil
	}
	e := *j.Error
	e.JobID = j.ID
	return &e
}

// longWait is the wait_seconds of a request that only waits for a job to end.
const longWait = "25"

// getJob returns the request that waits for a job.
func getJob(id string, progress func(Job)) message {
	m := message{method: http.MethodGet, path: jobPath(id), query: url.Values{"wait_seconds": {longWait}}}
	if progress != nil {
		m.query.Set("wait_seconds", "1")
	}
	return m
}

// replayRun returns the request that waits for a job by sending its run again,
// whose key names the job. It serves a token that may not call jobs.get.
func replayRun(start message) message {
	start.query = maps.Clone(start.query)
	start.query.Set("wait_seconds", longWait)
	return start
}

// poll sends m until the job has ended, and returns it decoded and as the server
// sent it.
func (c *Client) poll(ctx context.Context, m message, id string, progress func(Job)) (Job, json.RawMessage, error) {
	// The job goes on whatever becomes of this call, so waiting for it outlasts
	// a restart or a spent rate limit even where other calls give up sooner.
	waiter := *c
	if c.RetryFor >= 0 {
		waiter.RetryFor = max(c.RetryFor, defaultRetryFor)
	}
	for {
		var job Job
		response, err := waiter.send(ctx, m)
		if err == nil {
			err = response.Decode(&job)
		}
		if err != nil {
			e := fault.From(err)
			e.JobID = id
			return Job{ID: id}, nil, e
		}
		if job.Ended() {
			return job, response.Data, nil
		}
		if progress != nil {
			progress(job)
		}
	}
}

// grace is how long an awaited call outlives its context, to learn the id of a
// job that it may have started and to cancel it.
const grace = 3 * time.Second

// await makes a call whose answer is a job, and sees the job to its end.
func (c *Client) await(ctx context.Context, r Request) (*Response, error) {
	if ctx.Err() != nil {
		return nil, c.lost(ctx, nil)
	}
	r, err := r.with("wait_seconds", "0")
	if err != nil {
		return nil, err
	}
	m, err := r.message()
	if err != nil {
		return nil, err
	}
	var response *Response
	// Sending the key again restarts a job that failed with a retryable code.
	// Any other error has had its retries already.
	failure := c.retry(ctx, func() *fault.Error {
		var job Job
		response, job, err = c.runOnce(ctx, m, r.Progress)
		return job.failure()
	})
	if err != nil {
		return nil, err
	}
	return response, failure
}

func (c *Client) runOnce(ctx context.Context, start message, progress func(Job)) (response *Response, job Job, err error) {
	graceCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })()

	err = c.retry(ctx, func() (e *fault.Error) {
		switch response, e = c.attempt(graceCtx, start); {
		case e != nil && e.JobID != "":
			// The job has failed already, and its outputs are still wanted.
			response, job.ID = &Response{RequestID: e.RequestID}, e.JobID
			return nil
		case e != nil && ctx.Err() != nil:
			return c.lost(ctx, e)
		case e != nil:
			return e
		}
		return fault.From(response.Decode(&job))
	})
	if err != nil || job.Ended() {
		return response, job, err
	}
	response.Status = http.StatusOK
	job, response.Data, err = c.poll(ctx, getJob(job.ID, progress), job.ID, progress)
	if errors.Is(err, fault.PermissionDenied) && !response.DryRun { // a dry run stores no key
		job, response.Data, err = c.poll(ctx, replayRun(start), job.ID, progress)
	}
	if err != nil && ctx.Err() != nil {
		_ = c.Cancel(graceCtx, job.ID) // the error names the job, in case this fails
		e := fault.From(err)
		e.RequestID, err = response.RequestID, e // the request that can be traced
	}
	return response, job, err
}
