package record

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const (
	// customPrefix begins the path of a custom field, in errors, filters and sorts.
	customPrefix = "custom_fields."
	// CurrencyField says which currency a record's money is in.
	CurrencyField = "currency"
	// ownTable holds the records of every kind that a workspace has defined.
	ownTable = "own_records"
)

var ownStatements = newStatements(ownTable, commonColumns, false, true)

// ownKind builds a kind of a workspace's own.
func ownKind(e *Engine, d Definition) *Kind {
	k := &Kind{
		Spec:  Spec{Name: d.Name, Noun: d.Singular, Prefix: d.Prefix, Module: op.Custom, About: strings.TrimSuffix(d.About, ".")},
		Title: d.Title(), engine: e, columns: commonColumns, stored: len(commonColumns), index: ownTable, sql: ownStatements,
	}
	if k.define(d); d.Publishing {
		e.store.Publishing.give(k)
	}
	var title strings.Builder
	for word := range strings.FieldsFuncSeq(d.Singular+"_record", func(r rune) bool { return r == '_' }) {
		title.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	k.arrange(title.String())
	k.Example = k.example()
	return k
}

// with returns a built-in kind with what a workspace has defined of it.
func (k *Kind) with(e *Engine, d Definition) *Kind {
	extended := *k
	if extended.engine = e; d.Fields == nil && d.Choices == nil {
		return &extended
	}
	extended.Choices, extended.columns = maps.Clone(k.Choices), slices.Clone(k.columns)
	for name, choices := range d.Choices {
		if choices == nil {
			continue
		}
		if extended.Choices[name] = choices; k.column(name) != nil {
			c := *k.column(name)
			c.choices, extended.columns[c.at] = choices, &c
		}
	}
	extended.define(d)
	extended.arrange(k.Output.Title)
	return &extended
}

// define adds a column for each defined field.
func (k *Kind) define(d Definition) {
	k.Definition, k.columns = d, slices.Clip(k.columns)
	hasMoney := slices.ContainsFunc(d.Fields, func(f Field) bool { return f.Type == Money })
	for i := range d.Fields {
		f := &d.Fields[i]
		c := newColumn(f.Schema(), len(k.columns))
		c.defined, c.nested, c.removed, c.writable = f, !k.Own(), f.Removed(), true
		c.needed, c.ref = f.Required && !c.removed, c.item().RefersTo
		c.searched = f.Type.info().searched
		if c.Doc = cmp.Or(c.Doc, f.hint()); c.nested {
			c.path = customPrefix + f.Name
		}
		if hasMoney && f.Name == CurrencyField && k.currency == nil && !c.removed {
			k.currency, c.anyCase, c.searched = c, true, false
		}
		k.columns = append(k.columns, c)
	}
}

// hint describes a field that says nothing of itself.
func (f *Field) hint() string {
	switch f.Type {
	case Money:
		return "In the currency's minor units: 1999 is $19.99 or ¥1999."
	case Reference:
		return "An id from " + f.RefersTo + "."
	case Account:
		return "An account's id or username, or me."
	case File:
		return "The id of a stored file."
	default:
		words := strings.ReplaceAll(f.Name, "_", " ")
		return strings.ToUpper(words[:1]) + words[1:] + "."
	}
}

// Title returns the field that names a record: the one that was chosen, or else
// the first text, or else the first of all.
func (d *Definition) Title() string {
	live := d.Live()
	if f := d.Field(d.TitleField); f != nil && !f.Removed() {
		return f.Name
	}
	for _, wanted := range []FieldType{Text, Email, LongText} {
		for _, f := range live {
			if f.Type == wanted && !f.Many && f.Name != CurrencyField {
				return f.Name
			}
		}
	}
	return live[0].Name
}

// example returns an input for create, with the title and all that is required.
func (k *Kind) example() string {
	args := schema.Args{}
	for _, c := range k.fields() {
		if c != k.title && !c.Required || c.removed {
			continue
		}
		value := json.RawMessage(c.defined.Type.info().example)
		switch to := k.engine.slot(c.ref); {
		case c.defined.Choices != nil:
			value = schema.Marshal(c.defined.Choices[0])
		case to != nil:
			value = schema.Marshal(to.prefix + exampleSuffix)
		case len(value) == 0:
			value = schema.Marshal("file" + exampleSuffix)
		}
		if args[c.Name] = value; c.defined.Many {
			args[c.Name] = schema.Marshal([]json.RawMessage{value})
		}
	}
	return string(args.JSON())
}
