package tabular

import (
	"cmp"
	"io"
	"mime/quotedprintable"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// cardColumns names the columns that a property's components go to. Any other
// property gets one column under its own name.
var cardColumns = map[string][]string{
	"FN":         {"Name"},
	"N":          {"Last Name", "First Name", "Middle Name", "Name Prefix", "Name Suffix"},
	"EMAIL":      {"Email"},
	"TEL":        {"Phone"},
	"ORG":        {"Company", "Department"},
	"TITLE":      {"Job Title"},
	"ADR":        {"PO Box", "Extended Address", "Street", "City", "Region", "Postal Code", "Country"},
	"NOTE":       {"Notes"},
	"CATEGORIES": {"Categories"},
	"URL":        {"Website"},
	"BDAY":       {"Birthday"},
	"NICKNAME":   {"Nickname"},
}

// openCards reads vCards of versions 2.1 to 4.0, a row to a card. The parsing is
// done here because go-vcard drops the values of 2.1's TEL;CELL:… without a word.
func (t *Table) openCards(content text) {
	t.keys = &keys{positions: map[string][]int{}}
	t.source = func(yield func(Row) bool) error {
		c := cardReader{keys: t.keys, yield: yield}
		if err := eachLine(content(), c.unfold); err != nil || c.stopped {
			return cmp.Or(c.err, err)
		}
		if c.flush(); !c.stopped && c.row.Line > 0 {
			c.end("starts a card that has no END:VCARD")
		}
		if c.err == nil && !c.sawCard {
			return unreadable("holds no vCard")
		}
		return c.err
	}
}

type cardReader struct {
	keys  *keys
	yield func(Row) bool
	// pending is the property being unfolded, which began at line.
	pending           []byte
	line              int
	isQuotedPrintable bool
	// row is the open card, if its Line is set.
	row              Row
	properties       []property
	size             int
	sawCard, stopped bool
	err              error
}

type property struct {
	name, value string
	preferred   bool
}

func (c *cardReader) unfold(number int, line string) bool {
	switch last := len(c.pending) - 1; {
	case c.isQuotedPrintable && c.pending[last] == '=' && !strings.EqualFold(line, "END:VCARD"):
		c.pending = append(c.pending[:last], line...)
	case last >= 0 && line != "" && (line[0] == ' ' || line[0] == '\t'):
		c.pending = append(c.pending, line[1:]...)
	default:
		c.flush()
		head, _, hasValue := strings.Cut(line, ":")
		c.pending, c.line = append(c.pending[:0], line...), number
		c.isQuotedPrintable = hasValue && strings.Contains(strings.ToUpper(head), "QUOTED-PRINTABLE")
	}
	if len(c.pending) > MaxRowBytes || c.size > MaxRowBytes {
		c.err, c.stopped = rowTooLong(c.line), true
	}
	return !c.stopped
}

// flush takes in the pending property.
func (c *cardReader) flush() {
	head, value, ok := cutProperty(string(c.pending))
	params := strings.Split(strings.ToUpper(head), ";")
	name := Trim(params[0][strings.LastIndexByte(params[0], '.')+1:])
	switch isCard := strings.EqualFold(Trim(value), "VCARD"); {
	case name == "BEGIN" && isCard:
		if c.row.Line > 0 {
			c.end("starts a card that has no END:VCARD")
		}
		c.row, c.sawCard = Row{Line: c.line}, true
	case name == "END" && isCard && c.row.Line > 0:
		c.end("")
	case !ok || c.row.Line == 0 || name == "VERSION" || name == "PRODID":
	default:
		p := decodeProperty(name, params[1:], value, c.isQuotedPrintable)
		c.properties, c.size = append(c.properties, p), c.size+len(p.value)+len(head)+64
	}
}

// cutProperty cuts at the first colon that is not within quotes.
func cutProperty(line string) (head, value string, ok bool) {
	quoted := false
	for i := range len(line) {
		if quoted = quoted != (line[i] == '"'); line[i] == ':' && !quoted {
			return line[:i], line[i+1:], true
		}
	}
	return "", "", false
}

func decodeProperty(name string, params []string, value string, isQuotedPrintable bool) property {
	p := property{name: strings.Clone(name), value: value}
	if isQuotedPrintable {
		if decoded, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(value))); err == nil {
			p.value = string(decoded)
		}
	}
	for _, param := range params {
		label, isCharset := strings.CutPrefix(param, "CHARSET=")
		switch {
		case isCharset && isQuotedPrintable:
			if charset, err := htmlindex.Get(label); err == nil {
				p.value, _ = charset.NewDecoder().String(p.value) // bad bytes become U+FFFD
			}
		case param == "BASE64" || param == "ENCODING=BASE64" || param == "ENCODING=B" || strings.HasPrefix(value, "data:"):
			p.value = "(binary data)"
		case param == "PREF=1" || strings.Contains(param, "PREF") && !strings.HasPrefix(param, "PREF="):
			p.preferred = true
		}
	}
	p.value = strings.ReplaceAll(strings.ToValidUTF8(p.value, "\ufffd"), "\r\n", "\n")
	if name == "TEL" || name == "EMAIL" {
		p.value = strings.TrimPrefix(strings.TrimPrefix(p.value, "tel:"), "mailto:")
	}
	return p
}

// end yields the open card. A repeated property gets numbered columns, the
// preferred one first: Phone, Phone 2.
func (c *cardReader) end(problem string) {
	row, counts := c.row, map[string]int{}
	for _, preferred := range []bool{true, false} {
		for _, p := range c.properties {
			if p.preferred != preferred || c.err != nil {
				continue
			}
			suffix := ""
			if counts[p.name]++; counts[p.name] > 1 {
				suffix = " " + strconv.Itoa(counts[p.name])
			}
			columns := cardColumns[p.name]
			if columns == nil {
				columns = []string{p.name}
			}
			for i, part := range splitComponents(p.value, len(columns)) {
				if part != "" && c.err == nil {
					c.err = c.keys.put(&row, columns[i]+suffix, Cell{Text, part})
				}
			}
		}
	}
	if row.Problem = problem; problem == "" && !slices.ContainsFunc(row.Cells, isFilled) {
		row.Problem = "starts a card that holds nothing"
	}
	c.row, c.properties, c.size = Row{}, c.properties[:0], 0
	c.stopped = c.err != nil || !c.yield(row)
}

// splitComponents unescapes a value, and splits it at semicolons into at most n.
func splitComponents(value string, n int) []string {
	var (
		parts []string
		part  []byte
	)
	for i := 0; i < len(value); i++ {
		switch b := value[i]; {
		case b == '\\' && i+1 < len(value) && strings.IndexByte(`\;,:nN`, value[i+1]) >= 0:
			i++
			if b = value[i]; b == 'n' || b == 'N' {
				b = '\n'
			}
			part = append(part, b)
		case b == ';' && len(parts) < n-1:
			parts, part = append(parts, Trim(string(part))), part[:0]
		default:
			part = append(part, b)
		}
	}
	if n > 1 {
		return append(parts, strings.Trim(string(part), "; "))
	}
	return []string{Trim(string(part))}
}
