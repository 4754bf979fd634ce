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

// flattenForm returns how many fields there were.
func (d *document) flattenForm() (int, error) {
	form, fields := d.dict(d.catalog["AcroForm"]), d.fields()
	if fields == nil && form["XFA"] != nil {
		return 0, fault.Newf(fault.Unsupported, "'%s' is a form in Adobe's XFA, which only Acrobat can draw.", d.Name)
	}
	stale := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !d.flag(form["NeedAppearances"]) && d.dict(f.widgets[0])["AP"] != nil })
	if undrawn := d.redraw(stale); undrawn != nil {
		return 0, fault.Newf(fault.Unsupported, "The value of '%s' has characters that cannot be drawn here, so '%s' cannot be flattened.", undrawn[0], d.Name)
	}
	d.flatten()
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
