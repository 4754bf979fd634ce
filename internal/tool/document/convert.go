package document

import (
	"context"
	"os"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

type convertInput struct {
	Documents
	Format format    `json:"format" is:"required,enum=pdf|docx|odt|md|markdown|html|epub|txt|xlsx|ods|pptx|odp" doc:"The output format. Any document can become pdf or txt; the others take a document of their own kind."`
	Assets []op.File `json:"assets" is:"max=1000" doc:"The pictures that Markdown or HTML links to, matched by file name. HTML to PDF also takes style sheets and fonts."`
}

// Converted describes an output.
type Converted struct {
	Name        string `json:"name"`
	InputFormat string `json:"input_format"`
	Format      string `json:"format"`
}

func convertTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "document.convert",
		Summary: "Convert Office files, Markdown, HTML and EPUB to PDF or to each other.",
		Description: "PDF and Office-to-Office conversions need LibreOffice; Markdown, HTML and EPUB need Pandoc; HTML keeps its CSS in a PDF with WeasyPrint. " +
			"Nothing that a document links to is fetched. For the data in a spreadsheet, use table.convert.",
		Example: `{"input": ["report.docx"], "format": "pdf"}`,
	}, func(ctx context.Context, r *tool.Run, in convertInput) (tool.Infos[Converted], error) {
		to := in.Format
		if to == "markdown" {
			to = markdown
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d document) (Converted, error) {
			name := tool.Stem(d.Name) + to.ext()
			info := Converted{Name: d.Name, InputFormat: string(d.format), Format: string(to)}
			if to == txt {
				text, err := d.text(ctx, r)
				if err != nil {
					return info, err
				}
				return info, os.WriteFile(r.Output(name), []byte(text+"\n"), 0o666)
			}
			out, err := in.convert(ctx, r, d, to)
			if err != nil {
				return info, err
			}
			return info, r.Copy(out.Path, name)
		})
	}).NeedsOneOf(engine.Pandoc, engine.LibreOffice).MayUse(engine.WeasyPrint)
}

// convert lays out HTML as a browser prints it, where it can.
func (in convertInput) convert(ctx context.Context, r *tool.Run, d document, to format) (document, error) {
	switch printed := d.format == html && to == pdf; {
	case printed && r.Has(engine.WeasyPrint):
		return d.weasyPrint(ctx, r, in.Assets)
	case printed && (len(in.Assets) > 0 || !r.Has(engine.Pandoc) || !r.Has(engine.LibreOffice)):
		return d, engine.WeasyPrint.Missing()
	case printed:
		r.Warnf("Any CSS was left out, because WeasyPrint is not installed: %s", engine.InstallCommand(engine.WeasyPrint))
	case len(in.Assets) > 0 && !d.format.is(markdown, html):
		r.Warnf("The assets were not used: they are only for Markdown and HTML.")
	default:
		d.assets = in.Assets
	}
	return d.convert(ctx, r, to)
}

// convert takes the shortest way from a document's format to another.
func (d document) convert(ctx context.Context, r *tool.Run, to format) (document, error) {
	var err error
	switch from := d.format; {
	case to != pdf && to.family() != from.family():
		kinds := map[format]string{odt: "docx, odt, md, html, epub", ods: "xlsx, ods", odp: "pptx, odp"}
		return d, fault.InvalidParam("format", "must be %s, pdf or txt for '%s'", kinds[from.family()], d.Name)
	case from == to && !from.isMarkup():
		r.Warnf("It is %s already, and was left as it was.", to)
		return d, nil
	case !from.isMarkup() && !to.isMarkup():
		return d.office(ctx, r, to)
	case to == pdf:
		if d, err = d.pandoc(ctx, r, docx); err != nil {
			return d, err
		}
		return d.office(ctx, r, pdf)
	case from.is(doc, rtf, txt):
		if d, err = d.office(ctx, r, docx); err != nil {
			return d, err
		}
	}
	return d.pandoc(ctx, r, to)
}
