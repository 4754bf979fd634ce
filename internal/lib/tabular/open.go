package tabular

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/fault"
)

// A Table is an open file whose rows can be read any number of times, though
// not by two goroutines at once.
type Table struct {
	Format Format
	// Encoding and Delimiter are set for the formats that have them.
	Encoding, Delimiter string
	// Sheet is the one of a workbook's Sheets that is read.
	Sheet  string
	Sheets []string
	// HeaderRow is the line that names the columns, or 0 if none does.
	HeaderRow int
	Columns   []*Column
	// Count is the number of rows, not counting header, footer and empty rows.
	Count int
	// Warnings name all that was left out or assumed.
	Warnings []string

	ctx     context.Context
	name    string
	options Options
	source  source
	// keys is set where each row names its own cells, as in JSON.
	keys    *keys
	header  []Cell
	closers []io.Closer
}

// Open surveys the file at path, which its user knows by name. The context
// governs all later reading too.
func Open(ctx context.Context, path, name string, options Options) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open table: %w", err)
	}
	t := &Table{ctx: ctx, name: name, options: options, Warnings: []string{}, closers: []io.Closer{file}}
	info, err := file.Stat()
	if err == nil {
		err = t.load(io.NewSectionReader(cancellable{ctx, file}, 0, info.Size()))
	}
	if err != nil {
		return nil, errors.Join(t.named(err), t.Close())
	}
	return t, nil
}

func (t *Table) load(file *io.SectionReader) error {
	if err := t.detect(file); err != nil {
		return err
	}
	if t.keys == nil {
		if err := t.findHeader(); err != nil {
			return err
		}
	}
	return t.survey()
}

// Close releases the file, and any scratch space.
func (t *Table) Close() error {
	var errs []error
	for _, closer := range t.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// Names returns the names of the columns, of which no two are the same.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// Rows goes through the rows from the first. An error ends the sequence.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		more := true
		err := t.body(func(Row, string) {}, func(row Row) bool {
			cells := make([]Cell, len(t.Columns))
			for i, column := range t.Columns {
				if column.position < len(row.Cells) {
					cells[i] = row.Cells[column.position]
				}
			}
			row.Cells = cells
			more = yield(row, nil)
			return more
		})
		if err != nil && more {
			yield(Row{}, t.named(err))
		}
	}
}

// filledRows goes through the rows of a source that show something, holding
// them to the limits.
func filledRows(rows source, yield func(Row) bool) error {
	var (
		afterGap bool
		tooLarge error
	)
	err := rows(func(row Row) bool {
		if row.Problem == "" && !slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Type > Text || !c.Blank() }) {
			afterGap = true
			return true
		}
		for i, cell := range row.Cells {
			if len(cell.Text) > MaxCellBytes {
				tooLarge = overLimit("has a cell of more than %d bytes at line %d", MaxCellBytes, row.Line)
				return false
			}
			row.Cells[i].Text = compose(cell.Text)
		}
		row.afterGap, afterGap = row.afterGap || afterGap, false
		return yield(row)
	})
	return errors.Join(err, tooLarge)
}

// compose joins accents to their letters, which macOS stores apart. Other text
// is spared normalisation, since that also replaces some kanji used in names.
func compose(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= 0x300 && r <= 0x36f || r == 0x3099 || r == 0x309a }) {
		return norm.NFC.String(s)
	}
	return s
}

func (t *Table) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// named puts the file's name before a complaint about its content.
func (t *Table) named(err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok && (e.Param == "input" || e.Code == fault.LimitExceeded) {
		e.Message = "'" + t.name + "' " + e.Message
		return e
	}
	return err
}

// cancellable ends the reading of a file once its context is done.
type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}
