package console

import (
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A listing is the body of a page that lists things.
type listing struct {
	Toolbar *toolbar
	Table   *table
	// Upload takes new files, and Trace asks for a request's ID.
	Upload *form
	Trace  bool
}

// A toolbar is what narrows a list.
type toolbar struct {
	// Query is nil if the list cannot be searched.
	Query    *string
	Controls []*control.Control
	// Hidden is what a search keeps of the page's address.
	Hidden url.Values

	// The rest is for records. Toggles are the filters that take one click, Fields lead
	// to an Editor for a new condition, and Conditions to the list without one in force.
	Toggles, Fields, Conditions []link
	Editor                      *conditionEditor
	// Layouts lead to the same records as a list, a board or a report.
	Layouts []link
	Columns *columnMenu
	// Views are what can be done to keep the page as a view.
	Views []link
}

func (v *visit) collection() *fault.Error {
	g := v.groups.at(v.r.PathValue("group"))
	switch {
	case g == nil || g.list == nil:
		return v.notFound()
	case g.isKind():
		return v.records(g, listLayout)
	}
	p := page{Title: g.title(), Section: g.Name}
	v.groupActions(g, &p)
	return v.list(g.list, p, listing{})
}

// list shows what a paged operation returns, with a control for each of its inputs.
func (v *visit) list(o *op.Operation, p page, body listing) *fault.Error {
	if !v.may(o.ID) && o.Access != op.Public {
		return v.denial(o)
	}
	query := v.r.URL.Query()
	bar, args, needed := v.inputsOf(o, query)
	body.Toolbar = bar
	if needed != nil {
		body.Table = &table{Empty: *needed}
		p.Body = body
		return v.show("list", p)
	}
	text := only(query, "query", "sort", "cursor", "limit")
	narrowed := len(args) > 0 || text.Has("query")
	if o.Input.Lookup("count") != nil {
		text.Set("count", "true")
	}
	result := v.invoke(op.Call{Operation: o.ID, Args: args.JSON(), Text: text})
	if p.Failed = result.Err; result.Err != nil {
		v.failures = append(v.failures, result.Err)
	} else {
		items := as[[]object](result.Data)
		body.Table = v.tableOf(o, items)
		body.Table.Empty = v.emptyOf(o, narrowed)
		v.paginate(body.Table, result)
		v.sortable(o, body.Table)
		if body.Table.Bulk = v.bulkOf(o); len(items) == 0 && !narrowed {
			body.Toolbar = nil
		}
	}
	p.Body = body
	return v.show("list", p)
}

// inputsOf reads a list's inputs from its address, through their controls. If one is
// missing or cannot be read, needed says so.
func (v *visit) inputsOf(o *op.Operation, query url.Values) (bar *toolbar, args schema.Args, needed *empty) {
	bar, args = &toolbar{Hidden: only(query, "sort")}, schema.Args{}
	controls := v.newControls()
	controls.Name, controls.Values = "filter", changed(query)
	for _, f := range v.fieldsOf(v.groups.named(o.Group()), o.Input) {
		switch {
		case slices.Contains([]string{"limit", "cursor", "count", "sort", "ids"}, f.Name) || f.Option:
			continue
		case f.Name == "query":
			if bar.Query = new(query.Get("query")); f.Required && *bar.Query == "" {
				needed = &empty{Icon: "search", Title: "Search", Text: f.Doc}
			}
			continue
		case query.Has(f.Name) && slices.Contains(o.PathFields(), f.Name):
			args[f.Name], bar.Hidden[f.Name] = schema.Marshal(query.Get(f.Name)), query[f.Name]
			continue
		}
		c := controls.New(f)
		if c.Unlabelled, c.Placeholder = true, c.Label; f.Enum != nil {
			c.Placeholder += ": any"
		}
		bar.Controls = append(bar.Controls, c)
		value, problems := c.Value()
		for _, problem := range problems {
			c.Blame(problem)
		}
		if problems != nil || f.Required && value == nil {
			needed = &empty{Icon: "search", Title: c.Label + " is needed", Text: c.Help()}
		} else if !c.Blank() {
			args[f.Name] = value
		}
	}
	if bar.Query == nil && bar.Controls == nil {
		bar = nil
	}
	return bar, args, needed
}

// whenEmpty says how the lists fill that nobody adds to by hand.
var whenEmpty = map[string]string{
	"requests": "Writes, tool runs and failures appear here, whichever interface they came by.",
	"audit":    "Every change is recorded here, with who made it and its before and after.",
	"jobs":     "Each run of a tool, import and undo is a job.",
	"files":    "Files that are uploaded, and those that tools make, are kept here.",
	"grants":   "An MCP client appears here once someone has let it in through OAuth.",
}

func (v *visit) emptyOf(o *op.Operation, narrowed bool) empty {
	g := v.groups.named(o.Group())
	switch {
	case narrowed:
		all := v.withQuery(only(v.r.URL.Query(), o.PathFields()...))
		return empty{Icon: "search", Title: "Nothing matches", Text: "Try fewer words or conditions.", Action: &link{Text: "Clear the filters", Href: all}}
	case o != g.list:
		return empty{Icon: "done", Title: "None found", Text: v.reword(o.Summary)}
	}
	e := empty{Icon: g.Name, Title: "No " + strings.ToLower(g.title()) + " yet", Text: whenEmpty[g.Name]}
	if create := v.usableOp(g.Name + ".create"); e.Text == "" && create != nil {
		e.Text, e.Action = v.reword(create.Summary), &link{Text: g.heading(create), Href: doAddress(create.ID), Style: "primary"}
	}
	return e
}
