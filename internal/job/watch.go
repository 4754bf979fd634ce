package job

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A watcher hears at once of changes made by its own process. For those of
// others it polls, quickly at first so that short jobs are seen to end promptly.
const (
	firstPoll = 10 * time.Millisecond
	lastPoll  = 250 * time.Millisecond
)

// Watch calls fn with the job as it stands and again whenever its status or
// progress changes. It returns the job once that has ended, or as it last stood
// when the time is up or the server is shutting down. An error from fn ends it.
func (q *Queue) Watch(ctx context.Context, h db.Handle, id string, limit time.Duration, fn func(Job) error) (Job, error) {
	changed, leave := q.signals.listen(id)
	defer leave()
	deadline := time.After(limit)
	var last Job
	for pause := firstPoll; ; pause = min(pause*5/4, lastPoll) {
		j, err := Load(ctx, h, id)
		if err == nil && fn != nil && (j.Status != last.Status || j.Progress != last.Progress) {
			err = fn(j)
		}
		if err != nil {
			return last, err
		}
		if last = j; j.Status.Ended() {
			return j, nil
		}
		select {
		case <-changed:
		case <-time.After(pause):
		case <-deadline:
			return j, nil
		case <-q.draining:
			return j, nil
		case <-ctx.Done():
			return j, ctx.Err()
		}
	}
}

// Follow is [Queue.Watch] for a request. It fails rather than tell of a change
// to a caller who has since lost the right to make that request or to see the job.
func (q *Queue) Follow(ctx context.Context, r *handler.Request, id string, limit time.Duration, fn func(Job)) (Job, error) {
	return q.Watch(ctx, r.DB, id, limit, func(j Job) error {
		caller, err := q.Auth.Refresh(ctx, r.Caller, r.Origin)
		if err != nil {
			return err
		}
		if err := cmp.Or(caller.Permit(r.Operation), j.visibleTo(&handler.Request{Caller: caller, Catalog: r.Catalog})); err != nil {
			return err
		}
		fn(j)
		return nil
	})
}

// signals tells the goroutines that care about a job to look at it again.
type signals struct {
	mu        sync.Mutex
	listeners map[string][]chan struct{}
}

func (s *signals) listen(id string) (changed <-chan struct{}, leave func()) {
	own := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[id] = append(s.listeners[id], own)
	return own, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners[id] = slices.DeleteFunc(s.listeners[id], func(c chan struct{}) bool { return c == own })
		if len(s.listeners[id]) == 0 {
			delete(s.listeners, id)
		}
	}
}

func (s *signals) notify(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, listener := range s.listeners[id] {
		select {
		case listener <- struct{}{}:
		default: // it has yet to look
		}
	}
}

// Wait is [Queue.Watch] for a request, which is told of the job's progress.
func (q *Queue) Wait(ctx context.Context, r *handler.Request, id string, limit time.Duration) (Job, error) {
	return q.Follow(ctx, r, id, limit, func(j Job) {
		if r.Progress != nil {
			r.Progress(j.For(r))
		}
	})
}
