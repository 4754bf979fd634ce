package db

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// A Buffer gathers the rows that transactions add to some tables, and stores many with
// one statement. They are stored before the commit, and before any statement that has one
// of Tables in its text, so a transaction always sees them. A foreign key to them does not count.
//
// On SQLite the transactions of a group share their buffers, whose rows then cost no
// savepoint. If a row is refused the whole group fails, so a transaction that adds
// one which could be refused must call [Tx.Flush].
type Buffer[Row any] struct {
	Tables []string
	// Last is for a Store that reads the rows of other buffers, which it otherwise may not see.
	Last bool
	// Store is given the rows of one workspace, in the order in which they were added.
	Store func(ctx context.Context, tx *Tx, rows []Row) error
}

// storeAhead is how many rows a transaction adds before they are stored, while it goes on with the next.
const storeAhead = 128

// Add adds a row, which must not be changed afterwards.
func (b *Buffer[Row]) Add(ctx context.Context, tx *Tx, row Row) error {
	t := tx.t
	if !slices.Contains(t.buffered.buffers, buffer(b)) {
		t.buffered.buffers = append(t.buffered.buffers, b)
	}
	t.buffered.rows = append(t.buffered.rows, bufferedRow{b, tx.workspace, row})
	if t.added++; t.added%storeAhead != 0 {
		return nil
	}
	return t.flushAhead(ctx)
}

// buffer is a [Buffer] of any type of row.
type buffer interface {
	isNamedIn(query string) bool
	isLast() bool
	store(ctx context.Context, tx *Tx, rows []any) error
}

func (b *Buffer[Row]) isNamedIn(query string) bool {
	return slices.ContainsFunc(b.Tables, func(table string) bool { return strings.Contains(query, table) })
}

func (b *Buffer[Row]) isLast() bool { return b.Last }

func (b *Buffer[Row]) store(ctx context.Context, tx *Tx, rows []any) error {
	typed := make([]Row, len(rows))
	for i, row := range rows {
		typed[i] = row.(Row)
	}
	return b.Store(ctx, tx, typed)
}

type bufferedRow struct {
	buffer    buffer
	workspace string
	row       any
}

// buffered holds the rows of all buffers, of which the first few have been stored. Putting
// back an earlier value of it is what undoing a savepoint does to the tables.
type buffered struct {
	rows   []bufferedRow
	stored int
	// buffers are those with rows that wait.
	buffers []buffer
}

func (b *buffered) isNamedIn(query string) bool {
	return slices.ContainsFunc(b.buffers, func(b buffer) bool { return b.isNamedIn(query) })
}

// take returns the rows that wait, which then count as stored.
func (b *buffered) take() []bufferedRow {
	waiting := b.rows[b.stored:]
	b.stored, b.buffers = len(b.rows), nil
	return waiting
}

// Flush stores the rows that wait in buffers. If that fails, the transaction can only fail.
func (tx *Tx) Flush(ctx context.Context) error { return tx.t.flush(ctx) }

func (t *transaction) flush(ctx context.Context) error {
	if t.awaitFlush() == nil {
		t.doomed = t.store(ctx, t.buffered.take())
	}
	return t.doomed
}

// flushAhead is flush on another goroutine, which has the connection until [transaction.awaitFlush].
func (t *transaction) flushAhead(ctx context.Context) error {
	if err := t.awaitFlush(); err != nil {
		return err
	}
	ahead := &transaction{statements: t.statements, conn: t.conn, pipeline: t.pipeline, buffered: new(buffered)}
	rows, done := t.buffered.take(), make(chan error, 1)
	t.flushing = done
	go func() {
		err := ahead.store(ctx, rows)
		if err == nil && ahead.pipeline != nil {
			err = ahead.limit.run(ctx, ahead.pipeline.sendAll)
		}
		done <- err
	}()
	return nil
}

// awaitFlush must come before any use of the connection. It returns why the transaction is doomed, if it is.
func (t *transaction) awaitFlush() error {
	if t.flushing != nil {
		t.doomed, t.flushing = cmp.Or(t.doomed, <-t.flushing), nil
	}
	return t.doomed
}

// store outlasts its caller's context and a panic, since some rows may be other callers'.
func (t *transaction) store(ctx context.Context, waiting []bufferedRow) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fault.Recovered(value)
		}
	}()
	type destination struct {
		buffer    buffer
		workspace string
	}
	var first, last []destination
	rows := map[destination][]any{}
	for _, r := range waiting {
		to := destination{r.buffer, r.workspace}
		if rows[to] == nil && to.buffer.isLast() {
			last = append(last, to)
		} else if rows[to] == nil {
			first = append(first, to)
		}
		rows[to] = append(rows[to], r.row)
	}
	for _, to := range append(first, last...) {
		if err := to.buffer.store(context.WithoutCancel(ctx), t.in(to.workspace), rows[to]); err != nil {
			return err
		}
	}
	return nil
}

// An Insert is a statement that adds any number of rows.
type Insert struct {
	// Into is the table with its columns, Row the values of one row in brackets, and
	// Conflict an ON CONFLICT clause or nothing.
	Into, Row, Conflict string
}

// Store adds rows, each of which is the arguments of Row, as [Tx.ExecLater] would. After an
// error some may have been added, so it is for a [Buffer].
func (in Insert) Store(ctx context.Context, tx *Tx, rows [][]any) error {
	// Unless told to fail, SQLite copies each page that it changes, to be able to undo the statement.
	verb := tx.Dialect().Pick(`INSERT OR FAIL INTO `, `INSERT INTO `)
	for _, size := range []int{64, 16, 4, 1} { // few, since each makes a statement to prepare
		if len(rows) < size {
			continue
		}
		query := verb + in.Into + ` VALUES ` + strings.Repeat(in.Row+`, `, size-1) + in.Row + ` ` + in.Conflict
		for ; len(rows) >= size; rows = rows[size:] {
			if err := tx.ExecLater(ctx, query, slices.Concat(rows[:size]...)...); err != nil {
				return err
			}
		}
	}
	return nil
}
