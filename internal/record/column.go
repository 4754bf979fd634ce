package record

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A class is how a field is stored, and so the Go type of its value. An empty
// field of any class is NULL and nil, so that emptiness has one spelling.
type class int

const (
	text    class = iota // string
	integer              // int64
	number               // float64
	boolean              // int64, 0 or 1
	instant              // int64, Unix milliseconds
	list                 // string, a JSON array of texts or numbers
	object               // string, any other JSON
)

// A column is one field of a kind, whether the table has it or the document in
// the table's column custom_fields does.
type column struct {
	*schema.Field
	// path is how filters, sorts and errors name it.
	path  string
	class class
	// at is its place in the kind's columns and in a record's values.
	at int
	// label is what precedes its value in a record's JSON.
	label string
	// defined is nil unless the column is in the document.
	defined *Field

	// nested means that callers have it under custom_fields, and needed that a
	// live record always has it.
	nested, needed    bool
	writable, removed bool
	searched, anyCase bool
	// seekable means that the table has an index in the order of its sort key.
	seekable                  bool
	carried, lasting, becomes bool
	ref, alike, group         string
	spill                     *column
	// choices are the values of a declared field for which the workspace sets them.
	choices []string
}

func newColumn(field *schema.Field, at int) *column {
	return &column{Field: field, path: field.Name, class: classOf(field), at: at, anyCase: field.Format == schema.Email, label: `"` + field.Name + `":`}
}

// item returns the schema of one of the column's values.
func (c *column) item() *schema.Field {
	if c.Type == schema.Array {
		return c.Items
	}
	return c.Field
}

// refersToRecords reports whether the column holds ids of records.
func (c *column) refersToRecords() bool {
	return c.ref != "" && c.ref != schema.Accounts && c.ref != schema.Files
}

// optional returns the column's schema in an update.
func (c *column) optional() *schema.Field {
	if !c.Required && c.Default == nil {
		return c.Field
	}
	field := c.Clone()
	field.Required, field.Default = false, nil
	return field
}

// output returns the column's schema in an answer. Nil stands for custom_fields.
func (c *column) output() *schema.Field {
	switch {
	case c == nil:
		return customFields
	case c.at < stamps:
		return c.Field
	}
	field := c.Clone()
	field.Nullable, field.Omittable, field.OrDate = !c.needed && c.Type != schema.Array, false, false
	if c.defined != nil && c.defined.Retired != nil && c.class == text {
		field.Enum = slices.Concat(field.Enum, c.defined.Retired)
	}
	return field
}

// sql returns the expression for the column's value in a query on its kind's
// table, with the type that its [class] is stored as. Alias is "" or ends in a dot.
func (c *column) sql(dialect db.Dialect, alias string) string {
	if c.defined == nil {
		return alias + c.Name
	}
	if dialect == db.SQLite {
		value := `(` + alias + `custom_fields ->> '$.` + c.defined.Key + `')`
		if c.class == number {
			return `CAST(` + value + ` AS REAL)`
		}
		return value
	}
	value := `(` + alias + `custom_fields::jsonb ->> '` + c.defined.Key + `')`
	switch c.class {
	case number:
		return value + `::double precision`
	case boolean:
		return value + `::boolean::int::bigint`
	case integer, instant:
		return value + `::bigint`
	default:
		return `(` + value + ` COLLATE "C")`
	}
}

// SQL returns the expression for a field's value, for a query that [Kind.Where] begins.
func (k *Kind) SQL(dialect db.Dialect, path string) string { return k.column(path).sql(dialect, "") }

// options returns the values that the column can hold, in their order, or nil if it is no choice.
func (c *column) options() []string {
	switch {
	case c.choices != nil:
		return c.choices
	case c.defined != nil && c.defined.Type == Choice:
		return slices.Concat(c.defined.Choices, c.defined.Retired)
	}
	return c.item().Enum
}

func classOf(field *schema.Field) class {
	switch {
	case field.Format == schema.DateTime:
		return instant
	case field.Type == schema.String:
		return text
	case field.Type == schema.Integer:
		return integer
	case field.Type == schema.Number:
		return number
	case field.Type == schema.Boolean:
		return boolean
	case field.Type == schema.Array && field.Items.Type != schema.Object:
		return list
	default:
		return object
	}
}

func isEmpty(data json.RawMessage) bool {
	switch string(data) {
	case "", "null", `""`, "[]", "{}":
		return true
	}
	return false
}

// decode turns JSON that has passed validation into a value to store.
func (c class) decode(data json.RawMessage) (any, error) {
	if isEmpty(data) {
		return nil, nil
	}
	switch c {
	case text:
		return unquote(data), nil
	case integer:
		return strconv.ParseInt(string(data), 10, 64)
	case number:
		return strconv.ParseFloat(string(data), 64)
	case boolean:
		if string(data) == "true" {
			return int64(1), nil
		}
		return int64(0), nil
	case instant:
		t, err := time.Parse(time.RFC3339, unquote(data))
		return t.UnixMilli(), err
	default:
		return string(data), nil
	}
}

// encode appends a stored value as JSON.
func (c class) encode(out []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		if c != text {
			return append(out, v...)
		}
		if strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
			return append(out, schema.Marshal(v)...)
		}
		return append(append(append(out, '"'), v...), '"')
	case int64:
		switch c {
		case instant:
			return append(time.UnixMilli(v).UTC().AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
		case boolean:
			return strconv.AppendBool(out, v != 0)
		default:
			return strconv.AppendInt(out, v, 10)
		}
	case float64:
		return append(out, schema.Marshal(v)...)
	}
	return append(out, "null"...)
}

// encode appends one of the column's values as callers read it.
func (c *column) encode(out []byte, value any) []byte {
	if value == nil && c.Type == schema.Array {
		return append(out, "[]"...)
	}
	return c.class.encode(out, value)
}

// The next three read JSON that is known to be valid: an input that has passed
// validation, or what the engine stored. JSON of another type reads as empty.

func unquote(data json.RawMessage) (s string) {
	if len(data) >= 2 && data[0] == '"' && !slices.Contains(data, '\\') {
		return string(data[1 : len(data)-1])
	}
	_ = json.Unmarshal(data, &s)
	return s
}

func items(data json.RawMessage) (texts []string) {
	for _, item := range gjson.ParseBytes(data).Array() {
		texts = append(texts, item.String())
	}
	return texts
}

func members(data json.RawMessage) schema.Args {
	args := schema.Args{}
	if !isEmpty(data) {
		_ = json.Unmarshal(data, &args)
	}
	return args
}
