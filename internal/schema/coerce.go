package schema

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// coerce reads v as the field's type where that has only one meaning. What it
// cannot read it returns unchanged, for validation to refuse.
func (f *Field) coerce(v any) any {
	s, isText := v.(string)
	switch f.Type {
	case String:
		if n, ok := v.(json.Number); ok {
			return n.String()
		}
		if list, _ := v.([]any); len(list) == 1 && f.IsFile() { // as most tools take their input
			return list[0]
		}
	case Integer, Number:
		if n, ok := embedded[json.Number](s); ok {
			return n
		}
		if size, err := humanize.ParseBytes(s); f.Format == Bytes && err == nil {
			return json.Number(strconv.FormatUint(size, 10))
		}
		if seconds, ok := clock(s); f.Format == Seconds && ok {
			return json.Number(strconv.FormatFloat(seconds, 'f', -1, 64))
		}
	case Boolean:
		if truth, err := strconv.ParseBool(strings.TrimSpace(s)); isText && err == nil {
			return truth
		}
	case Object:
		if object, ok := embedded[map[string]any](s); ok {
			return object
		}
	case Array:
		if list, ok := embedded[[]any](s); ok {
			return list
		}
		if _, ok := v.([]any); !ok {
			return []any{v}
		}
	case Any:
	}
	return v
}

// clock reads a time such as 1:30 or 01:02:03.5 as seconds.
func clock(s string) (seconds float64, ok bool) {
	parts := strings.SplitN(s, ":", 3)
	for i, part := range parts {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil || strings.Trim(part, "0123456789.") != "" || i > 0 && n >= 60 {
			return 0, false
		}
		seconds = seconds*60 + n
	}
	return seconds, true
}

// embedded parses s as JSON of the type T.
func embedded[T any](s string) (T, bool) {
	var v any
	if s != "" {
		v, _ = parse([]byte(s)) // text that is not JSON is simply not a T
	}
	typed, ok := v.(T)
	return typed, ok
}

// fromText reads the values of a query parameter, flag or form control as the
// field's type. A list is one JSON array or a value for each item. The field
// is nil when its name is unknown.
func (f *Field) fromText(values []string) any {
	if f == nil {
		return ""
	}
	if len(values) == 1 {
		if f.Type != Array {
			return f.coerce(values[0])
		}
		if list, ok := embedded[[]any](values[0]); ok {
			return list
		}
	}
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
		if f.Type == Array {
			items[i] = f.Items.coerce(value)
		}
	}
	return items
}
