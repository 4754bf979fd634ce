package record

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// A Definition is what a workspace has defined of one kind: all of a kind of its
// own, or what it has added to a built-in one. It is stored as JSON.
type Definition struct {
	Name string `json:"name"`
	// Singular, Prefix and the rest of these are set only for a kind of its own.
	Singular   string `json:"singular,omitempty"`
	Prefix     string `json:"prefix,omitempty"`
	About      string `json:"about,omitempty"`
	TitleField string `json:"title_field,omitempty"`
	// Publishing gives the kind the rules of [Config.Publishing].
	Publishing bool      `json:"publishing,omitempty"`
	CreatedAt  time.Time `json:"created_at,omitzero"`
	DeletedAt  time.Time `json:"deleted_at,omitzero"`

	// Fields are in the order of their making, and include the removed ones.
	Fields []Field `json:"fields"`
	// Choices replaces lists in a built-in kind's [Spec.Choices].
	Choices map[string][]string `json:"choices,omitempty"`
}

// A FieldSpec is what a caller says of a field.
type FieldSpec struct {
	// Name holds only lower-case letters, digits and underscores, since the key
	// that is made of it is written into SQL.
	Name     string          `json:"name" is:"required,max=50" doc:"Lower-case letters, digits and underscores, such as renewal_date."`
	Type     FieldType       `json:"type" is:"required" doc:"What the field holds. It cannot be changed."`
	About    string          `json:"about,omitempty" is:"max=500" doc:"What the field means."`
	Choices  []string        `json:"choices,omitempty" is:"max=500,itemmax=100" doc:"The values of a choice, in order."`
	RefersTo string          `json:"refers_to,omitempty" is:"max=100" doc:"The kind of record that a reference names."`
	Required bool            `json:"required,omitempty" doc:"Every record must have a value."`
	Unique   bool            `json:"unique,omitempty" doc:"No two records may have one value, and upsert matches by it."`
	Indexed  bool            `json:"indexed,omitempty" doc:"Sorts and filters by it stay quick at any size."`
	Many     bool            `json:"many,omitempty" doc:"It holds a list of values. This cannot be changed."`
	Default  json.RawMessage `json:"default,omitempty" doc:"The value of a new record that is given none."`
}

// A Field is a field that a workspace has defined.
type Field struct {
	ID string `json:"id"`
	FieldSpec
	CreatedAt time.Time `json:"created_at"`
	// DeletedAt is set on a field that takes no new values. Records keep theirs.
	DeletedAt time.Time `json:"deleted_at,omitzero"`

	// Key is its name in the documents that records are stored as. It never
	// changes, so renaming a field touches no record.
	Key string `json:"key"`
	// Renames are its earlier names, oldest first, by which its history is read.
	Renames []Rename `json:"renames,omitempty"`
	// Retired are choices that records may hold, but not be given.
	Retired []string `json:"retired,omitempty"`
	// Index names its rows in field_values, if it has any. Writers keep them
	// current, but while Building is set, older records may still lack theirs.
	Index    string `json:"index,omitempty"`
	Building bool   `json:"building,omitempty"`
}

// A Rename is a name that a field had until some time.
type Rename struct {
	Name  string    `json:"name"`
	Until time.Time `json:"until"`
}

// Removed reports whether the field has been deleted.
func (f *Field) Removed() bool { return !f.DeletedAt.IsZero() }

// nameAt returns the name that the field had at a time.
func (f *Field) nameAt(t time.Time) string {
	for _, rename := range f.Renames {
		if t.Before(rename.Until) {
			return rename.Name
		}
	}
	return f.Name
}

// wantsIndex reports whether the field's values must be quick to find.
func (f *Field) wantsIndex() bool { return f.Indexed || f.Unique || f.Type == Reference }

// Field returns the field with a name, removed or not, or nil.
func (d *Definition) Field(name string) *Field {
	if i := slices.IndexFunc(d.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &d.Fields[i]
	}
	return nil
}

// Live returns the fields that have not been removed.
func (d *Definition) Live() []Field {
	return slices.DeleteFunc(slices.Clone(d.Fields), func(f Field) bool { return f.Removed() })
}

// Clone returns a copy whose fields may be changed, but not appended to in place.
func (d Definition) Clone() Definition {
	d.Fields = slices.Clone(d.Fields)
	return d
}

// IsReserved reports whether a name is one that no top-level field can have.
func IsReserved(name string) bool {
	return op.IsReserved(name) || name == matchField || schema.For[common]().Lookup(name) != nil || schema.For[edits]().Lookup(name) != nil
}

// NameFor returns the name of a field or a kind that is nearest to some words, or "".
func NameFor(words string) string {
	name := strings.Join(strings.FieldsFunc(strings.Join(search.Words(words), " "), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "_")
	return strings.TrimLeft(name, "0123456789_")
}
