package console

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// bulkArea acts on the selected rows of a table. A change to records is one batch, so
// it is made whole or not at all, and one undo takes it back.
func bulkArea() area {
	return area{
		routes: map[string]pageFunc{"GET -/selected": (*visit).actOnSelected},
		forms:  map[string]formHook{"batch.run": (*visit).bulkForm, "*.export": (*visit).exportForm},
	}
}

// The parameters of a form that acts on selected rows: their ids, and the operation for each.
const selectedParam, eachParam = "_selected", "_each"

// A bulk is what can be done to the selected rows of a table.
type bulk struct {
	Hidden url.Values
	// Edits are the fields that can be set, and Actions the other verbs.
	Edits, Actions []control.Option
}

func (v *visit) bulkOf(list *op.Operation) *bulk {
	g := v.groups.named(list.Group())
	b := &bulk{Hidden: values("group", g.Name, backParam, v.here())}
	offer := func(name, text string, may bool) {
		if may {
			b.Actions = append(b.Actions, control.Option{Value: name, Text: text})
		}
	}
	switch deleted, batches := v.r.URL.Query().Get("deleted") == "true", v.may("batch.run"); {
	case list != g.list:
	case g.Name == schema.Files:
		offer("zip", "Download as a zip", v.may("files.download"))
		offer("tool", "Use in a tool", v.mayRunTools())
	case g.isKind() && deleted:
		offer("restore", "Restore", batches && v.may(g.Name+".restore"))
	case g.isKind():
		for _, f := range v.editable(g) {
			if batches && f.Name != v.titleField(g) {
				b.Edits = append(b.Edits, control.Option{Value: f.Name, Text: control.FieldLabel(f)})
			}
		}
		offer("export", "Export", v.may(g.Name+".export"))
		offer("merge", "Merge", v.may(g.Name+".merge"))
		offer("delete", "Delete", batches && v.may(g.Name+".delete"))
	}
	if b.Edits == nil && b.Actions == nil {
		return nil
	}
	return b
}

// actOnSelected leads from a table's buttons to the form that does the work.
func (v *visit) actOnSelected() *fault.Error {
	query := v.r.URL.Query()
	g, ids, action := v.groups.named(query.Get("group")), query["id"], query.Get("do")
	switch {
	case g == nil:
		return v.notFound()
	case len(ids) == 0 || len(ids) > pageSize:
		return v.refuse(fault.Newf(fault.BadRequest, "Select from 1 to %d rows.", pageSize).WithRemediation("Go back, and tick the rows that you mean."))
	case action == "zip":
		return v.redirect(zipAddress(ids))
	case action == "tool":
		return v.redirect(address("tools", url.Values{"input": ids}))
	case action == "export":
		return v.redirect(doAddress(g.Name+".export", "filter", "id:in:"+strings.Join(ids, ","), backParam, query.Get(backParam)))
	case action == "merge" && len(ids) != 2:
		return v.refuse(fault.Newf(fault.BadRequest, "A merge takes two records.").WithRemediation("Go back, and tick just two."))
	case action == "merge":
		return v.redirect(doAddress(g.Name+".merge", "id", min(ids[0], ids[1]), "duplicate_id", max(ids[0], ids[1])))
	case query.Has("edit"):
		action = "update"
	}
	next := values(eachParam, g.Name+"."+action, onlyParam, query.Get("edit"), backParam, query.Get(backParam))
	next[selectedParam] = ids
	return v.redirect(address("do/batch.run", next))
}

// exportForm leaves only the format to choose: the list's address has said which records.
func (v *visit) exportForm(d *draft) {
	g := v.groups.named(d.o.Group())
	if !g.isKind() {
		return
	}
	d.settle("query", "filter", "where", "sort", "deleted")
	d.facts = []fact{}
	if result := v.invoke(op.Call{Operation: g.list.ID, Text: changed(d.settled, "count", "true", "limit", "1")}); result.Total != nil {
		d.facts = []fact{{Label: g.title(), Value: textCell(count(*result.Total))}}
	}
}

// What an edit does with a list that the records have.
const addItems, removeItems, replaceItems = "add", "remove", "replace"

var stepPath = regexp.MustCompile(`^steps\[\d+\]\.arguments\.`)

// bulkForm makes a batch's steps out of one operation and the selected records.
func (v *visit) bulkForm(d *draft) {
	each, ids := v.usableOp(d.query.Get(eachParam)), d.query[selectedParam]
	if each == nil || !v.groups.named(each.Group()).isKind() {
		return
	}
	g := v.groups.named(each.Group())
	inner := v.newDraft(each, changed(only(d.query, onlyParam), "id", g.prefix))
	d.form, d.controls, d.up = inner.form, inner.controls, g
	var list *control.Control
	if len(d.controls) == 1 && d.controls[0].Multiple() {
		list = d.controls[0]
		how := d.add(&schema.Field{Name: "how", Type: schema.String, Required: true, Enum: []string{addItems, removeItems, replaceItems}})
		how.Labels = map[string]string{addItems: "Add these to what each has", removeItems: "Remove these from each", replaceItems: "Replace what each has"}
		how.Fill(schema.Marshal(addItems))
	}
	d.title = caption(each) + " " + quantity(g, len(ids))
	if d.submit = d.title; d.controls != nil {
		d.submit, d.note = "Save", "Every selected record gets this value. Leave it blank to empty the field."
	}
	if list != nil {
		d.note = ""
	}
	d.danger = slices.Contains(removals, verb(each))
	d.facts = []fact{{Label: "Selected", Value: v.valueCell(&schema.Field{Name: "ids"}, schema.Marshal(ids))}}
	d.notice = func(op.Result) string { return each.ID }
	d.pathOf = func(path string) string { return stepPath.ReplaceAllString(path, "") }
	d.read = func() (schema.Args, []fault.FieldError) {
		args, problems := inner.args()
		how := d.form.Values.Get("how")
		var steps []batchStep
		for _, item := range v.fetch(g, ids) {
			step := batchStep{each.ID, maps.Clone(args)}
			if list != nil && how != replaceItems {
				given, _ := list.Value()
				step.Arguments = nestCustom(schema.Args{list.Name: combine(item.at(list.Name), given, how)})
			}
			step.Arguments["id"] = item["id"]
			steps = append(steps, step)
		}
		if len(steps) < len(ids) {
			problems = append(problems, fault.Field("selection", "has records that are gone. Select them again"))
		}
		return schema.Args{"steps": schema.Marshal(steps)}, problems
	}
}

type batchStep struct {
	Operation string      `json:"operation"`
	Arguments schema.Args `json:"arguments"`
}

// combine returns a list with the given items added or removed, whatever their letter case.
func combine(stored, given json.RawMessage, how string) json.RawMessage {
	items := append([]json.RawMessage{}, as[[]json.RawMessage](stored)...)
	for _, item := range as[[]json.RawMessage](given) {
		same := func(other json.RawMessage) bool {
			return strings.EqualFold(control.TextOf(item), control.TextOf(other))
		}
		if how == removeItems {
			items = slices.DeleteFunc(items, same)
		} else if !slices.ContainsFunc(items, same) {
			items = append(items, item)
		}
	}
	return schema.Marshal(items)
}

// quantity counts a group's items: 1 contact, 3 contacts.
func quantity(g *group, n int) string {
	if n == 1 {
		return "1 " + g.noun()
	}
	return count(int64(n)) + " " + strings.ToLower(g.title())
}
