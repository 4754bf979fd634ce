package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// keys gives columns to the names that rows use, in order of first use.
type keys struct {
	names []Cell
	// positions has more than one entry for a name that some row repeats.
	positions map[string][]int
	bytes     int
}

// put sets the first free cell of that name in the row.
func (k *keys) put(row *Row, name string, cell Cell) error {
	position := len(k.names)
	for _, p := range k.positions[name] {
		if p >= len(row.Cells) || row.Cells[p] == (Cell{}) {
			position = p
			break
		}
	}
	if position == len(k.names) {
		if k.bytes += len(name); position == MaxColumns || k.bytes > MaxRowBytes {
			return tooManyColumns(row.Line)
		}
		name = strings.Clone(name)
		k.names, k.positions[name] = append(k.names, Cell{Text, compose(name)}), append(k.positions[name], position)
	}
	if position >= len(row.Cells) {
		row.Cells = append(row.Cells, make([]Cell, len(k.names)-len(row.Cells))...)
	}
	row.Cells[position] = cell
	return nil
}

var (
	// objectLines matches one whole object on a line, and the start of the next.
	objectLines = regexp.MustCompile(`^\{[^\r\n]*\}[ \t]*[\r\n]\s*\{`)
	arrayRows   = regexp.MustCompile(`^\[\s*\[`)
)

// openJSON reads a list of objects, alone or as a member of an object; objects
// one after another; or lists, of which the first is the header.
func (t *Table) openJSON(content text, head []byte) error {
	if bytes.HasPrefix(head, []byte("```")) {
		return unreadable("starts with a Markdown code fence; remove the lines with ```")
	}
	if objectLines.Match(head) {
		t.Format = JSONLines
	}
	isList, member := bytes.HasPrefix(head, []byte("[")), ""
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	// A file named as JSON Lines may hold one list, or objects over many lines.
	byLine := t.Format == JSONLines && len(bytes.TrimSpace(firstLine)) > 1 && (!isList || !jsonStart.Match(head))
	if !arrayRows.Match(head) && (!isList || !byLine) {
		t.keys = &keys{positions: map[string][]int{}}
	}
	if byLine {
		t.source = func(yield func(Row) bool) error { return t.readJSONLines(content(), yield) }
		return nil
	}
	if !isList && t.Format == JSON {
		if member, isList = newJSONStream(content()).enterList(); isList {
			t.warn("The rows were read from the list '%s'. The file's other members were left out.", Excerpt(member))
		}
	}
	t.source = func(yield func(Row) bool) error {
		s := newJSONStream(content())
		if member != "" {
			s.enterList()
		} else if isList {
			if _, err := s.Token(); err != nil {
				return s.explain(err)
			}
		}
		return t.readJSON(s, isList, member != "", yield)
	}
	return nil
}

func (t *Table) readJSONLines(r io.Reader, yield func(Row) bool) error {
	var failed error
	err := eachLine(r, func(number int, line string) bool {
		row := Row{Line: number}
		if line = Trim(line); line != "" && !json.Valid([]byte(line)) {
			row.Problem = "is not valid JSON"
		} else if line != "" {
			row, failed = t.jsonRow(number, line)
		}
		return failed == nil && yield(row)
	})
	return cmp.Or(failed, err)
}

func (t *Table) readJSON(s *jsonStream, inList, inObject bool, yield func(Row) bool) error {
	for s.More() {
		var raw json.RawMessage
		if err := s.value(&raw); err != nil {
			return s.explain(err)
		}
		row, err := t.jsonRow(s.line()-bytes.Count(raw, []byte{'\n'}), string(raw))
		if err != nil || !yield(row) {
			return err
		}
	}
	if inList {
		if _, err := s.Token(); err != nil {
			return s.explain(err)
		}
	}
	for inObject {
		token, err := s.Token()
		if inObject = token != json.Delim('}'); err == nil && inObject {
			err = s.value(new(json.RawMessage))
		}
		if err != nil {
			return s.explain(err)
		}
	}
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return s.explain(cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return nil
}

func (t *Table) jsonRow(line int, raw string) (row Row, err error) {
	row.Line = line
	switch value := gjson.Parse(raw); {
	case t.keys != nil && value.IsObject():
		err = t.putMembers(&row, "", value)
	case t.keys != nil:
		row.Problem = "is not a JSON object"
	case !value.IsArray():
		row.Problem = "is not a JSON array"
	default:
		value.ForEach(func(_, item gjson.Result) bool {
			if row.Cells = append(row.Cells, jsonCell(item)); len(row.Cells) > MaxColumns {
				err = tooManyColumns(line)
			}
			return err == nil
		})
	}
	return row, err
}

func (t *Table) putMembers(row *Row, prefix string, object gjson.Result) (err error) {
	object.ForEach(func(key, value gjson.Result) bool {
		if t.options.Flatten && prefix == "" && value.IsObject() {
			err = t.putMembers(row, key.Str+".", value)
		} else {
			err = t.keys.put(row, prefix+key.Str, jsonCell(value))
		}
		return err == nil
	})
	return err
}

func jsonCell(value gjson.Result) Cell {
	switch value.Type {
	case gjson.String:
		return Cell{Text, value.Str}
	case gjson.Number:
		return Cell{Number, value.Raw}
	case gjson.True, gjson.False:
		return Cell{Boolean, value.Raw}
	case gjson.JSON:
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(value.Raw)) // its row was valid
		return Cell{Nested, compact.String()}
	default:
		return Cell{}
	}
}

// A jsonStream decodes values of bounded size, and knows what line it is on.
type jsonStream struct {
	*json.Decoder
	in *budget
}

func newJSONStream(r io.Reader) *jsonStream {
	in := &budget{r: bufio.NewReader(r), left: MaxRowBytes}
	return &jsonStream{json.NewDecoder(in), in}
}

func (s *jsonStream) value(into *json.RawMessage) error {
	s.in.left = MaxRowBytes
	return s.Decode(into)
}

func (s *jsonStream) line() int {
	ahead := budget{r: s.Buffered(), left: 2 * MaxRowBytes}
	_, _ = io.Copy(io.Discard, &ahead) // it reads from memory
	return 1 + s.in.lines - ahead.lines
}

// enterList moves into the first list of objects among an object's members, and
// returns its name. Errors are left for the reading of the rows to meet.
func (s *jsonStream) enterList() (string, bool) {
	name := ""
	for depth := 0; ; {
		token, err := s.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth == 2 && token == json.Delim('[') && name != "" && s.More() {
				if next, _ := bufio.NewReader(s.Buffered()).ReadByte(); next == '{' {
					return name, true
				}
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		default:
			name, _ = token.(string)
		}
		if err != nil || depth == 0 {
			return "", false
		}
	}
}

func (s *jsonStream) explain(err error) error {
	if errors.Is(err, errOverBudget) {
		return rowTooLong(s.line())
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return unreadable("is not valid JSON from line %d on: %v", s.line(), err)
	}
	return err
}
