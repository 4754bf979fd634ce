package op

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/schema"
)

// A Catalog is every operation that the program has, or that one workspace has;
// see [Catalog.Overlay]. It never changes, and is safe for concurrent use.
type Catalog struct {
	declared     []*Operation
	byID, byName map[string]*Operation
	overlay
}

// NewCatalog checks the declarations, each alone and against the others, and
// reports all that is wrong with them.
func NewCatalog(operations ...*Operation) (*Catalog, error) {
	c := &Catalog{declared: operations, byID: map[string]*Operation{}, byName: map[string]*Operation{}}
	routes := map[string]string{}
	var problems []error
	for _, o := range operations {
		found := o.mistakes()
		if other := c.byName[o.Name()]; other != nil {
			found = append(found, "has the MCP name of "+other.ID)
		}
		if other, taken := routes[o.Route]; taken && o.Route != "" {
			found = append(found, "has the route of "+other)
		}
		for _, mistake := range found {
			problems = append(problems, fmt.Errorf("operation %s %s", o.ID, mistake))
		}
		c.byID[o.ID], c.byName[o.Name()], routes[o.Route] = o, o, o.ID
	}
	return c, errors.Join(problems...)
}

// All returns the operations in the order declared. The slice is shared.
func (c *Catalog) All() []*Operation {
	if c.all == nil {
		return c.declared
	}
	return c.all()
}

// ByID returns the operation with the id, or nil.
func (c *Catalog) ByID(id string) *Operation {
	group, _, _ := strings.Cut(id, ".")
	if c.own[group] != nil {
		return c.ownOperation(group, id)
	}
	return c.adapt(c.byID[id])
}

// ByName returns the operation with the MCP name, or nil.
func (c *Catalog) ByName(name string) *Operation {
	for i := 0; i < len(name) && len(c.own) > 0; i++ {
		if group := name[:i]; name[i] == '_' && c.own[group] != nil {
			if o := c.ownOperation(group, group+"."+name[i+1:]); o != nil {
				return o
			}
		}
	}
	if o := c.byName[name]; o != nil {
		return c.ByID(o.ID)
	}
	return nil
}

var mention = regexp.MustCompile(`\b\w+\.\w+\b`)

// Reword returns prose in the terms of an interface. Declarations mention
// operations by id, and a model over MCP knows them only by name.
func (c *Catalog) Reword(prose string, on Interface) string {
	if on != MCP {
		return prose
	}
	return mention.ReplaceAllStringFunc(prose, func(word string) string {
		if o := c.ByID(word); o != nil {
			return o.Name()
		}
		return word
	})
}

var idPattern = regexp.MustCompile(`^[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*$`)

// mistakes lists what is wrong with one declaration.
func (o *Operation) mistakes() []string {
	var found []string
	need := func(ok bool, mistake string) {
		if !ok {
			found = append(found, mistake)
		}
	}
	method, path := o.Endpoint()
	need(idPattern.MatchString(o.ID) && len(o.ID) <= 40, "needs an id of the form group.verb, of at most 40 characters")
	need(o.Summary != "", "needs a summary")
	need(o.Example != "", "needs an example")
	need(strings.HasPrefix(path, "/v1/"), "needs a route under /v1")
	need((method == "GET") == (o.Kind == KindQuery), "must use GET if it is a query, and only then")
	need(!strings.HasPrefix(path, "/v1/admin/") || o.Access >= Admins, "is under /v1/admin but open to others")
	need(o.Scope == "" || slices.Contains(Scopes(), o.Scope), "has an unknown scope")
	need(o.Input.Type == schema.Object, "must take a struct")
	for _, name := range o.PathFields() {
		field := o.Input.Lookup(name)
		need(field != nil && field.Required, "needs a required field for the wildcard "+name)
	}
	for _, field := range o.Input.Fields {
		if field.Doc == "" {
			found = append(found, "needs a doc tag on "+field.Name)
		}
		if !field.Option && slices.Contains(reserved, field.Name) || o.Args.Lookup(field.Name) != field {
			found = append(found, "has a field whose name is taken: "+field.Name)
		}
	}
	return found
}
