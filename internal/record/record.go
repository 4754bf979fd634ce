package record

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// A Record is one version of one record. Changing it makes another.
type Record struct {
	Kind *Kind
	// values holds one value for each of the kind's columns; see [class].
	values []any
}

func (k *Kind) blank() *Record { return &Record{Kind: k, values: make([]any, len(k.columns))} }

func (r *Record) clone() *Record { return &Record{Kind: r.Kind, values: slices.Clone(r.values)} }

// ID returns the record's id.
func (r *Record) ID() string { return r.text(r.Kind.columns[recordID]) }

// Name returns what people call the record: its title, or else its id.
func (r *Record) Name() string {
	switch c := r.Kind.title; {
	case r.values[c.at] == nil:
		return r.ID()
	case c.class == text || c.class == list:
		return strings.Join(r.texts(c), ", ")
	default:
		return strings.Trim(string(r.Value(c.path)), `"`)
	}
}

// Version starts at 1 and rises with each change.
func (r *Record) Version() int64 { return r.values[version].(int64) }

// Deleted reports whether the record is deleted, and so can be restored.
func (r *Record) Deleted() bool { return r.values[deletedAt] != nil }

// Value returns the field with a path as callers read it, or nil if there is none.
func (r *Record) Value(path string) json.RawMessage {
	if c := r.Kind.column(path); c != nil {
		return c.encode(nil, r.values[c.at])
	}
	return nil
}

func (r *Record) text(c *column) string {
	s, _ := r.values[c.at].(string)
	return s
}

// texts returns a list's items, or a text as a list of one.
func (r *Record) texts(c *column) []string {
	switch s := r.text(c); {
	case s == "":
		return nil
	case c.class == list:
		return items(json.RawMessage(s))
	default:
		return []string{s}
	}
}

// setTexts is the reverse of [Record.texts].
func (r *Record) setTexts(c *column, texts []string) {
	switch {
	case len(texts) == 0:
		r.values[c.at] = nil
	case c.class != list:
		r.values[c.at] = texts[0]
	case c.Items.Type == schema.String:
		r.values[c.at] = string(schema.Marshal(texts))
	default:
		r.values[c.at] = "[" + strings.Join(texts, ",") + "]"
	}
}

// replace puts another text in the place of one, in a field or among its items.
// If that is "", or the list has it already, the first just goes.
func (r *Record) replace(c *column, from, to string) {
	var texts []string
	for _, item := range r.texts(c) {
		if item == from {
			item = to
		}
		if item != "" && (item != to || !slices.Contains(texts, to)) {
			texts = append(texts, item)
		}
	}
	r.setTexts(c, texts)
}

// naturalKey is what the table's unique index holds, or nil.
func (r *Record) naturalKey() any {
	if r.Kind.key == nil || r.values[r.Kind.key.at] == nil {
		return nil
	}
	return strings.ToLower(r.text(r.Kind.key))
}

// same reports whether two versions hold the same data, and are both live or
// both deleted.
func (r *Record) same(other *Record) bool {
	return slices.Equal(r.values[stamps:], other.values[stamps:]) && r.Deleted() == other.Deleted()
}

// JSON returns the record as callers read it.
func (r *Record) JSON() json.RawMessage { return r.appendJSON(make([]byte, 0, typicalSize)) }

// typicalSize is room for the JSON of most records.
const typicalSize = 576

func (r *Record) appendJSON(out []byte) []byte {
	out = append(out, '{')
	for _, c := range r.Kind.shown {
		if c != nil {
			out = append(c.encode(append(out, c.label...), r.values[c.at]), ',')
			continue
		}
		out = append(out, `"custom_fields":{`...)
		for _, c := range r.Kind.custom {
			if r.values[c.at] != nil {
				out = append(c.encode(append(out, c.label...), r.values[c.at]), ',')
			}
		}
		out = append(closeObject(out), ',')
	}
	return closeObject(out)
}

// closeObject ends an object whose members each end in a comma.
func closeObject(out []byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, '}')
}

// Show returns the record as the answer to a write. A caller who may change it
// but not get it is told only its id and version.
func (r *Record) Show(tx *handler.Tx) json.RawMessage {
	if tx.Permit(r.Kind.Op("get")) == nil {
		return r.JSON()
	}
	return schema.Args{"id": schema.Marshal(r.ID()), "version": schema.Marshal(r.Version())}.JSON()
}

// parse reads a record as its JSON was written at some time. It reports which
// columns that speaks of: a field may have been defined or restored since.
func (k *Kind) parse(state json.RawMessage, written time.Time) (r *Record, known []*column, err error) {
	r = k.blank()
	top := members(state)
	custom := members(top[customFields.Name])
	for _, c := range k.columns {
		name := c.Name
		if c.defined != nil {
			if name = c.defined.nameAt(written); c.defined.CreatedAt.After(written) {
				continue
			}
		}
		data, has := top[name]
		if c.nested {
			data, has = custom[name], true
		}
		if has && c.at >= stamps && !c.lasting {
			known = append(known, c)
		}
		if r.values[c.at], err = c.class.decode(data); err != nil {
			return nil, nil, err
		}
	}
	return r, known, nil
}

// searchable returns the texts by which the record is found.
func (r *Record) searchable() []string {
	texts := r.prose()
	for trait := range r.traits() {
		texts = append(texts, search.Tag(trait))
	}
	slices.Sort(texts)
	return texts
}

// prose returns the values of the fields that are searched.
func (r *Record) prose() (texts []string) {
	for _, c := range r.Kind.fields() {
		if c.searched && (c.nested || !c.removed) {
			texts = append(texts, r.texts(c)...)
		}
	}
	return texts
}

// Text returns the field with a path if it is a text or a time, and otherwise "". A nil record has none.
func (r *Record) Text(path string) string {
	if r == nil {
		return ""
	}
	return unquote(r.Value(path))
}
