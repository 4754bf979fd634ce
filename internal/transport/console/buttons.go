package console

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// forPrograms are the verbs that have a form, but no button that leads to it.
var forPrograms = []string{"upsert", "upload_url", "download_url", "export_url", "detach", "summary", "stages", "aggregate", "budgets", "count"}

// removals are the verbs whose buttons are red.
var removals = []string{"delete", "purge", "revoke", "archive", "remove"}

// offered reports whether an item should have an operation's button. The item is nil
// for an operation on the whole group.
func (v *visit) offered(o *op.Operation, item object) bool {
	tests := hooks(v, o, func(a area) map[string]offerHook { return a.offers })
	return v.may(o.ID) && !slices.Contains(forPrograms, verb(o)) && !slices.ContainsFunc(tests, func(test offerHook) bool { return !test(v, item) })
}

// never is the offer of an operation whose button is elsewhere.
func never(*visit, object) bool { return false }

// itemActions leads to what the visitor may do to an item in its present state.
func (v *visit) itemActions(g *group, item object) (actions []link) {
	gone := item.has("deleted_at") || item.has("archived_at") || item.has("revoked_at")
	for _, o := range g.operations {
		name, subject := verb(o), subjectField(o)
		forGone := name == "restore" || name == "purge" && g.has("restore")
		if subject == "" || o.Kind == op.KindQuery && o.Output != nil || gone != forGone || !v.offered(o, item) {
			continue
		}
		action := link{Text: caption(o), Href: doAddress(o.ID, subject, item.text(subject)), Dialog: fitsDialog(o)}
		if slices.Contains(removals, name) {
			action.Style = "danger"
		}
		actions = append(actions, action)
	}
	return first(actions, func(l link) bool { return l.Style == "" })
}

// dialogFields is the most fields that a form has which opens over a page.
const dialogFields = 4

// fitsDialog reports whether an operation's form is short, and leads on to a page.
func fitsDialog(o *op.Operation) bool {
	return o.Output != nil && len(o.Input.Fields) <= dialogFields && verb(o) != "merge" && !hasSecret(o)
}

// groupActions gives a page what the visitor may do to a group as a whole.
func (v *visit) groupActions(g *group, p *page) {
	var create []link
	for _, o := range g.operations {
		switch name := verb(o); {
		case o == g.list || len(o.PathFields()) > 0 || !v.offered(o, nil):
		case name == "create":
			create = []link{{Text: g.heading(o), Href: doAddress(o.ID), Style: "primary"}}
		case name == "export":
			p.Actions = append(p.Actions, link{Text: caption(o), Href: address("do/"+o.ID, v.selected(g, v.r.URL.Query()))})
		default:
			p.Actions = append(p.Actions, link{Text: control.Capitalize(strings.TrimPrefix(caption(o), "Set ")), Href: doAddress(o.ID)})
		}
	}
	p.Actions = append(p.Actions, create...)
}
