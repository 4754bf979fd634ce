package console

import (
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func viewsArea() area {
	return area{
		home:    (*visit).homeViews,
		forms:   map[string]formHook{"views.create": (*visit).viewForm},
		notices: map[string]string{"views.create": "View saved."},
	}
}

// A view is a saved address of a kind's page.
type view struct {
	ID, Name, Kind, Layout, State string
	AccountID                     string `json:"account_id"`
	OnHome                        bool   `json:"on_home"`
}

func (v *visit) views() (views []view) {
	v.try("views.list", nil, &views)
	return slices.DeleteFunc(views, func(saved view) bool { return !v.groups.named(saved.Kind).isKind() })
}

func (saved view) query() url.Values {
	query, _ := url.ParseQuery(saved.State) // what can be read of it still selects
	return changed(pageState(query), "view", saved.ID)
}

func (v *visit) viewAddress(saved view) string {
	path := v.groups.named(saved.Kind).path
	if saved.Layout != listLayout.name {
		path += "/" + saved.Layout
	}
	return address(path, saved.query())
}

// offerViews gives a kind's page its saved views as tabs, and the means to save one.
func (v *visit) offerViews(g *group, as layout, p *page, bar *toolbar) {
	query, name := v.r.URL.Query(), ""
	for _, saved := range v.views() {
		if saved.Kind != g.Name {
			continue
		}
		isOpen := saved.ID == query.Get("view")
		p.Tabs = append(p.Tabs, link{Text: saved.Name, Href: v.viewAddress(saved), Current: isOpen})
		if isOpen && (saved.AccountID == v.who.AccountID || v.who.Role.IsAdmin()) {
			remove := v.button("Delete view", "views.delete", "id", saved.ID)
			remove.Href = v.postAddress("views.delete", values("id", saved.ID, backParam, g.address()))
			bar.Views, name = append(bar.Views, remove), saved.Name
		}
	}
	if p.Tabs != nil {
		p.Tabs = slices.Insert(p.Tabs, 0, link{Text: "All", Href: g.address(), Current: !query.Has("view")})
	}
	state := changed(pageState(query), "view", "").Encode()
	bar.Views = slices.Insert(bar.Views, 0, v.dialog("Save view", "views.create", "kind", g.Name, "layout", as.name, "state", state, "name", name))
}

func (v *visit) viewForm(d *draft) {
	d.title, d.submit, d.facts, d.up = "Save view", "Save", []fact{}, v.groups.named(d.query.Get("kind"))
	if !d.up.isKind() {
		d.failure, d.up = v.notFound(), nil
		return
	}
	if d.settle("kind", "layout", "state"); v.who.Role == op.ReadOnly {
		d.remove("shared")
	}
	d.change("on_home", func(f *schema.Field) { f.Doc = "" }).Label = "Show it on the home page"
	d.next = func(result op.Result) string { return v.viewAddress(as[view](result.Data)) }
}

// homeViews shows the views that were saved to the home page.
func (v *visit) homeViews() (cards []card) {
	for _, saved := range v.views() {
		if saved.OnHome {
			cards = append(cards, v.viewCard(saved))
		}
	}
	return cards
}

func (v *visit) viewCard(saved view) (c card) {
	g, query := v.groups.named(saved.Kind), saved.query()
	if saved.Layout != reportLayout.name {
		c, _ = v.cardOf("", g.list, "", v.selected(g, query), v.chosenColumns(g, query)...)
		c.Table.keep(func(column) bool { return true }, homeColumns)
	} else if c, _ = v.aggregate(g, query); c.Bars == nil {
		c.Text = "No records match."
	}
	c.Title, c.Links = saved.Name, []link{{Text: "Open", Href: v.viewAddress(saved)}}
	return c
}
