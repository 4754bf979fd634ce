package schema

import (
	"encoding/json"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
)

// Parsed JSON takes some forty times the memory of a text that is all small values.
// This file refuses such a text by reading it in place, before any of it is parsed.

const (
	// MaxValues is how many values an input's JSON may hold, at all its levels.
	MaxValues = 100_000
	// manyValues is the count above which an input is screened.
	manyValues = 2000
)

// countValues returns how many items and members the lists and objects of a JSON
// text have together, an empty one counting as one. It allocates nothing.
func countValues[T string | []byte](data T) (n int) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}

// hasOver reports whether a JSON text holds more than so many values.
func hasOver(data []byte, values int) bool { return len(data) > values && countValues(data) > values }

// IsCrowded reports whether a message holds more than [MaxValues] outside the
// input at a path such as params.arguments, which is left for [Field.Bind].
func IsCrowded(message []byte, input string) bool {
	return hasOver(message, MaxValues) && countValues(message)-countValues(view(message).Get(input).Raw) > MaxValues
}

// TooManyValues returns the error for JSON with more than [MaxValues].
func TooManyValues() *fault.Error {
	return fault.Newf(fault.BadRequest, "The input holds more than %d JSON values.", MaxValues).
		WithRemediation("Send less at once; import many records from a file.")
}

// Members splits a JSON object, for a transport that must look at some members
// before [Field.Bind] judges them all. It reports false for anything else, and
// for an object with more members than any input has.
func Members(data json.RawMessage) (members Args, ok bool) {
	if hasOver(data, manyValues) && size(view(data)) > manyValues {
		return nil, false
	}
	ok = json.Unmarshal(data, &members) == nil
	return members, ok
}

// view returns JSON for reading in place. Nothing taken from it may be kept
// without a copy.
func view(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// size returns how many items or members a value has at its first level.
func size(v gjson.Result) (n int) {
	v.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	return n
}

// screen returns the problems that make an input to the object f far larger than
// any valid one: lists that are much too long, and floods of unknown names. Where
// it finds none, the input is cheap to parse or is over [MaxValues].
func (f *Field) screen(data []byte) []fault.FieldError {
	if !hasOver(data, manyValues) || !json.Valid(data) {
		return nil
	}
	var s screener
	if s.value(f, "", view(data)); !s.tooLong && s.unknowns <= fault.MaxFieldErrors {
		return nil
	}
	if s.unlisted > 0 {
		last := &s.problems[len(s.problems)-1]
		last.Message += " Another " + strconv.Itoa(s.unlisted) + " bad fields are not listed."
	}
	return s.problems
}

// A screener walks unparsed JSON. It keeps only as many problems as an error lists.
type screener struct {
	binder
	tooLong            bool
	unknowns, unlisted int
}

func (s *screener) value(f *Field, path string, v gjson.Result) {
	switch {
	case f.Type == Array && v.IsArray():
		s.items(f, path, v, " items", func(key gjson.Result) string { return path + "[" + key.String() + "]" })
	case f.Type != Object || !v.IsObject():
	case f.Items != nil:
		s.items(f, path, v, " entries", func(key gjson.Result) string { return path + "." + key.Str })
	default:
		s.members(f, strings.TrimPrefix(path+".", "."), v)
	}
}

func (s *screener) items(f *Field, path string, v gjson.Result, unit string, pathOf func(key gjson.Result) string) {
	if n := size(v); f.Max != nil && float64(n) > *f.Max {
		if s.tooLong = s.tooLong || n > manyValues; s.hasRoom() {
			s.within(f, path, float64(n), "have", unit)
		}
		return
	}
	v.ForEach(func(key, item gjson.Result) bool {
		if item.Type == gjson.JSON {
			s.value(f.Items, pathOf(key), item)
		}
		return true
	})
}

func (s *screener) members(f *Field, prefix string, v gjson.Result) {
	v.ForEach(func(key, value gjson.Result) bool {
		if member := f.Lookup(key.Str); member != nil {
			s.value(member, prefix+member.Name, value)
		} else if s.unknowns++; s.hasRoom() {
			name := strings.Clone(key.Str)
			s.problems = append(s.problems, Unknown(prefix+name, name, s.advice(f)))
		}
		return true
	})
}

// advice returns the names to suggest for an unknown member of f, if any.
func (s *screener) advice(f *Field) []string {
	if len(s.problems) >= maxExplained {
		return nil
	}
	return f.Names()
}

// hasRoom reports whether another problem can be listed, and counts it if not.
func (s *screener) hasRoom() bool {
	if len(s.problems) < fault.MaxFieldErrors {
		return true
	}
	s.unlisted++
	return false
}
