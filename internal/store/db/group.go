package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"github.com/bureauhq/bureau/internal/lib/fair"
)

// maxGroupAge is how long a group may gather members, and so how long a write
// waits on the writes that came after it.
const maxGroupAge = 10 * time.Millisecond

// groupWriter commits waiting transactions together, so that they share one
// fsync. Each runs on its own goroutine and in its own savepoint, one at a
// time, with workspaces taking turns. Whoever finds nobody waiting behind it
// commits for them all.
//
// Nobody returns before the commit, not even with an error of their own: what
// they read may have been written by an earlier member of the group.
type groupWriter struct {
	// pool has one connection, which the first write takes for good.
	pool   *sql.DB
	writer *statements
	// gate is held by the process that is next to write.
	gate *flock.Flock

	// turn has one place, whose holder may use the fields below.
	turn    *fair.Turns[string]
	conn    *sql.Conn
	open    *group
	reserve reserve
	// slow has the workspaces whose last transaction outlasted [maxGroupAge].
	slow map[string]bool
}

type group struct {
	buffered buffered
	began    time.Time
	done     chan struct{}
	err      error // set before done is closed
}

func (w *groupWriter) write(ctx context.Context, workspace string, fn func(*transaction) error) error {
	t := &transaction{statements: w.writer}
	err := w.writeOnce(ctx, workspace, t, fn)
	if t.mayUseReserve && isSQLiteFull(err) && w.reserve.spend() {
		return w.writeOnce(ctx, workspace, &transaction{statements: w.writer}, fn)
	}
	return err
}

func (w *groupWriter) writeOnce(ctx context.Context, workspace string, t *transaction, fn func(*transaction) error) error {
	g, err := w.join(ctx, workspace, t, fn)
	if g == nil {
		return err
	}
	if <-g.done; g.err != nil && t.broken == nil { // whoever broke the group knows why
		return g.err
	}
	return err
}

// join runs fn as a member of the open group, which it returns.
func (w *groupWriter) join(ctx context.Context, workspace string, t *transaction, fn func(*transaction) error) (*group, error) {
	if err := w.writer.limit.await(ctx, w.turn, workspace); err != nil {
		return nil, err
	}
	defer func() {
		if w.open != nil && t.broken == nil && time.Since(w.open.began) <= maxGroupAge && w.turn.Pass(workspace) {
			return
		}
		w.end(ctx, t.broken)
		w.turn.Give(workspace)
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if w.slow[workspace] { // it will probably be slow again, and the others need not wait for it
		w.end(ctx, nil)
	}
	if w.open == nil {
		if err := w.begin(ctx); err != nil {
			return nil, err
		}
		w.open = &group{began: time.Now(), done: make(chan struct{})}
	}
	t.conn, t.buffered = w.conn, &w.open.buffered
	began := time.Now()
	err := t.try(ctx, func() error {
		if err := fn(t); err != nil || t.mayUseReserve {
			return err
		}
		return w.reserve.refill()
	})
	if delete(w.slow, workspace); time.Since(began) > maxGroupAge {
		w.slow[workspace] = true
	}
	return w.open, err
}

// begin lets processes take turns. SQLite's own lock is polled, so one that
// writes without a pause, as an import does, would keep the others out. The gate
// is only a courtesy: a write goes ahead if it cannot be had.
func (w *groupWriter) begin(ctx context.Context) error {
	if w.conn == nil {
		conn, err := w.pool.Conn(ctx)
		if err != nil {
			return err
		}
		w.conn, w.writer.preparer = conn, conn
	}
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if held, _ := w.gate.TryLockContext(patience, time.Millisecond); held {
		defer w.gate.Close()
	}
	_, err := w.conn.ExecContext(ctx, "BEGIN IMMEDIATE")
	if err != nil {
		w.rollback(ctx) // it may have begun just as ctx ended
	}
	return err
}

func (w *groupWriter) rollback(ctx context.Context) {
	_, _ = w.conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK") // it fails if there is nothing to undo
}

// end commits the open group, if there is one, or fails it if it is broken, as
// it is when a full disk has made SQLite roll back by itself.
func (w *groupWriter) end(ctx context.Context, broken error) {
	g := w.open
	if w.open = nil; g == nil {
		return
	}
	t := &transaction{statements: w.writer, conn: w.conn, buffered: &g.buffered}
	if g.err = broken; g.err == nil {
		g.err = t.flush(ctx)
	}
	if g.err == nil {
		g.err = t.control(ctx, "COMMIT")
	}
	if g.err != nil {
		w.rollback(ctx)
	}
	close(g.done)
}

// disconnect waits for the writes that have begun. Any later one fails.
func (w *groupWriter) disconnect() error {
	return w.alone(context.Background(), func() (err error) {
		if w.conn != nil {
			err = w.conn.Close()
		}
		if errors.Is(err, sql.ErrConnDone) {
			return nil
		}
		return errors.Join(err, w.pool.Close())
	})
}

// alone runs fn in the writer's turn, between transactions.
func (w *groupWriter) alone(ctx context.Context, fn func() error) error {
	if err := w.turn.Take(ctx, ""); err != nil {
		return err
	}
	defer w.turn.Give("")
	w.end(ctx, nil)
	return fn()
}
