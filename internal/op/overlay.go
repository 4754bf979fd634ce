package op

import (
	"slices"
	"sync"

	"github.com/bureauhq/bureau/internal/schema"
)

// A Model is the kinds of record that a catalogue serves. Package record
// implements it, and gets it back with record.Of.
type Model interface {
	// Version is the [Workspace.SchemaVersion] that the model was read at.
	Version() int64
	// Templates returns one operation for each route that kinds have under
	// /v1/kinds/{kind}/records, with [AnyKind] as the group in its id.
	Templates() []*Operation
}

// AnyKind stands for a kind's name in the id and the route of a template.
const AnyKind = "{kind}"

// A Group is the operations whose ids begin with one name.
type Group struct {
	Name string
	// Operations is called at most once, when one of them is first needed.
	Operations func() []*Operation
}

// Groups divides operations by the first half of their ids.
func Groups(operations []*Operation) []Group {
	var groups []Group
	members := map[string][]*Operation{}
	for _, o := range operations {
		name := o.Group()
		if members[name] == nil {
			groups = append(groups, Group{name, func() []*Operation { return members[name] }})
		}
		members[name] = append(members[name], o)
	}
	return groups
}

// overlay is what a catalogue has on top of the program's declarations.
type overlay struct {
	model  Model
	groups []string
	own    map[string]func() []*Operation
	// adapted maps an operation that has InputFor to its form in this catalogue.
	adapted *sync.Map
	all     func() []*Operation
}

// Overlay returns the catalogue of a workspace that has the model and groups of
// its own. A group hides any of the program's that has the same name, so a later
// release cannot take a name from a workspace.
func (c *Catalog) Overlay(model Model, groups ...Group) *Catalog {
	over := &Catalog{declared: c.declared, byID: c.byID, byName: c.byName}
	over.overlay = overlay{model: model, own: map[string]func() []*Operation{}, adapted: new(sync.Map), all: sync.OnceValue(over.list)}
	for _, g := range groups {
		over.groups, over.own[g.Name] = append(over.groups, g.Name), sync.OnceValue(g.Operations)
	}
	return over
}

// Model returns the model given to [Catalog.Overlay], or nil.
func (c *Catalog) Model() Model { return c.model }

// Own returns the operations of the groups given to [Catalog.Overlay].
func (c *Catalog) Own() []*Operation {
	var all []*Operation
	for _, name := range c.groups {
		all = append(all, c.own[name]()...)
	}
	return all
}

func (c *Catalog) list() []*Operation {
	var all []*Operation
	for _, o := range c.declared {
		if c.own[o.Group()] == nil {
			all = append(all, c.adapt(o))
		}
	}
	return slices.Clip(append(all, c.Own()...))
}

func (c *Catalog) ownOperation(group, id string) *Operation {
	for _, o := range c.own[group]() {
		if o.ID == id {
			return c.adapt(o)
		}
	}
	return nil
}

// InputFor makes the operation's input depend on the workspace's model, as a
// field that lists the kinds does, and returns o. Input must keep the declared
// fields, and may change only their rules.
func (o *Operation) InputFor(input func(c *Catalog, declared *schema.Field) *schema.Field) *Operation {
	o.inputFor = input
	return o
}

// adapt returns an operation, which may be nil, with its input for this catalogue.
func (c *Catalog) adapt(o *Operation) *Operation {
	if o == nil || o.inputFor == nil || c.model == nil {
		return o
	}
	adapted, ok := c.adapted.Load(o)
	if !ok {
		clone := *o
		adapted, _ = c.adapted.LoadOrStore(o, clone.Reshape(o.inputFor(c, o.Input), nil))
	}
	return adapted.(*Operation)
}

// A Declaration is an operation without its function, as a server tells a
// command line of one that only its workspace has.
type Declaration struct {
	Spec   Spec          `json:"spec"`
	Kind   Kind          `json:"kind"`
	Input  *schema.Field `json:"input"`
	Output schema.Type   `json:"output"`
	Paged  bool          `json:"paged"`
}

// Declaration describes the operation. Of its answer it keeps only the type.
func (o *Operation) Declaration() Declaration {
	d := Declaration{Spec: o.Spec, Kind: o.Kind, Input: o.Input, Paged: o.Paged}
	if o.Output != nil {
		d.Output = o.Output.Type
	}
	return d
}

// Operation returns an operation that can be described and bound, but not run.
func (d Declaration) Operation() *Operation {
	o := &Operation{Spec: d.Spec, Kind: d.Kind, Paged: d.Paged}
	if d.Output != schema.Any {
		o.Output = &schema.Field{Type: d.Output, Items: new(schema.Field)}
	}
	if d.Kind == KindTool {
		o.Tool = new(ToolHandler)
	}
	return o.Reshape(d.Input, nil)
}

// Declared returns the program's own operations, whichever workspace's the catalogue is.
func (c *Catalog) Declared() []*Operation { return c.declared }
