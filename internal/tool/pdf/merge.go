package pdf

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type mergeInput struct {
	Input        []op.File `json:"input" is:"required,max=1000" doc:"The PDFs, in the order that they are joined. One may be given more than once."`
	BookmarkEach bool      `json:"bookmark_each" doc:"Add a bookmark for each input, named after it, with its own bookmarks below."`
}

func mergeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.merge",
		Summary:     "Join PDFs into one, in the order given.",
		Description: "Bookmarks, links, form fields and attachments are kept. Fields of the same name in different files keep their own values.",
		Example:     `{"input": ["cover.pdf", "report.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in mergeInput) (Written, error) {
		merged, err := newAssembly()
		if err != nil {
			return Written{}, err
		}
		for i, file := range in.Input {
			d, err := open(ctx, r, file, "")
			if err != nil {
				return Written{}, err
			}
			whole := part{from: d.source(), indexes: d.everyPage(), attachments: true}
			if in.BookmarkEach {
				whole.title = tool.Stem(file.Name)
			}
			whole.warnOfLosses(r)
			if err := merged.take(r, whole); err != nil {
				return Written{}, err
			}
			r.Progress(float64(i+1) / float64(len(in.Input)+1))
		}
		info := Written{Name: "merged.pdf", Pages: len(merged.pages)}
		return info, merged.finish(ctx, r, info.Name)
	})
}
