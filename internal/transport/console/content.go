package console

import (
	"cmp"
	"slices"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func contentArea() area {
	hasStatus := func(_ *visit, item object) bool { return item.text("status") == "published" || item.has("publish_at") }
	return area{
		entries: []entry{{menu: filesMenu, section: "forms"}},
		columns: map[string][]string{"forms.list": {"name", "kind", "url", "created_at"}, "*.revisions": {"revision", "status", "slug", "account_id", "publish_at"}},
		offers:  map[string]offerHook{"*.unpublish": hasStatus, "*.revert": never},
		rows:    map[string]rowHook{"*.revisions": (*visit).offerRevert},
		items:   map[string]itemHook{"*.get": (*visit).linkToPublic},
		forms:   map[string]formHook{"forms.create": (*visit).publicFormForm, "forms.update": (*visit).publicFormForm},
	}
}

func (v *visit) offerRevert(r *row, revision object) {
	id := as[object](revision["record"]).text("id")
	if g := v.groups.owning(id); g != nil && v.may(g.Name+".revert") {
		r.Actions = []link{v.dialog("Revert to this", g.Name+".revert", "id", id, "revision", revision.text("revision"))}
	}
}

func (v *visit) linkToPublic(p *page, body *itemPage) {
	if g := body.group; g.isOwn() && g.has("publish") {
		if p.Badge = cmp.Or(p.Badge, badge(body.item.text("status"))); body.item.text("status") == "published" {
			p.Actions = slices.Insert(p.Actions, 0, link{Text: "Public list", Href: "/public/" + v.who.Slug + "/" + g.Name, Style: "quiet"})
		}
	}
}

// publicFormForm first asks for the kind, and then has its fields to tick and to fix.
func (v *visit) publicFormForm(d *draft) {
	kind := d.query.Get("kind")
	if d.query.Has("id") {
		saved, _ := v.lookUp(v.groups.named("forms"), "id", d.query.Get("id"))
		kind = saved.text("kind")
	}
	g := v.groups.named(kind)
	if !g.isKind() || v.usableOp(kind+".create") == nil {
		d.remove("name", "fields", "fixed", "redirect_url", "rate_limit")
		d.submit, d.ahead = "Next", func(args schema.Args) string { return doAddress(d.o.ID, "kind", as[string](args["kind"])) }
		return
	}
	d.settle("kind")
	fixed, labels := &schema.Field{Name: "fixed", Type: schema.Object}, map[string]string{}
	var askable []string
	for _, f := range v.fieldsOf(g, v.Catalog.ByID(kind+".create").Input) {
		if item := cmp.Or(f.Items, f); item.RefersTo == "" && item.Type != schema.Object && f.Name != "external_id" {
			askable, labels[f.Name] = append(askable, f.Name), control.FieldLabel(f)
		}
		f = f.Clone()
		f.Required, f.Doc, fixed.Fields = false, "", append(fixed.Fields, f)
	}
	asked := d.change("fields", func(f *schema.Field) { f.Doc, f.Items = "", &schema.Field{Type: schema.String, Enum: askable} })
	asked.Label, asked.Labels = "It asks for", labels
	d.add(fixed).Label = "Every record also gets"
	d.folded = []string{"fixed", "rate_limit"}
}
