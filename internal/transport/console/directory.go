package console

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// This file is how pages show names and never ids. A visit is the
// [control.Directory] of its own forms.

// pageOf returns the address of the item with an id, or "" if the visitor has none.
func (v *visit) pageOf(id string) string {
	if g := v.groups.owning(id); g != nil && g.get != nil && v.may(g.get.ID) && !v.names[id].missing {
		return address(g.path+"/"+id, nil)
	}
	return ""
}

// A name is what people call something that has an id.
type name struct {
	text, detail string
	// missing is set if it is gone, or not the visitor's to see.
	missing bool
}

// idCell presents what an id names, or returns nil if people have no word for it.
// The name is put in by nameAll, so that a page looks all of its ids up together.
func (v *visit) idCell(id string) *cell {
	if id != op.SystemAccount && v.groups.owning(id) == nil {
		return nil
	}
	c := &cell{Kind: "text"}
	if v.unnamed == nil {
		v.unnamed = map[string][]*cell{}
	}
	v.unnamed[id] = append(v.unnamed[id], c)
	return c
}

// nameAll gives the cells that idCell has made their names and links.
func (v *visit) nameAll() {
	unnamed := v.unnamed
	v.unnamed = nil
	v.learn(slices.Collect(maps.Keys(unnamed)))
	for id, cells := range unnamed {
		for _, c := range cells {
			if c.Text, c.Href = v.names[id].text, cmp.Or(c.Href, v.pageOf(id)); v.names[id].missing {
				c.Kind = "muted"
			}
		}
	}
}

// pageSize is the most items that a list gives at once.
const pageSize = 100

// learn looks up the names of those ids that it has not met.
func (v *visit) learn(ids []string) {
	if v.names == nil {
		v.names = map[string]name{op.SystemAccount: {text: op.SystemUsername}}
	}
	wanted := map[*group][]string{}
	for _, id := range ids {
		if _, known := v.names[id]; !known {
			g := v.groups.owning(id)
			wanted[g] = append(wanted[g], id)
		}
	}
	for g, ids := range wanted {
		unknown := name{text: "unavailable", missing: true}
		switch {
		case g == nil:
		case g.Name == "requests" || g.Name == "jobs":
			unknown = name{text: "View the " + g.noun()}
		case g.Name == schema.Accounts:
			unknown.text = "former member"
			v.remember(v.members())
		default:
			unknown.text = "unavailable " + g.noun()
			v.remember(v.optionsOf(g, v.fetch(g, ids), false))
		}
		for _, id := range ids {
			v.names[id] = cmp.Or(v.names[id], v.unsaved[id], unknown)
		}
	}
}

func (v *visit) remember(options []control.Option) {
	for _, o := range options {
		v.names[o.Value] = name{text: o.Text, detail: o.Detail}
	}
}

// fetch returns those of a group's items that have the ids, as far as it can find
// them. Deleted records are among them.
func (v *visit) fetch(g *group, ids []string) (found []object) {
	switch {
	case g.list == nil:
	case g.isKind():
		for some := range slices.Chunk(ids, pageSize) {
			filter := "id:in:" + strings.Join(some, ",")
			live := v.items(g, "filter", filter)
			if found = append(found, live...); len(live) < len(some) {
				found = append(found, v.items(g, "filter", filter, "deleted", "true")...)
			}
		}
	case g.list.Input.Lookup("ids") != nil:
		for some := range slices.Chunk(ids, pageSize) {
			found = append(found, v.items(g, "ids", string(schema.Marshal(some)))...)
		}
	default:
		found = v.items(g)
		for _, id := range ids {
			var item object
			if withID(found, id) == nil && g.get != nil && v.may(g.get.ID) && v.read(g.get.ID, values("id", id), &item).Err == nil {
				found = append(found, item)
			}
		}
	}
	return found
}

// withID returns the item that has an id, or nil.
func withID(items []object, id string) object {
	if i := slices.IndexFunc(items, func(item object) bool { return item.text("id") == id }); i >= 0 {
		return items[i]
	}
	return nil
}

// items returns the first page of a group's list.
func (v *visit) items(g *group, pairs ...string) (items []object) {
	text := values(pairs...)
	if g.list.Input.Lookup("limit") != nil && !text.Has("limit") {
		text.Set("limit", strconv.Itoa(pageSize))
	}
	v.try(g.list.ID, text, &items)
	return items
}

// members returns the workspace's accounts, by the names that colleagues know.
func (v *visit) members() (options []control.Option) {
	var members []struct {
		ID, Username, Kind string
		DisplayName        string `json:"display_name"`
	}
	v.try("workspace.members", nil, &members)
	for _, m := range members {
		var details []string
		if m.DisplayName != "" {
			details = append(details, m.Username)
		}
		if m.ID == v.who.AccountID {
			details = append(details, "you")
		} else if m.Kind == "agent" {
			details = append(details, "agent")
		}
		options = append(options, control.Option{Value: m.ID, Text: cmp.Or(m.DisplayName, m.Username), Alias: m.Username, Detail: strings.Join(details, " · ")})
	}
	return options
}

