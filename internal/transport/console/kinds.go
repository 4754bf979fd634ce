package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func kindsArea() area {
	return area{
		home:   (*visit).myOwnRecords,
		routes: map[string]pageFunc{"GET kinds": (*visit).listKinds, "GET kinds/{name}": (*visit).editKind},
		forms: map[string]formHook{
			"kinds.create": (*visit).newKindForm, "kinds.update": (*visit).kindForm,
			"custom_fields.create": (*visit).newFieldForm, "custom_fields.update": (*visit).fieldForm,
		},
	}
}

// myOwnRecords lists the visitor's work in each of the workspace's own kinds that has an account and a status.
func (v *visit) myOwnRecords() (cards []card) {
	for _, g := range v.groups.kinds() {
		if g.isOwn() && v.ownerField(g) != nil && v.unfinished(g) != nil {
			cards = append(cards, v.myWork(g, "")...)
		}
	}
	return withRows(cards)
}

// A kindModel is a kind as kinds.get describes it.
type kindModel struct {
	Name, About string
	TitleField  string `json:"title_field"`
	BuiltIn     bool   `json:"built_in"`
	Fields      []fieldModel
}

type fieldModel struct {
	ID, Name, Path, Type, About     string
	Choices                         []string
	RefersTo                        string `json:"refers_to"`
	Required, Unique, Indexed, Many bool
}

// kind describes a group that is a kind of record.
func (v *visit) kind(g *group) kindModel {
	model, known := v.kinds[g]
	if !known {
		v.try("kinds.get", values("name", g.Name), &model)
		v.kinds[g] = model
	}
	return model
}

// fieldSchemas are the values of the types of field that are no plain text.
var fieldSchemas = map[string]schema.Field{
	"number": {Type: schema.Number}, "money": {Type: schema.Integer, Format: schema.Money}, "boolean": {Type: schema.Boolean},
	"long_text": {Format: schema.Text}, "date": {Format: schema.Date}, "time": {Format: schema.DateTime},
	"email": {Format: schema.Email}, "phone": {Format: schema.Phone}, "url": {Format: schema.URL},
	"account": {RefersTo: schema.Accounts}, "file": {RefersTo: schema.Files},
}

// schema returns the field as controls and cells need it, under its path.
func (m fieldModel) schema() *schema.Field {
	f := new(fieldSchemas[m.Type])
	if f.Type == schema.Any {
		f.Type = schema.String
	}
	if f.Enum, f.RefersTo = m.Choices, cmp.Or(f.RefersTo, m.RefersTo); m.Many {
		f = &schema.Field{Type: schema.Array, Items: f}
	} else if f.Type == schema.Boolean {
		f = control.AsMenu(f)
	}
	f.Name, f.Doc = m.Path, m.About
	return f
}

func kindAddress(name string) string { return address("kinds/"+name, nil) }

func (v *visit) listKinds() *fault.Error {
	var live, deleted []kindModel
	if failure := v.read("kinds.list", nil, &live).Err; failure != nil {
		return failure
	}
	t := &table{Columns: []column{{Text: "Name"}, {Text: "About"}, {Text: "Fields", Number: true}, {Text: "Defined by"}}}
	for _, k := range first(live, func(k kindModel) bool { return !k.BuiltIn }) {
		t.Rows = append(t.Rows, row{Cells: []*cell{
			{Kind: "text", Text: label(k.Name), Href: kindAddress(k.Name)}, textCell(k.About),
			{Kind: "number", Text: count(int64(len(k.Fields)))}, badge(map[bool]string{true: "Bureau", false: "you"}[k.BuiltIn]),
		}})
	}
	p := page{Title: "Kinds", Lead: "The kinds of record in this workspace, and their fields.", Section: "kinds"}
	if v.may("kinds.create") {
		p.Actions = []link{{Text: "New kind", Href: doAddress("kinds.create"), Style: "primary"}}
		v.try("kinds.list", values("deleted", "true"), &deleted)
	}
	for _, k := range deleted {
		t.Rows = append(t.Rows, row{
			Cells: []*cell{textCell(label(k.Name)), textCell(k.About), nil, badge("deleted")}, Actions: []link{v.button("Restore", "kinds.restore", "name", k.Name)},
		})
	}
	p.Body = []card{{Table: t}}
	return v.show("cards", p)
}

func (v *visit) editKind() *fault.Error {
	var k kindModel
	if failure := v.read("kinds.get", values("name", v.r.PathValue("name")), &k).Err; failure != nil {
		return failure
	}
	p := page{Title: label(k.Name), Lead: control.Capitalize(k.About), Section: "kinds", Up: &link{Text: "Kinds", Href: Root + "kinds"}}
	if g := v.groups.named(k.Name); g.isKind() && v.may(g.list.ID) {
		p.Actions = []link{{Text: "Open the records", Href: g.address()}}
	}
	if !k.BuiltIn && v.may("kinds.update") {
		p.Actions = append(p.Actions, v.dialog("Edit", "kinds.update", "name", k.Name), link{Text: "Delete", Href: doAddress("kinds.delete", "name", k.Name), Style: "danger", Dialog: true})
	}
	fields := card{Title: "Fields", Table: &table{Columns: []column{{Text: "Name"}, {Text: "Type"}, {Text: "Rules"}, {Text: "About"}}}}
	if v.may("custom_fields.create") {
		fields.Links = []link{{Text: "Add field", Href: doAddress("custom_fields.create", "kind", k.Name, backParam, v.here()), Style: "primary"}}
	}
	for _, f := range k.Fields {
		r := row{Cells: []*cell{{Kind: "code", Text: f.Name}, textCell(f.typeText()), f.rules(), {Kind: "long", Text: f.About}}}
		if f.ID != "" && v.may("custom_fields.update") {
			r.Actions = []link{{Text: "Edit", Href: doAddress("custom_fields.update", "id", f.ID, backParam, v.here())}, v.dialog("Remove", "custom_fields.delete", "id", f.ID)}
		}
		fields.Table.Rows = append(fields.Table.Rows, r)
	}
	p.Body = []card{fields}
	return v.show("cards", p)
}

