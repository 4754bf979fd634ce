package schema

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// Mode says how closely JSON must match the declared types.
type Mode int

const (
	// Strict takes JSON as programs write it: each value has its declared type.
	Strict Mode = iota
	// Lenient takes it as models write it: "5" for 5, "[\"a\"]" or "a" for
	// ["a"], and "" or null for a field that is not given.
	Lenient
)

// Bind validates an input against the object f and returns it in canonical
// form. The input is a JSON object in data, merged with the values in text,
// which come from a path, a query, flags or a form and are read by the type of
// their field.
//
// Bind reports every bad field, not just the first. Its error is
// [fault.BadRequest], for data that cannot be parsed at all.
func (f *Field) Bind(data json.RawMessage, text url.Values, mode Mode) (Args, []fault.FieldError, error) {
	if problems := f.screen(data); problems != nil {
		return nil, problems, nil
	}
	given, err := parseObject(data)
	if err != nil {
		return nil, nil, err
	}
	b := binder{mode: mode}
	for name, values := range text {
		v := f.Lookup(name).fromText(values)
		if other, ok := given[name]; ok && string(Marshal(other)) != string(Marshal(v)) {
			b.fail(name, "is given twice, with different values")
		}
		given[name] = v
	}
	if mode == Strict && f.Lookup(ClearField) != nil {
		f.clearNulls(given)
	}
	bound := b.object(f, "", given)
	if len(b.problems) > 0 {
		return nil, b.problems, nil
	}
	args := make(Args, len(bound))
	for name, v := range bound {
		args[name] = Marshal(v)
	}
	return args, nil, nil
}

// Check validates one value against f, naming it path in any problems, and
// returns it in canonical form. It serves values whose schema is stored data,
// such as custom fields. The value is nil when it counts as not given.
func (f *Field) Check(path string, data json.RawMessage, mode Mode) (json.RawMessage, []fault.FieldError) {
	v, err := parse(data)
	if err != nil {
		return nil, []fault.FieldError{fault.Field(path, "is not valid JSON")}
	}
	b := binder{mode: mode}
	v, ok := b.member(f, path, v)
	if !ok || len(b.problems) > 0 {
		return nil, b.problems
	}
	return Marshal(v), nil
}

// clearNulls moves the clearable members that are null into the clear list, so
// that both ways of emptying a field are one input.
func (f *Field) clearNulls(given map[string]any) {
	list, ok := given[ClearField].([]any)
	if !ok && given[ClearField] != nil {
		return
	}
	for _, member := range f.Fields {
		if v, ok := given[member.Name]; ok && v == nil && !member.Required && !member.Option {
			list = append(list, member.Name)
		}
	}
	if len(list) > 0 {
		given[ClearField] = list
	}
}

// A binder walks a parsed input, gathering its problems.
type binder struct {
	mode     Mode
	problems []fault.FieldError
}

func (b *binder) fail(path, format string, args ...any) {
	b.problems = append(b.problems, fault.Field(path, format, args...))
}

// member binds a value that may be absent, and reports whether it was given.
func (b *binder) member(f *Field, path string, v any) (any, bool) {
	if v == nil || v == "" && (b.mode == Lenient || f.Type != String) {
		if f.Required {
			b.fail(path, "is required")
		}
		return nil, false
	}
	before := len(b.problems)
	v = b.value(f, path, v)
	if f.Required && isBlank(v) {
		b.problems = b.problems[:before]
		b.fail(path, "is required")
	}
	return v, true
}

func isBlank(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return len(v) == 0
	}
	return false
}

func (b *binder) value(f *Field, path string, v any) any {
	if b.mode == Lenient {
		v = f.coerce(v)
	}
	switch v := v.(type) {
	case string:
		if f.Type == String || f.Type == Any {
			return b.text(f, path, v)
		}
	case json.Number:
		if f.Type == Integer || f.Type == Number {
			return b.number(f, path, v)
		} else if f.Format == Decimal { // whose digits have not been through a float
			return b.text(f, path, v.String())
		}
	case bool:
		if f.Type == Boolean {
			return v
		}
	case []any:
		if f.Type == Array {
			return b.list(f, path, v)
		}
	case map[string]any:
		if f.Type == Object {
			return b.object(f, path+".", v)
		}
	}
	if f.Type != Any {
		b.fail(path, "must be %s", typeNouns[f.Type])
	}
	return v
}

var typeNouns = map[Type]string{
	String: "text", Integer: "a whole number", Number: "a number",
	Boolean: "true or false", Array: "a list", Object: "an object",
}

func (b *binder) list(f *Field, path string, items []any) []any {
	if b.within(f, path, float64(len(items)), "have", " items") {
		for i, item := range items {
			items[i] = b.value(f.Items, path+"["+strconv.Itoa(i)+"]", item)
		}
	}
	return items
}

func (b *binder) object(f *Field, prefix string, given map[string]any) map[string]any {
	if f.Items != nil {
		return b.freeObject(f, prefix, given)
	}
	for name := range given {
		if f.Lookup(name) == nil {
			b.unknown(f, prefix, name)
		}
	}
	bound := make(map[string]any, len(given))
	for _, member := range f.Fields {
		if v, ok := b.member(member, prefix+member.Name, given[member.Name]); ok {
			bound[member.Name] = v
		}
	}
	return bound
}

// maxExplained is how many problems get advice. Past that the input is not a
// slip, and advice would make the answer many times its size.
const maxExplained = 20

func (b *binder) unknown(f *Field, prefix, name string) {
	var known []string
	if len(b.problems) < maxExplained {
		known = f.Names()
	}
	b.problems = append(b.problems, Unknown(prefix+name, name, known))
}

// freeObject binds an object whose names are the caller's own. Strict binding
// keeps its nulls, since only the operation knows what they mean.
func (b *binder) freeObject(f *Field, prefix string, given map[string]any) map[string]any {
	if !b.within(f, strings.TrimSuffix(prefix, "."), float64(len(given)), "have", " entries") {
		return given
	}
	for name, v := range given {
		switch {
		case strings.ContainsRune(name, 0):
			b.fail(prefix+name, "must not have a NUL character in its name")
		case b.mode == Lenient && (v == nil || v == ""):
			delete(given, name)
		case v != nil:
			given[name] = b.value(f.Items, prefix+name, v)
		}
	}
	return given
}
