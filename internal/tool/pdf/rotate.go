package pdf

import (
	"context"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type rotateInput struct {
	PDFs
	Degrees int `json:"degrees" is:"required,min=-360,max=360" doc:"How far to turn clockwise from how the page is displayed now: a multiple of 90."`
	Selection
}

func rotateTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "pdf.rotate",
		Summary: "Turn pages of PDFs.",
		Example: `{"input": ["scan.pdf"], "degrees": 90, "pages": "2-3"}`,
	}, func(ctx context.Context, r *tool.Run, in rotateInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			indexes, err := in.of(d)
			if err != nil {
				return Written{}, err
			}
			for _, index := range indexes {
				p := d.pages[index].Dict
				p["Rotate"] = types.Integer(quarterTurns(d.number(p["Rotate"]) + float64(in.Degrees)))
			}
			return d.save(ctx, r)
		})
	})
}

func (in rotateInput) Validate() error {
	if in.Degrees%90 != 0 {
		return fault.InvalidParam("degrees", "must be a multiple of 90")
	}
	return in.Selection.Validate()
}
