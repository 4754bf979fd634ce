// Package pdf holds the PDF tools.
//
// pdfcpu parses and writes the files. Its validation is not used, since it
// refuses files that every viewer opens: like a viewer, the tools look only at
// what they need, and take a missing or mistyped entry as absent. What pdfcpu
// cannot parse, qpdf repairs when it is installed.
//
// Every tool sees a page as it is displayed: cropped and rotated.
package pdf

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Tools lists the PDF tools.
func Tools() []*op.Operation {
	tools := []*op.Operation{
		mergeTool(), splitTool(), extractPagesTool(), deletePagesTool(), rotateTool(), infoTool(), compressTool(),
		extractTextTool(), ocrTool(), toImagesTool(), extractImagesTool(), watermarkTool(), numberPagesTool(),
		encryptTool(), decryptTool(), formFieldsTool(), fillFormTool(),
		redactTool(), stampTool(), signTool(), compareTool(), reorderTool(), flattenTool(), setMetadataTool(),
	}
	for _, o := range tools {
		o.MayUse(engine.QPDF)
	}
	return append(tools, repairTool(), fromImagesTool())
}

// PDFs is the main parameter of the tools that work file by file.
type PDFs struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The PDFs."`
}

type documentFunc[I any] = func(context.Context, *tool.Run, *document) (I, error)

// each calls fn for every PDF that opens without a password.
func each[I any](ctx context.Context, r *tool.Run, files []op.File, fn documentFunc[I]) (tool.Infos[I], error) {
	return tool.Each(ctx, r, files, opened(fn))
}

func opened[I any](fn documentFunc[I]) func(context.Context, *tool.Run, op.File) (I, error) {
	return func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		d, err := open(ctx, r, file, "")
		if err != nil {
			return info, err
		}
		return fn(ctx, r, d)
	}
}

// Written describes a PDF that a tool made.
type Written struct {
	Name  string `json:"name"`
	Pages int    `json:"pages"`
}
