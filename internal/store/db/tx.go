package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
)

// A Tx reads and writes one workspace within a transaction. It is valid only
// in the function given to [DB.Write], and on that goroutine.
type Tx struct {
	Handle
	t *transaction
}

// Global returns the same transaction, taking queries that name no workspace.
func (tx *Tx) Global() *Tx { return &Tx{Handle: tx.Handle.Global(), t: tx.t} }

// In returns the same transaction, bound to another workspace.
func (tx *Tx) In(workspace string) *Tx {
	return &Tx{Handle: Handle{conn: tx.t, workspace: workspace, scoped: true}, t: tx.t}
}

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) error {
	s, args := tx.bind(query, args)
	_, err := tx.t.exec(ctx, s, args)
	return err
}

// Affect runs a statement and returns how many rows it changed.
func (tx *Tx) Affect(ctx context.Context, query string, args ...any) (int64, error) {
	s, args := tx.bind(query, args)
	result, err := tx.t.exec(ctx, s, args)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Lock holds the name, within the workspace, until the transaction ends.
// Queries after it see whatever the previous holder committed.
func (tx *Tx) Lock(ctx context.Context, name string) error {
	if tx.Dialect() == SQLite {
		return nil // the only writer holds everything
	}
	return tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended(:workspace || '/' || ?, 0))`, name)
}

// ForUpdate is the suffix that makes a SELECT hold its rows against other
// writers until the transaction ends.
func (tx *Tx) ForUpdate() string {
	if tx.Dialect() == SQLite {
		return ""
	}
	return " FOR UPDATE"
}

// LockShared is [Tx.Lock] for those who only rely on what the name guards. They
// wait for a holder of Lock, and it for them, but not for each other.
func (tx *Tx) LockShared(ctx context.Context, name string) error {
	if tx.Dialect() == SQLite {
		return nil
	}
	return tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared(hashtextextended(:workspace || '/' || ?, 0))`, name)
}

// ForShare is the suffix that keeps the rows of a SELECT from changing until
// the transaction ends, while others may rely on them too.
func (tx *Tx) ForShare() string {
	if tx.Dialect() == SQLite {
		return ""
	}
	return " FOR SHARE"
}

// Try runs fn, and undoes only its changes if it fails. It is the one way to
// go on after a failed statement, which on PostgreSQL spoils the transaction.
func (tx *Tx) Try(ctx context.Context, fn func() error) error { return tx.t.try(ctx, fn) }

// AfterCommit runs fn once the transaction is durable, and never otherwise.
func (tx *Tx) AfterCommit(fn func()) { tx.t.afterCommit = append(tx.t.afterCommit, fn) }

// MayUseReserve lets the transaction commit although the disk is full, from the
// room that SQLite keeps in reserve. It is for those that free space.
func (tx *Tx) MayUseReserve() { tx.t.mayUseReserve = true }

// Notify tells the listeners of all processes of a topic, if the transaction
// commits; see [DB.Listen].
func (tx *Tx) Notify(ctx context.Context, topic string) error {
	if tx.Dialect() == SQLite {
		return nil
	}
	return tx.Global().Exec(ctx, `SELECT pg_notify('`+channel+`', ?)`, topic)
}

// transaction is the conn of a [Tx].
type transaction struct {
	*statements
	// conn runs statements as text. On SQLite it is tx.
	conn interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	tx *sql.Tx
	// terms is shared by the transactions of a group.
	terms         *pendingTerms
	afterCommit   []func()
	mayUseReserve bool
	// broken is set when a savepoint could not be undone, after which nothing
	// in tx may be committed.
	broken error
}

// view runs fn in a transaction that is never committed, and whose queries
// have no time limit.
func (p *statements) view(ctx context.Context, options *sql.TxOptions, fn func(*transaction) error) error {
	tx, err := p.pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	return fn(&transaction{statements: newStatements(p.kind, p.pool, 0), conn: tx, tx: tx, terms: new(pendingTerms)})
}

func (t *transaction) query(ctx context.Context, _ string, s *statement, args []any, read func(*sql.Rows) error) error {
	return t.run(ctx, s, args, func(ctx context.Context) error {
		if stmt := t.preparedIn(ctx, t.tx, s); stmt != nil { //nolint:sqlclosecheck // closed with the transaction
			rows, err := stmt.QueryContext(ctx, args...)
			return consume(rows, err, read)
		}
		rows, err := t.conn.QueryContext(ctx, s.text, args...)
		return consume(rows, err, read)
	})
}

func (t *transaction) exec(ctx context.Context, s *statement, args []any) (result sql.Result, err error) {
	err = t.run(ctx, s, args, func(ctx context.Context) (err error) {
		if stmt := t.preparedIn(ctx, t.tx, s); stmt != nil { //nolint:sqlclosecheck // closed with the transaction
			result, err = stmt.ExecContext(ctx, args...)
		} else {
			result, err = t.conn.ExecContext(ctx, s.text, args...)
		}
		return err
	})
	return result, err
}

// run calls fn, which runs s, with the context that should be able to stop it.
func (t *transaction) run(ctx context.Context, s *statement, args []any, fn func(context.Context) error) error {
	if err := cmp.Or(t.broken, ctx.Err()); err != nil {
		return err
	}
	if t.terms.written < len(t.terms.all) && strings.Contains(s.text, searchSuffix) {
		if err := t.writeTerms(ctx); err != nil {
			return err
		}
	}
	switch {
	case t.kind == SQLite && s.isBrief(ctx, t.tx, args):
		return runBrief(ctx, fn)
	case t.kind == SQLite && !s.selects:
		// An interrupted change rolls back the other transactions of its group.
		// The time limit is worth that, and a caller who leaves is not.
		return t.limit.run(context.WithoutCancel(ctx), fn)
	default:
		return t.limit.run(ctx, fn)
	}
}

// try runs fn within a savepoint, which is undone if fn fails or panics.
func (t *transaction) try(ctx context.Context, fn func() error) (err error) {
	ctx = context.WithoutCancel(ctx) // a savepoint that was made must be ended
	run := func(text string) error {
		_, err := t.exec(ctx, t.statement(text), nil)
		return err
	}
	if err := run("SAVEPOINT attempt"); err != nil {
		return err
	}
	hooks, terms, done := len(t.afterCommit), *t.terms, false
	defer func() {
		if !done {
			t.afterCommit, *t.terms = t.afterCommit[:hooks], terms
			if p, ok := t.conn.(*pipeline); ok {
				p.waiting.QueuedQueries = nil // all of which came after the savepoint
			}
			t.broken = run("ROLLBACK TO attempt")
		}
		if t.broken == nil {
			t.broken = run("RELEASE attempt")
		}
		if t.broken != nil {
			err = errors.Join(err, t.broken)
		}
	}()
	err = fn()
	done = err == nil
	return err
}
