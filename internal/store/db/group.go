package db

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// maxGroupAge is how long a group may gather members, and so how long a write
// waits on the writes that came after it.
const maxGroupAge = 10 * time.Millisecond

// groupWriter commits waiting transactions together, so that they share one
// fsync. Each runs on its own goroutine and in its own savepoint, one at a
// time; whoever finds nobody waiting behind it commits for them all.
//
// Nobody returns before the commit, not even with an error of their own: what
// they read may have been written by an earlier member of the group.
type groupWriter struct {
	writer  *statements
	waiting atomic.Int32
	// gate is held by the process that is next to write.
	gate *flock.Flock

	turn sync.Mutex
	open *group
}

type group struct {
	tx    *sql.Tx
	began time.Time
	done  chan struct{}
	err   error // set before done is closed
}

func (w *groupWriter) write(ctx context.Context, fn func(*transaction) error) error {
	g, err := w.join(ctx, fn)
	if g == nil {
		return err
	}
	if <-g.done; g.err != nil {
		return g.err
	}
	return err
}

// join runs fn as a member of the open group, which it returns.
func (w *groupWriter) join(ctx context.Context, fn func(*transaction) error) (*group, error) {
	w.waiting.Add(1)
	w.turn.Lock()
	w.waiting.Add(-1)
	defer w.turn.Unlock()

	lasting := context.WithoutCancel(ctx) // the group outlives its members
	if w.open == nil {
		tx, err := w.begin(lasting)
		if err != nil {
			return nil, err
		}
		w.open = &group{tx: tx, began: time.Now(), done: make(chan struct{})}
	}
	g := w.open
	t := &transaction{statements: w.writer, tx: g.tx}
	defer func() {
		if t.broken != nil || w.waiting.Load() == 0 || time.Since(g.began) > maxGroupAge {
			w.end(lasting, t.broken)
		}
	}()
	if err := ctx.Err(); err != nil {
		return g, err
	}
	return g, t.try(lasting, func() error { return fn(t) })
}

// begin lets processes take turns. SQLite's own lock is polled, so one that
// writes without a pause, as an import does, would keep the others out. The gate
// is only a courtesy: a write goes ahead if it cannot be had.
func (w *groupWriter) begin(ctx context.Context) (*sql.Tx, error) {
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if held, _ := w.gate.TryLockContext(patience, time.Millisecond); held {
		defer w.gate.Close()
	}
	return w.writer.pool.BeginTx(ctx, nil)
}

// end commits the open group, or fails it if it is broken, as it is when a
// full disk has made SQLite roll back by itself.
func (w *groupWriter) end(ctx context.Context, broken error) {
	g := w.open
	w.open = nil
	if g.err = broken; broken == nil {
		g.err = g.tx.Commit()
	} else {
		_ = g.tx.Rollback() // broken says why, and this may find nothing to undo
	}
	close(g.done)
	w.writer.prepareWanted(ctx)
}
