package document

import (
	"context"
	"os"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Extracted describes the text of an input.
type Extracted struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	Words  int    `json:"words"`
}

func extractTextTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "document.extract_text",
		Summary: "Read the text of Office files, Markdown, HTML and EPUB.",
		Description: "Text boxes, headers, footers, notes and charts are included. A spreadsheet gives each sheet's name and rows, with tabs between cells. A presentation gives its slides and notes. " +
			"To keep headings and links, use document.convert with the format md. For a PDF, use pdf.extract_text.",
		Example: `{"input": ["report.docx"]}`,
	}, func(ctx context.Context, r *tool.Run, in Documents) (tool.Infos[Extracted], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d document) (Extracted, error) {
			text, err := d.text(ctx, r)
			if err != nil {
				return Extracted{}, err
			}
			info := Extracted{Name: d.Name, Format: string(d.format)}
			for range strings.FieldsSeq(text) {
				info.Words++
			}
			if info.Words == 0 {
				r.Warnf("It has no text. If it holds scans, convert it to PDF and use pdf.ocr.")
			} else {
				r.AddText(text)
			}
			return info, nil
		})
	}).NeedsOneOf(engine.Pandoc, engine.LibreOffice)
}

func (d document) text(ctx context.Context, r *tool.Run) (string, error) {
	var err error
	switch from := d.format; {
	case from.isMarkup() || from == docx:
		d, err = d.pandoc(ctx, r, txt)
	case from != txt && from != from.family():
		d, err = d.office(ctx, r, from.family())
	}
	if err != nil {
		return "", err
	}
	if d.format != txt {
		return d.openDocumentText(r)
	}
	text, err := os.ReadFile(d.Path)
	return strings.Trim(string(text), "\r\n"+bom), err
}
