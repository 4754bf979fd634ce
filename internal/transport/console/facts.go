package console

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A fact is a named value.
type fact struct {
	Label string
	Value *cell
	// Edit is the address of the form that changes it.
	Edit string
	// field is the name of the field that it shows, if it shows one.
	field string
}

// facts presents those members of an object that have a value, but for its id and
// for those named. The fields declare some or all of them.
func (v *visit) facts(fields []*schema.Field, item object, except ...string) (facts []fact) {
	for _, f := range membersOf(fields, item) {
		if slices.Contains(except, f.Name) || f.Secret || f.Name == "id" && prefixOf(item.text("id")) != "" {
			continue
		}
		if c := v.cellOf(f, item); c != nil {
			facts = append(facts, fact{Label: control.FieldLabel(f), Value: c, field: f.Name})
		}
	}
	return facts
}

// membersOf returns the declared fields, and then any others that the objects have.
// Each custom field is one, under its path.
func membersOf(declared []*schema.Field, objects ...object) []*schema.Field {
	others := object{}
	for _, o := range objects {
		maps.Copy(others, o)
		for name, value := range as[object](o["custom_fields"]) {
			others[customPrefix+name] = value
		}
	}
	members := slices.Clone(declared)
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if fieldNamed(declared, name) == nil {
			members = append(members, &schema.Field{Name: name})
		}
	}
	return slices.DeleteFunc(members, func(f *schema.Field) bool { return f.Name == "custom_fields" })
}

// shapeOf returns the declared shape of an object, or else its members' names in
// the order that they were written.
func shapeOf(declared *schema.Field, data json.RawMessage) *schema.Field {
	if declared != nil && declared.Fields != nil {
		return declared
	}
	shape, in := &schema.Field{}, json.NewDecoder(bytes.NewReader(data))
	for _, err := in.Token(); err == nil && in.More(); err = in.Decode(new(json.RawMessage)) {
		name, _ := in.Token()
		text, _ := name.(string)
		shape.Fields = append(shape.Fields, &schema.Field{Name: text})
	}
	return shape
}

// A difference is one field that a change changed.
type difference struct {
	Label         string
	Before, After *cell
}

// bookkeeping names the fields that change without anybody changing them.
var bookkeeping = []string{"id", "version", "created_at", "updated_at"}

// differences compares two states of something whose fields may be declared.
func (v *visit) differences(fields []*schema.Field, before, after object) (found []difference) {
	for _, f := range membersOf(fields, before, after) {
		if !slices.Contains(bookkeeping, f.Name) && !sameValue(before, after, f.Name) {
			found = append(found, difference{control.FieldLabel(f), v.cellOf(f, before), v.cellOf(f, after)})
		}
	}
	return found
}

func sameValue(a, b object, path string) bool {
	return !a.has(path) && !b.has(path) || reflect.DeepEqual(as[any](a.at(path)), as[any](b.at(path)))
}
