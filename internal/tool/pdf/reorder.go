package pdf

import (
	"context"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type reorderInput struct {
	PDFs
	Pages string `json:"pages" is:"required,max=10000" doc:"The new order, such as 3,1,2. last-1 reverses it. Pages that are not named follow, as they were."`
}

func reorderTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.reorder",
		Summary:     "Put the pages of PDFs in another order.",
		Description: "Every page is kept, once, with its bookmarks, links and form fields. To leave out or repeat pages, use pdf.extract_pages.",
		Example:     `{"input": ["scan.pdf"], "pages": "3,1,2"}`,
	}, func(ctx context.Context, r *tool.Run, in reorderInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.reorder)
	})
}

func (in reorderInput) Validate() error { return checkPages("pages", in.Pages) }

func (in reorderInput) reorder(ctx context.Context, r *tool.Run, d *document) (Written, error) {
	order, err := d.choose("pages", in.Pages)
	if err != nil {
		return Written{}, err
	}
	named := map[int]bool{}
	for _, index := range order {
		if named[index] {
			return Written{}, fault.InvalidParam("pages", "has page %d twice", index+1).WithRemediation("Name each page once, or repeat pages with pdf.extract_pages.")
		}
		named[index] = true
	}
	rest := slices.DeleteFunc(d.everyPage(), func(index int) bool { return named[index] })
	if len(rest) > 0 {
		r.Warnf("These pages were not named, and come last: %s.", formatPages(rest))
	}
	if d.catalog["PageLabels"] != nil {
		r.Warnf("The page labels of '%s', such as i, ii, iii, are not kept.", d.Name)
		delete(d.catalog, "PageLabels")
	}
	var kids types.Array
	for _, index := range append(order, rest...) {
		kids, d.pages[index].Dict["Parent"] = append(kids, d.pages[index].ref), d.catalog["Pages"]
	}
	root := d.dict(d.catalog["Pages"])
	root["Kids"], root["Count"] = kids, types.Integer(len(kids))
	return d.save(ctx, r)
}
