package pdf

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type flattenInput struct {
	PDFs
	Only string `json:"only" is:"enum=forms|annotations" doc:"Flatten only the form fields, or only the annotations. By default both."`
}

// Flattened describes the outcome for one PDF.
type Flattened struct {
	Written
	FormFields  int `json:"form_fields" doc:"How many were flattened."`
	Annotations int `json:"annotations" doc:"How many were flattened."`
}

func flattenTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.flatten",
		Summary:     "Make the form fields and annotations of PDFs part of their pages.",
		Description: "The pages look the same, but fields, highlights, drawings and stamps can no longer be changed. Links stay links. What a drawing covers is still in the file: use pdf.redact to remove it.",
		Example:     `{"input": ["application.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in flattenInput) (tool.Infos[Flattened], error) {
		return each(ctx, r, in.Input, in.flatten)
	})
}

func (in flattenInput) flatten(ctx context.Context, r *tool.Run, d *document) (info Flattened, err error) {
	signed := d.signed()
	if in.Only != "forms" {
		info.Annotations = d.flattenAnnotations(r)
	}
	if in.Only != "annotations" {
		if info.FormFields, err = d.flattenForm(); err != nil {
			return info, err
		}
	}
	if info.FormFields+info.Annotations == 0 {
		r.Warnf("It has nothing to flatten, and is returned as it was.")
		info.Written = Written{Name: d.Name, Pages: len(d.pages)}
		return info, r.Copy(d.Path, d.outputName())
	}
	if signed && !d.signed() {
		r.Warnf("The digital signature of '%s' is gone: only its picture is left.", d.Name)
	}
	info.Written, err = d.save(ctx, r)
	return info, err
}

// flattenForm draws the widgets that show onto their pages, removes the form, and returns
// how many fields it had.
func (d *document) flattenForm() (int, error) {
	form, fields := d.dict(d.catalog["AcroForm"]), d.fields()
	if fields == nil && form["XFA"] != nil {
		return 0, fault.Newf(fault.Unsupported, "'%s' is a form in Adobe's XFA, which only Acrobat can draw.", d.Name)
	}
	stale := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !d.flag(form["NeedAppearances"]) && d.dict(f.widgets[0])["AP"] != nil })
	if undrawn := d.redraw(stale); undrawn != nil {
		return 0, fault.Newf(fault.Unsupported, "The value of '%s' has characters that cannot be drawn here, so '%s' cannot be flattened.", undrawn[0], d.Name).
			WithRemediation("Leave the form unflattened, so that the viewer draws the value.")
	}
	d.drawAnnotations(func(annotation types.Dict) bool { return d.name(annotation["Subtype"]) == "Widget" })
	delete(d.catalog, "AcroForm")
	delete(d.catalog, "Perms")
	return len(fields), nil
}

// flattenAnnotations leaves those that are more than a drawing, or that carry none.
func (d *document) flattenAnnotations(r *tool.Run) (count int) {
	left, comments := map[string]bool{}, 0
	d.drawAnnotations(func(annotation types.Dict) bool {
		kind := d.name(annotation["Subtype"])
		if kind == "Popup" { // it goes or stays with the annotation whose comment it shows
			return d.isDrawing(d.dict(annotation["Parent"]))
		}
		if !d.isDrawing(annotation) {
			left[kind] = true
			return false
		}
		if count++; kind != "FreeText" && d.text(annotation["Contents"]) != "" {
			comments++
		}
		return true
	})
	delete(left, "Link")
	if delete(left, "Widget"); len(left) > 0 {
		r.Warnf("Annotations of these kinds were left as they are, since they are notes or carry no drawing: %s.", strings.Join(slices.Sorted(maps.Keys(left)), ", "))
	}
	if comments > 0 {
		r.Warnf("The comments behind %d annotations are not on the page, and are not kept.", comments)
	}
	return count
}

func (d *document) isDrawing(annotation types.Dict) bool {
	drawings := []string{"FreeText", "Line", "Square", "Circle", "Polygon", "PolyLine", "Highlight", "Underline", "Squiggly", "StrikeOut", "Stamp", "Caret", "Ink", "Watermark"}
	return slices.Contains(drawings, d.name(annotation["Subtype"])) && d.dict(annotation["AP"])["N"] != nil
}

// drawAnnotations removes the chosen annotations, and draws those that show onto their pages.
func (d *document) drawAnnotations(chosen func(types.Dict) bool) {
	const hidden = 1<<1 | 1<<5 // the annotation flags Hidden and NoView
	for _, p := range d.pages {
		var others types.Array
		var drawings []placement
		for _, o := range d.array(p.Dict["Annots"]) {
			widget := d.dict(o)
			if !chosen(widget) {
				others = append(others, o)
				continue
			}
			drawing := d.dict(widget["AP"])["N"]
			if states, ok := d.get(drawing).(types.Dict); ok {
				drawing = states[d.name(widget["AS"])]
			}
			entries := d.dict(drawing)
			if box := d.matrix(entries["Matrix"]).bounds(d.rectangle(entries["BBox"])); !box.empty() && int(d.number(widget["F"]))&hidden == 0 {
				entries["Subtype"] = types.Name("Form")
				if form := d.dict(d.catalog["AcroForm"]); entries["Resources"] == nil && form != nil {
					entries["Resources"] = d.section(form, "DR")
				}
				drawings = append(drawings, placement{drawing, box.onto(d.rectangle(widget["Rect"]))})
			}
		}
		if p.Dict["Annots"] = others; drawings != nil {
			d.overlay(p, drawings...)
		}
	}
}
