package db

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/fair"
)

// Limits are a database's settings. Each that is zero takes its default.
type Limits struct {
	// Readers is how many connections serve reads, and at least [MinReaders].
	Readers int
	// Writers is how many connections write to PostgreSQL. SQLite has one.
	Writers int
	// Timeout is the time limit of a query, and of the wait for a turn to write.
	Timeout time.Duration
}

const (
	// DefaultTimeout is the default of [Limits.Timeout].
	DefaultTimeout = 30 * time.Second
	// DefaultWriters is the default of [Limits.Writers].
	DefaultWriters = 8
	// MinReaders is the fewest connections that can be shared; see [readers].
	MinReaders = 4
)

func (l Limits) withDefaults(dialect Dialect) Limits {
	readers := 8
	if dialect == SQLite { // whose queries run on this machine's cores
		readers = max(readers, 4*runtime.GOMAXPROCS(0))
	}
	return Limits{
		Readers: max(MinReaders, cmp.Or(l.Readers, readers)), Writers: cmp.Or(l.Writers, DefaultWriters),
		Timeout: cmp.Or(l.Timeout, DefaultTimeout),
	}
}

type noTimeoutKey struct{}

// WithoutTimeout returns a context whose queries may take any time, for work
// that must succeed at any size, such as an export. They still stop when ctx ends.
func WithoutTimeout(ctx context.Context) context.Context {
	return context.WithValue(ctx, noTimeoutKey{}, true)
}

// A timeLimit is how long one query may take. Zero is no limit.
type timeLimit time.Duration

var errTimeLimit = errors.New("the time limit of a query has passed")

// run calls fn with a context that ends at the limit. If fn fails because of
// that, the error is [fault.Timeout].
func (l timeLimit) run(ctx context.Context, fn func(context.Context) error) error {
	limited := ctx
	if l > 0 && ctx.Value(noTimeoutKey{}) == nil {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, time.Duration(l), errTimeLimit)
		defer cancel()
	}
	err := fn(limited)
	switch {
	case err == nil || limited.Err() == nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err() // whatever words the driver has for being interrupted
	}
	e := fault.TimedOut(time.Duration(l))
	e.Message = "The database did not answer within its time limit of " + time.Duration(l).String() + "."
	return e.WithRemediation("Ask for less at once, or try again when the server is less busy; the operator can raise --query-timeout.").WithCause(err)
}

// await takes a workspace's turn, waiting no longer than the limit.
func (l timeLimit) await(ctx context.Context, turns *fair.Turns[string], workspace string) error {
	if turns.TryTake(workspace) {
		return nil
	}
	return l.run(ctx, func(ctx context.Context) error { return turns.Take(ctx, workspace) })
}
