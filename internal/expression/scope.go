package expression

import (
	"encoding/json"

	"github.com/bureauhq/bureau/internal/schema"
)

// A Type is what a field holds.
type Type int

// The types. In SQL a Boolean is 0 or 1, a Date is its text, and a Time is Unix
// milliseconds.
const (
	// Any is whatever JSON is found. Nothing beneath it is checked until then.
	Any Type = iota
	Text
	Number
	Boolean
	Date
	Time
	Object
)

var typeNouns = [...]string{
	Any: "a value", Text: "text", Number: "a number", Boolean: "true or false", Date: "a date", Time: "a time", Object: "a record",
}

// A Scope holds the names that an expression may use, or those of an object.
type Scope interface {
	// Field returns the field with a name, or nil. An error, such as a refusal,
	// is passed on as it is.
	Field(name string) (*Field, error)
	// Names lists the fields that may be suggested.
	Names() []string
}

// A Field is a value or a relation that an expression can name.
type Field struct {
	Name string
	Type Type
	// Many makes it a list of its type. In SQL a list without Join is a JSON array.
	Many bool
	// Choices are the only texts that it can hold, in their own order.
	Choices []string
	// AnyCase makes == ignore the case of A to Z, as it does in every list.
	AnyCase bool
	// Resolve, if set, turns a text that it is compared with into what is stored:
	// a username into an id. It refuses one with a [*Mistake].
	Resolve func(text string) (string, error)
	// Members are the fields of an Object. Those named "0", "1" and so on are
	// reached by an index: steps[0].
	Members Scope

	// Load, if set, reads the value in memory, given the object that has the
	// field. Otherwise the value is that object's member.
	Load func(parent json.RawMessage) (json.RawMessage, error)

	// The functions that write SQL are given the name of the row that has the
	// field. What they return may hold :workspace, but no other placeholder.

	// Column returns the value, which must be NULL when it is empty.
	Column func(row string) string
	// Lowered, if set, returns the value as [strings.ToLower] makes it, by which
	// it is then compared with constants.
	Lowered func(row string) string
	// Join makes an Object a relation. It returns what follows FROM to give the
	// related rows under an alias, and ends in a WHERE clause. The members of an
	// Object without it are in the same row.
	Join func(row, alias string) string
}

// item describes one element of a list, or of what may turn out to be one.
func (f *Field) item() *Field {
	return &Field{Name: f.Name, Type: f.Type, Choices: f.Choices, AnyCase: f.Type == Text || f.Type == Any, Resolve: f.Resolve, Members: f.Members}
}

func (f *Field) noun() string {
	if f.Many {
		return "a list"
	}
	return typeNouns[f.Type]
}

// unknown reports whether nothing can be said of the value before it is read.
func (f *Field) unknown() bool { return f.Type == Any && !f.Many }

// may reports whether the value can be a single one of a type.
func (f *Field) may(t Type) bool { return !f.Many && (f.Type == t || f.Type == Any) }

// Fields is the [Scope] of a fixed list.
type Fields []*Field

// Field implements [Scope].
func (fields Fields) Field(name string) (*Field, error) {
	for _, f := range fields {
		if f.Name == name {
			return f, nil
		}
	}
	return nil, nil
}

// Names implements [Scope].
func (fields Fields) Names() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// Describe returns the field for JSON that has a schema. A nil schema, or that of
// an object whose names are free, gives [Any].
func Describe(name string, s *schema.Field) *Field {
	if s == nil {
		return &Field{Name: name}
	}
	f := &Field{Name: name, Choices: s.Enum, AnyCase: s.Format == schema.Email}
	switch {
	case s.Type == schema.Array:
		if f = Describe(name, s.Items); f.Many {
			f = &Field{Name: name}
		}
		f.Many = true
	case s.Type == schema.Object && len(s.Fields) > 0:
		f.Type, f.Members = Object, described{s}
	case s.Format == schema.DateTime:
		f.Type = Time
	case s.Format == schema.Date:
		f.Type = Date
	case s.Type == schema.String:
		f.Type = Text
	case s.Type == schema.Integer || s.Type == schema.Number:
		f.Type = Number
	case s.Type == schema.Boolean:
		f.Type = Boolean
	}
	return f
}

// described is the scope of an object's schema.
type described struct{ object *schema.Field }

func (d described) Names() []string { return d.object.Names() }

func (d described) Field(name string) (*Field, error) {
	if member := d.object.Lookup(name); member != nil {
		return Describe(name, member), nil
	}
	return nil, nil
}