func (m fieldModel) typeText() string {
	detail := cmp.Or(strings.Join(m.Choices, ", "), strings.ReplaceAll(m.RefersTo, schema.AnyRecord, "any record"))
	return strings.TrimSuffix(control.ChoiceLabel(m.Type)+": "+detail, ": ")
}

func (m fieldModel) rules() *cell {
	rules := &cell{Kind: "phrase"}
	for i, isSet := range []bool{m.Required, m.Unique, m.Indexed, m.Many} {
		if isSet {
			rules.Items = append(rules.Items, badge([]string{"required", "unique", "indexed", "a list"}[i]))
		}
	}
	return rules
}

func (v *visit) kindNames() (names []string) {
	for _, g := range v.groups.kinds() {
		names = append(names, g.Name)
	}
	return names
}

func (v *visit) newKindForm(d *draft) {
	d.note, d.folded = "Start from a preset, or give a name and some fields. More can be added later.", []string{"singular", "title_field"}
	d.change("name", func(f *schema.Field) { f.Doc = "A plural, such as Time entries." })
	d.finish = func(args schema.Args) []fault.FieldError {
		respell(args, "name", "singular", "title_field")
		if fields := as[[]schema.Args](args["fields"]); fields != nil {
			for _, field := range fields {
				respellField(field, true)
			}
			args["fields"] = schema.Marshal(fields)
		}
		return nil
	}
	d.change("fields", func(f *schema.Field) {
		f.Doc, f.Items = "", f.Items.Clone()
		f.Items.Fields = slices.DeleteFunc(slices.Clone(f.Items.Fields), func(part *schema.Field) bool { return part.Name == "about" || part.Name == "default" })
		f.Items = f.Items.WithEnum("refers_to", v.kindNames())
	})
	d.next = func(result op.Result) string { return kindAddress(as[kindModel](result.Data).Name) }
}

func (v *visit) kindForm(d *draft) {
	if g := v.groups.named(d.query.Get("name")); g.isKind() {
		d.change("title_field", func(f *schema.Field) {
			for _, field := range v.kind(g).Fields {
				f.Enum = append(f.Enum, field.Name)
			}
		})
	}
	d.whenEmptied["about"] = schema.Marshal("")
}

func (v *visit) newFieldForm(d *draft) {
	if d.remove("description"); d.query.Has("kind") {
		d.settle("kind")
	}
	d.change("refers_to", func(f *schema.Field) { f.Enum = v.kindNames() })
	d.change("name", func(f *schema.Field) { f.Doc = "Such as Hourly rate." })
	d.finish = func(args schema.Args) []fault.FieldError {
		respellField(args, v.groups.named(cmp.Or(d.query.Get("kind"), as[string](args["kind"]))).isOwn())
		return nil
	}
}

// respell turns the words that a person typed for some inputs into names: time_entries for Time entries.
func respell(args schema.Args, inputs ...string) {
	for _, input := range inputs {
		if words := strings.Fields(strings.ReplaceAll(as[string](args[input]), "-", " ")); len(words) > 0 {
			args[input] = schema.Marshal(strings.ToLower(strings.Join(words, "_")))
		}
	}
}

// respellField also gives a field's name the ending that its type asks for, and that its label leaves out again.
func respellField(field schema.Args, onOwnKind bool) {
	respell(field, "name")
	name, holds := as[string](field["name"]), as[string](field["type"])
	switch isID := holds == "reference" || holds == "account" || holds == "file"; {
	case name == "":
	case holds == "money":
		field["name"] = schema.Marshal(strings.TrimSuffix(name, "_cents") + "_cents")
	case !isID || !onOwnKind || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_ids"):
	case as[bool](field["many"]):
		field["name"] = schema.Marshal(nouns.Singular(name) + "_ids")
	default:
		field["name"] = schema.Marshal(name + "_id")
	}
}

// fieldForm edits a choice's values as a list. A renamed one takes its records along.
func (v *visit) fieldForm(d *draft) {
	field, _ := v.lookUp(v.groups.named("custom_fields"), "id", d.query.Get("id"))
	d.remove("description", "move")
	d.whenEmptied["about"] = schema.Marshal("")
	if d.remove("choices"); field.text("type") != "choice" {
		return
	}
	d.edit(field)
	choices := d.addRenamable("choices", as[[]string](field["choices"]))
	d.finish = func(args schema.Args) []fault.FieldError {
		names, renames := renamed(choices)
		args["choices"], args["move"] = schema.Marshal(names), schema.Marshal(renames)
		return nil
	}
}
