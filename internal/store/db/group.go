package db

import (
	"context"
	"database/sql"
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
	writer *statements
	// gate is held by the process that is next to write.
	gate *flock.Flock

	// turn has one place, whose holder may use the fields below.
	turn    *fair.Turns[string]
	open    *group
	reserve reserve
	// slow has the workspaces whose last transaction outlasted [maxGroupAge].
	slow map[string]bool
}

type group struct {
	tx    *sql.Tx
	terms pendingTerms
	began time.Time
	done  chan struct{}
	err   error // set before done is closed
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
		tx, err := w.begin(ctx)
		if err != nil {
			return nil, err
		}
		w.open = &group{tx: tx, began: time.Now(), done: make(chan struct{})}
	}
	t.conn, t.tx, t.terms = w.open.tx, w.open.tx, &w.open.terms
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
func (w *groupWriter) begin(ctx context.Context) (*sql.Tx, error) {
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if held, _ := w.gate.TryLockContext(patience, time.Millisecond); held {
		defer w.gate.Close()
	}
	// The caller can end the wait for another process, but the group outlives it.
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, giveUp)
	tx, err := w.writer.pool.BeginTx(waiting, nil)
	if !detach() {
		return nil, ctx.Err() // and the transaction, if there is one, rolls back
	}
	return tx, err
}

// end commits the open group, if there is one, or fails it if it is broken, as
// it is when a full disk has made SQLite roll back by itself.
func (w *groupWriter) end(ctx context.Context, broken error) {
	g := w.open
	if w.open = nil; g == nil {
		return
	}
	if g.err = broken; broken == nil {
		g.err = (&transaction{statements: w.writer, conn: g.tx, tx: g.tx, terms: &g.terms}).writeTerms(ctx)
	}
	if g.err == nil {
		g.err = g.tx.Commit()
	} else {
		_ = g.tx.Rollback() // g.err says why, and this may find nothing to undo
	}
	close(g.done)
	w.writer.prepareWanted(context.WithoutCancel(ctx))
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
