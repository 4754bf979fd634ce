package console

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// An object is a JSON object whose shape only its declaration knows.
type object map[string]json.RawMessage

// at returns a member, or a custom field by its path.
func (o object) at(path string) json.RawMessage {
	if name, ok := strings.CutPrefix(path, customPrefix); ok && o[path] == nil {
		return as[object](o["custom_fields"])[name]
	}
	return o[path]
}

// text returns a member that is text as it is, null as "", and any other as JSON.
func (o object) text(path string) string { return control.TextOf(o.at(path)) }

// has reports whether a member has a value.
func (o object) has(path string) bool { return !control.Empty(o.at(path)) }

// as returns data as a T, or the zero T if it is something else.
func as[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func indent(data json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, data, "", "  ") != nil {
		return string(data)
	}
	return out.String()
}
