package tabular

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxSkipsNamed is how many of the rows left out get a warning each.
const maxSkipsNamed = 20

// survey reads every row, to learn the columns and how their values are written.
func (t *Table) survey() error {
	var skipped, garbled int
	columns := make([]*Column, 0, len(t.header))
	widen := func(width int) {
		for len(columns) < width {
			columns = append(columns, &Column{position: len(columns)})
		}
	}
	err := t.body(func(row Row, why string) {
		if skipped++; skipped <= maxSkipsNamed {
			t.warn("Line %d ('%s') was left out, %s.", row.Line, row.Summary(), why)
		}
	}, func(row Row) bool {
		t.Count++
		widen(len(row.Cells))
		for i, cell := range row.Cells {
			columns[i].observe(cell, row.Line)
			if garbled == 0 && strings.Contains(cell.Text, string(utf8.RuneError)) {
				garbled = row.Line
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	if skipped > maxSkipsNamed {
		t.warn("%d more lines were left out likewise.", skipped-maxSkipsNamed)
	}
	if garbled > 0 {
		t.warn("Line %d has characters that could not be read, shown as %c. Check the file's 'encoding'.", garbled, utf8.RuneError)
	}
	if t.keys != nil {
		t.header = t.keys.names
	}
	widen(len(t.header))
	if t.nameColumns(columns); len(t.Columns) == 0 && t.keys == nil {
		return unreadable("holds no table")
	}
	t.settle()
	return nil
}

// nameColumns keeps the columns that have a name or a value.
func (t *Table) nameColumns(columns []*Column) {
	taken := map[string]bool{}
	for i, column := range columns {
		if i < len(t.header) {
			column.Heading = strings.Join(strings.Fields(Trim(t.header[i].Text)), " ")
		}
		if column.Heading == "" && column.Filled == 0 {
			continue
		}
		if column.Heading == "" {
			column.Heading = unnamed(i)
		}
		column.Name = column.Heading
		for n := 2; taken[column.Name]; n++ {
			column.Name = fmt.Sprintf("%s (%d)", column.Heading, n)
		}
		taken[column.Name] = true
		t.Columns = append(t.Columns, column)
	}
}

// settle gives each column its decimal mark and date order: those asked for,
// or else those that its own values show, or else those of the other columns.
func (t *Table) settle() {
	var marks, orders readings
	for _, c := range t.Columns {
		if c.inferred() == Number {
			marks |= c.marks
		}
		if c.inferred() == Date || c.inferred() == DateTime {
			orders |= c.orders
		}
	}
	pointUsual := t.Delimiter == "comma" && marks&markComma == 0
	if t.Delimiter == "comma" && !pointUsual {
		marks |= markPoint // the delimiter and the values disagree
	}
	for _, c := range t.Columns {
		c.mark = choose(markNames, t.options.DecimalMark, c.marks, marks)
		c.order = choose(orderNames, t.options.DateOrder, c.orders, orders)
		c.pointUsual = pointUsual && c.marks == 0
		c.markGiven = t.options.DecimalMark != ""
	}
}

// readings is a set of ways to read a value: of decimal marks, or date orders.
type readings uint8

// choose returns the reading named by the option, or else the one that the first
// evidence shows. It is 0 if there is none, or if that evidence conflicts.
func choose(names []string, option string, evidence ...readings) readings {
	if i := slices.Index(names, option); i >= 0 {
		return 1 << i
	}
	for _, shown := range evidence {
		if shown&(shown-1) != 0 {
			return 0
		} else if shown != 0 {
			return shown
		}
	}
	return 0
}

// Summary returns the start of what the row shows, for a message or a report.
func (row Row) Summary() string {
	var texts []string
	for _, cell := range row.Cells {
		if !cell.Blank() {
			texts = append(texts, Excerpt(Trim(cell.Text)))
		}
	}
	return Excerpt(strings.Join(texts, ", "))
}
