package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func mergeArea() area {
	return area{rows: map[string]rowHook{"*.duplicates": (*visit).offerMerge}, forms: map[string]formHook{"*.merge": (*visit).mergeForm}}
}

// offerMerge leads from a set of duplicates to the merge of its first two.
func (v *visit) offerMerge(r *row, set object) {
	alike := as[[]object](set["records"])
	if len(alike) < 2 {
		return
	}
	if g := v.groups.owning(alike[0].text("id")); g != nil && v.may(g.Name+".merge") {
		r.Actions = []link{{Text: "Merge", Href: doAddress(g.Name+".merge", "id", alike[0].text("id"), "duplicate_id", alike[1].text("id"))}}
	}
}

// mergeForm first asks for the duplicate. It then shows the two records side by side,
// and asks which one stays, and which value wherever they differ.
func (v *visit) mergeForm(d *draft) {
	g := v.groups.named(d.o.Group())
	if !g.isKind() {
		return
	}
	pair := [2]string{d.query.Get("id"), d.query.Get("duplicate_id")}
	if d.remove("prefer"); pair[0] == "" || pair[1] == "" {
		d.submit = "Compare"
		d.ahead = func(args schema.Args) string {
			return doAddress(d.o.ID, "id", cmp.Or(pair[0], as[string](args["id"])), "duplicate_id", cmp.Or(pair[1], as[string](args["duplicate_id"])))
		}
		return
	}
	var records [2]object
	for i, id := range pair {
		if records[i], d.failure = v.lookUp(g, "id", id); d.failure != nil {
			return
		}
	}
	clear(d.settled)
	d.facts, d.cards = []fact{}, []card{{Table: v.sideBySide(g, records)}}
	survivor := d.addSides("survivor", "The record that stays", "The first", "The second")
	differing := map[string]*control.Control{}
	for _, f := range v.editable(g) {
		if f.Type != schema.Array && f.Format != schema.Text && records[0].has(f.Name) && records[1].has(f.Name) && !sameValue(records[0], records[1], f.Name) {
			first, second := v.cellOf(f, records[0]), v.cellOf(f, records[1])
			v.nameAll()
			differing[f.Name] = d.addSides("keep_"+f.Name, control.FieldLabel(f), first.Text, second.Text)
		}
	}
	d.read = func() (schema.Args, []fault.FieldError) {
		stays, prefer := map[string]int{"second": 1}[survivor.Text()], []string{}
		for _, path := range slices.Sorted(maps.Keys(differing)) {
			if differing[path].Text() != survivor.Text() {
				prefer = append(prefer, path)
			}
		}
		return schema.Args{"id": schema.Marshal(pair[stays]), "duplicate_id": schema.Marshal(pair[1-stays]), "prefer": schema.Marshal(prefer)}, nil
	}
	d.next = func(result op.Result) string { return v.pageOf(as[object](result.Data).text("id")) }
}

// addSides gives the form a choice between the first record and the second.
func (d *draft) addSides(name, text, first, second string) *control.Control {
	c := d.add(&schema.Field{Name: name, Type: schema.String, Required: true, Enum: []string{"first", "second"}})
	c.Label, c.Labels = text, map[string]string{"first": first, "second": second}
	c.Fill(schema.Marshal("first"))
	return c
}

func (v *visit) sideBySide(g *group, records [2]object) *table {
	t := &table{Columns: []column{{Text: "Field"}, {Text: "First"}, {Text: "Second"}}}
	for _, f := range v.recordFields(g) {
		if records[0].has(f.Name) || records[1].has(f.Name) {
			t.Rows = append(t.Rows, row{Cells: []*cell{textCell(control.FieldLabel(f)), v.cellOf(f, records[0]), v.cellOf(f, records[1])}})
		}
	}
	return t
}
