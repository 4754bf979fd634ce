// Package document holds the tools for texts, spreadsheets and presentations.
//
// LibreOffice does what depends on layout, and Pandoc what depends on structure.
// A conversion that needs both passes through DOCX.
package document

import (
	"context"
	"sync"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Tools lists the document tools.
func Tools() []*op.Operation {
	return []*op.Operation{convertTool(), extractTextTool(), fillTemplateTool()}
}

// Documents is the main parameter of every document tool.
type Documents struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The documents: Word, Excel, PowerPoint, OpenDocument, RTF, Markdown, HTML, EPUB or plain text."`
}

// A document is an input, or a scratch file that has been made from it.
type document struct {
	op.File
	format format
	// profiles holds the LibreOffice profiles of this run that are not in use.
	profiles *sync.Pool
	// assets are the pictures that it links to.
	assets []op.File
}

func (d document) as(f format, path string) document {
	d.format, d.Path = f, path
	return d
}

func each[I any](ctx context.Context, r *tool.Run, files []op.File, fn func(context.Context, *tool.Run, document) (I, error)) (tool.Infos[I], error) {
	var profiles sync.Pool
	return tool.Each(ctx, r, files, func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		d, err := identify(r, document{File: file, profiles: &profiles})
		if err != nil {
			return info, err
		}
		return fn(ctx, r, d)
	})
}

func (d document) damaged(cause error) error {
	return tool.BadInput(d, "is damaged, or locked with a password").WithCause(cause)
}
