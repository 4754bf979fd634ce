package record

import (
	"cmp"
	"context"
	"slices"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A link is a field through which one kind refers to another.
type link struct {
	kind   *Kind
	column *column
	// after is the id of the last record that a rewrite has dealt with.
	after string
}

// links returns every field that can refer to a record of a kind, which may be
// nil. That takes in removed fields, whose values records still hold.
func (e *Engine) links(to *Kind) (links []link) {
	if to == nil {
		return nil
	}
	for _, from := range e.Kinds() {
		for _, c := range from.fields() {
			if c.ref == to.Name || c.ref == schema.AnyRecord {
				links = append(links, link{kind: from, column: c})
			}
		}
	}
	return links
}

// cascades reports whether the records that refer to one cannot stand without it,
// and so are purged with it.
func (l link) cascades() bool { return l.column.needed && l.column.defined == nil }

// A Referrer is a field through which other records refer to those of a kind.
type Referrer struct {
	Kind  string `json:"kind"`
	Field string `json:"field"`
	Name  string `json:"name" doc:"What an expression calls those records, as in any(deals, …)."`
	// Becomes means that they have turned into the record that they name.
	Becomes bool `json:"-"`
	// AnyKind means that the field can name a record of any kind.
	AnyKind bool `json:"-"`
}

// Referrers returns the fields that can refer to the kind's records.
func (k *Kind) Referrers() (referrers []Referrer) {
	links := slices.DeleteFunc(k.engine.links(k), func(l link) bool { return l.column.removed })
	for _, l := range links {
		// A field that is added later takes the plain name from no declared one.
		rival := func(other link) bool {
			return other.kind == l.kind && other.column != l.column && (!other.column.nested || l.column.nested)
		}
		name := l.kind.Name
		if slices.ContainsFunc(links, rival) || k.column(name) != nil {
			name = l.fullName()
		}
		referrers = append(referrers, Referrer{l.kind.Name, l.column.path, name, l.column.becomes, l.column.ref == schema.AnyRecord})
	}
	return referrers
}

// fullName tells the link from the others of its kind: tasks_by_parent.
func (l link) fullName() string {
	return l.kind.Name + "_by_" + cmp.Or(l.column.relation(), l.column.Name)
}

// Referring returns the ids of up to limit live records that name one in a field, newest first.
func (k *Kind) Referring(ctx context.Context, h db.Handle, path, id string, limit int) ([]string, error) {
	return k.liveHaving(ctx, h, k.column(path), id, ` DESC`, limit)
}
