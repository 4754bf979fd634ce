package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
)

// transaction is the conn of a [Tx].
type transaction struct {
	*statements
	// conn runs statements as text. On PostgreSQL, in a transaction that writes, it is pipeline.
	conn     executor
	pipeline *pipeline
	// buffered is shared by the transactions of a group.
	buffered *buffered
	// added counts this one's own rows, and flushing is set while some are being stored.
	added    int
	flushing <-chan error

	afterCommit   []func()
	mayUseReserve bool
	// doomed is why this transaction must fail, whatever its function returns. Broken is
	// set when a savepoint could not be undone, after which nothing on conn may be committed.
	doomed, broken error
}

func (t *transaction) in(workspace string) *Tx {
	return &Tx{Handle: Handle{conn: t, workspace: workspace, scoped: true}, t: t}
}

// view runs fn in a transaction that is never committed, and whose queries
// have no time limit.
func view(ctx context.Context, kind Dialect, pool *sql.DB, options *sql.TxOptions, fn func(*transaction) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	return fn(&transaction{statements: newStatements(kind, nil, 0), conn: tx, buffered: new(buffered)})
}

func (t *transaction) query(ctx context.Context, _ string, s *statement, args []any, read func(*sql.Rows) error) error {
	if err := t.ready(ctx, s); err != nil {
		return err
	}
	return t.run(ctx, s, args, func(ctx context.Context) error { return t.queryOn(ctx, t.conn, s, args, read) })
}

func (t *transaction) exec(ctx context.Context, s *statement, args []any) (result sql.Result, err error) {
	if err := t.ready(ctx, s); err != nil {
		return nil, err
	}
	err = t.run(ctx, s, args, func(ctx context.Context) (err error) {
		result, err = t.execOn(ctx, t.conn, s, args)
		return err
	})
	return result, err
}

// ready says why a statement may not run, or stores the buffered rows that it must see.
func (t *transaction) ready(ctx context.Context, s *statement) error {
	if err := cmp.Or(t.awaitFlush(), t.broken, ctx.Err()); err != nil || !t.buffered.isNamedIn(s.text) {
		return err
	}
	return t.flush(ctx)
}

// run calls fn, which runs s, with the context that should be able to stop it.
func (t *transaction) run(ctx context.Context, s *statement, args []any, fn func(context.Context) error) error {
	switch {
	case t.kind == SQLite && s.isBrief(ctx, t.conn, args):
		return runBrief(ctx, fn)
	case t.kind == SQLite && !s.selects:
		// An interrupted change rolls back the other transactions of its group.
		// The time limit is worth that, and a caller who leaves is not.
		return t.limit.run(context.WithoutCancel(ctx), fn)
	default:
		return t.limit.run(ctx, fn)
	}
}

// control runs a statement that begins or ends something, and so must run whatever has gone wrong.
func (t *transaction) control(ctx context.Context, text string) error {
	s := t.statement(text)
	return t.run(context.WithoutCancel(ctx), s, nil, func(ctx context.Context) error {
		_, err := t.execOn(ctx, t.conn, s, nil)
		return err
	})
}

// try runs fn within a savepoint, which is undone if fn fails or panics.
func (t *transaction) try(ctx context.Context, fn func() error) (err error) {
	if err := cmp.Or(t.awaitFlush(), t.broken); err != nil {
		return err
	}
	if err := t.control(ctx, "SAVEPOINT attempt"); err != nil {
		return err
	}
	hooks, rows, done := len(t.afterCommit), *t.buffered, false
	defer func() {
		if !done {
			_ = t.awaitFlush() // in case of a panic
			t.afterCommit, *t.buffered = t.afterCommit[:hooks], rows
			t.broken = cmp.Or(t.broken, t.rollbackTo(ctx, "attempt"))
		}
		if t.broken == nil {
			t.broken = t.control(ctx, "RELEASE attempt")
		}
		if t.broken != nil {
			err = errors.Join(err, t.broken)
		}
	}()
	err = fn()
	err = cmp.Or(t.awaitFlush(), err)
	done = err == nil
	return err
}

func (t *transaction) rollbackTo(ctx context.Context, savepoint string) error {
	if t.pipeline == nil {
		return t.control(ctx, "ROLLBACK TO "+savepoint)
	}
	return t.limit.run(context.WithoutCancel(ctx), func(ctx context.Context) error { return t.pipeline.rollbackTo(ctx, savepoint) })
}
