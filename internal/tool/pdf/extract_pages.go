package pdf

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type extractPagesInput struct {
	PDFs
	Pages string `json:"pages" is:"required,max=10000" doc:"The pages to take, in order, such as 1-3,7,10- or odd, even or last. last-1 reverses them all."`
}

func extractPagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.extract_pages",
		Summary:     "Make a PDF of some pages of another, in any order.",
		Description: "A page may be taken more than once. The bookmarks, links and form fields of the pages taken are kept.",
		Example:     `{"input": ["report.pdf"], "pages": "1-3,7"}`,
	}, func(ctx context.Context, r *tool.Run, in extractPagesInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			indexes, err := d.choose("pages", in.Pages)
			if err != nil {
				return Written{}, err
			}
			return part{from: d.source(), indexes: indexes}.save(ctx, r)
		})
	})
}

func (in extractPagesInput) Validate() error { return checkPages("pages", in.Pages) }

// save adds the part to the result under the name of its document.
func (p part) save(ctx context.Context, r *tool.Run) (Written, error) {
	p.warnOfLosses(r)
	info := Written{Name: p.from.Name, Pages: len(p.indexes)}
	return info, p.saveAs(ctx, r, p.from.outputName())
}
