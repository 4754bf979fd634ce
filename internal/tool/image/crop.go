package image

import (
	"context"
	"image"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type cropInput struct {
	Images
	Width  int  `json:"width" is:"required,min=1,max=1000000" doc:"The width to keep, in pixels."`
	Height int  `json:"height" is:"required,min=1,max=1000000" doc:"The height to keep, in pixels."`
	X      *int `json:"x" is:"min=0,max=1000000" doc:"Pixels from the left edge, as the image is displayed. By default the area is centered."`
	Y      *int `json:"y" is:"min=0,max=1000000" doc:"Pixels from the top edge. By default the area is centered."`
	Saving
}

func cropTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.crop",
		Summary:     "Cut a rectangle out of images.",
		Description: "The rectangle must lie inside the image; image.info gives its size.",
		Example:     `{"input": ["photo.jpg"], "x": 100, "y": 50, "width": 800, "height": 600}`,
	}, func(ctx context.Context, r *tool.Run, in cropInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			area, err := in.area(src)
			if err != nil {
				return Written{}, err
			}
			return in.save(ctx, r, src, edit{size: area.Size(), draw: func(frame image.Image) image.Image {
				return imaging.Crop(frame, area)
			}})
		})
	}).MayUse(Engines()...)
}

func (in cropInput) area(src *source) (image.Rectangle, error) {
	size := image.Pt(in.Width, in.Height)
	room := src.size.Sub(size)
	corner := room.Div(2)
	if in.X != nil {
		corner.X = *in.X
	}
	if in.Y != nil {
		corner.Y = *in.Y
	}
	param, most := "", 0
	switch {
	case room.X < 0:
		param, most = "width", src.size.X
	case room.Y < 0:
		param, most = "height", src.size.Y
	case corner.X > room.X:
		param, most = "x", room.X
	case corner.Y > room.Y:
		param, most = "y", room.Y
	default:
		return image.Rectangle{Min: corner, Max: corner.Add(size)}, nil
	}
	return image.Rectangle{}, fault.InvalidParam(param, "must be at most %d, since '%s' is %d×%d", most, src.Name, src.size.X, src.size.Y)
}
