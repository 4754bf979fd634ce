package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// delimiters are in order of preference: a tab or semicolon on every line is
// less likely to be chance than a comma is.
var delimiters = []struct {
	name string
	char byte
}{{"tab", '\t'}, {"semicolon", ';'}, {"comma", ','}, {"pipe", '|'}}

// sepLine is the first line by which a file tells Excel its delimiter.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([\t!#-~])"?[,;\t]*[\r\n]`)

func (t *Table) openDelimited(content text, head []byte) {
	declared := sepLine.FindSubmatch(head)
	var delimiter byte
	if declared != nil {
		delimiter = declared[1][0]
	} else {
		delimiter = detectDelimiter(head)
	}
	t.Delimiter = string(delimiter)
	for _, d := range delimiters {
		if d.name == t.options.Delimiter || t.options.Delimiter == "" && d.char == delimiter {
			t.Delimiter, delimiter = d.name, d.char
		}
	}
	t.source = func(yield func(Row) bool) error {
		skip := declared != nil
		return readDelimited(content(), delimiter, func(row Row) bool {
			if skip || len(row.Cells) == 1 && isFence(row.Cells[0].Text) {
				skip = skip && row.Cells[0].Blank()
				return true
			}
			return yield(row)
		})
	}
}

// detectDelimiter returns the delimiter that splits the most rows, and failing
// that the most evenly, and failing that into the most cells.
func detectDelimiter(head []byte) byte {
	best, bestScore := byte(','), []int{0, 0, 0}
	for _, d := range delimiters {
		var rows, split, usual int
		widths, splitsFirst := map[int]int{}, false
		// An error only ends the sample, which may well be cut off within quotes.
		_ = filledRows(func(yield func(Row) bool) error {
			return readDelimited(bytes.NewReader(head), d.char, yield)
		}, func(row Row) bool {
			rows++
			if width := len(row.Cells); width > 1 {
				split, splitsFirst = split+1, splitsFirst || rows == 1
				if widths[width]++; widths[width] >= widths[usual] {
					usual = width
				}
			}
			return rows < 100
		})
		// In a table of one column, a few semicolons are only punctuation.
		plausible := splitsFirst || widths[usual] >= 2 && split*3 >= rows
		if score := []int{split, widths[usual], usual}; plausible && slices.Compare(score, bestScore) > 0 {
			best, bestScore = d.char, score
		}
	}
	return best
}

// A csvReader differs from encoding/csv in what saved files need: lines may end
// in a lone CR, space is trimmed outside quotes and kept within them, a stray
// quote is text unless it would swallow other rows, and rows have a limit.
type csvReader struct {
	in        *bufio.Reader
	delimiter byte
	line      int
	// rowLine and rowBytes belong to the row being read.
	rowLine, rowBytes int
	field             []byte
	err               error
}

func readDelimited(r io.Reader, delimiter byte, yield func(Row) bool) error {
	c := &csvReader{in: bufio.NewReaderSize(r, 64<<10), delimiter: delimiter, line: 1}
	for width := 1; c.err == nil; {
		c.rowLine, c.rowBytes = c.line, 0
		row := Row{Line: c.line, Cells: make([]Cell, 0, width)}
		for more := true; more; {
			var cell Cell
			if cell.Text, more = c.cell(); len(row.Cells) < MaxColumns {
				row.Cells = append(row.Cells, cell)
			} else if cell.Text != "" {
				return tooManyColumns(row.Line)
			}
		}
		if c.err != nil && !errors.Is(c.err, io.EOF) {
			return c.err
		}
		if width = len(row.Cells); !yield(row) {
			break
		}
	}
	return nil
}

// next returns the next byte, or false once c.err is set.
func (c *csvReader) next() (b byte, ok bool) {
	if c.rowBytes++; c.err == nil && c.rowBytes > MaxRowBytes {
		c.err = rowTooLong(c.rowLine)
	}
	if c.err == nil {
		b, c.err = c.in.ReadByte()
	}
	if b == '\n' || b == '\r' && !c.comes('\n') {
		c.line++
	}
	return b, c.err == nil
}

func (c *csvReader) comes(b byte) bool {
	ahead, _ := c.in.Peek(1) // the next read meets the same error
	return len(ahead) == 1 && ahead[0] == b
}

// cell reads one cell, and reports whether the row has more.
func (c *csvReader) cell() (string, bool) {
	c.field = c.field[:0]
	quoted, opened := -1, c.line // quoted is the length of the part within quotes
	b, ok := c.next()
	for ok && b == ' ' {
		b, ok = c.next()
	}
	if ok && b == '"' {
		c.readQuoted()
		quoted = len(c.field)
		b, ok = c.next()
	}
	closed := c.line
	for ; ok && b != c.delimiter && b != '\n' && b != '\r'; b, ok = c.next() {
		c.field = append(c.field, b)
	}
	if b == '\r' && c.comes('\n') {
		c.next()
	}
	value := string(c.field)
	switch {
	case quoted < 0:
		value = Trim(value)
	case Trim(value[quoted:]) == "":
		value = value[:quoted]
	case closed > opened:
		c.err = strayQuote(opened)
	default: // "Bob" Smith
		value = Trim(`"` + value[:quoted] + `"` + value[quoted:])
	}
	return unguard(value), c.err == nil && b == c.delimiter
}

func (c *csvReader) readQuoted() {
	for opened := c.line; ; {
		b, ok := c.next()
		switch {
		case !ok:
			if errors.Is(c.err, io.EOF) {
				c.err = strayQuote(opened)
			}
			return
		case b == '"' && !c.comes('"'):
			return
		case b == '"':
			c.next()
		}
		c.field = append(c.field, b)
	}
}

func strayQuote(line int) error {
	return unreadable("has a quote at line %d that is not closed; the file is cut short, or the quote must be doubled", line)
}

// looksLikeFormula reports whether a spreadsheet might run the text, or would
// once its leading apostrophes were gone.
func looksLikeFormula(s string) bool {
	s = strings.TrimLeft(s, "' ")
	return s != "" && strings.IndexByte("=+-@\t\r\n", s[0]) >= 0
}

// guard keeps a spreadsheet from running text as a formula.
func guard(s string) string {
	if looksLikeFormula(s) && (s[0] != '-' || !jsonNumber.MatchString(s)) {
		return "'" + s
	}
	return s
}

// unguard reverses [guard], and the ="02134" by which other programs keep text.
func unguard(s string) string {
	if strings.HasPrefix(s, "'") && looksLikeFormula(s) {
		return s[1:]
	}
	if len(s) > 2 && strings.HasPrefix(s, `="`) && strings.IndexByte(s[2:], '"') == len(s)-3 {
		return s[2 : len(s)-1]
	}
	return s
}
