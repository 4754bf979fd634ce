// Package schema describes inputs and outputs. A tagged Go struct becomes a
// tree of [Field]s, and from that one tree come validation, JSON Schema,
// command-line flags and forms.
//
// A struct field is described by three tags:
//
//	Quality int `json:"quality" is:"min=1,max=100,default=85" doc:"Encoder quality."`
//
// The rules in "is" are:
//
//	required    must be given, and not blank or empty
//	min=N max=N bounds on a number, a text's characters or a list's items
//	enum=a|b    the allowed values, matched without regard to case
//	format=F    one of the Format constants
//	default=V   what an absent top-level field decodes to
//	ref=KIND    an id of that kind; see [Field.RefersTo]
//	secret      never stored or shown in the clear
//	option      controls the call rather than being its data (if_version)
//
// On a list, enum, format and ref apply to the items, and itemmax=N bounds each.
package schema

import (
	"encoding/json"
	"slices"
)

// Type is a JSON type, by its JSON Schema name.
type Type string

// The types of field. Any takes whatever JSON it is given.
const (
	Any     Type = ""
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
)

// Format refines a type.
type Format string

// The formats. All but Bytes, Seconds and Money are of strings.
const (
	Email    Format = "email"
	URL      Format = "uri"       // http or https
	Date     Format = "date"      // 2025-05-01
	DateTime Format = "date-time" // RFC 3339, normalised to UTC
	File     Format = "file"      // a file's id on a server, its path when local
	Text     Format = "text"      // may run to several lines
	Phone    Format = "phone"     // as people write it
	Money    Format = "money"     // an integer of minor units, in the currency beside it
	// Decimal is an exact number, written as text.
	Decimal Format = "decimal"
	// Expression is a condition in the language of package expression. The operation checks it.
	Expression Format = "expression"
	Bytes      Format = "bytes"   // an integer that flags and models may write as 2MB
	Seconds    Format = "seconds" // a number that flags and models may write as 1:30
)

// A Field describes one JSON value. Fields are shared and must not be changed
// once built; [Field.Clone] and [Field.With] make variants.
type Field struct {
	Name   string
	Doc    string
	Type   Type
	Format Format
	// OrDate lets a [DateTime] be a bare date too. That is passed on as it is,
	// since only the operation knows the zone.
	OrDate bool
	// RefersTo says what an id must name: a kind of record, or else [AnyRecord],
	// [Accounts] or [Files]. It informs pickers and suggestions, and checks nothing.
	RefersTo string

	Required bool
	Secret   bool
	Option   bool
	// Omittable marks an output that may be absent, and Nullable one that may
	// be null. Both follow from how encoding/json treats the Go field.
	Omittable, Nullable bool

	Min, Max *float64
	Enum     []string
	Default  json.RawMessage

	// Fields are the members of an object with fixed names.
	Fields []*Field
	// Extras are further members that an output has only when they are asked for. One
	// with RefersTo is that record or account, or a list of them.
	Extras []*Field
	// Items describes the elements of an array, or the values of an object
	// whose names are free.
	Items *Field
	// Title names an object's type, so that documents can share it.
	Title string
}

// What [Field.RefersTo] may name besides a kind of record.
const (
	AnyRecord = "*"
	Accounts  = "accounts"
	Files     = "files"
)

// ClearField is the name of the list through which an update empties fields.
// In an object that has it, strict binding reads null as an entry in the list.
const ClearField = "clear"

// Lookup returns the object's member with the given name, or nil.
func (f *Field) Lookup(name string) *Field {
	for _, member := range f.Fields {
		if member.Name == name {
			return member
		}
	}
	return nil
}

// Names returns the names of the object's members, in order.
func (f *Field) Names() []string {
	names := make([]string, len(f.Fields))
	for i, member := range f.Fields {
		names[i] = member.Name
	}
	return names
}

// Clone returns a copy of f that may be changed. Its members are still shared.
func (f *Field) Clone() *Field {
	clone := *f
	clone.Fields = slices.Clone(f.Fields)
	return &clone
}

// With returns an untitled copy of the object with more members.
func (f *Field) With(members ...*Field) *Field {
	clone := *f
	clone.Title, clone.Fields = "", slices.Concat(f.Fields, members)
	return &clone
}

// Replacing returns a copy of the object with a new version of one member.
func (f *Field) Replacing(member *Field) *Field {
	clone := f.Clone()
	clone.Fields[slices.Index(f.Names(), member.Name)] = member
	return clone
}

// IsFile reports whether f holds a file or a list of files.
func (f *Field) IsFile() bool {
	return f.Format == File || f.Type == Array && f.Items.Format == File
}

// WithEnum returns a copy of the object in which a member, or each of its items,
// must be one of the values.
func (f *Field) WithEnum(name string, values []string) *Field {
	member := f.Lookup(name).Clone()
	if member.Type == Array {
		member.Items = member.Items.Clone()
		member.Items.Enum = values
	} else {
		member.Enum = values
	}
	return f.Replacing(member)
}
