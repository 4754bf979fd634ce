package db

import (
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
	// open is set from the sending of BEGIN until the transaction is known to have ended.
	open bool
}

func beginPipeline(ctx context.Context, pool *sql.DB) (*pipeline, error) {
	conn, err := pool.Conn(ctx)
	p := &pipeline{conn: conn}
	p.waiting.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	return p, err
}

// send runs the statements that wait, in order, and returns the result of the last.
func (p *pipeline) send(ctx context.Context) (last pgconn.CommandTag, err error) {
	batch := p.waiting
	if batch.Len() == 0 {
		return last, nil
	}
	p.waiting, p.open = pgx.Batch{}, true
	batch.QueuedQueries[batch.Len()-1].Exec(func(tag pgconn.CommandTag) error {
		last = tag
		return nil
	})
	err = p.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
	return last, err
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
