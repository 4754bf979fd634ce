package console

import (
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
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
	for _, a := range v.areas {
		if a.home != nil {
			body.Cards = append(body.Cards, a.home(v)...)
		}
	}
	return v.show("home", page{Title: "Home", Section: "home", Lead: time.Now().In(v.zone).Format("Monday, 2 January"), Body: body})
}

// homeColumns is how many columns a table on the home page has room for.
const homeColumns = 3

// myWork lists the unfinished records of a kind that are assigned to the visitor. It
// returns nothing if they may not list the kind.
func (v *visit) myWork(g *group, sort string, columns ...string) []card {
	if !g.isKind() || !v.may(g.list.ID) {
		return nil
	}
	mine := values("mine", "true", "sort", sort)
	mine["filter"] = v.unfinished(g)
	c, ok := v.cardOf("My "+strings.ToLower(g.title()), g.list, "", v.selected(g, mine), columns...)
	if !ok {
		return nil
	}
	c.Table.keep(func(c column) bool { return c.field.RefersTo != schema.Accounts }, homeColumns)
	c.Links, c.Table.Empty = []link{{Text: "See all", Href: address(g.path, mine)}}, empty{Text: "Nothing is assigned to you."}
	return []card{c}
}

// withRows leaves out the cards whose tables are empty.
func withRows(cards []card) []card {
	return slices.DeleteFunc(cards, func(c card) bool { return len(c.Table.Rows) == 0 })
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
