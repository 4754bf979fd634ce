package image

import (
	"context"
	"image"
	"math"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type resizeInput struct {
	Images
	Width      int    `json:"width" is:"min=1,max=65500" doc:"The width in pixels. Give this, height or both."`
	Height     int    `json:"height" is:"min=1,max=65500" doc:"The height in pixels."`
	Fit        string `json:"fit" is:"enum=contain|cover|stretch,default=contain" doc:"With both width and height: contain fits inside them, cover fills them and cuts off the excess, stretch fills them by distorting."`
	ShrinkOnly bool   `json:"shrink_only" doc:"Never enlarge an image that is smaller than asked."`
	Saving
}

func resizeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.resize",
		Summary:     "Scale images to a width, a height or both.",
		Description: "Proportions are kept unless fit is stretch. The result is upright, in sRGB and without metadata.",
		Example:     `{"input": ["photo.jpg"], "width": 1600, "format": "webp"}`,
		Everyday:    true,
	}, func(ctx context.Context, r *tool.Run, in resizeInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			return in.save(ctx, r, src, in.edit(src.size))
		})
	}).MayUse(Engines()...)
}

func (in resizeInput) Validate() error {
	if in.Width == 0 && in.Height == 0 {
		return fault.InvalidParam("width", "is required unless 'height' is given")
	}
	return in.Saving.Validate()
}

func (in resizeInput) edit(from image.Point) edit {
	box := image.Pt(in.Width, in.Height)
	across, down := float64(box.X)/float64(from.X), float64(box.Y)/float64(from.Y)
	factor := min(across, down)
	switch {
	case factor == 0: // one side is given
		factor = max(across, down)
	case in.Fit == "cover" && in.ShrinkOnly:
		return edit{size: scaled(box, 1/max(across, down, 1)), cover: true}
	case in.Fit == "stretch" && in.ShrinkOnly:
		return edit{size: image.Pt(min(box.X, from.X), min(box.Y, from.Y))}
	case in.Fit != "contain":
		return edit{size: box, cover: in.Fit == "cover"}
	}
	if in.ShrinkOnly {
		factor = min(factor, 1)
	}
	return edit{size: scaled(from, factor)}
}

func scaled(size image.Point, factor float64) image.Point {
	side := func(n int) int { return max(1, int(math.Round(float64(n)*factor))) }
	return image.Pt(side(size.X), side(size.Y))
}
