package pdf

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type deletePagesInput struct {
	PDFs
	Pages string `json:"pages" is:"required,max=10000" doc:"The pages to remove, such as 1-3,7,10- or odd, even or last."`
}

func deletePagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.delete_pages",
		Summary:     "Remove pages from PDFs.",
		Description: "Their content and form fields go too, as do the bookmarks and links that led to them.",
		Example:     `{"input": ["scan.pdf"], "pages": "2,last"}`,
	}, func(ctx context.Context, r *tool.Run, in deletePagesInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			gone, err := Selection{in.Pages}.of(d)
			if err != nil {
				return Written{}, err
			}
			kept := slices.DeleteFunc(d.everyPage(), func(index int) bool {
				_, found := slices.BinarySearch(gone, index)
				return found
			})
			if len(kept) == 0 {
				return Written{}, fault.InvalidParam("pages", "would leave '%s' with no page", d.Name)
			}
			return part{from: d.source(), indexes: kept, attachments: true}.save(ctx, r)
		})
	})
}

func (in deletePagesInput) Validate() error { return checkPages("pages", in.Pages) }
