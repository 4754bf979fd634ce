package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// The controls of a step's form that are no arguments of its operation.
const stepIf, stepEach = "_if", "_each"

// editStep shows and takes the form of one step of an automation. The index after the last
// adds one, and the id "new" makes the automation that the address describes.
func (v *visit) editStep() *fault.Error {
	id, query := v.r.PathValue("id"), v.r.URL.Query()
	save, saved := v.usableOp("automations.create"), object{}
	if id != "new" {
		if failure := v.read("automations.get", values("id", id), &saved).Err; failure != nil {
			return failure
		}
		save = v.usableOp("automations.update")
	}
	steps := as[[]automationStep](saved["steps"])
	index, err := strconv.Atoi(v.r.PathValue("index"))
	if save == nil || err != nil || index < 0 || index > len(steps) {
		return v.notFound()
	}
	if index == len(steps) {
		steps = append(steps, automationStep{Operation: query.Get("operation")})
	}
	d := v.stepDraft(save, steps, index)
	if d.title = fmt.Sprintf("Step %d", index); steps[index].Operation != "" {
		d.title += ": " + v.jobTitle(steps[index].Operation)
	}
	f := v.formOf(d)
	if v.r.Method == http.MethodPost {
		result, sent := v.submit(d)
		switch {
		case result.Err != nil:
			f = v.retry(d, sent, result.Err)
		case d.ahead != nil:
			return v.redirect(d.ahead(as[schema.Args](result.Data)))
		default:
			return v.redirect(address("automations/"+as[object](result.Data).text("id"), nil))
		}
	}
	f.Action = v.withQuery(v.pinned(query))
	return v.showForm(d, f, nil)
}

// stepDraft returns the form that saves an automation with one of its steps changed.
func (v *visit) stepDraft(save *op.Operation, steps []automationStep, index int) *draft {
	query, step := v.r.URL.Query(), &steps[index]
	d := &draft{o: save, query: url.Values{}, form: v.newControls(), facts: []fact{}, submit: "Save", whenEmptied: schema.Args{}}
	if d.settled = only(query, "name", "on", "schedule", "if"); verb(save) == "update" {
		d.settled = values("id", v.r.PathValue("id"))
	} else {
		d.settled.Set("enabled", "false") // until all of its steps are there
	}
	o := v.usableOp(step.Operation)
	switch {
	case query.Has("remove"):
		d.read = func() (schema.Args, []fault.FieldError) {
			return schema.Args{"steps": schema.Marshal(slices.Delete(steps, index, index+1))}, nil
		}
		return d
	case o == nil:
		v.addOperationMenu(d).Label = "What it does"
		d.submit, d.ahead = "Next", func(args schema.Args) string { return v.here("operation", as[string](args["operation"])) }
		return d
	}
	d.note = "A text can hold values in double braces: {{ after.name }} is the name of the record that set it off, and {{ steps[0].id }} the id of what step 0 made."
	arguments := object(step.Arguments)
	for _, f := range v.fieldsOf(v.groups.named(o.Group()), o.Input) {
		if !f.Option && !f.Secret {
			d.add(templated(f, arguments.at(f.Name))).Fill(arguments.at(f.Name))
		}
	}
	for _, part := range []struct {
		name, text, doc string
		value           json.RawMessage
	}{
		{stepIf, "Only if", "Such as: after.amount_cents > 100000", schema.Marshal(step.If)},
		{stepEach, "For each item of", `Such as: ["Kickoff", "Training"]. Each is then {{ item }}.`, step.Each},
	} {
		c := d.add(&schema.Field{Name: part.name, Type: schema.String, Format: schema.Expression, Doc: part.doc})
		c.Label = part.text
		c.Fill(part.value)
	}
	d.pathOf = strings.NewReplacer(fmt.Sprintf("steps[%d].arguments.", index), "", fmt.Sprintf("steps[%d].", index), "_").Replace
	d.read = func() (schema.Args, []fault.FieldError) {
		problems := step.read(d)
		return schema.Args{"steps": schema.Marshal(steps)}, problems
	}
	return d
}

// templated returns an argument's field as a step takes it. Menus, boxes, lists and rows stay
// what they are, unless they hold a template. Any other is text, which can hold one.
func templated(f *schema.Field, value json.RawMessage) *schema.Field {
	isPlainList := f.Type == schema.Array && !control.IsFile(f) && f.Items.RefersTo == ""
	if f = f.Clone(); (f.Enum != nil || f.Type == schema.Boolean || f.Type == schema.Object || isPlainList) && !bytes.HasPrefix(value, []byte(`"{{`)) {
		if isPlainList && f.Items.Type == schema.String {
			f.Items = &schema.Field{Type: schema.String, Enum: f.Items.Enum}
		}
		return f
	}
	text := &schema.Field{Name: f.Name, Doc: f.Doc, Required: f.Required}
	switch {
	case f.Format == schema.Text:
		text.Type, text.Format = schema.String, schema.Text
	case f.RefersTo == schema.Accounts:
		text.Doc = "A username, or such as {{ after.assignee_id }}."
	case f.RefersTo != "" || control.IsFile(f):
		text.Doc = "Such as {{ after.id }}, or {{ steps[0].result.files }} for what a tool has made."
	}
	return text
}

// read takes a step from its form. Arguments that have no control stay as they were.
func (s *automationStep) read(d *draft) (problems []fault.FieldError) {
	args := schema.Args{}
	maps.Copy(args, s.Arguments)
	delete(args, "custom_fields")
	for _, c := range d.controls {
		value, found := c.Value()
		if problems, args[c.Name] = append(problems, found...), value; c.Blank() {
			delete(args, c.Name)
		}
	}
	s.If, s.Each = as[string](args[stepIf]), args[stepEach]
	delete(args, stepIf)
	delete(args, stepEach)
	s.Arguments = nestCustom(args)
	return problems
}
