// Package scratchdb is a SQLite database that lasts for one query. It is filled first, and
// then sealed, after which no statement can do anything but read it.
//
// It has nothing to do with Bureau's own store, and is the only SQL that a tool can reach.
package scratchdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

// maxValueBytes bounds a text that a query makes.
const maxValueBytes = 16 << 20

// A DB is not safe for concurrent use. Its memory does not grow with its tables.
type DB struct {
	pool *sql.DB
	conn *sql.Conn
}

// Create makes a database at a path that does not exist.
func Create(ctx context.Context, path string) (*DB, error) {
	// Without _dqs, a misspelt "column" would be taken for a text.
	options := url.Values{"_dqs": {"0"}, "_pragma": {"journal_mode(off)", "synchronous(off)", "cache_size(-32768)", "temp_store(file)"}}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	d := &DB{pool, conn}
	return d, d.Exec(ctx, "BEGIN")
}

// Close releases the database, and leaves its file.
func (d *DB) Close() error { return errors.Join(d.conn.Close(), d.pool.Close()) }

// Quote returns a name as SQL.
func Quote(name string) string {
	return `"` + strings.NewReplacer(`"`, `""`, "\x00", "").Replace(name) + `"`
}

// Exec runs a statement of the caller's own.
func (d *DB) Exec(ctx context.Context, statement string) error {
	_, err := d.conn.ExecContext(ctx, statement)
	return err
}

// An Inserter adds rows to a table, several to a statement.
type Inserter struct {
	d          *DB
	table      string
	width      int
	pending    []any
	full       *sql.Stmt
	rowsAtOnce int
}

// Inserter returns one for a table with so many columns.
func (d *DB) Inserter(table string, columns int) *Inserter {
	return &Inserter{d: d, table: table, width: columns, rowsAtOnce: max(1, 100/columns)}
}

func (in *Inserter) statement(rows int) string {
	row := "(?" + strings.Repeat(",?", in.width-1) + ")"
	return "INSERT INTO " + Quote(in.table) + " VALUES " + row + strings.Repeat(","+row, rows-1)
}

// Add takes a row of nil, int64, float64 and string values.
func (in *Inserter) Add(ctx context.Context, row []any) (err error) {
	if in.pending = append(in.pending, row...); len(in.pending) < in.rowsAtOnce*in.width {
		return nil
	}
	if in.full == nil {
		if in.full, err = in.d.conn.PrepareContext(ctx, in.statement(in.rowsAtOnce)); err != nil { //nolint:sqlclosecheck // Flush does
			return err
		}
	}
	_, err = in.full.ExecContext(context.WithoutCancel(ctx), in.pending...) // watching a context costs more than the rows do
	in.pending = in.pending[:0]
	return err
}

// Flush adds the last rows, and ends the inserter.
func (in *Inserter) Flush(ctx context.Context) (err error) {
	if len(in.pending) > 0 {
		_, err = in.d.conn.ExecContext(ctx, in.statement(len(in.pending)/in.width), in.pending...)
	}
	if in.full != nil {
		err = errors.Join(err, in.full.Close())
	}
	return err
}

// A Refusal is SQLite's complaint about a query. It reads on from the query's name.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const notARead = Refusal("must be one SELECT statement: nothing can be changed, attached or set")

// Check refuses a text that is not one statement which reads.
func Check(query string) error {
	bare := regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|--[^\n]*|/\\*.*?\\*/").ReplaceAllString(query, " ")
	if !regexp.MustCompile(`(?is)^\s*(select|with|values)\b[^;]*[;\s]*$`).MatchString(bare) {
		return notARead
	}
	return nil
}

// A Column is one of a query's result. Declared is the type in its table, if it comes straight from one.
type Column struct{ Name, Declared string }

// A Query is a statement with what is to be done with its result.
type Query struct {
	SQL string
	// Reads is told of each column that the statement names, before any row is read.
	Reads func(table, column string)
	Start func([]Column) error
	// Row takes nil, int64, float64, string and []byte values, which last only for the call.
	Row func([]any) error
}

// Run seals the database and runs a query. A fault of the query is a [Refusal].
func (d *DB) Run(ctx context.Context, q Query) error {
	if err := errors.Join(Check(q.SQL), d.seal(ctx, q.Reads)); err != nil {
		return err
	}
	rows, err := d.conn.QueryContext(ctx, q.SQL)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, values, targets := make([]Column, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = Column{t.Name(), t.DatabaseTypeName()}, &values[i]
	}
	for err = q.Start(columns); err == nil && rows.Next(); {
		if err = rows.Scan(targets...); err == nil {
			err = q.Row(values)
		}
	}
	return errors.Join(err, explain(rows.Err()))
}

func (d *DB) seal(ctx context.Context, reads func(table, column string)) error {
	if _, err := sqlite.Limit(d.conn, sqlitecodes.SQLITE_LIMIT_LENGTH, maxValueBytes); err != nil {
		return err
	}
	if err := d.Exec(ctx, "COMMIT; PRAGMA query_only = 1"); err != nil {
		return err
	}
	return d.conn.Raw(func(conn any) error {
		return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(func(action sqlite.AuthorizerActionCode, table, column, _, _ string) sqlite.AuthorizerReturnCode {
			switch action { //nolint:exhaustive // all others are denied
			case sqlite.AuthRead:
				reads(table, column)
			case sqlite.AuthSelect, sqlite.AuthFunction, sqlite.AuthRecursive:
			default:
				return sqlite.AuthorizerDeny
			}
			return sqlite.AuthorizerOK
		})
	})
}

func explain(err error) error {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok && err != nil && strings.HasPrefix(err.Error(), "missing ") { // the driver's word on ? and :name
		return Refusal("has a parameter such as ?; write the value in its place")
	} else if !ok {
		return err
	}
	switch e.Code() & 0xff {
	case sqlitecodes.SQLITE_AUTH, sqlitecodes.SQLITE_READONLY:
		return notARead
	case sqlitecodes.SQLITE_TOOBIG:
		return Refusal(fmt.Sprintf("makes a value of more than %d MiB", maxValueBytes>>20))
	case sqlitecodes.SQLITE_ERROR, sqlitecodes.SQLITE_MISMATCH, sqlitecodes.SQLITE_RANGE:
		return Refusal("cannot be run: " + regexp.MustCompile(`^SQL logic error: | \(\d+\)$`).ReplaceAllString(e.Error(), ""))
	}
	return err
}
