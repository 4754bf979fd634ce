package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
)

// MaxDepth is how deeply an input's JSON may nest.
const MaxDepth = 32

// parseObject reads one JSON object, keeping numbers as they were written. An
// empty body or null is an empty object.
func parseObject(data []byte) (map[string]any, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return map[string]any{}, nil
	}
	v, err := parse(data)
	if err != nil {
		return nil, err
	}
	if v == nil {
		return map[string]any{}, nil
	}
	object, ok := v.(map[string]any)
	if !ok {
		return nil, fault.Newf(fault.BadRequest, "The input must be a JSON object.")
	}
	return object, nil
}

func parse(data []byte) (any, error) {
	if !utf8.Valid(data) {
		return nil, fault.Newf(fault.BadRequest, "The input is not UTF-8 text.")
	}
	if text, ok := plainText(data); ok {
		return text, nil
	}
	if hasOver(data, MaxValues) {
		return nil, TooManyValues()
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v any
	if err := dec.Decode(&v); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fault.Newf(fault.BadRequest, "The input is not valid JSON: %s, at byte %d.", syntax, syntax.Offset)
		}
		return nil, fault.Newf(fault.BadRequest, "The input is not valid JSON: it ends too soon.")
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, fault.Newf(fault.BadRequest, "The input has more after its JSON value.")
	}
	if deeperThan(v, MaxDepth) {
		return nil, fault.Newf(fault.BadRequest, "The input nests more than %d levels deep.", MaxDepth)
	}
	return v, nil
}

// plainText reads a JSON string that has no escapes, as nearly every cell of an
// import is, without the cost of a decoder.
func plainText(data []byte) (string, bool) {
	if len(data) < 2 || data[0] != '"' || data[len(data)-1] != '"' {
		return "", false
	}
	text := string(data[1 : len(data)-1])
	return text, !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
}

func deeperThan(v any, levels int) bool {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	case map[string]any:
		for _, item := range v {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	}
	return false
}
