package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// An itemPage is the body of one item's page.
type itemPage struct {
	group *group
	item  object

	// Facts and Attachments stand at the side, and the rest beside them.
	Facts        []fact
	Attachments  *attachments
	Conversation *conversation
	Cards        []card
	Timeline     *timeline
	// Additions lead to the first related record of each kind that has no card yet.
	Additions []link
	// Document is the address of a PDF to show.
	Document string
}

func (v *visit) item() *fault.Error {
	g, id := v.groups.at(v.r.PathValue("group")), v.r.PathValue("id")
	if g == nil || g.get == nil || g.list == nil || subjectField(g.get) == "" {
		return v.notFound()
	}
	if g.isKind() && (id == boardLayout.name || id == reportLayout.name) {
		return v.records(g, map[string]layout{boardLayout.name: boardLayout, reportLayout.name: reportLayout}[id])
	}
	item, failure := v.liveOrDeleted(g, id)
	if failure != nil {
		return failure
	}
	body := &itemPage{group: g, item: item, Cards: v.ownLists(g, id)}
	p := page{Title: v.titleOf(g, item), Section: g.Name, Actions: v.itemActions(g, item), Body: body}
	if g.list != nil && v.may(g.list.ID) {
		p.Up = &link{Text: g.title(), Href: g.address()}
	}
	v.describeItem(body)
	switch {
	case item.has("deleted_at"):
		p.Badge = badge("deleted")
	case g.isKind():
		hasRelated := v.addRelated(body)
		body.Timeline, body.Attachments = v.timeline(id, hasRelated), v.attachments(g, id)
	}
	if v.may("audit.list") {
		by := "subject_id"
		if g.Name == schema.Accounts {
			by = "account"
		}
		p.Actions = slices.Insert(p.Actions, 0, link{Text: "Audit log", Href: address("audit", values(by, id)), Style: "quiet"})
	}
	for _, adjust := range hooks(v, g.get, func(a area) map[string]itemHook { return a.items }) {
		adjust(v, &p, body)
	}
	return v.show("item", p)
}

// describeItem gives a page its item's values. A list of objects gets a card to itself.
func (v *visit) describeItem(body *itemPage) {
	g, item := body.group, body.item
	if !g.isKind() {
		body.Facts = v.facts(g.get.Output.Fields, item, v.titleField(g))
		return
	}
	editable := v.editable(g)
	for _, f := range membersOf(v.recordFields(g), item) {
		value := v.cellOf(f, item)
		switch {
		case f.Name == v.titleField(g) || f.Name == "id" || f.Name == "version" || f.Name == "currency":
		case value != nil && value.Table != nil:
			body.Cards = slices.Insert(body.Cards, 0, card{Title: control.FieldLabel(f), Table: value.Table, field: f.Name})
		case fieldNamed(editable, f.Name) != nil && !item.has("deleted_at"):
			edit := v.dialog("", g.Name+".update", "id", item.text("id"), onlyParam, f.Name)
			body.Facts = append(body.Facts, fact{Label: control.FieldLabel(f), Value: value, Edit: edit.Href, field: f.Name})
		case value != nil:
			body.Facts = append(body.Facts, fact{Label: control.FieldLabel(f), Value: value, field: f.Name})
		}
	}
}

// hide takes fields off the page.
func (body *itemPage) hide(fields ...string) {
	body.Facts = slices.DeleteFunc(body.Facts, func(f fact) bool { return slices.Contains(fields, f.field) })
	body.Cards = slices.DeleteFunc(body.Cards, func(c card) bool { return slices.Contains(fields, c.field) })
}

// ID is the item's id, which its page offers to copy.
func (body *itemPage) ID() string { return body.item.text("id") }

// Known returns the facts that have a value, and Blank the fields that could be given one.
func (body *itemPage) Known() []fact {
	return slices.DeleteFunc(slices.Clone(body.Facts), func(f fact) bool { return f.Value == nil })
}

// Blank is the counterpart of [itemPage.Known].
func (body *itemPage) Blank() []fact {
	return slices.DeleteFunc(slices.Clone(body.Facts), func(f fact) bool { return f.Value != nil })
}

// liveOrDeleted finds an item. A deleted record is only in its list, and is
// looked for there first, so that showing it does not count as a failure.
func (v *visit) liveOrDeleted(g *group, id string) (object, *fault.Error) {
	var deleted []object
	if g.isKind() && prefixOf(id) == g.prefix && v.try(g.list.ID, values("deleted", "true", "filter", "id:eq:"+id), &deleted) && len(deleted) > 0 {
		return deleted[0], nil
	}
	return v.lookUp(g, subjectField(g.get), id)
}

// cardRows is how much of a list is shown as a part of a page.
const cardRows = 10

// cardOf shows the start of a list, and reports whether it could be read. The address
// all leads to the rest.
func (v *visit) cardOf(title string, o *op.Operation, all string, text url.Values, columns ...string) (card, bool) {
	var items []object
	if o.Input.Lookup("limit") != nil {
		text = changed(text, "limit", count(cardRows))
	}
	ok := v.try(o.ID, text, &items)
	c := card{Title: title, Table: v.tableOf(o, items, columns...)}
	if c.Table.Empty.Text = "None yet."; len(items) >= cardRows {
		c.Links = []link{{Text: "See all", Href: all}}
	}
	return c, ok
}

// ownLists shows the lists that belong to an item, such as a webhook's deliveries.
func (v *visit) ownLists(g *group, id string) (cards []card) {
	for _, o := range g.operations {
		if o.Paged && subjectField(o) == "id" && v.offered(o, nil) {
			if c, ok := v.cardOf(caption(o), o, doAddress(o.ID, "id", id), values("id", id)); ok {
				cards = append(cards, c)
			}
		}
	}
	return cards
}

// addRelated gives a page the records that refer to its own. It reports whether any of
// them is of a kind whose history the timeline can take in.
func (v *visit) addRelated(body *itemPage) (found bool) {
	g, id := body.group, body.ID()
	for _, other := range v.groups.kinds() {
		if other.Name == timelineKind || !v.may(other.list.ID) {
			continue
		}
		references := slices.DeleteFunc(v.recordFields(other), func(f *schema.Field) bool {
			target := cmp.Or(f.RefersTo, cmp.Or(f.Items, f).RefersTo)
			return target != g.Name && target != schema.AnyRecord
		})
		for _, f := range references {
			by, filter := "", values("filter", f.Name+":eq:"+id)
			if len(references) > 1 || other == g {
				by = ", by " + strings.ToLower(control.FieldLabel(f))
			}
			c, ok := v.cardOf(other.title()+by, other.list, address(other.path, filter), filter)
			add := link{Text: "Add", Href: doAddress(other.Name+".create", f.Name, id, backParam, v.r.URL.Path)}
			create := v.usableOp(other.Name + ".create")
			adds := create != nil && v.offered(create, body.item) && fieldNamed(v.editable(other), f.Name) != nil && f.Items == nil
			switch {
			case !ok:
			case len(c.Table.Rows) > 0:
				c.Table.keep(func(c column) bool { return c.field.Name != f.Name && c.field.Name != "created_at" }, 4)
				if adds {
					c.Links = append(c.Links, add)
				}
				body.Cards, found = append(body.Cards, c), found || f.RefersTo != schema.AnyRecord
			case adds && f.RefersTo == g.Name:
				add.Text = "New " + other.noun() + by
				body.Additions = append(body.Additions, add)
			}
		}
	}
	return found
}
