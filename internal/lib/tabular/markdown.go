package tabular

import (
	"regexp"
	"strings"
)

// rule matches the line under a Markdown table's header.
var rule = regexp.MustCompile(`^\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?$`)

func isRule(line string) bool { return strings.Contains(line, "|") && rule.MatchString(Trim(line)) }

func startsMarkdownTable(head []byte) bool {
	lines := strings.SplitN(string(head), "\n", 3)
	return len(lines) > 1 && strings.Contains(lines[0], "|") && isRule(lines[1])
}

// openMarkdown reads the first table in a document.
func (t *Table) openMarkdown(content text) {
	warned := false
	t.source = func(yield func(Row) bool) error {
		var (
			previous       string
			started, ended bool
			failed         error
		)
		emit := func(number int, line string) bool {
			cells := markdownCells(line)
			if len(cells) > MaxColumns {
				failed = tooManyColumns(number)
			}
			return failed == nil && yield(Row{Line: number, Cells: cells})
		}
		err := eachLine(content(), func(number int, line string) bool {
			header := previous
			switch previous = line; {
			case !started:
				started = isRule(line)
				return !started || emit(number-1, header)
			case !ended && strings.Contains(line, "|") && !isRule(line):
				return emit(number, line)
			case strings.Contains(line, "|") && !warned:
				warned = true
				t.warn("Only the first table was read. What follows from line %d was left out.", number)
			}
			ended = true
			return !warned
		})
		if failed != nil {
			return failed
		}
		return err
	}
}

func markdownCells(line string) []Cell {
	line = strings.TrimPrefix(Trim(line), "|")
	var (
		cells []Cell
		cell  []byte
	)
	for i := 0; i < len(line) && len(cells) <= MaxColumns; i++ {
		switch rest := line[i:]; {
		case rest[0] == '\\' && len(rest) > 1 && strings.IndexByte(markdownSpecials, rest[1]) >= 0:
			cell = append(cell, rest[1])
			i++
		case strings.HasPrefix(rest, "<br>"), strings.HasPrefix(rest, "<br/>"), strings.HasPrefix(rest, "<br />"):
			cell = append(cell, '\n')
			i += strings.IndexByte(rest, '>')
		case rest[0] == '|':
			cells, cell = append(cells, Cell{Text: Trim(string(cell))}), cell[:0]
		default:
			cell = append(cell, rest[0])
		}
	}
	if len(cell) > 0 {
		cells = append(cells, Cell{Text: Trim(string(cell))})
	}
	return cells
}

// markdownSpecials would otherwise end a cell, or start markup or HTML.
const markdownSpecials = "\\|<>*_`[]~&"

func escapeMarkdown(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\r':
			out.WriteString("<br>")
		case strings.ContainsRune(markdownSpecials, r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
