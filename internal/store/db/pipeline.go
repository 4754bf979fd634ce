package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// A pipeline is a transaction on PostgreSQL that saves round trips. A statement whose
// result nobody needs waits, and travels with the next. So do BEGIN and COMMIT.
type pipeline struct {
	conn    *sql.Conn
	waiting pgx.Batch
	// unchecked is set while a requirement waits, and unmet is the error of one that was not met.
	required  []requirement
	unchecked bool
	unmet     error
	// open is set from the sending of BEGIN until the transaction is known to have ended.
	open bool
}

// A requirement is a query that must find a row; see [Tx.Require].
type requirement struct {
	query   string
	args    []any
	failure func() error
}

func beginPipeline(ctx context.Context, pool *sql.DB) (*pipeline, error) {
	conn, err := pool.Conn(ctx)
	p := &pipeline{conn: conn}
	p.waiting.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	return p, err
}

func (p *pipeline) queue(query string, args []any) error {
	for i, arg := range args {
		if adapter, ok := arg.(driver.Valuer); ok { // whose variable may change meanwhile
			var err error
			if args[i], err = adapter.Value(); err != nil {
				return err
			}
		}
	}
	p.waiting.Queue(query, args...)
	return nil
}

func (p *pipeline) require(r requirement) {
	p.required, p.unchecked = append(p.required, r), true
	p.waiting.Queue(r.query, r.args...).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() == 0 {
			p.unmet = r.failure()
		}
		return nil
	})
}

// check sends the statements that wait if any is a requirement, and returns the error of one that is not met.
func (p *pipeline) check(ctx context.Context) error {
	if !p.unchecked {
		return p.unmet
	}
	return p.sendAll(ctx)
}

func (p *pipeline) sendAll(ctx context.Context) error {
	_, err := p.send(ctx)
	return err
}

// rollbackTo drops the statements that wait, all of which came after the savepoint, and
// undoes the rest. The requirements are made again, for the sake of any locks that they took.
func (p *pipeline) rollbackTo(ctx context.Context, savepoint string) error {
	kept := p.required
	p.waiting, p.required = pgx.Batch{}, nil
	_, err := p.ExecContext(ctx, "ROLLBACK TO "+savepoint) // alone, since nothing can be prepared after a failure
	for _, r := range kept {
		p.require(r)
	}
	return err
}

// send runs the statements that wait, in order, and returns the result of the last.
func (p *pipeline) send(ctx context.Context) (last pgconn.CommandTag, err error) {
	batch := p.waiting
	if batch.Len() == 0 || p.unmet != nil {
		return last, p.unmet
	}
	p.waiting, p.unchecked, p.open = pgx.Batch{}, false, true
	if final := batch.QueuedQueries[batch.Len()-1]; final.Fn == nil {
		final.Exec(func(tag pgconn.CommandTag) error {
			last = tag
			return nil
		})
	}
	err = p.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
	return last, cmp.Or(p.unmet, err)
}

func (p *pipeline) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	p.waiting.Queue(query, args...)
	tag, err := p.send(ctx)
	return driver.RowsAffected(tag.RowsAffected()), err
}

func (p *pipeline) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if _, err := p.send(ctx); err != nil {
		return nil, err
	}
	return p.conn.QueryContext(ctx, query, args...) //nolint:sqlclosecheck // the caller closes them
}

func (p *pipeline) commit(ctx context.Context) error {
	p.waiting.Queue("COMMIT")
	tag, err := p.send(ctx)
	if p.open = err != nil; err == nil && tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return err
}

// close rolls back what has not been committed, and frees the connection. One that
// may still be in the transaction is discarded.
func (p *pipeline) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	if p.open {
		if _, err := p.conn.ExecContext(ctx, "ROLLBACK"); err != nil {
			_ = p.conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}
	_ = p.conn.Close() // it fails only if the connection has been discarded
}
