package tabular

import (
	"slices"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
)

const (
	// maxPreamble and maxFooter are the most rows that are taken to stand above
	// and below a table.
	maxPreamble = 30
	maxFooter   = 10
)

// A shape is what tells a header from a title, and from data.
type shape struct {
	line          int
	width, filled int
	// values counts the cells that name no column: numbers, dates, addresses.
	values             int
	hasEmail, afterGap bool
	// remark means that the row starts like "# Exported" or "Source:".
	remark, startsWithValue bool
}

func shapeOf(row Row) shape {
	s := shape{line: row.Line, width: len(row.Cells), afterGap: row.afterGap}
	for _, cell := range row.Cells {
		text := Trim(cell.Text)
		if text == "" {
			continue
		}
		isEmail := strings.Index(text, "@") > 0 && strings.Contains(text, ".") && !strings.Contains(text, " ")
		isValue := isEmail || cell.Type > Text || strings.ContainsAny(text, digits) && !strings.ContainsFunc(text, unicode.IsLetter)
		if s.filled++; s.filled == 1 {
			s.remark, s.startsWithValue = len(text) > 1 && text[0] == '#' || strings.HasSuffix(text, ":"), isValue
		}
		if s.hasEmail = s.hasEmail || isEmail; isValue {
			s.values++
		}
	}
	return s
}

func shapesOf(rows source, most int) ([]shape, error) {
	var shapes []shape
	err := filledRows(rows, func(row Row) bool {
		shapes = append(shapes, shapeOf(row))
		return len(shapes) < most
	})
	return shapes, err
}

// findHeader sets HeaderRow and header, unless the table has none.
func (t *Table) findHeader() error {
	if t.options.NoHeader {
		return nil
	}
	if t.HeaderRow = t.options.HeaderRow; t.HeaderRow == 0 {
		shapes, err := shapesOf(t.source, 2*maxPreamble)
		if err != nil || len(shapes) == 0 {
			return err
		}
		header := shapes[0]
		if t.Format == CSV || t.Format == TSV || t.Format.isWorkbook() {
			header = shapes[headerIndex(shapes)]
			if header.hasEmail || header.values == header.filled {
				t.warn("Line %d looks like data, so the columns have no names. If it is the header, give 'header_row'.", header.line)
				return nil
			}
		}
		t.HeaderRow = header.line
	}
	err := filledRows(t.source, func(row Row) bool {
		if row.Line == t.HeaderRow {
			t.header = row.Cells
		}
		return row.Line < t.HeaderRow
	})
	if err == nil && t.header == nil {
		return fault.InvalidParam("header_row", "must be a line that holds something, and line %d of '%s' does not", t.HeaderRow, t.name)
	}
	return err
}

// headerIndex returns the first row unless a later one is plainly the header.
func headerIndex(shapes []shape) int {
	best := 0
	for i := 1; i < min(len(shapes), maxPreamble); i++ {
		if outranks(shapes, i) {
			best = i
		}
	}
	return best
}

// outranks reports whether all the rows above row i are no more than its title.
func outranks(shapes []shape, i int) bool {
	header, widest := shapes[i], 0
	for _, above := range shapes[:i] {
		aside := header.afterGap || above.remark || above.values > 0 || above.filled*2 <= header.filled
		if above.filled >= header.filled || !aside {
			return false
		}
		widest = max(widest, above.filled)
	}
	// Under a plain title, columns may be named by years or dates.
	if header.hasEmail || header.startsWithValue || header.values > 0 && widest > 1 {
		return false
	}
	below, wider := shapes[i+1:], 0
	for _, row := range below {
		if row.width > widest {
			wider++
		}
	}
	return wider*2 > len(below) || len(below) == 0 && header.afterGap
}

// body goes through the table's own rows, and tells skip of the others.
func (t *Table) body(skip func(row Row, where string), yield func(Row) bool) error {
	if t.keys != nil {
		return filledRows(t.source, yield)
	}
	var held []Row // the footer, unless more data follows
	more, pastHeader := true, false
	release := func() {
		for _, row := range held {
			more = more && yield(row)
		}
		held = held[:0]
	}
	err := filledRows(t.source, func(row Row) bool {
		switch {
		case row.Line < t.HeaderRow:
			skip(row, aboveHeader)
		case row.Line == t.HeaderRow && !pastHeader: // JSON may have more rows on that line
			pastHeader = true
		case len(t.header) > 1 && slices.Equal(row.Cells, t.header):
			skip(row, repeatsHeader)
		default:
			if t.header != nil && !t.Format.isWorkbook() && slices.ContainsFunc(row.Cells[min(len(t.header), len(row.Cells)):], isFilled) {
				row.Problem = RaggedRow
			}
			if row.afterGap && !isFooter(held) || len(held) == maxFooter {
				release()
			}
			if held = append(held, row); !t.mayBeFooter(row, len(held) > 1) {
				release()
			}
		}
		return more
	})
	if err != nil || !more {
		return err
	}
	if !isFooter(held) {
		release()
	}
	for _, row := range held {
		skip(row, belowTable)
	}
	return nil
}

// RaggedRow is the [Row.Problem] of a row whose cells have probably slipped out
// of their columns. All of them are there, the last in columns with no name.
const RaggedRow = "has more cells than the header; a value that holds the delimiter must be in quotes"

// The reasons for leaving out a row, each with its remedy.
const (
	aboveHeader   = "as it is above the header (give 'header_row' if it is not)"
	repeatsHeader = "as it repeats the header"
	belowTable    = "as it is a total or a note below the table (set 'keep_footer' if it is not)"
)

func isFilled(c Cell) bool { return !c.Blank() }

func (t *Table) mayBeFooter(row Row, followsFooter bool) bool {
	if t.options.KeepFooter || row.Problem != "" {
		return false
	}
	if isTotal(row) {
		return true
	}
	first := slices.IndexFunc(row.Cells, isFilled)
	if len(t.header) < 2 || first < 0 || first != slices.IndexFunc(t.header, isFilled) || slices.ContainsFunc(row.Cells[first+1:], isFilled) {
		return false
	}
	return row.afterGap || followsFooter || strings.HasPrefix(row.Cells[first].Text, "# ")
}

// isFooter reports whether rows that may be a footer say more than a lone name
// after an empty row would.
func isFooter(rows []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool {
		text := row.Cells[slices.IndexFunc(row.Cells, isFilled)].Text
		return isTotal(row) || strings.ContainsAny(text, ":#©") || len(strings.Fields(text)) > 4 ||
			strings.ContainsAny(text, digits) && strings.Contains(text, " ")
	})
}

var totalWords = []string{"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal", "totale", "合計", "合计", "итого"}

// isTotal reports whether a row is a word for "total", and then only numbers.
func isTotal(row Row) bool {
	first := slices.IndexFunc(row.Cells, isFilled)
	if first < 0 || len(row.Cells[first].Text) > 16 {
		return false
	}
	word, rest := strings.TrimSuffix(Trim(row.Cells[first].Text), ":"), row.Cells[first+1:]
	return slices.ContainsFunc(totalWords, func(w string) bool { return strings.EqualFold(w, word) }) &&
		slices.ContainsFunc(rest, isFilled) &&
		!slices.ContainsFunc(rest, func(c Cell) bool {
			return c.Type != Broken && c.Type != Quantity && strings.ContainsFunc(c.Text, unicode.IsLetter)
		})
}
