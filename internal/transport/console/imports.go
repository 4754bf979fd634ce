package console

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func importsArea() area {
	return area{
		routes: map[string]pageFunc{"GET jobs/{id}/refused": (*visit).refusedRows},
		forms:  map[string]formHook{"*.import": (*visit).importForm},
	}
}

// An importReport is what an import did, or in a preview would do.
type importReport struct {
	DryRun                              bool `json:"dry_run"`
	Created, Updated, Unchanged, Failed int64
	Mapping                             map[string]string
	Columns, Targets                    []string
	UnknownValues                       []struct{ Field, Value, Suggestion string } `json:"unknown_values"`
	Warnings                            []string
	Preview                             []object
	Problems                            []struct {
		Line                   int
		Column, Value, Message string
		Row                    []string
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
		r.Confirm = v.formFromJob(o, j)
	}
	return &r
}

// mostProblems is the most that an import can list.
const mostProblems = 10_000

// importForm first asks only for the file. After a preview it has a menu for each
// column, and for each value that no choice or member matches.
func (v *visit) importForm(d *draft) {
	d.remove("mapping", "values", "max_problems", "strict")
	for _, c := range d.controls {
		if !c.Required {
			d.folded = append(d.folded, c.Name)
		}
	}
	d.finish = func(args schema.Args) []fault.FieldError {
		args["max_problems"] = schema.Marshal(mostProblems)
		return nil
	}
	var j op.JobState
	if !d.query.Has(jobParam) || !v.try("jobs.get", values("id", d.query.Get(jobParam)), &j) {
		return
	}
	g, r := v.groups.named(d.o.Group()), importReport{Columns: unrecognised(j)}
	if j.Result != nil {
		r = as[importReport](j.Result.Info)
	}
	if r.Columns == nil {
		return
	}
	v.addColumnMenus(d, g, r)
	v.addValueMenus(d, g, r, as[schema.Args](as[object](j.Params)["values"]))
	if !v.may("custom_fields.create") {
		d.remove("add_choices", "add_fields")
	}
	d.folded = slices.DeleteFunc(d.folded, func(name string) bool { return strings.HasPrefix(name, "add_") })
	d.submit, d.confirm = "Preview again", g.heading(d.o)
}

func (v *visit) addColumnMenus(d *draft, g *group, r importReport) {
	targets, labels := r.Targets, map[string]string{"skip": "Leave it out"}
	if targets == nil {
		targets = (&schema.Field{Fields: v.fieldsOf(g, v.Catalog.ByID(g.Name+".create").Input)}).Names()
		if g.Name == "contacts" || g.Name == "leads" {
			targets = append(targets, "first_name", "last_name")
		}
	}
	for _, path := range targets {
		labels[path] = label(strings.TrimPrefix(path, customPrefix))
	}
	mapping := &schema.Field{Name: "mapping", Type: schema.Object}
	for _, column := range r.Columns {
		mapping.Fields = append(mapping.Fields, &schema.Field{
			Name: column, Type: schema.String, Enum: slices.Concat([]string{"skip"}, targets), Default: schema.Marshal(cmp.Or(r.Mapping[column], "skip")),
		})
	}
	c := d.add(mapping)
	c.Label = "Columns"
	for _, part := range c.Parts() {
		part.Label, part.Labels = part.Name, labels
	}
}

// addValueMenus asks what each unknown value means, and keeps the answers given before.
func (v *visit) addValueMenus(d *draft, g *group, r importReport, given schema.Args) {
	meanings := &schema.Field{Name: "values", Type: schema.Object}
	for _, u := range r.UnknownValues {
		f := fieldNamed(v.recordFields(g), u.Field)
		if f == nil || meanings.Lookup(u.Value) != nil {
			continue
		}
		choices := slices.Concat([]string{"skip"}, cmp.Or(f.Items, f).Enum)
		if cmp.Or(f.Items, f).RefersTo == schema.Accounts {
			for _, member := range v.members() {
				choices = append(choices, member.Alias)
			}
		}
		meanings.Fields = append(meanings.Fields, &schema.Field{Name: u.Value, Type: schema.String, Enum: choices, Doc: "In " + control.FieldLabel(f) + "."})
		if path := "values." + u.Value; u.Suggestion != "" {
			d.form.Values.Set(path, u.Suggestion)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(given)) {
		if meanings.Lookup(value) == nil {
			meanings.Fields = append(meanings.Fields, &schema.Field{Name: value, Type: schema.String})
		}
	}
	if meanings.Fields != nil {
		c := d.add(meanings)
		c.Label = "What these values mean"
		for _, part := range c.Parts() {
			part.Label = part.Name
		}
	}
}

// unrecognised returns the columns of a file whose headings meant nothing to an import.
func unrecognised(j op.JobState) []string {
	if j.Error == nil || j.Error.Param != "mapping" || len(j.Error.FieldErrors) == 0 {
		return nil
	}
	return j.Error.FieldErrors[0].AllowedValues
}

// mappingForm returns the menus for an import that failed for want of them, or nil.
func (v *visit) mappingForm(o *op.Operation, j op.JobState) *form {
	if o == nil || verb(o) != "import" || unrecognised(j) == nil || !v.may(o.ID) {
		return nil
	}
	return v.formFromJob(o, j)
}

// refusedRows sends the rows that an import refused, each with its reasons, to be mended and imported.
func (v *visit) refusedRows() *fault.Error {
	var j op.JobState
	if failure := v.read("jobs.get", values("id", v.r.PathValue("id")), &j).Err; failure != nil {
		return failure
	} else if j.Result == nil {
		return v.notFound()
	}
	r, reasons := as[importReport](j.Result.Info), map[int][]string{}
	for _, p := range r.Problems {
		reasons[p.Line] = append(reasons[p.Line], strings.TrimPrefix(p.Column+": "+p.Message, ": "))
	}
	var out bytes.Buffer
	w, err := tabular.NewWriter(&out, tabular.CSV, append(r.Columns, "Refused because"))
	for i, p := range r.Problems {
		if err != nil || i > 0 && r.Problems[i-1].Line == p.Line {
			continue
		}
		cells := make([]tabular.Cell, len(r.Columns)+1)
		for at, text := range p.Row[:min(len(p.Row), len(r.Columns))] {
			cells[at].Text = text
		}
		cells[len(r.Columns)].Text = fmt.Sprintf("Line %d. %s", p.Line, strings.Join(reasons[p.Line], " "))
		err = w.Write(cells)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return v.refuse(err)
	}
	return v.send(&op.Stream{Name: "refused.csv", MIME: tabular.CSV.MIME(), Size: int64(out.Len()), Content: io.NopCloser(&out)})
}
