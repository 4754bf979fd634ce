package pdf

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/typeface"
)

type numberPagesInput struct {
	PDFs
	Text        string  `json:"text" is:"max=200,default={page}" doc:"What to write. {page} stands for the number and {pages} for the last number, as in: Page {page} of {pages}."`
	FirstNumber int     `json:"first_number" is:"min=0,max=1000000000,default=1" doc:"The number of the first page that is numbered."`
	Position    string  `json:"position" is:"enum=top_left|top_center|top_right|bottom_left|bottom_center|bottom_right,default=bottom_center" doc:"Where the number goes, as the page is displayed."`
	FontSize    float64 `json:"font_size" is:"min=4,max=200,default=10" doc:"In points. Text too wide for a page is made smaller."`
	Margin      float64 `json:"margin" is:"min=0,max=500,default=28" doc:"The distance from the edges, in points."`
	Color       string  `json:"color" is:"max=30,default=black" doc:"A CSS name or #rrggbb."`
	Selection
}

func numberPagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.number_pages",
		Summary:     "Write page numbers onto PDFs.",
		Description: "Pages that are left out are not counted: with pages 2-, the second page is number 1 unless first_number says otherwise.",
		Example:     `{"input": ["report.pdf"], "text": "Page {page} of {pages}", "position": "bottom_right"}`,
	}, func(ctx context.Context, r *tool.Run, in numberPagesInput) (tool.Infos[Written], error) {
		text := typeface.OneLine(in.Text)
		ink, _ := image.ParseColor("color", in.Color)
		outlines, err := typeface.Require("text", typeface.Regular, []rune(text+"0123456789"))
		if err != nil {
			return tool.Infos[Written]{}, err
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			indexes, err := in.of(d)
			if err != nil {
				return Written{}, err
			}
			letters := d.lettering("Helvetica", outlines)
			text := strings.ReplaceAll(text, "{pages}", strconv.Itoa(in.FirstNumber+len(indexes)-1))
			for i, index := range indexes {
				line := strings.ReplaceAll(text, "{page}", strconv.Itoa(in.FirstNumber+i))
				v, width := d.view(d.pages[index]), letters.width(line)
				size := min(in.FontSize, 0.95*v.size.x/width)
				at := place(in.Position, v.size, point{width * size, capHeight * size}, in.Margin)
				sheet := d.addForm(v.size, letters.resources, "/Artifact BMC "+fill(ink)+letters.show(line, size, at)+"EMC")
				d.overlay(d.pages[index], placement{sheet, v.toPage})
			}
			return d.save(ctx, r)
		})
	})
}

func (in numberPagesInput) Validate() error {
	if !strings.Contains(in.Text, "{page}") {
		return fault.InvalidParam("text", "must contain {page}")
	}
	_, err := image.ParseColor("color", in.Color)
	return cmp.Or(err, in.Selection.Validate())
}
