package tabular

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// maxCopiedBytes bounds the rows of a workbook that keeps all its sheets in one
// stream, where a few bytes can stand for a great many cells.
const maxCopiedBytes = 512 << 20

// A sheetCopier puts the rows of one sheet in its workbook's spool, from which
// they can be read again without passing the sheets before it.
type sheetCopier struct {
	w     *workbook
	start int64
	// merged is the first area that is merged across rows.
	merged string

	line     int
	cells    []Cell
	rowBytes int
	encoded  []byte
}

func (w *workbook) copySheet() *sheetCopier { return &sheetCopier{w: w, start: w.stored.size()} }

// set fills a cell of the open row.
func (c *sheetCopier) set(column int, cell Cell) error {
	if cell.Text == "" {
		return nil
	}
	if c.rowBytes += len(cell.Text); column >= MaxColumns {
		return tooManyColumns(c.line)
	} else if c.rowBytes > MaxRowBytes {
		return rowTooLong(c.line)
	}
	for len(c.cells) <= column {
		c.cells = append(c.cells, Cell{})
	}
	c.cells[column] = cell
	return nil
}

// endRow stores the open row as that of so many lines, and opens the next.
func (c *sheetCopier) endRow(times int) error {
	for i := 0; i < times && len(c.cells) > 0; i++ {
		c.encoded = binary.AppendUvarint(binary.AppendUvarint(c.encoded[:0], uint64(c.line+i)), uint64(len(c.cells)))
		for _, cell := range c.cells {
			c.encoded = append(binary.AppendUvarint(append(c.encoded, byte(cell.Type)), uint64(len(cell.Text))), cell.Text...)
		}
		if c.w.stored.size() > maxCopiedBytes {
			return overLimit("has more than %d bytes in its cells", maxCopiedBytes)
		}
		if err := c.w.stored.append(c.encoded); err != nil {
			return err
		}
	}
	c.line, c.cells, c.rowBytes = c.line+times, c.cells[:0], 0
	return nil
}

// finish adds the sheet to the workbook.
func (c *sheetCopier) finish(name string, hidden bool) error {
	w, start, size, area := c.w, c.start, c.w.stored.size()-c.start, c.merged
	if len(w.sheets) == maxSheets {
		return tooManySheets()
	}
	w.sheets = append(w.sheets, sheet{Excerpt(name), hidden, func(merged func(string)) source {
		return func(yield func(Row) bool) error {
			if area != "" {
				merged(area)
			}
			return readCopied(bufio.NewReader(io.NewSectionReader(cancellable{w.ctx, &w.stored}, start, size)), yield)
		}
	}})
	return nil
}

func readCopied(in *bufio.Reader, yield func(Row) bool) (err error) {
	number := func() (n int) {
		if err == nil {
			var read uint64
			read, err = binary.ReadUvarint(in)
			n = int(read)
		}
		return n
	}
	for last := 0; ; {
		row := Row{Line: number(), Cells: make([]Cell, number())}
		for i := range row.Cells {
			kind, text := Type(number()), make([]byte, number())
			if err == nil {
				_, err = io.ReadFull(in, text)
			}
			row.Cells[i] = Cell{kind, string(text)}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if row.afterGap, last = row.Line > last+1, row.Line; err != nil || !yield(row) {
			return err
		}
	}
}

// ReadAt implements [io.ReaderAt], for bytes that the spool holds.
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}
