package db

import (
	"cmp"
	"context"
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
func (tx *Tx) In(workspace string) *Tx { return tx.t.in(workspace) }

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

// ExecLater is [Tx.Exec] for a statement whose failure may be that of the whole transaction.
// On PostgreSQL it shares a round trip with the next one, which then reports its error.
func (tx *Tx) ExecLater(ctx context.Context, query string, args ...any) error {
	if tx.t.pipeline == nil {
		return tx.Exec(ctx, query, args...)
	}
	s, args := tx.bind(query, args)
	if err := tx.t.ready(ctx, s); err != nil {
		return err
	}
	return tx.t.pipeline.queue(s.text, args)
}

// Exists reports whether a query finds a row. Unlike [Handle.Row], it shares its
// round trip to PostgreSQL with the statements that wait.
func (tx *Tx) Exists(ctx context.Context, query string, args ...any) (bool, error) {
	if tx.t.pipeline != nil {
		found, err := tx.Affect(ctx, query, args...)
		return found > 0, err
	}
	found := false
	err := tx.Each(ctx, func(Scanner) error { found = true; return nil }, query, args...)
	return found, err
}

// Require makes the transaction fail with an error unless a query finds a row; nothing can
// recover from that. On PostgreSQL the query shares a round trip with the next statement, which then reports that error.
func (tx *Tx) Require(ctx context.Context, failure func() error, query string, args ...any) error {
	if tx.t.pipeline != nil {
		s, args := tx.bind(query, args)
		err := tx.t.ready(ctx, s)
		tx.t.pipeline.require(requirement{s.text, args, failure})
		return err
	}
	found, err := tx.Exists(ctx, query, args...)
	if err == nil && !found {
		tx.t.doomed = failure()
	}
	return cmp.Or(err, tx.t.doomed)
}

// Lock holds the name, within the workspace, until the transaction ends.
// Queries after it see whatever the previous holder committed.
func (tx *Tx) Lock(ctx context.Context, name string) error {
	if tx.Dialect() == SQLite {
		return nil // the only writer holds everything
	}
	return tx.Exec(ctx, takeLock, name)
}

// LockLater is [Tx.Lock] by [Tx.ExecLater]: only the transaction's own statements wait for it.
func (tx *Tx) LockLater(ctx context.Context, name string) error {
	if tx.Dialect() == SQLite {
		return nil
	}
	return tx.ExecLater(ctx, takeLock, name)
}

const takeLock = `SELECT pg_advisory_xact_lock(hashtextextended(:workspace || '/' || ?, 0))`

// ForUpdate is the suffix that makes a SELECT hold its rows against other
// writers until the transaction ends.
func (tx *Tx) ForUpdate() string {
	if tx.Dialect() == SQLite {
		return ""
	}
	return " FOR UPDATE"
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
