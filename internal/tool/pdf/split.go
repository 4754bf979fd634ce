package pdf

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type splitInput struct {
	PDFs
	Every     int      `json:"every" is:"min=1,max=100000" doc:"How many pages each part has; 1 unless ranges or bookmarks is given."`
	Ranges    []string `json:"ranges" is:"max=1000,itemmax=1000" doc:"The pages of each part, such as 1-3 and 4-. A comma also starts a new part; for scattered pages in one file, use pdf.extract_pages."`
	Bookmarks bool     `json:"bookmarks" doc:"Start a part at each top-level bookmark, and name it after that."`
}

// Split describes how one PDF was split.
type Split struct {
	Name  string   `json:"name"`
	Parts []string `json:"parts" doc:"The pages of each output."`
}

func splitTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.split",
		Summary:     "Split PDFs into single pages or longer parts.",
		Description: "Parts are named after their pages, as in report-04-06.pdf, and keep the bookmarks, links and form fields within them.",
		Example:     `{"input": ["report.pdf"], "ranges": ["1-3", "4-"]}`,
	}, func(ctx context.Context, r *tool.Run, in splitInput) (tool.Infos[Split], error) {
		return each(ctx, r, in.Input, in.split)
	})
}

func (in splitInput) Validate() error {
	switch {
	case in.Every != 0 && (len(in.Ranges) > 0 || in.Bookmarks):
		return fault.InvalidParam("every", "cannot be given with 'ranges' or 'bookmarks'")
	case len(in.Ranges) > 0 && in.Bookmarks:
		return fault.InvalidParam("ranges", "cannot be given with 'bookmarks'")
	}
	return checkPages("ranges", strings.Join(in.Ranges, ","))
}

func (in splitInput) split(ctx context.Context, r *tool.Run, d *document) (Split, error) {
	from := d.source()
	parts, titles, err := in.parts(from)
	if err != nil {
		return Split{}, err
	}
	part{from: from}.warnOfLosses(r)
	info := Split{Name: d.Name}
	for i, indexes := range parts {
		name := d.pageName(indexes[0])
		if title := titles[indexes[0]]; title != "" {
			name += " " + strings.NewReplacer("/", "-", `\`, "-").Replace(title)
		} else if len(indexes) > 1 {
			name += "-" + tool.Numbered(indexes[len(indexes)-1]+1, len(d.pages))
		}
		if err := (part{from: from, indexes: indexes}).saveAs(ctx, r, name+".pdf"); err != nil {
			return Split{}, err
		}
		info.Parts = append(info.Parts, formatPages(indexes))
		r.Progress(float64(i+1) / float64(len(parts)))
	}
	return info, nil
}

// parts returns the pages of each part, and any titles by their first pages.
func (in splitInput) parts(from *source) (parts [][]int, titles map[int]string, err error) {
	switch {
	case len(in.Ranges) > 0:
		for list := range strings.SplitSeq(strings.Join(in.Ranges, ","), ",") {
			indexes, err := from.choose("ranges", list)
			if err != nil {
				return nil, nil, err
			}
			parts = append(parts, indexes)
		}
	case in.Bookmarks:
		titles = map[int]string{}
		for _, item := range slices.Backward(from.outline) {
			if index, _, _ := from.target(item.entries); index >= 0 && index < len(from.pages) {
				titles[index] = strings.TrimSpace(from.text(item.entries["Title"]))
			}
		}
		if len(titles) == 0 {
			return nil, nil, tool.BadInput(from.File, "has no bookmarks to split at")
		}
		first, all := 0, from.everyPage()
		for _, next := range append(slices.Sorted(maps.Keys(titles)), len(from.pages)) {
			if next > first {
				parts, first = append(parts, all[first:next]), next
			}
		}
	default:
		parts = slices.Collect(slices.Chunk(from.everyPage(), max(1, in.Every)))
	}
	return parts, titles, nil
}

// pageName is the stem of the name of an output made from one page.
func (d *document) pageName(index int) string {
	return tool.Stem(d.Name) + "-" + tool.Numbered(index+1, len(d.pages))
}
