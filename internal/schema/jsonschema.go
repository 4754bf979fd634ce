package schema

import (
	"encoding/json"
	"slices"
)

// JSONSchema is the subset of JSON Schema that describes a [Field].
type JSONSchema struct {
	Ref                  string          `json:"$ref,omitempty"`
	AnyOf                []*JSONSchema   `json:"anyOf,omitempty"`
	OneOf                []*JSONSchema   `json:"oneOf,omitempty"`
	Type                 Type            `json:"type,omitempty"`
	Description          string          `json:"description,omitempty"`
	Format               Format          `json:"format,omitempty"`
	Enum                 []string        `json:"enum,omitempty"`
	Default              json.RawMessage `json:"default,omitempty"`
	Minimum              *float64        `json:"minimum,omitempty"`
	Maximum              *float64        `json:"maximum,omitempty"`
	MinLength            *float64        `json:"minLength,omitempty"`
	MaxLength            *float64        `json:"maxLength,omitempty"`
	MinItems             *float64        `json:"minItems,omitempty"`
	MaxItems             *float64        `json:"maxItems,omitempty"`
	Items                *JSONSchema     `json:"items,omitempty"`
	Properties           Properties      `json:"properties,omitzero"`
	Required             []string        `json:"required,omitempty"`
	AdditionalProperties any             `json:"additionalProperties,omitempty"` // a *JSONSchema, or false
}

// Properties are an object's members. They encode in the order declared, which
// is the order in which people and models should read them.
type Properties []Property

// A Property is one named member of an object.
type Property struct {
	Name   string
	Schema *JSONSchema
}

// MarshalJSON writes the properties as one object.
func (p Properties) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, property := range p {
		if i > 0 {
			out = append(out, ',')
		}
		out = slices.Concat(out, Marshal(property.Name), []byte{':'}, Marshal(property.Schema))
	}
	return append(out, '}'), nil
}

// JSONSchema describes f as an input, in the flat form that every MCP client
// accepts: no references, combinators or lists of types.
func (f *Field) JSONSchema() *JSONSchema {
	return f.JSONSchemaWith((*Field).JSONSchema)
}

// JSONSchemaWith describes f, leaving its members and items to child. A richer
// document uses it to add references and nulls.
func (f *Field) JSONSchemaWith(child func(*Field) *JSONSchema) *JSONSchema {
	s := &JSONSchema{Type: f.Type, Description: f.Doc, Enum: f.Enum, Default: f.Default}
	if formats[f.Format].read != nil && !f.OrDate {
		s.Format = f.Format
	}
	switch f.Type {
	case String:
		s.MinLength, s.MaxLength = f.Min, f.Max
	case Integer, Number:
		s.Minimum, s.Maximum = f.Min, f.Max
	case Array:
		s.MinItems, s.MaxItems, s.Items = f.Min, f.Max, child(f.Items)
	case Object:
		if f.Items != nil {
			s.AdditionalProperties = child(f.Items)
			break
		}
		s.Properties = Properties{}
		for _, member := range f.Fields {
			s.Properties = append(s.Properties, Property{member.Name, child(member)})
			if member.Required {
				s.Required = append(s.Required, member.Name)
			}
		}
	case Boolean, Any:
	}
	return s
}
