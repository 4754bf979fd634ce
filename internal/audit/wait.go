package audit

import (
	"context"
	"sync"
	"time"
)

// A waiter hears at once of its own process's commits, and polls for those of others.
const pollInterval = 250 * time.Millisecond

// Wait returns [Log.Head] as soon as that is past a position, or when the time is up.
func (l *Log) Wait(ctx context.Context, workspace string, after int64, limit time.Duration) (int64, error) {
	deadline := time.After(limit)
	for {
		committed := l.commits.next(workspace)
		head, err := l.Head(ctx, workspace)
		if err != nil || head > after {
			return head, err
		}
		select {
		case <-committed:
		case <-time.After(pollInterval):
		case <-deadline:
			return head, nil
		case <-ctx.Done():
			return head, ctx.Err()
		}
	}
}

// commits tells waiters of each workspace's next commit.
type commits struct {
	waiting sync.Map // workspace → chan struct{}
}

func (c *commits) next(workspace string) <-chan struct{} {
	signal, _ := c.waiting.LoadOrStore(workspace, make(chan struct{}))
	return signal.(chan struct{})
}

func (c *commits) announce(workspace string) {
	if signal, ok := c.waiting.LoadAndDelete(workspace); ok {
		close(signal.(chan struct{}))
	}
}