// mostDetails is how many of a record's values tell it from its namesakes.
const mostDetails = 3

// optionsOf returns items as a picker offers them.
func (v *visit) optionsOf(g *group, items []object, withDetails bool) []control.Option {
	options, details := make([]control.Option, len(items)), make([][]*cell, len(items))
	for i, item := range items {
		options[i] = control.Option{Value: item.text("id"), Text: v.titleOf(g, item)}
		if g.Name == schema.Files {
			options[i].Detail = size(as[int64](item["size"])) + " · " + v.moment(as[time.Time](item["created_at"])).Text
		} else if withDetails {
			details[i] = v.details(g, item)
		}
	}
	if withDetails {
		v.nameAll()
	}
	for i, cells := range details {
		var texts []string
		for _, c := range cells {
			texts = append(texts, c.Text)
		}
		options[i].Detail = cmp.Or(options[i].Detail, strings.Join(texts, " · "))
	}
	return options
}

// details returns a record's first few short values, and when it was added.
func (v *visit) details(g *group, item object) (cells []*cell) {
	for _, f := range v.recordFields(g) {
		if f.Name == v.titleField(g) || !isTelling(f) || f.Type == schema.Array || len(cells) == mostDetails {
			continue
		}
		if c := v.cellOf(f, item); c != nil {
			cells = append(cells, c)
		}
	}
	return append(cells, &cell{Text: "added " + v.absolute(as[time.Time](item["created_at"])).Text})
}

// Describe implements [control.Directory]. What is not an id is a name already.
func (v *visit) Describe(id string) control.Option {
	if prefixOf(id) == "" && id != op.SystemAccount {
		return control.Option{Value: id, Text: id}
	}
	v.learn([]string{id})
	return control.Option{Value: id, Text: v.names[id].text, Detail: v.names[id].detail}
}

// SearchAddress implements [control.Directory].
func (v *visit) SearchAddress(target string) string {
	return address("-/options", v.pinned(values("target", target)))
}

// UploadAddress implements [control.Directory].
func (v *visit) UploadAddress() string {
	if !v.may("files.upload") {
		return ""
	}
	return address("-/upload", v.pinned(nil))
}

// Named implements [control.Directory].
func (v *visit) Named(target, text string) ([]control.Option, error) {
	found, failure := v.find(target, text, pageSize)
	if failure != nil {
		return nil, failure
	}
	return slices.DeleteFunc(found, func(o control.Option) bool { return !sameName(o.Text, text) && !sameName(o.Alias, text) }), nil
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " "))
}

// find returns what a target has for some typed words: first those with exactly that name.
func (v *visit) find(target, query string, limit int) (found []control.Option, failure *fault.Error) {
	text := values("query", query, "limit", strconv.Itoa(limit))
	switch g := v.groups.named(target); {
	case target == schema.Accounts:
		found = slices.DeleteFunc(v.members(), func(o control.Option) bool { return !mentions(query, o.Text, o.Alias) })
	case target == schema.AnyRecord && query == "":
	case target == schema.AnyRecord:
		found, failure = v.findAnyRecord(text)
	case g == nil || g.list == nil:
		failure = v.notFound()
	default:
		found, failure = v.findIn(g, text)
	}
	return first(found, func(o control.Option) bool { return sameName(o.Text, query) }), failure
}

func (v *visit) findIn(g *group, text url.Values) ([]control.Option, *fault.Error) {
	query := text.Get("query")
	searchable := g.list.Input.Lookup("query") != nil
	if !searchable {
		text = values("limit", strconv.Itoa(pageSize))
	}
	var items []object
	if failure := v.read(g.list.ID, text, &items).Err; failure != nil {
		return nil, failure
	}
	if !searchable {
		items = slices.DeleteFunc(items, func(item object) bool { return !mentions(query, v.titleOf(g, item)) })
	}
	if g.isKind() && query != "" && v.titleField(g) != "id" { // newer records with more words may have filled the page
		for _, exact := range v.items(g, "filter", v.titleField(g)+":eq:"+query, "limit", text.Get("limit")) {
			if withID(items, exact.text("id")) == nil {
				items = append(items, exact)
			}
		}
	}
	return v.optionsOf(g, items, g.isKind()), nil
}

func (v *visit) findAnyRecord(text url.Values) (found []control.Option, _ *fault.Error) {
	var hits []hit
	if failure := v.read("records.search", text, &hits).Err; failure != nil {
		return nil, failure
	}
	for _, g := range v.groups.kinds() {
		var items []object
		for _, h := range hits {
			if h.Kind == g.Name {
				items = append(items, h.Data)
			}
		}
		for _, option := range v.optionsOf(g, items, true) {
			option.Detail = label(g.noun()) + " · " + option.Detail
			found = append(found, option)
		}
	}
	return found, nil
}

// first returns the items that match, and then the others, each in their order.
func first[T any](items []T, match func(T) bool) []T {
	matching := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
	return append(matching, slices.DeleteFunc(items, match)...)
}
