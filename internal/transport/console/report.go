package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A total is one row of an aggregate.
type total struct {
	Group, Values object
	Labels        map[string]string
}

// currency returns that of the row's money.
func (t total) currency(usual string) string {
	return cmp.Or(t.Group.text("currency"), t.Group.text(customPrefix+"currency"), usual)
}

// A valueBar is one bar of a report's chart.
type valueBar struct {
	Name, Value, Href string
	Width             percent
}

// A dimension is something that a report can group by or measure.
type dimension struct {
	// key is how an aggregate names it: close_date:month, or sum:amount_cents.
	key, text string
	field     *schema.Field
}

// groupings returns what a kind's records can be grouped by: its own fields, and then
// the choices and short texts of the records that it refers to.
func (v *visit) groupings(g *group) (own []dimension) {
	var others []dimension
	for _, f := range v.recordFields(g) {
		name := control.FieldLabel(f)
		switch {
		case isDay(f):
			for _, period := range []string{"month", "week", "day", "quarter", "year"} {
				others = append(others, dimension{f.Name + ":" + period, name + " by " + period, &schema.Field{Type: schema.String}})
			}
		case isGroupable(f) && f.Name != v.titleField(g):
			own = append(own, dimension{f.Name, name, f})
		}
		if to := v.groups.named(f.RefersTo); to.isKind() && v.may(to.get.ID) {
			for _, inner := range v.recordFields(to) {
				if isGroupable(inner) && inner.RefersTo == "" && inner.Name != v.titleField(to) {
					others = append(others, dimension{strings.TrimSuffix(f.Name, "_id") + "." + inner.Name, name + ": " + control.FieldLabel(inner), inner})
				}
			}
		}
	}
	return append(first(own, func(d dimension) bool { return d.field.Enum != nil }), others...)
}

func isGroupable(f *schema.Field) bool {
	return f.Type == schema.Boolean || f.Type == schema.String && f.Format == "" && f.Name != "external_id"
}

func (v *visit) measures(g *group) []dimension {
	all := []dimension{{"count", "Number of " + strings.ToLower(g.title()), &schema.Field{Type: schema.Integer}}}
	for _, f := range v.recordFields(g) {
		if f.Type != schema.Integer && f.Type != schema.Number {
			continue
		}
		for _, m := range [][2]string{{"sum", "Total"}, {"avg", "Average"}, {"min", "Lowest"}, {"max", "Highest"}} {
			all = append(all, dimension{m[0] + ":" + f.Name, m[1] + " " + strings.ToLower(control.FieldLabel(f)), f})
		}
	}
	return all
}

// chosen returns the dimension with a key, or nil.
func chosen(all []dimension, key string) *dimension {
	if i := slices.IndexFunc(all, func(d dimension) bool { return d.key == key }); i >= 0 {
		return &all[i]
	}
	return nil
}

// report shows an aggregate of the records that the page's address selects.
func (v *visit) report(g *group, p page, bar *toolbar) *fault.Error {
	query, groupings, measures := v.r.URL.Query(), v.groupings(g), v.measures(g)
	if !query.Has("group_by") && len(groupings) > 0 {
		query.Set("group_by", groupings[0].key)
	}
	controls := v.newControls()
	controls.Name, controls.Values = "report", query
	menu := func(name, text string, options []dimension, required bool) *control.Control {
		f, labels := &schema.Field{Name: name, Type: schema.String, Required: required, Enum: []string{}}, map[string]string{}
		for _, d := range options {
			f.Enum, labels[d.key] = append(f.Enum, d.key), d.text
		}
		c := controls.New(f)
		c.Label, c.Labels, c.Unlabelled, c.Placeholder = text, labels, true, text+"…"
		return c
	}
	query.Set("measure", cmp.Or(query.Get("measure"), "count"))
	bar.Controls = []*control.Control{menu("measure", "Show", measures, true), menu("group_by", "By", groupings, false), menu("then_by", "Then by", groupings, false)}
	bar.Hidden = changed(bar.Hidden, "measure", "", "group_by", "", "then_by", "")
	chart, table := v.aggregate(g, query)
	p.Body = struct {
		Toolbar *toolbar
		Cards   []card
	}{bar, []card{chart, {Table: table}}}
	return v.show("report", p)
}

// mostBars is how many of an aggregate's rows its chart shows.
const mostBars = 40

// aggregate returns the chart and the table of a report's address.
func (v *visit) aggregate(g *group, query url.Values) (card, *table) {
	measures, groupings := v.measures(g), v.groupings(g)
	measure := cmp.Or(chosen(measures, query.Get("measure")), &measures[0])
	text := changed(v.selected(g, query), "sort", "", "deleted", "", "measure", measure.key, "limit", "1000")
	c, t := card{Title: measure.text}, &table{Empty: empty{Text: "No records match."}}
	var by []*dimension
	for _, key := range slices.Compact([]string{query.Get("group_by"), query.Get("then_by")}) {
		if d := chosen(groupings, key); d != nil {
			text.Add("group_by", key)
			by, t.Columns = append(by, d), append(t.Columns, column{Text: d.text})
		}
	}
	t.Columns = append(t.Columns, column{Text: measure.text, Number: true})
	var rows []total
	result := v.read(g.Name+".aggregate", text, &rows)
	if result.Err != nil {
		v.failures = append(v.failures, result.Err)
	} else if result.NextCursor != "" {
		t.Total = "Only the first 1,000 groups are shown."
	}
	longest := map[string]float64{} // amounts in two currencies do not compare
	for _, r := range rows {
		longest[r.currency("")] = max(longest[r.currency("")], math.Abs(as[float64](r.Values[measure.key])))
	}
	for _, r := range rows {
		var names []string
		var cells []*cell
		for _, d := range by {
			names = append(names, cmp.Or(r.Labels[d.key], groupName(d.field, r.Group[d.key])))
			cells = append(cells, textCell(names[len(names)-1]))
		}
		value := as[float64](r.Values[measure.key])
		shown := humanize.Commaf(math.Round(value*100) / 100)
		if measure.field.Format == schema.Money {
			shown = control.Money(int64(math.Round(value)), r.currency(v.currency))
		}
		t.Rows = append(t.Rows, row{Cells: append(cells, &cell{Kind: "number", Text: shown})})
		width := percent(100 * math.Abs(value) / cmp.Or(longest[r.currency("")], 1))
		c.Bars = append(c.Bars, valueBar{Name: cmp.Or(strings.Join(names, " · "), "All"), Value: shown, Width: width})
	}
	if len(c.Bars) > mostBars {
		c.Bars, c.Text = c.Bars[:mostBars], fmt.Sprintf("The chart has the first %d groups.", mostBars)
	}
	return c, t
}

func groupName(f *schema.Field, value json.RawMessage) string {
	switch {
	case control.Empty(value):
		return "None"
	case f.RefersTo != "":
		return "unavailable"
	case f.Type == schema.Boolean:
		return control.YesNo(as[bool](value))
	}
	return control.ChoiceLabel(control.TextOf(value))
}
