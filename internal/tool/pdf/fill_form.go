package pdf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

type fillFormInput struct {
	PDFs
	Values  map[string]json.RawMessage `json:"values" doc:"The new values by field name: text, true or false for a checkbox, or one of the options. A list takes several. Empty text clears a field."`
	Flatten bool                       `json:"flatten" doc:"Make all fields part of their pages, so that they can no longer be changed."`
}

func fillFormTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.fill_form",
		Summary:     "Fill in the form fields of PDFs.",
		Description: "pdf.form_fields gives the names and options. Fields that are not named keep their values, and a form's scripts are not run.",
		Example:     `{"input": ["application.pdf"], "values": {"Name": "Ana Ruiz", "Agree": true}}`,
	}, func(ctx context.Context, r *tool.Run, in fillFormInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.fill)
	})
}

func (in fillFormInput) Validate() error {
	if len(in.Values) == 0 && !in.Flatten {
		return fault.InvalidParam("values", "is required unless 'flatten' is given")
	}
	return nil
}

func (in fillFormInput) fill(ctx context.Context, r *tool.Run, d *document) (Written, error) {
	fields := d.fields()
	if fields == nil {
		return Written{}, tool.BadInput(d.File, "has no form fields that can be filled in")
	}
	if err := in.checkNames(d, fields); err != nil {
		return Written{}, err
	}
	form := d.dict(d.catalog["AcroForm"])
	var stale []field
	for _, f := range fields {
		if raw, given := in.Values[f.name]; given {
			values, problem := f.read(raw)
			if problem != "" {
				return Written{}, fault.InvalidParam("values", "'%s' in '%s' %s", f.name, d.Name, problem)
			}
			f.set(values)
			stale = append(stale, f)
		}
	}
	// Viewers that know XFA would show its copy of the old values.
	delete(form, "XFA")
	for _, name := range d.redraw(stale) {

		form["NeedAppearances"] = types.Boolean(true)
		r.Warnf("The value of '%s' is stored, but has characters that are left for the viewer to draw.", name)
	}
	if in.Flatten {
		d.warnIfSigned(r)
		if _, err := d.flattenForm(); err != nil {
			return Written{}, err
		}
	}
	return d.save(ctx, r)
}

func (in fillFormInput) checkNames(d *document, fields []field) error {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	for _, name := range slices.Sorted(maps.Keys(in.Values)) {
		if slices.Contains(names, name) {
			continue
		}
		return fault.InvalidParam("values", "'%s' is not a field of '%s'%s", name, d.Name, schema.DidYouMean(name, names)).
			WithRemediation("List the fields with pdf.form_fields, and use their names.")
	}
	return nil
}

// read turns a caller's value into those to store, or says what is wrong with it.
func (f field) read(raw json.RawMessage) (values []string, problem string) {
	items := []json.RawMessage{raw}
	if bytes.HasPrefix(raw, []byte("[")) {
		items = nil
		_ = json.Unmarshal(raw, &items) // it has been parsed before
	}
	for _, item := range items {
		var text string
		if item[0] == '[' || item[0] == '{' {
			return nil, "must be text, a number, true or false"
		} else if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		if text != "" {
			values = append(values, text)
		}
	}
	switch {
	case f.kind == buttonField || f.kind == signatureField:
		return nil, "is a " + f.kind + ", which takes no value"
	case f.is(flagReadOnly):
		return nil, "is read-only"
	case len(values) > 1 && (f.kind != listField || !f.is(flagMultiSelect)):
		return nil, "takes one value"
	case values == nil:
		return nil, ""
	case f.kind == checkboxField:
		return f.readTick(values[0])
	case f.kind != textField:
		return f.readOptions(values)
	case f.maxLength() > 0 && utf8.RuneCountInString(values[0]) > f.maxLength():
		return nil, fmt.Sprintf("must be at most %d characters", f.maxLength())
	}
	return values, ""
}

func (f field) readTick(text string) ([]string, string) {
	on := append(f.states(), option{"Yes", "Yes"})[0]
	switch strings.ToLower(text) {
	case "false", "no", "off", "0":
		return nil, ""
	case "true", "yes", "on", "1", strings.ToLower(on.label):
		return []string{on.value}, ""
	}
	return nil, "must be true or false"
}

func (f field) readOptions(values []string) ([]string, string) {
	options := f.options()
	for i, value := range values {
		at := slices.IndexFunc(options, func(o option) bool { return o.label == value })
		if at < 0 {
			at = slices.IndexFunc(options, func(o option) bool { return o.value == value || strings.EqualFold(o.label, value) })
		}
		if at >= 0 {
			values[i] = options[at].value
		} else if f.kind != dropdownField || !f.is(flagEditable) {
			return nil, "must be one of: " + strings.Join(f.optionLabels(), ", ")
		}
	}
	return values, ""
}

func (f field) set(values []string) {
	entries, first := f.d.dict(f.ref), cmp.Or(values...)
	delete(entries, "I")  // the indexes of the options chosen
	delete(entries, "RV") // the value as rich text
	switch {
	case f.kind == checkboxField || f.kind == radioField:
		entries["V"] = types.Name(cmp.Or(first, off))
	case len(values) > 1:
		var list types.Array
		for _, value := range values {
			list = append(list, textObject(value))
		}
		entries["V"] = list
	default:
		entries["V"] = textObject(first)
	}
}
