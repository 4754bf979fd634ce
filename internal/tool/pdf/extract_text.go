package pdf

import (
	"context"
	"os"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

type extractTextInput struct {
	PDFs
	Selection
	KeepLayout bool `json:"keep_layout" doc:"Keep columns and tables lined up with spaces, rather than follow the reading order."`
}

// Extracted describes the text of one PDF.
type Extracted struct {
	Name  string `json:"name"`
	Pages int    `json:"pages"`
	// PagesWithoutText lists the pages that are blank or may be scans.
	PagesWithoutText string `json:"pages_without_text,omitempty"`
}

func extractTextTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.extract_text",
		Summary:     "Read the text of PDFs.",
		Description: "The text is in the result and in a .txt file, with a form feed between pages. A scanned page has none: use pdf.ocr.",
		Example:     `{"input": ["report.pdf"], "pages": "1-3"}`,
		Everyday:    true,
	}, func(ctx context.Context, r *tool.Run, in extractTextInput) (tool.Infos[Extracted], error) {
		return each(ctx, r, in.Input, in.extract)
	}).Needs(engine.PDFToText)
}

func (in extractTextInput) extract(ctx context.Context, r *tool.Run, d *document) (Extracted, error) {
	indexes, err := in.of(d)
	if err != nil {
		return Extracted{}, err
	}
	var options []string
	if in.KeepLayout {
		options = []string{"-layout"}
	}
	texts, err := pageTexts(ctx, r, d.Path, indexes, "\f", options...)
	if err != nil {
		return Extracted{}, err
	}
	var empty []int
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			empty = append(empty, indexes[i])
		}
	}
	if empty != nil {
		r.Warnf("These pages have no text: %s. If they are scans, pdf.ocr reads them.", formatPages(empty))
	}
	info := Extracted{Name: d.Name, Pages: len(indexes), PagesWithoutText: formatPages(empty)}
	text := joinPages(texts)
	r.AddText(text)
	return info, os.WriteFile(r.Output(tool.Stem(d.Name)+".txt"), []byte(text+"\n"), 0o666)
}

func joinPages(texts []string) string { return strings.TrimRight(strings.Join(texts, "\f"), "\n\f ") }
