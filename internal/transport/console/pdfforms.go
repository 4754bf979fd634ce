package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// pdfFormsArea fills in a PDF's form in two steps: one tool reads its fields, and the
// other's form then has a control for each.
func pdfFormsArea() area {
	return area{forms: map[string]formHook{fillPDF: (*visit).fillPDFForm, readPDF: readPDFForm}}
}

const (
	readPDF, fillPDF = "pdf.form_fields", "pdf.fill_form"
	// fieldsParam is the job that read the fields. On the first step it is "next".
	fieldsParam = "_fields"
)

type pdfField struct {
	Name, Type, Label string
	Value             json.RawMessage
	Options           []string
	ReadOnly          bool `json:"read_only"`
}

func readPDFForm(_ *visit, d *draft) {
	if !d.query.Has(fieldsParam) {
		return
	}
	d.title, d.submit, d.note = "PDF: Fill form", "Show its fields", "Choose the PDF first. Its fields come next."
	d.notice = func(op.Result) string { return "" }
	d.next = func(result op.Result) string {
		if j := as[op.JobState](result.Data); j.Status == op.Succeeded {
			return doAddress(fillPDF, fieldsParam, j.ID, jobParam, j.ID)
		}
		return ""
	}
}

// fillFormLink leads on from a job that has read a PDF's fields.
func (v *visit) fillFormLink(j op.JobState) []link {
	if j.Tool != readPDF || j.Status != op.Succeeded || !v.may(fillPDF) {
		return nil
	}
	return []link{{Text: "Fill in this form", Href: doAddress(fillPDF, fieldsParam, j.ID, jobParam, j.ID), Style: "primary"}}
}

func (v *visit) fillPDFForm(d *draft) {
	var j op.JobState
	if !d.query.Has(fieldsParam) {
		if read := v.usableOp(readPDF); read != nil && !d.query.Has(jobParam) && v.r.Method == http.MethodGet {
			*d = *v.newDraft(read, changed(d.query, fieldsParam, "next"))
		}
		return
	}
	if d.failure = v.read("jobs.get", values("id", d.query.Get(fieldsParam)), &j).Err; d.failure != nil || j.Result == nil {
		return
	}
	group, stored, labels := &schema.Field{Name: "values", Type: schema.Object}, schema.Args{}, map[string]string{}
	for _, f := range as[struct{ Fields []pdfField }](j.Result.Info).Fields {
		if !f.ReadOnly && f.Type != "signature" && f.Type != "button" {
			group.Fields, stored[f.Name], labels[f.Name] = append(group.Fields, f.field()), f.Value, cmp.Or(f.Label, f.Name)
		}
	}
	if group.Fields == nil {
		d.note = "This PDF has no fields that can be filled in."
	}
	d.form.Adjust = func(part *control.Control) { part.Label = labels[part.Name] }
	c := d.add(group)
	c.Label = "Fields"
	c.Fill(stored.JSON())
	d.finish = func(args schema.Args) []fault.FieldError {
		given := as[schema.Args](args[c.Name])
		changes := schema.Args{}
		for name, was := range stored {
			if now := given[name]; now == nil && !control.Empty(was) && c.Part(name).Type != schema.Boolean {
				changes[name] = schema.Marshal("")
			} else if now != nil && !sameValue(object(stored), object(given), name) {
				changes[name] = now
			}
		}
		args[c.Name] = changes.JSON()
		return nil
	}
}

func (f pdfField) field() *schema.Field {
	field := &schema.Field{Name: f.Name, Type: schema.String, Enum: f.Options}
	switch {
	case string(f.Value) == "true" || string(f.Value) == "false":
		return &schema.Field{Name: f.Name, Type: schema.Boolean, Default: f.Value}
	case bytes.HasPrefix(f.Value, []byte("[")):
		return &schema.Field{Name: f.Name, Type: schema.Array, Items: field}
	}
	return field
}
