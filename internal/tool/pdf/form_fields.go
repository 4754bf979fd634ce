package pdf

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// Form describes the fields of one PDF.
type Form struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// A Field is one field of a form.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Value is as pdf.fill_form takes it: true or false for a checkbox, a list
	// where several options can be chosen, and otherwise text.
	Value     json.RawMessage `json:"value"`
	Options   []string        `json:"options,omitempty"`
	Label     string          `json:"label,omitempty"`
	Page      int             `json:"page,omitempty"`
	MaxLength int             `json:"max_length,omitempty"`
	Required  bool            `json:"required,omitempty"`
	ReadOnly  bool            `json:"read_only,omitempty"`
}

func formFieldsTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.form_fields",
		Summary:     "List the form fields of PDFs, with their values and options.",
		Description: "The types are text, checkbox, radio, dropdown, list, button and signature. pdf.fill_form takes the same names and values.",
		Example:     `{"input": ["application.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in PDFs) (tool.Infos[Form], error) {
		return each(ctx, r, in.Input, func(_ context.Context, r *tool.Run, d *document) (Form, error) {
			pageOf := map[int]int{}
			for i, p := range d.pages {
				for _, annotation := range d.array(p.Dict["Annots"]) {
					pageOf[idOf(annotation)] = i + 1
				}
			}
			form := Form{Name: d.Name, Fields: []Field{}}
			for _, f := range d.fields() {
				form.Fields = append(form.Fields, Field{
					Name: f.name, Type: f.kind, Value: f.value(), Options: f.optionLabels(), Label: d.text(f.get("TU")),
					Page: pageOf[idOf(f.widgets[0])], MaxLength: f.maxLength(), Required: f.is(flagRequired), ReadOnly: f.is(flagReadOnly),
				})
			}
			if len(form.Fields) == 0 && d.dict(d.catalog["AcroForm"])["XFA"] != nil {
				r.Warnf("Its form is of the XFA kind, which cannot be read.")
			}
			return form, nil
		})
	})
}

func (f field) value() json.RawMessage {
	switch labels := f.labels(f.values()); {
	case f.kind == checkboxField:
		return schema.Marshal(len(labels) > 0)
	case f.kind == listField && f.is(flagMultiSelect):
		return schema.Marshal(labels)
	default:
		return schema.Marshal(unixLines(strings.Join(labels, ", ")))
	}
}

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
