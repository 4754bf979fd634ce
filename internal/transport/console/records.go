package console

import (
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A layout is a way to show some of a kind's records. Its path follows the kind's.
type layout struct{ name, text, path string }

var (
	listLayout   = layout{"list", "List", ""}
	boardLayout  = layout{"board", "Board", "/board"}
	reportLayout = layout{"report", "Report", "/report"}
)

// layouts returns those that the visitor can use for a kind.
func (v *visit) layouts(g *group) []layout {
	all := []layout{listLayout}
	if len(v.choiceFields(g)) > 0 {
		all = append(all, boardLayout)
	}
	if v.may(g.Name + ".aggregate") {
		all = append(all, reportLayout)
	}
	return all
}

// records shows the records that the page's address selects.
func (v *visit) records(g *group, as layout) *fault.Error {
	if !v.may(g.list.ID) {
		return v.denial(g.list)
	}
	query := v.r.URL.Query()
	editor, next := v.editCondition(g, query)
	if next != nil {
		return v.redirect(v.withQuery(next))
	}
	p, bar := page{Title: g.title(), Section: g.Name}, v.recordToolbar(g, query, as)
	bar.Editor = editor
	v.groupActions(g, &p)
	v.offerViews(g, as, &p, bar)
	for _, adjust := range hooks(v, g.list, func(a area) map[string]func(*visit, *page) { return a.lists }) {
		adjust(v, &p)
	}
	switch as {
	case boardLayout:
		return v.board(g, p, bar)
	case reportLayout:
		return v.report(g, p, bar)
	}
	body := listing{Toolbar: bar}
	body.Table, p.Failed = v.recordTable(g, query, bar)
	p.Body = body
	return v.show("list", p)
}

func (v *visit) recordToolbar(g *group, query url.Values, as layout) *toolbar {
	bar := &toolbar{
		Query: new(query.Get("query")), Hidden: changed(pageState(query), "query", ""),
		Toggles: v.toggles(g, query), Fields: v.filterMenu(g, query), Conditions: v.conditions(g, query),
	}
	if layouts := v.layouts(g); len(layouts) > 1 {
		for _, l := range layouts {
			bar.Layouts = append(bar.Layouts, link{Text: l.text, Href: address(g.path+l.path, only(query, selectionParams...)), Current: l == as})
		}
	}
	return bar
}

// recordTable lists a page of records. A failure is among the visit's too.
func (v *visit) recordTable(g *group, query url.Values, bar *toolbar) (*table, *fault.Error) {
	var items []object
	text := v.selected(g, query)
	result := v.read(g.list.ID, changed(text, "count", "true", "cursor", query.Get("cursor"), "limit", query.Get("limit")), &items)
	if result.Err != nil {
		v.failures = append(v.failures, result.Err)
		return nil, result.Err
	}
	t := v.tableOf(g.list, items, v.chosenColumns(g, query)...)
	text.Del("sort")
	t.Empty, t.Bulk, bar.Columns = v.emptyOf(g.list, len(text) > 0), v.bulkOf(g.list), v.columnMenu(g, t, query)
	v.paginate(t, result)
	v.sortable(g.list, t)
	return t, nil
}

// chosenColumns returns the title and the columns that an address names, or nil if it names none.
func (v *visit) chosenColumns(g *group, query url.Values) []string {
	if !query.Has("columns") {
		return nil
	}
	title := v.titleField(g)
	return append([]string{title}, slices.DeleteFunc(slices.Clone(query["columns"]), func(name string) bool { return name == title })...)
}

// A columnMenu chooses a table's columns. The first, which names each record, stays.
type columnMenu struct {
	Title   string
	Options []control.Option
	Hidden  url.Values
	Reset   string
}

func (v *visit) columnMenu(g *group, t *table, query url.Values) *columnMenu {
	m := &columnMenu{Title: v.titleField(g), Hidden: changed(pageState(query), "columns", "")}
	if query.Has("columns") {
		m.Reset = v.withQuery(m.Hidden)
	}
	for _, f := range v.recordFields(g) {
		shown := slices.ContainsFunc(t.Columns, func(c column) bool { return c.field.Name == f.Name })
		if f.Name != m.Title {
			m.Options = append(m.Options, control.Option{Value: f.Name, Text: control.FieldLabel(f), Chosen: shown})
		}
	}
	return m
}
