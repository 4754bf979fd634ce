package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A board is records in a lane for each choice of one field.
type board struct {
	Toolbar *toolbar
	// Field is the name of that field, and Others lead to the boards by any others.
	Field  string
	Others []link
	Lanes  []lane
}

type lane struct {
	Value, Text string
	Count       int64
	Totals      []string
	Cards       []boardCard
	// All leads to the lane's list, if it has more records than these.
	All string
}

type boardCard struct {
	Name, Href string
	Cells      []*cell
	// Move is where a form posts the record's new choice, and Edit opens that form.
	Move, Edit string
}

const (
	laneCards, cardCells = 20, 3
	// mostLanes keeps fields with long lists of choices, such as countries, off boards.
	mostLanes = 50
)

// choiceFields returns the fields by which a kind can have a board.
func (v *visit) choiceFields(g *group) []*schema.Field {
	return slices.DeleteFunc(v.recordFields(g), func(f *schema.Field) bool {
		return f.Type != schema.String || f.Enum == nil || len(f.Enum) > mostLanes
	})
}

func (v *visit) board(g *group, p page, bar *toolbar) *fault.Error {
	query, fields := v.r.URL.Query(), v.choiceFields(g)
	if len(fields) == 0 {
		return v.notFound()
	}
	by := cmp.Or(fieldNamed(fields, query.Get("by")), fields[0])
	b := board{Toolbar: bar, Field: by.Name}
	for _, f := range fields {
		b.Others = append(b.Others, link{Text: control.FieldLabel(f), Href: v.here("by", f.Name), Current: f == by})
	}
	totals := v.totalsBy(g, by, query)
	for _, choice := range append([]string{""}, by.Enum...) {
		if l := v.lane(g, by, choice, query); choice != "" || l.Count > 0 {
			l.Totals = totals[choice]
			b.Lanes = append(b.Lanes, l)
		}
	}
	p.Body = b
	return v.show("board", p)
}

// lane lists the records with one choice, or with none. The latest to change comes
// first, so that a card which was just moved is in sight however long the lane is.
func (v *visit) lane(g *group, by *schema.Field, choice string, query url.Values) lane {
	l, filter := lane{Value: choice, Text: control.Capitalize(control.ChoiceLabel(choice))}, by.Name+":eq:"+choice
	if choice == "" {
		l.Text, filter = "None", by.Name+":empty:true"
	}
	narrowed := only(query, selectionParams...)
	narrowed.Add("filter", filter)
	var items []object
	result := v.read(g.list.ID, changed(v.selected(g, narrowed), "sort", "-updated_at", "count", "true", "limit", count(laneCards)), &items)
	if result.Err != nil {
		v.failures = append(v.failures, result.Err)
		return l
	}
	if l.Count = *result.Total; l.Count > int64(len(items)) {
		l.All = address(g.path, narrowed)
	}
	for _, item := range items {
		l.Cards = append(l.Cards, v.boardCard(g, by, item))
	}
	return l
}

func (v *visit) boardCard(g *group, by *schema.Field, item object) boardCard {
	id := item.text("id")
	c := boardCard{Name: v.titleOf(g, item), Href: v.pageOf(id)}
	for _, f := range v.recordFields(g) {
		if f.Name == by.Name || f.Name == v.titleField(g) || !isTelling(f) || len(c.Cells) == cardCells {
			continue
		}
		if value := v.cellOf(f, item); value != nil {
			c.Cells = append(c.Cells, value)
		}
	}
	if fieldNamed(v.editable(g), by.Name) != nil && !item.has("deleted_at") {
		move := values("id", id, onlyParam, by.Name, backParam, v.here())
		c.Move, c.Edit = v.postAddress(g.Name+".update", move), address("do/"+g.Name+".update", move)
	}
	return c
}

// totalsBy adds up a kind's first amount for each choice of a field, in each currency.
func (v *visit) totalsBy(g *group, by *schema.Field, query url.Values) map[string][]string {
	amount := v.firstField(g, func(f *schema.Field) bool { return f.Format == schema.Money })
	if amount == nil || query.Has("deleted") {
		return nil
	}
	var rows []total
	measure, totals := "sum:"+amount.Name, map[string][]string{}
	v.try(g.Name+".aggregate", changed(v.selected(g, only(query, selectionParams...)), "group_by", by.Name, "measure", measure), &rows)
	for _, row := range rows {
		if choice := row.Group.text(by.Name); row.Values.has(measure) {
			totals[choice] = append(totals[choice], control.Money(as[int64](row.Values[measure]), row.currency(v.currency)))
		}
	}
	return totals
}
