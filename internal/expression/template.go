package expression

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// maxRendered is how many bytes a template may make.
const maxRendered = 8 << 20

// A Template is a JSON document whose strings may hold {{ expressions }}. A string
// that is only one expression becomes its value, of whatever type. Within other
// text a value is written out, an empty one as nothing and a list with commas.
// What an expression yields is never evaluated in its turn.
type Template struct {
	path   string
	pieces []piece
}

// A piece is JSON to copy, and then a string to fill in, if it has parts.
type piece struct {
	json  string
	parts []part
}

// A part is text, or else an expression.
type part struct {
	text       string
	expression *Expression
}

// IsTemplate reports whether a text holds an expression.
func IsTemplate(text string) bool { return strings.Contains(text, "{{") }

// Template compiles a JSON document. Its mistakes are field errors beneath path.
func (e Env) Template(path string, document json.RawMessage) (*Template, error) {
	if !gjson.ValidBytes(document) {
		return nil, fault.InvalidFields(fault.Field(path, "must be JSON"))
	}
	r := &templateReader{Env: e}
	r.read(path, gjson.ParseBytes(document), 0)
	switch {
	case r.err != nil:
		return nil, r.err
	case len(r.problems) > 0:
		return nil, fault.InvalidFields(r.problems...)
	}
	return &Template{path: path, pieces: append(r.pieces, piece{json: r.pending.String()})}, nil
}

type templateReader struct {
	Env
	pieces []piece
	// pending is the JSON since the last piece.
	pending  strings.Builder
	problems []fault.FieldError
	err      error
}

func (r *templateReader) read(path string, value gjson.Result, depth int) {
	switch {
	case depth > maxNesting:
		r.problems = append(r.problems, fault.Field(path, "may be nested %d deep", maxNesting))
	case value.Type == gjson.String && IsTemplate(value.Str):
		r.pieces = append(r.pieces, piece{json: r.pending.String(), parts: r.split(path, value.Str)})
		r.pending.Reset()
	case value.Type == gjson.JSON:
		brackets, count := "{}", 0
		if value.IsArray() {
			brackets = "[]"
		}
		r.pending.WriteByte(brackets[0])
		value.ForEach(func(name, member gjson.Result) bool {
			if count++; count > 1 {
				r.pending.WriteByte(',')
			}
			if value.IsArray() {
				r.read(path+"["+strconv.Itoa(count-1)+"]", member, depth+1)
			} else {
				r.pending.WriteString(name.Raw + ":")
				r.read(strings.TrimPrefix(path+"."+name.Str, "."), member, depth+1)
			}
			return true
		})
		r.pending.WriteByte(brackets[1])
	default:
		r.pending.WriteString(value.Raw)
	}
}

// split compiles the expressions of one string.
func (r *templateReader) split(path, text string) (parts []part) {
	for done := 0; done < len(text); {
		before, rest, found := strings.Cut(text[done:], "{{")
		if before != "" {
			parts = append(parts, part{text: before})
		}
		if !found {
			break
		}
		start, length := len(text)-len(rest), closing(rest)
		if length < 0 {
			unclosed := &Mistake{Message: `{{ has no }}; to write it as text, use {{ "{{" }}`}
			r.problems = append(r.problems, fieldErrors(path, []*Mistake{unclosed}, utf8.RuneCountInString(text[:start])-len("{{"), "")...)
			break
		}
		root, mistakes, err := r.check(rest[:length], use{})
		if err != nil {
			r.err = err
		} else if len(mistakes) > 0 && len(r.problems) < fault.MaxFieldErrors {
			mended := r.mended(rest[:length], use{})
			if mended != "" {
				mended = text[:start] + mended + rest[length:]
			}
			r.problems = append(r.problems, fieldErrors(path, mistakes, utf8.RuneCountInString(text[:start]), mended)...)
		}
		parts = append(parts, part{expression: &Expression{root: root, zone: r.zone(), path: path}})
		done = start + length + len("}}")
	}
	return parts
}

// closing returns where the first }} outside quotation marks is, or -1.
func closing(text string) int {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && strings.HasPrefix(text[i:], "}}"):
			return i
		case quote == 0 && strings.IndexByte("\"'`", c) >= 0:
			quote = c
		case c == quote:
			quote = 0
		case c == '\\' && quote != 0 && quote != '`':
			i++
		}
	}
	return strings.Index(text, "}}") // a quotation is open, which the parser will say
}

// Constant reports whether the template holds no expression.
func (t *Template) Constant() bool {
	return !slices.ContainsFunc(t.pieces, func(p piece) bool { return p.parts != nil })
}

// Render fills the template in, from values as for [Expression.Holds].
func (t *Template) Render(values json.RawMessage) (json.RawMessage, error) {
	var out []byte
	e := &evaluator{root: gjson.ParseBytes(values)}
	for _, p := range t.pieces {
		if out = append(out, p.json...); p.parts == nil {
			continue
		}
		var text strings.Builder
		var value any
		for _, part := range p.parts {
			if value = part.text; part.expression != nil {
				var err error
				e.zone, e.path = part.expression.zone, part.expression.path
				if value, err = e.value(part.expression.root); err != nil {
					return nil, err
				}
			}
			if len(p.parts) > 1 {
				text.WriteString(asText(value))
			}
			if len(out)+text.Len() > maxRendered {
				return nil, fault.InvalidFields(fault.Field(t.path, "makes more than %d MB", maxRendered>>20))
			}
		}
		if len(p.parts) > 1 {
			out = append(out, schema.Marshal(text.String())...)
		} else {
			out = append(out, encode(value)...)
		}
	}
	return out, nil
}
