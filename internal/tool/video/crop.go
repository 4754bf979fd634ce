package video

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type cropInput struct {
	Videos
	Width  int    `json:"width" is:"min=2,max=16384" doc:"The width to keep, in pixels as displayed."`
	Height int    `json:"height" is:"min=2,max=16384" doc:"The height to keep."`
	Aspect string `json:"aspect" is:"max=11" doc:"In place of width and height: the largest part of this shape, such as 9:16."`
	X      *int   `json:"x" is:"min=0,max=16384" doc:"Its left edge. By default the part is centred."`
	Y      *int   `json:"y" is:"min=0,max=16384" doc:"Its top edge."`
	Saving
}

func cropTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.crop", Summary: "Cut videos down to a part of the picture.", Example: `{"input": ["clip.mp4"], "aspect": "9:16"}`,
	}, func(ctx context.Context, r *tool.Run, in cropInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.crop)
	})
}

func (in cropInput) shape() (across, down int, ok bool) {
	_, err := fmt.Sscanf(in.Aspect+";", "%d:%d;", &across, &down)
	return across, down, err == nil && across > 0 && down > 0
}

// Validate implements [op.Validator].
func (in cropInput) Validate() error {
	switch _, _, ok := in.shape(); {
	case (in.Aspect == "") == (in.Width+in.Height == 0):
		return fault.InvalidParam("aspect", "or else 'width' or 'height' must be given, but not both")
	case in.Aspect != "" && !ok:
		return fault.InvalidParam("aspect", "must be two whole numbers, such as 16:9")
	}
	return nil
}

func (in cropInput) crop(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	all := sizeOf(src)
	part := size{cmp.Or(in.Width, all.width), cmp.Or(in.Height, all.height)}
	if across, down, ok := in.shape(); ok {
		part = size{max(1, min(all.width, all.height*across/down)), max(1, min(all.height, all.width*down/across))}
	}
	x, y := *cmp.Or(in.X, new((all.width-part.width)/2)), *cmp.Or(in.Y, new((all.height-part.height)/2))
	if x < 0 || x+part.width > all.width {
		return Written{}, fault.InvalidParam("width", "must with 'x' stay within the %d pixels of '%s'", all.width, src.Name)
	} else if y < 0 || y+part.height > all.height {
		return Written{}, fault.InvalidParam("height", "must with 'y' stay within the %d pixels of '%s'", all.height, src.Name)
	}
	return in.filtered(ctx, r, src, fmt.Sprintf("crop=%d:%d:%d:%d", part.width, part.height, x, y))
}
