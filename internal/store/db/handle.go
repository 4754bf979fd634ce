package db

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
)

// conn is where a handle sends its statements: a pool or a transaction.
type conn interface {
	dialect() Dialect
	statement(text string) *statement
	// query runs a statement within its time limit, and calls read with the result.
	query(ctx context.Context, workspace string, s *statement, args []any, read func(*sql.Rows) error) error
}

// A Handle reads one workspace, from the pool or within a transaction.
type Handle struct {
	conn      conn
	workspace string
	scoped    bool
}

// Dialect says which kind of database is behind h.
func (h Handle) Dialect() Dialect { return h.conn.dialect() }

// Workspace returns the id that h binds to :workspace.
func (h Handle) Workspace() string { return h.workspace }

// Global returns a handle that also takes queries which name no workspace.
func (h Handle) Global() Handle {
	h.scoped = false
	return h
}

// A Scanner copies the columns of one row into variables.
type Scanner interface {
	Scan(dest ...any) error
}

// A Row is a query for one row, which Scan runs.
type Row struct {
	ctx  context.Context
	h    Handle
	s    *statement
	args []any
}

// Row returns a query for a single row, on which Scan must be called.
func (h Handle) Row(ctx context.Context, query string, args ...any) Row {
	s, args := h.bind(query, args)
	return Row{ctx, h, s, args}
}

// Scan copies the first row into dest. It returns [ErrNoRows] if there is none.
func (r Row) Scan(dest ...any) error {
	return r.h.conn.query(r.ctx, r.h.workspace, r.s, r.args, func(rows *sql.Rows) error {
		if !rows.Next() {
			return cmp.Or(rows.Err(), ErrNoRows)
		}
		return cursor{rows}.Scan(dest...)
	})
}

// Each runs a query and calls fn for each row. The connection is busy until
// Each returns, so fn must be quick and must not run queries of its own.
func (h Handle) Each(ctx context.Context, fn func(Scanner) error, query string, args ...any) error {
	s, args := h.bind(query, args)
	return h.conn.query(ctx, h.workspace, s, args, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := fn(cursor{rows}); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// All runs a query and returns what scan makes of each row. The slice is never
// nil, so that it encodes as a JSON array.
func All[T any](ctx context.Context, h Handle, scan func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	items := []T{}
	err := h.Each(ctx, func(row Scanner) error {
		item, err := scan(row)
		items = append(items, item)
		return err
	}, query, args...)
	return items, err
}

// Column scans a row of one column; it is meant for [All].
func Column[T any](row Scanner) (T, error) {
	var v T
	err := row.Scan(&v)
	return v, err
}

// bind returns the statement for a query, and its arguments in the driver's
// types with the workspace in its places. A query that could reach other
// workspaces is a bug, so it panics.
func (h Handle) bind(query string, args []any) (*statement, []any) {
	s := h.conn.statement(query)
	if h.scoped && len(s.isWorkspace) == s.arity {
		panic(fmt.Sprintf("db: this query names no :workspace and the handle is not Global: %s", query))
	}
	if len(args) != s.arity {
		panic(fmt.Sprintf("db: %d arguments for %d placeholders: %s", len(args), s.arity, query))
	}
	bound := make([]any, len(s.isWorkspace))
	for i, isWorkspace := range s.isWorkspace {
		if isWorkspace {
			bound[i] = h.workspace
		} else {
			bound[i], args = toDriver(args[0]), args[1:]
		}
	}
	return s, bound
}
