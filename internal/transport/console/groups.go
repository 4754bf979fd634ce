package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A group is the operations that share the first half of their ids, and what
// the console makes of them: a page for the list, and one for each item.
type group struct {
	Name       string
	operations []*op.Operation
	list, get  *op.Operation
	// prefix begins the ids of its items, as the examples of its operations show.
	prefix string
}

type groups []*group

// prefixes are those of the groups whose examples name an item in another way.
var prefixes = map[string]string{"accounts": "acc"}

func groupsOf(catalog *op.Catalog) (all groups) {
	for _, o := range catalog.All() {
		if !o.Offered(op.Console) {
			continue
		}
		g := all.named(o.Group())
		if g == nil {
			g = &group{Name: o.Group(), prefix: prefixes[o.Group()]}
			all = append(all, g)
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
	return all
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
	return g != nil && g.list != nil && g.get != nil && g.get.Output.Lookup("custom_fields") != nil
}

// titles are the names that people know some groups by.
var titles = map[string]string{
	"audit": "Audit log", "grants": "Connected apps", "operations": "API reference", "errors": "Error reference",
}

func (g *group) title() string { return cmp.Or(titles[g.Name], label(g.Name)) }

// noun names one of the group's items.
func (g *group) noun() string {
	name := strings.ReplaceAll(g.Name, "_", " ")
	if stem, ok := strings.CutSuffix(name, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(name, "s")
}

func (g *group) address() string { return Root + g.Name }

func verb(o *op.Operation) string { return strings.TrimPrefix(o.ID, o.Group()+".") }

// subjectField names the input that says which item an operation acts on, or is
// empty for one that acts on the whole group.
func subjectField(o *op.Operation) string {
	if fields := o.PathFields(); len(fields) == 1 {
		return fields[0]
	}
	return ""
}

// heading names what an operation does: Edit contact, Rotate secret.
func (g *group) heading(o *op.Operation) string {
	switch name := verb(o); {
	case o.Kind == op.KindTool:
		return label(o.Group()) + ": " + label(name)
	case name == "create":
		return "New " + g.noun()
	case slices.Contains([]string{"update", "delete", "restore", "purge", "revoke", "merge", "convert", "archive", "undo", "cancel"}, name):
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

var spellings = map[string]string{
	"id": "ID", "url": "URL", "uri": "URI", "mcp": "MCP", "mime": "type", "sha256": "SHA-256", "http": "HTTP", "pdf": "PDF",
	"ocr": "OCR", "gif": "GIF", "dpi": "DPI", "crm": "CRM", "api": "API",
}

// label turns a field's name into words: Postal code, Company for company_id.
func label(name string) string {
	for _, suffix := range []string{"_id", "_at", "_cents", "_ms"} {
		name = strings.TrimSuffix(name, suffix)
	}
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = cmp.Or(spellings[word], word)
	}
	text := strings.Join(words, " ")
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// titleField returns the member that names an item for people.
func titleField(item *schema.Field) *schema.Field {
	if item.Lookup("custom_fields") != nil {
		return item.Fields[1] // a kind declares it first, after the id
	}
	for _, name := range []string{"name", "client_name", "username", "slug", "url", "tool", "type", "id"} {
		if f := item.Lookup(name); f != nil {
			return f
		}
	}
	return item.Fields[0]
}
