package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A group is the operations that share the first half of their ids, and what
// the console makes of them: a page for the list, and one for each item.
type group struct {
	Name       string
	operations []*op.Operation
	list, get  *op.Operation
	// path is where its pages are under [Root].
	path string
	// prefix begins the ids of its items, as the examples of its operations show.
	prefix string
}

type groups []*group

// prefixes are those of the groups whose examples name an item in another way.
var prefixes = map[string]string{"accounts": "acc"}

// groupsOf sorts a catalogue into groups. A kind whose name is taken by one of the
// console's own paths gets a longer path.
func groupsOf(catalog *op.Catalog, taken map[string]bool) (all groups) {
	byName := map[string]*group{}
	for _, o := range catalog.All() {
		if !o.Offered(op.Console) {
			continue
		}
		g := byName[o.Group()]
		if g == nil {
			g = &group{Name: o.Group(), path: o.Group(), prefix: prefixes[o.Group()]}
			all, byName[g.Name] = append(all, g), g
		}
		switch g.operations = append(g.operations, o); {
		case verb(o) == "list" && o.Paged:
			g.list = o
		case verb(o) == "get" && o.Kind == op.KindQuery:
			g.get = o
		}
		if subjectField(o) == "id" {
			g.prefix = cmp.Or(g.prefix, prefixOf(as[object](json.RawMessage(o.Example)).text("id")))
		}
	}
	for _, g := range all.kinds() {
		if taken[g.Name] && g.isOwn() {
			g.path += "-records"
		}
	}
	return all
}

// kinds returns the groups that are kinds of record.
func (all groups) kinds() groups {
	return slices.DeleteFunc(slices.Clone(all), func(g *group) bool { return !g.isKind() })
}

// at returns the group whose pages are under a path, or nil.
func (all groups) at(path string) *group {
	return all.find(func(g *group) bool { return g.path == path })
}

func (all groups) find(match func(*group) bool) *group {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func (all groups) named(name string) *group {
	return all.find(func(g *group) bool { return g.Name == name })
}

// owning returns the group whose item has the id, or nil.
func (all groups) owning(id string) *group {
	prefix := prefixOf(id)
	return all.find(func(g *group) bool { return prefix != "" && g.prefix == prefix })
}

// prefixOf returns "con" for a contact's id, and "" for what is not an id.
func prefixOf(id string) string {
	if !ids.Valid(id) {
		return ""
	}
	return ids.Prefix(id)
}

// isKind reports whether the group is a kind of business record.
func (g *group) isKind() bool {
	return g != nil && g.list != nil && g.get != nil && g.list.Input.Lookup("deleted") != nil && g.has("aggregate")
}

// isOwn reports whether the group is a kind that the workspace has defined.
func (g *group) isOwn() bool { return g.isKind() && g.get.Module == op.Custom }

func (g *group) has(name string) bool {
	return slices.ContainsFunc(g.operations, func(o *op.Operation) bool { return verb(o) == name })
}

// titles are the names that people know some groups by.
var titles = map[string]string{
	"audit": "Audit log", "grants": "Connected apps", "operations": "API reference", "errors": "Error reference",
}

func (g *group) title() string { return cmp.Or(titles[g.Name], label(g.Name)) }

// noun names one of the group's items.
func (g *group) noun() string {
	if g.isKind() {
		_, noun, _ := strings.Cut(strings.TrimPrefix(g.get.Summary, "Get "), " ") // Get a time entry.
		return strings.TrimSuffix(noun, ".")
	}
	return strings.ReplaceAll(nouns.Singular(g.Name), "_", " ")
}

func (g *group) address() string { return Root + g.path }

func verb(o *op.Operation) string { return strings.TrimPrefix(o.ID, o.Group()+".") }

// subjectField names the input that says which item an operation acts on, or is
// empty for one that acts on the whole group.
func subjectField(o *op.Operation) string {
	if fields := o.PathFields(); len(fields) == 1 {
		return fields[0]
	}
	return ""
}

// transitive are the verbs whose headings name the item too.
var transitive = []string{
	"update", "delete", "restore", "purge", "revoke", "merge", "convert", "archive", "undo", "cancel", "add",
	"issue", "void", "credit", "send", "run", "test", "pause", "resume", "publish", "unpublish",
}

// heading names what an operation does: Edit contact, Rotate secret.
func (g *group) heading(o *op.Operation) string {
	switch name := verb(o); {
	case o.Kind == op.KindTool:
		return label(o.Group()) + ": " + label(name)
	case name == "create":
		return "New " + g.noun()
	case name == "list":
		return g.title()
	case slices.Contains(transitive, name):
		return caption(o) + " " + g.noun()
	case name == "import" || name == "export":
		return caption(o) + " " + strings.ToLower(g.title())
	default:
		return caption(o)
	}
}

// caption is the text of a link to an operation's form.
func caption(o *op.Operation) string {
	if verb(o) == "update" {
		return "Edit"
	}
	return label(verb(o))
}

func label(name string) string { return control.Label(name) }

// titleField names the member by which people know a group's items.
func (v *visit) titleField(g *group) string {
	if g.isKind() {
		return cmp.Or(v.kind(g).TitleField, g.get.Output.Fields[1].Name)
	}
	return titleMember(g.list.Output.Items)
}

func titleMember(item *schema.Field) string {
	for _, name := range []string{"name", "title", "subject", "client_name", "username", "slug", "url", "tool", "operation", "type"} {
		if item.Lookup(name) != nil {
			return name
		}
	}
	return item.Fields[0].Name
}

// untitled stands for an item whose title is empty.
const untitled = "Untitled"

// titleOf returns what people call one of a group's items.
func (v *visit) titleOf(g *group, item object) string {
	if field := v.titleField(g); field != "id" && item.has(field) {
		return item.text(field)
	}
	return untitled + " " + g.noun()
}
