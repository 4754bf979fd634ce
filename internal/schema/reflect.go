package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Describer is a type whose JSON form differs from its Go structure, or that
// brings rules of its own. Describe is called on the zero value.
type Describer interface {
	Describe() *Field
}

var described sync.Map // reflect.Type → *Field

// For describes the type T. It panics on a type or tag that it cannot
// describe: that is a mistake in a declaration, and must stop start-up.
func For[T any]() *Field { return Of(reflect.TypeFor[T]()) }

// Of is [For] for a type known only at run time.
func Of(t reflect.Type) *Field {
	if f, ok := described.Load(t); ok {
		return f.(*Field)
	}
	f := describe(t)
	described.Store(t, f)
	return f
}

func describe(t reflect.Type) *Field {
	switch {
	case t.Kind() == reflect.Pointer:
		return Of(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return &Field{Type: String, Format: DateTime}
	case t == reflect.TypeFor[json.RawMessage]():
		return &Field{Type: Any}
	case t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[Describer]()):
		return reflect.Zero(t).Interface().(Describer).Describe()
	}
	switch t.Kind() {
	case reflect.String:
		return &Field{Type: String}
	case reflect.Bool:
		return &Field{Type: Boolean}
	case reflect.Int, reflect.Int64:
		return &Field{Type: Integer}
	case reflect.Float64:
		return &Field{Type: Number}
	case reflect.Slice:
		return &Field{Type: Array, Items: Of(t.Elem())}
	case reflect.Map:
		return &Field{Type: Object, Items: Of(t.Elem())}
	case reflect.Struct:
		return &Field{Type: Object, Title: t.Name(), Fields: members(t)}
	default:
		panic(fmt.Sprintf("schema: cannot describe %s", t))
	}
}

// members describes a struct's fields, with those of embedded structs inline.
func members(t reflect.Type) []*Field {
	var fields []*Field
	for sf := range t.Fields() {
		name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
		switch {
		case sf.Anonymous && name == "":
			fields = append(fields, Of(sf.Type).Fields...)
			continue
		case name == "-" || !sf.IsExported():
			continue
		case name == "":
			panic(fmt.Sprintf("schema: %s.%s has no json name", t, sf.Name))
		}
		f := Of(sf.Type).Clone()
		f.Name = name
		if doc := sf.Tag.Get("doc"); doc != "" {
			f.Doc = doc
		}
		f.Omittable = strings.Contains(options, "omit")
		f.Nullable = sf.Type.Kind() == reflect.Pointer && !f.Omittable
		if f.Items != nil {
			f.Items = f.Items.Clone()
		}
		for rule := range strings.FieldsFuncSeq(sf.Tag.Get("is"), func(r rune) bool { return r == ',' }) {
			if err := f.apply(rule); err != nil {
				panic(fmt.Sprintf("schema: %s.%s: rule %q: %v", t, sf.Name, rule, err))
			}
		}
		fields = append(fields, f)
	}
	return fields
}

// apply adds one rule of an "is" tag to f.
func (f *Field) apply(rule string) (err error) {
	item := f
	if f.Items != nil {
		item = f.Items
	}
	switch name, value, _ := strings.Cut(rule, "="); name {
	case "required":
		f.Required = true
	case "secret":
		f.Secret = true
	case "option":
		f.Option = true
	case "min":
		f.Min, err = bound(value)
	case "max":
		f.Max, err = bound(value)
	case "itemmax":
		item.Max, err = bound(value)
	case "enum":
		item.Enum = strings.Split(value, "|")
	case "ref":
		item.RefersTo = value
	case "format":
		item.Format = Format(value)
		if _, ok := formats[item.Format]; !ok {
			return fmt.Errorf("unknown format %q", value)
		}
	case "default":
		b := binder{mode: Lenient}
		v := b.value(f, f.Name, value)
		if len(b.problems) > 0 {
			return fmt.Errorf("the default is invalid: %s", b.problems[0])
		}
		f.Default, err = json.Marshal(v)
	default:
		return fmt.Errorf("unknown rule %q", name)
	}
	return err
}

func bound(text string) (*float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	return &n, err
}
