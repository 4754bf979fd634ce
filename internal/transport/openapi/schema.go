package openapi

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/bureauhq/bureau/internal/schema"
)

var (
	text   = &schema.JSONSchema{Type: schema.String}
	binary = &schema.JSONSchema{Type: schema.String, Format: "binary"}
)

func constant(value string) *schema.JSONSchema {
	return &schema.JSONSchema{Type: schema.String, Enum: []string{value}}
}

func ref(name string) *schema.JSONSchema {
	return &schema.JSONSchema{Ref: "#/components/schemas/" + name}
}

func orNull(s *schema.JSONSchema) *schema.JSONSchema {
	value := *s
	value.Description = ""
	return &schema.JSONSchema{AnyOf: []*schema.JSONSchema{&value, {Type: "null"}}, Description: s.Description}
}

// input describes what a caller may send. In an update, null empties a field.
func input(f *schema.Field) *schema.JSONSchema {
	updates := f.Lookup(schema.ClearField) != nil
	s := f.JSONSchemaWith(func(member *schema.Field) *schema.JSONSchema {
		if updates && !member.Required && !member.Option {
			return orNull(input(member))
		}
		return input(member)
	})
	if f.Type == schema.Object && f.Items == nil {
		s.AdditionalProperties = false
	}
	return s
}

// output describes what the server sends. It leaves out bounds and defaults,
// which speak of inputs. A secret is null in a replay.
func (b *builder) output(f *schema.Field) *schema.JSONSchema {
	bare := f.Clone()
	bare.Doc, bare.Min, bare.Max, bare.Default = "", nil, nil, nil
	s := bare.JSONSchemaWith(b.output)
	s.Required = nil
	for _, member := range f.Fields {
		if !member.Omittable {
			s.Required = append(s.Required, member.Name)
		}
	}
	for _, extra := range f.Extras {
		s.Properties = append(s.Properties, schema.Property{Name: extra.Name, Schema: b.output(extra)})
	}
	if get := b.catalog.ByID(f.RefersTo + ".get"); f.Type == schema.Object && get != nil && componentName.MatchString(get.Output.Title) {
		s = ref(component(get.Output.Title)) // by name alone, since records refer to each other
	}
	s = b.share(f.Title, s)
	if s.Description = f.Doc; f.Nullable || f.Secret {
		return orNull(s)
	}
	return s
}

var componentName = regexp.MustCompile(`^[A-Za-z]\w*$`)

func component(title string) string { return strings.ToUpper(title[:1]) + title[1:] }

// share makes a schema a component under its title, and returns a reference to
// it. A schema with no title, or with one that is taken, stays where it is.
func (b *builder) share(title string, s *schema.JSONSchema) *schema.JSONSchema {
	if !componentName.MatchString(title) {
		return s
	}
	name := component(title)
	if taken, ok := b.Components.Schemas[name]; !ok {
		b.Components.Schemas[name] = s
	} else if name != flatError && !bytes.Equal(schema.Marshal(taken), schema.Marshal(s)) {
		return s
	}
	return ref(name)
}
