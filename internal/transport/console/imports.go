package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func importsArea() area {
	return area{forms: map[string]formHook{"*.import": (*visit).importForm}}
}

// An importReport is what an import did, or in a preview would do.
type importReport struct {
	DryRun                              bool `json:"dry_run"`
	Created, Updated, Unchanged, Failed int64
	Mapping                             map[string]string
	Unmapped                            []struct{ Column string } `json:"unmapped_columns"`
	Warnings                            []string
	Preview                             []object
	Problems                            []struct {
		Line                   int
		Column, Value, Message string
	}

	Rows *table `json:"-"`
	// Confirm runs the import that was previewed, or previews it again.
	Confirm *form `json:"-"`
}

func (v *visit) importReport(o *op.Operation, j op.JobState) *importReport {
	r, g := as[importReport](j.Result.Info), v.groups.named(o.Group())
	if !r.DryRun {
		return &r
	}
	if len(r.Preview) > 0 {
		r.Rows = v.tableOf(g.list, r.Preview)
		r.Rows.keep(func(c column) bool { return c.field.Name != "created_at" }, mostColumns)
		for _, row := range r.Rows.Rows {
			if row.Cells[0] != nil {
				row.Cells[0].Href = "" // there is no such record yet
			}
		}
	}
	if v.may(o.ID) {
		d := v.newDraft(o, values(jobParam, j.ID))
		d.fill(as[object](j.Params))
		r.Confirm = v.formOf(d)
	}
	return &r
}

// importForm first asks only for the file. After a preview it has a menu for each
// column, which shows what the import guessed until something else is chosen.
func (v *visit) importForm(d *draft) {
	for _, c := range d.controls {
		if !c.Required {
			d.folded = append(d.folded, c.Name)
		}
	}
	var j op.JobState
	g := v.groups.named(d.o.Group())
	if d.remove("mapping"); !d.query.Has(jobParam) || !v.try("jobs.get", values("id", d.query.Get(jobParam)), &j) || j.Result == nil {
		return
	}
	r := as[importReport](j.Result.Info)
	columns := slices.Sorted(maps.Keys(r.Mapping))
	for _, u := range r.Unmapped {
		columns = append(columns, u.Column)
	}
	targets := []string{"skip"}
	for _, f := range v.fieldsOf(g, v.Catalog.ByID(g.Name+".create").Input) {
		targets = append(targets, f.Name)
	}
	mapping := &schema.Field{Name: "mapping", Type: schema.Object}
	for _, column := range columns {
		mapping.Fields = append(mapping.Fields, &schema.Field{Name: column, Type: schema.String, Enum: targets, Default: schema.Marshal(cmp.Or(r.Mapping[column], "skip"))})
	}
	d.add(mapping).Label = "Columns"
	d.folded = slices.DeleteFunc(d.folded, func(name string) bool { return name == "mapping" })
	d.submit, d.confirm = "Preview again", g.heading(d.o)
}
