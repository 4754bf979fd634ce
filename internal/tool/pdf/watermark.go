package pdf

import (
	"cmp"
	"context"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/typeface"
)

type watermarkInput struct {
	PDFs
	image.Mark
	Position string   `json:"position" is:"enum=center|top_left|top_center|top_right|bottom_left|bottom_center|bottom_right|tile,default=center" doc:"Where the mark goes, as the page is displayed; tile repeats it all over."`
	Opacity  float64  `json:"opacity" is:"min=0.01,max=1,default=0.3" doc:"From nearly invisible to solid."`
	Scale    float64  `json:"scale" is:"min=0.02,max=1" doc:"The most of the page's width and height that the mark takes: by default 0.7 in the center and 0.25 elsewhere."`
	Degrees  *float64 `json:"degrees" is:"min=-360,max=360" doc:"Turn the mark clockwise. By default text in the center or tiled rises to the right, at -45, and any other mark is level."`
	Color    string   `json:"color" is:"max=30,default=gray" doc:"The color of the text: a CSS name or #rrggbb."`
	Selection
}

func watermarkTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.watermark",
		Summary:     "Stamp text or a logo onto the pages of PDFs.",
		Description: "Latin, Greek and Cyrillic are built in; other characters need a font on the machine. For scripts that join or run right to left, give an image.",
		Example:     `{"input": ["contract.pdf"], "text": "DRAFT"}`,
	}, func(ctx context.Context, r *tool.Run, in watermarkInput) (tool.Infos[Written], error) {
		draw, err := in.drawing(ctx, r)
		if err != nil {
			return tool.Infos[Written]{}, err
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			indexes, err := in.of(d)
			if err != nil {
				return Written{}, err
			}
			xobject, size := draw(d)
			sheets := map[point]types.Object{} // pages of one size share a sheet
			for _, index := range indexes {
				v := d.view(d.pages[index])
				if sheets[v.size] == nil {
					sheets[v.size] = in.sheet(d, v.size, xobject, size)
				}
				d.overlay(d.pages[index], placement{sheets[v.size], v.toPage})
			}
			return d.save(ctx, r)
		})
	}).MayUse(image.Engines()...)
}

func (in watermarkInput) Validate() error {
	_, err := image.ParseColor("color", in.Color)
	return cmp.Or(in.Mark.Validate(), err, in.Selection.Validate())
}

func (in watermarkInput) drawing(ctx context.Context, r *tool.Run) (drawing, error) {
	if in.Image != nil {
		return drawImage(ctx, r, *in.Image)
	}
	line := typeface.OneLine(in.Text)
	ink, _ := image.ParseColor("color", in.Color)
	outlines, err := typeface.Require("text", typeface.Bold, []rune(line))
	return func(d *document) (types.Object, point) {
		const fontSize = 100
		letters := d.lettering("Helvetica-Bold", outlines)
		size := point{(letters.width(line) + 0.1) * fontSize, 1.3 * fontSize}
		return d.addForm(size, letters.resources, fill(ink)+letters.show(line, fontSize, point{0.05 * fontSize, 0.3 * fontSize})), size
	}, err
}

// sheet returns a form the size of a page, with the mark laid out on it.
func (in watermarkInput) sheet(d *document, page point, mark types.Object, size point) types.Object {
	degrees, scale := 0.0, 0.25
	if in.Position == "center" {
		scale = 0.7
	}
	if in.Degrees != nil {
		degrees = *in.Degrees
	} else if in.Image == nil && (in.Position == "center" || in.Position == "tile") {
		degrees = -45
	}
	turned := turn(-degrees).bounds(rectangle{max: size})
	factor := cmp.Or(in.Scale, scale) * min(page.x/turned.size().x, page.y/turned.size().y)
	fitted := point{turned.size().x * factor, turned.size().y * factor}
	upright := turn(-degrees).then(turned.onto(rectangle{max: fitted}))

	corners := []point{place(in.Position, page, fitted, min(page.x, page.y)/30)}
	if in.Position == "tile" {
		corners = tiles(page, fitted)
	}
	var content strings.Builder
	content.WriteString("/Artifact BMC\n")
	for _, corner := range corners {
		content.WriteString("q " + upright.then(shift(corner.x, corner.y)).String() + " cm /Mark Do Q\n")
	}
	return d.addTranslucent(page, mark, in.Opacity, content.String()+"EMC")
}

// place returns the bottom left corner of a mark at a position such as top_right.
func place(position string, page, mark point, margin float64) point {
	x, fromTop := image.Place(position, page.x-mark.x, page.y-mark.y, margin)
	return point{x, page.y - mark.y - fromTop}
}

func tiles(page, mark point) (corners []point) {
	gap := max(mark.x/4, mark.y/4, page.x/100, page.y/100)
	step := point{mark.x + gap, mark.y + gap}
	for row := 0; float64(row)*step.y < page.y; row++ {
		for x := -float64(row%2) * step.x / 2; x < page.x; x += step.x {
			corners = append(corners, point{x, float64(row) * step.y})
		}
	}
	return corners
}
