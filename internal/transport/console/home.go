package console

import (
	"net/url"
	"time"

	"github.com/bureauhq/bureau/fault"
)

func homeArea() area {
	return area{
		routes:  map[string]pageFunc{"GET {$}": (*visit).home},
		entries: []entry{{menu: topMenu, section: "home", text: "Home"}},
	}
}

// A home is the body of the first page: the visitor's own work.
type home struct {
	Steps []step
	Cards []card
}

// A step is something to do first in a new workspace.
type step struct {
	link
	Note string
}

func (v *visit) home() *fault.Error {
	body := home{Steps: v.firstSteps()}
	body.Cards = append(body.Cards, v.myWork("tasks", "due_at", "title", "due_at", "record_id")...)
	body.Cards = append(body.Cards, v.myWork("tickets", "-priority", "subject", "priority", "contact_id")...)
	body.Cards = append(body.Cards, v.homeViews()...)
	return v.show("home", page{Title: "Home", Section: "home", Lead: time.Now().In(v.zone).Format("Monday, 2 January"), Body: body})
}

// myWork lists the unfinished records of a kind that are assigned to the visitor.
func (v *visit) myWork(kind, sort string, columns ...string) []card {
	g := v.groups.named(kind)
	if !g.isKind() || !v.may(g.list.ID) {
		return nil
	}
	mine := url.Values{"mine": {"true"}, "sort": {sort}, "filter": v.unfinished(g)}
	c, ok := v.cardOf("My "+kind, g.list, "", v.selected(g, mine), columns...)
	if !ok || kind != "tasks" && len(c.Table.Rows) == 0 {
		return nil
	}
	c.Links, c.Table.Empty = []link{{Text: "See all", Href: address(g.path, mine)}}, empty{Text: "Nothing is assigned to you."}
	if kind == "tasks" {
		v.offerToFinish(&c)
	}
	return []card{c}
}

// offerToFinish lets tasks be added, and each be marked done with one click.
func (v *visit) offerToFinish(c *card) {
	if v.may("tasks.create") {
		c.Links = append(c.Links, v.dialog("Add task", "tasks.create", "assignee_id", v.who.AccountID))
	}
	for i, r := range c.Table.Rows {
		if v.may("tasks.update") {
			done := v.button("Done", "tasks.update", "id", r.ID, onlyParam, "status")
			done.Values = values("status", "done")
			c.Table.Rows[i].Actions = []link{done}
		}
	}
}

// firstSteps guides an admin until the workspace has a token or a contact.
func (v *visit) firstSteps() (steps []step) {
	var tokens, contacts []object
	if !v.try("tokens.list", values("limit", "1"), &tokens) || len(tokens) > 0 || v.try("contacts.list", values("limit", "1"), &contacts) && len(contacts) > 0 {
		return nil
	}
	for _, s := range []step{
		{link{Text: "Connect an agent", Href: "tokens.create", Icon: "operations"}, "Make a token, and paste its MCP configuration."},
		{link{Text: "Import contacts", Href: "contacts.import", Icon: "contacts"}, "Preview a spreadsheet before anything changes."},
		{link{Text: "Try a tool", Href: "image.resize", Icon: "tools"}, "Drop in a photo and get it back resized."},
	} {
		if v.may(s.Href) {
			s.Href = doAddress(s.Href)
			steps = append(steps, s)
		}
	}
	return steps
}
