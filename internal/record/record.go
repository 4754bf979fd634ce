package record

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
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
func (r *Record) ID() string { return r.text(r.Kind.columns[0]) }

// Name returns what people call the record: its first field.
func (r *Record) Name() string { return r.text(r.Kind.columns[1]) }

// Version starts at 1 and rises with each change.
func (r *Record) Version() int64 { return (*r.tail(version)).(int64) }

// Deleted reports whether the record is deleted, and so can be restored.
func (r *Record) Deleted() bool { return *r.tail(deletedAt) != nil }

func (r *Record) tail(place int) *any { return &r.values[len(r.values)-place] }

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

func (r *Record) custom() schema.Args { return members(json.RawMessage(r.text(r.Kind.custom()))) }

func (r *Record) setCustom(values schema.Args) {
	*r.tail(customFields) = nil
	if len(values) > 0 {
		*r.tail(customFields) = string(values.JSON())
	}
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
	end := len(r.values) - version
	return slices.Equal(r.values[:end], other.values[:end]) && r.Deleted() == other.Deleted()
}

// JSON returns the record as callers read it.
func (r *Record) JSON() json.RawMessage { return r.appendJSON(make([]byte, 0, typicalSize)) }

// typicalSize is room for the JSON of most records.
const typicalSize = 576

func (r *Record) appendJSON(out []byte) []byte {
	for i, c := range r.Kind.columns {
		out = c.class.encode(append(out, c.label...), r.values[i])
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

// load sets some columns from the members of a JSON object.
func (r *Record) load(columns []*column, data json.RawMessage) (err error) {
	values := members(data)
	for _, c := range columns {
		if r.values[c.at], err = c.class.decode(values[c.Name]); err != nil {
			return err
		}
	}
	return nil
}

// targets returns where to scan a row of the kind's columns.
func (r *Record) targets() []any {
	targets := make([]any, len(r.values), len(r.values)+1)
	for i := range r.values {
		targets[i] = &r.values[i]
	}
	return targets
}

func (k *Kind) scan(row db.Scanner) (*Record, error) {
	r := k.blank()
	return r, row.Scan(r.targets()...)
}

// searchable returns the texts by which the record is found.
func (r *Record) searchable() []string {
	var texts []string
	for _, c := range r.Kind.columns {
		if c.searched {
			texts = append(texts, r.texts(c)...)
		}
	}
	if *r.tail(customFields) != nil {
		for _, data := range r.custom() {
			if s := unquote(data); !ids.Valid(s) || r.Kind.engine.KindOf(s) == nil {
				texts = append(texts, s)
			}
		}
		slices.Sort(texts) // so that two versions can be compared
	}
	return texts
}
