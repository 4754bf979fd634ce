package console

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// inWorkspace gives a page the catalogue, the zone and the currency of the visitor's
// workspace.
func inWorkspace(h pageFunc) pageFunc {
	return func(v *visit) *fault.Error {
		catalog, failure := v.Invoker.CatalogOf(v.r.Context(), v.origin)
		if failure != nil {
			return failure
		}
		v.Catalog, v.groups, v.zone, v.currency = catalog, groupsOf(catalog, v.taken), v.who.Zone(), v.who.Currency
		v.fields, v.kinds = map[*group][]*schema.Field{}, map[*group]kindModel{}
		return h(v)
	}
}

const customPrefix = "custom_fields."

// fieldsOf returns the members of an operation's input or output as controls and
// cells need them: each custom field by itself, and with the workspace's choices.
func (v *visit) fieldsOf(g *group, shape *schema.Field) (fields []*schema.Field) {
	for _, f := range shape.Fields {
		if f.Name == "custom_fields" && g.isKind() {
			fields = append(fields, v.customFields(g)...)
			continue
		}
		f = v.refine(g, f)
		for _, a := range v.areas {
			if choices := a.choices[g.Name+"."+f.Name]; choices != nil && f.Enum == nil {
				f.Enum = choices(v)
			}
		}
		fields = append(fields, f)
	}
	return fields
}

// refine returns a field with what its name implies, where its declaration is silent:
// that company_id names a company, or that amount_cents is money.
func (v *visit) refine(g *group, declared *schema.Field) *schema.Field {
	f := declared.Clone()
	for i, member := range f.Fields {
		f.Fields[i] = v.refine(g, member)
	}
	if f.Items != nil && f.Items.Fields != nil {
		f.Items = v.refine(g, f.Items)
	}
	if f.Type == schema.Boolean && g.isOwn() {
		return control.AsMenu(f) // so that it can be left empty
	}
	if f.RefersTo != "" || f.Format != "" || f.Enum != nil || g.isOwn() && g.get.Output.Lookup(f.Name) != nil {
		return f
	}
	noun, isID := strings.CutSuffix(f.Name, "_id")
	switch {
	case f.Type == schema.Integer && strings.HasSuffix(f.Name, "_cents"):
		f.Format = schema.Money
	case f.Type != schema.String:
	case f.Name == "account" || isID && (noun == "account" || noun == "assignee"):
		f.RefersTo = schema.Accounts
	case isID && (noun == "record" || noun == "subject"):
		f.RefersTo = schema.AnyRecord
	case isID && noun == "duplicate":
		f.RefersTo = g.Name
	case isID:
		if kind := v.groups.kinds().find(func(other *group) bool { return other.noun() == noun }); kind != nil {
			f.RefersTo = kind.Name
		}
	}
	return f
}

// customFields returns the fields that a built-in kind has been given, under their paths.
func (v *visit) customFields(g *group) (fields []*schema.Field) {
	for _, d := range v.kind(g).Fields {
		if strings.HasPrefix(d.Path, customPrefix) {
			fields = append(fields, d.schema())
		}
	}
	return fields
}

// recordFields returns all that a kind's records show, but for their bookkeeping.
func (v *visit) recordFields(g *group) []*schema.Field {
	if v.fields[g] == nil {
		v.fields[g] = slices.DeleteFunc(v.fieldsOf(g, g.get.Output), func(f *schema.Field) bool {
			return f.Name == "id" || f.Name == "version" || f.Name == "deleted_at" || f.Type == schema.Object && f.Omittable
		})
	}
	return slices.Clone(v.fields[g])
}

// editable returns the fields of a kind that the visitor may change.
func (v *visit) editable(g *group) []*schema.Field {
	update := v.usableOp(g.Name + ".update")
	if update == nil {
		return nil
	}
	return slices.DeleteFunc(v.fieldsOf(g, update.Input), func(f *schema.Field) bool { return f.Option || f.Name == "id" })
}

// usableOp returns an operation if the visitor may call it, and otherwise nil.
func (v *visit) usableOp(id string) *op.Operation {
	if !v.may(id) {
		return nil
	}
	return v.Catalog.ByID(id)
}

func fieldNamed(fields []*schema.Field, name string) *schema.Field {
	return (&schema.Field{Fields: fields}).Lookup(name)
}
