package expression

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/schema"
)

// In memory a value is nil, a bool, a float64, a string, a day, a time.Time, an
// []any of values, or a gjson.Result that holds an object.

// decode returns JSON as a value of a type.
func decode(data gjson.Result, t Type) any {
	switch {
	case data.IsArray():
		list := []any{}
		for _, item := range data.Array() {
			list = append(list, decode(item, t))
		}
		return list
	case data.IsObject():
		return data
	case data.Type == gjson.String && (t == Date || t == Time):
		if moment, ok := parseMoment(data.Str); ok {
			return moment
		}
	}
	return data.Value()
}

func encode(value any) json.RawMessage {
	switch v := value.(type) {
	case gjson.Result:
		return json.RawMessage(v.Raw)
	case time.Time:
		return schema.Marshal(v.UTC())
	case []any:
		items := make([]json.RawMessage, len(v))
		for i, item := range v {
			items[i] = encode(item)
		}
		return schema.Marshal(items)
	default:
		return schema.Marshal(v)
	}
}

// asText returns a value as it reads within a sentence.
func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = asText(item)
		}
		return strings.Join(items, ", ")
	case string, day, time.Time:
		return gjson.ParseBytes(encode(v)).Str
	default:
		return string(encode(v))
	}
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case string:
		return v == ""
	case []any:
		return len(v) == 0
	case gjson.Result:
		empty := true
		v.ForEach(func(_, _ gjson.Result) bool { empty = false; return false })
		return empty
	default:
		return v == nil
	}
}

// LowerASCII is what lower() does to text in both databases.
func LowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

func equal(a, b any, zone *time.Location) bool {
	if isEmpty(a) || isEmpty(b) {
		return isEmpty(a) && isEmpty(b)
	}
	switch a := a.(type) {
	case bool:
		return a == b
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, func(x, y any) bool { return equal(x, y, zone) })
	case gjson.Result:
		other, ok := b.(gjson.Result)
		return ok && slices.Equal(schema.Marshal(a.Value()), schema.Marshal(other.Value()))
	}
	sign, ok := order(a, b, zone)
	return ok && sign == 0
}

// order compares two values, if they have an order. Text beside a date or a time
// is read as one.
func order(a, b any, zone *time.Location) (sign int, ok bool) {
	if x, isNumber := a.(float64); isNumber {
		y, ok := b.(float64)
		return cmp.Compare(x, y), ok
	}
	if x, isText := a.(string); isText {
		if y, ok := b.(string); ok {
			return strings.Compare(x, y), true
		}
	}
	a, b = asMoment(a), asMoment(b)
	if x, isTime := a.(time.Time); isTime {
		if y, ok := b.(time.Time); ok {
			return x.Compare(y), true
		}
	}
	x, y := asDay(a, zone), asDay(b, zone)
	return cmp.Compare(x, y), x != "" && y != ""
}

func asMoment(value any) any {
	if text, ok := value.(string); ok {
		if moment, ok := parseMoment(text); ok {
			return moment
		}
	}
	return value
}

// asDay returns the day of a date or a time, or "".
func asDay(value any, zone *time.Location) day {
	if t, ok := value.(time.Time); ok {
		return dayOf(t, zone)
	}
	d, _ := value.(day)
	return d
}

// ordered reports whether the sign of a comparison satisfies an operator of order.
func ordered(op operator, sign int) bool {
	return sign < 0 && (op == opLess || op == opLessOrEqual) ||
		sign > 0 && (op == opGreater || op == opGreaterOrEqual) ||
		sign == 0 && (op == opLessOrEqual || op == opGreaterOrEqual)
}

// nounOf says what a value is, without showing it.
func nounOf(value any) string {
	if _, ok := value.(gjson.Result); ok {
		return "an object"
	}
	return constant(span{}, value).yields.noun()
}
