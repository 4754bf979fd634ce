package record

import (
	"cmp"
	"slices"

	"github.com/bureauhq/bureau/internal/schema"
)

// A FieldType is what a defined field holds.
type FieldType string

// The types of field.
const (
	Text      FieldType = "text"
	LongText  FieldType = "long_text"
	Number    FieldType = "number"
	Money     FieldType = "money"
	Boolean   FieldType = "boolean"
	Date      FieldType = "date"
	Time      FieldType = "time"
	Choice    FieldType = "choice"
	Email     FieldType = "email"
	Phone     FieldType = "phone"
	URL       FieldType = "url"
	Reference FieldType = "reference"
	Account   FieldType = "account"
	File      FieldType = "file"
	// Object is the type of some built-in fields. No field can be defined with it.
	Object FieldType = "object"
)

// A fieldType is all that the engine knows of a type: the schema of one value.
type fieldType struct {
	name     FieldType
	value    schema.Field
	searched bool
	// example is a valid value, as JSON, where any workspace would take one.
	example string
}

const (
	// maxMoney keeps the sum of a great many amounts within 64 bits.
	maxMoney = 1e14
	// maxItems is the length of the longest list.
	maxItems = 200
)

var fieldTypes = []fieldType{
	{Text, schema.Field{Type: schema.String, Max: new(10_000.0)}, true, `"Example"`},
	{LongText, schema.Field{Type: schema.String, Format: schema.Text, Max: new(200_000.0)}, true, `"Example"`},
	{Number, schema.Field{Type: schema.Number}, false, `1.5`},
	{Money, schema.Field{Type: schema.Integer, Format: schema.Money, Min: new(-maxMoney), Max: new(maxMoney)}, false, `1999`},
	{Boolean, schema.Field{Type: schema.Boolean}, false, `true`},
	{Date, schema.Field{Type: schema.String, Format: schema.Date}, true, `"2025-05-01"`},
	{Time, schema.Field{Type: schema.String, Format: schema.DateTime}, false, `"2025-05-01T09:00:00Z"`},
	{Choice, schema.Field{Type: schema.String}, true, ``},
	{Email, schema.Field{Type: schema.String, Format: schema.Email, Max: new(320.0)}, true, `"ana@example.com"`},
	{Phone, schema.Field{Type: schema.String, Format: schema.Phone, Max: new(100.0)}, true, `"+1 202 555 0199"`},
	{URL, schema.Field{Type: schema.String, Format: schema.URL, Max: new(2000.0)}, true, `"https://example.com"`},
	{Reference, schema.Field{Type: schema.String, Max: new(100.0)}, false, ``},
	{Account, schema.Field{Type: schema.String, RefersTo: schema.Accounts, Max: new(100.0)}, false, `"me"`},
	{File, schema.Field{Type: schema.String, RefersTo: schema.Files, Max: new(100.0)}, false, ``},
}

// Describe implements [schema.Describer].
func (FieldType) Describe() *schema.Field {
	field := &schema.Field{Type: schema.String}
	for _, t := range fieldTypes {
		field.Enum = append(field.Enum, string(t.name))
	}
	return field
}

func (t FieldType) info() *fieldType {
	return &fieldTypes[slices.IndexFunc(fieldTypes, func(known fieldType) bool { return known.name == t })]
}

// Schema returns the rules for the field's values.
func (f FieldSpec) Schema() *schema.Field {
	field := f.Type.info().value.Clone()
	field.Enum, field.RefersTo = f.Choices, cmp.Or(field.RefersTo, f.RefersTo)
	field.OrDate = f.Type == Time && !f.Many
	if f.Many {
		field = &schema.Field{Type: schema.Array, Items: field, Max: new(float64(maxItems))}
	}
	field.Name, field.Doc, field.Required, field.Default = f.Name, f.About, f.Required && f.Default == nil, f.Default
	return field
}

// typeOf returns the type that is nearest to a declared field's schema.
func typeOf(value *schema.Field) FieldType {
	switch {
	case value.Enum != nil:
		return Choice
	case value.Type == schema.Integer && value.Format != schema.Money:
		return Number
	case value.RefersTo != "" && value.RefersTo != schema.Accounts && value.RefersTo != schema.Files:
		return Reference
	}
	for _, t := range fieldTypes {
		if t.value.Type == value.Type && t.value.Format == value.Format && t.value.RefersTo == value.RefersTo {
			return t.name
		}
	}
	if value.Type == schema.String {
		return Text // of a format that only built-in kinds have, such as an exact decimal
	}
	return Object // such as an invoice's line
}

// A FieldInfo describes any field of any kind, built in or defined.
type FieldInfo struct {
	ID string `json:"id,omitempty" doc:"What custom_fields.update takes. A built-in field has none."`
	FieldSpec
	Path     string `json:"path" doc:"How filters, sorts and errors name it."`
	ReadOnly bool   `json:"read_only,omitempty"`
}

// Describe implements [schema.Describer]. Its type may also be that of a built-in object.
func (FieldInfo) Describe() *schema.Field {
	type plain FieldInfo
	info := schema.For[plain]()
	return info.WithEnum("type", append(FieldType("").Describe().Enum, string(Object)))
}

// Describe returns the fields that hold the kind's data, the built-in ones first.
func (k *Kind) Describe() (fields []FieldInfo) {
	for _, c := range k.columns[externalID+1:] {
		info := FieldInfo{Path: c.path, ReadOnly: !c.writable}
		if c.removed {
			continue
		}
		if c.defined != nil {
			info.ID, info.FieldSpec = c.defined.ID, c.defined.FieldSpec
		} else {
			info.FieldSpec = FieldSpec{
				Name: c.Name, Type: typeOf(c.item()), About: c.Doc, Choices: c.item().Enum, Required: c.Required,
				Unique: c == k.key, Many: c.Type == schema.Array, Default: c.Default,
			}
			if c.choices != nil {
				info.Type, info.Choices = Choice, c.choices
			} else if info.Type == Reference {
				info.RefersTo = c.ref
			}
		}
		fields = append(fields, info)
	}
	return fields
}
