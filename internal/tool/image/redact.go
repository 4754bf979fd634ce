package image

import (
	"cmp"
	"context"
	"image"
	"image/draw"
	"slices"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// An Area is a rectangle of an image as it is displayed, in pixels from its top left corner.
type Area struct {
	X      int `json:"x" is:"min=0,max=1000000" doc:"Its left edge."`
	Y      int `json:"y" is:"min=0,max=1000000" doc:"Its top edge."`
	Width  int `json:"width" is:"required,min=1,max=1000000" doc:"Its width."`
	Height int `json:"height" is:"required,min=1,max=1000000" doc:"Its height."`
}

func (a Area) rectangle() image.Rectangle { return image.Rect(a.X, a.Y, a.X+a.Width, a.Y+a.Height) }

type redactInput struct {
	Images
	Areas []Area `json:"areas" is:"required,max=1000" doc:"What to cover, in pixels as the image is displayed."`
	Style string `json:"style" is:"enum=box|pixelate|blur,default=box" doc:"Only a box leaves nothing to be guessed."`
	Color string `json:"color" is:"max=30,default=black" doc:"That of a box."`
	Saving
}

func redactTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.redact", Summary: "Cover parts of images for good.", Description: "Every frame is covered, and no metadata or thumbnail is kept.",
		Example: `{"input": ["photo.jpg"], "areas": [{"x": 40, "y": 60, "width": 200, "height": 50}]}`,
	}, func(ctx context.Context, r *tool.Run, in redactInput) (tool.Infos[Written], error) {
		if in.Style != "box" {
			r.Warnf("Text can sometimes be worked out from what the style %s leaves. For secrets, use the style box.", in.Style)
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			if i := slices.IndexFunc(in.Areas, func(a Area) bool { return a.X >= src.size.X || a.Y >= src.size.Y }); i >= 0 {
				return Written{}, fault.InvalidParam("areas", "has one at %d, %d, which is outside the %d by %d pixels of '%s'", in.Areas[i].X, in.Areas[i].Y, src.size.X, src.size.Y, src.Name)
			}
			return in.save(ctx, r, src, edit{size: src.size, draw: in.cover})
		})
	}).MayUse(Engines()...)
}

// Validate implements [op.Validator].
func (in redactInput) Validate() error {
	_, err := ParseColor("color", in.Color)
	return cmp.Or(err, in.Saving.Validate())
}

func (in redactInput) cover(frame image.Image) image.Image {
	canvas := imaging.Clone(frame)
	ink, _ := ParseColor("color", in.Color) // it has been checked
	for _, area := range in.Areas {
		box, patch := area.rectangle().Intersect(canvas.Rect), image.Image(image.NewUniform(ink))
		if in.Style != "box" {
			block := max(8, min(box.Dx(), box.Dy())/4)
			coarse := imaging.Resize(imaging.Crop(canvas, box), max(1, box.Dx()/block), max(1, box.Dy()/block), imaging.Box)
			patch = imaging.Resize(coarse, box.Dx(), box.Dy(), map[string]imaging.ResampleFilter{"pixelate": imaging.NearestNeighbor, "blur": imaging.BSpline}[in.Style])
		}
		draw.Draw(canvas, box, patch, image.Point{}, draw.Src)
	}
	return canvas
}
