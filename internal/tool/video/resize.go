package video

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type resizeInput struct {
	Videos
	Box
	Saving
}

func resizeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.resize",
		Summary:     "Scale videos to a width or height.",
		Description: "The picture keeps its shape. Sides are rounded to even numbers, and info.files has the real size.",
		Example:     `{"input": ["clip.mp4"], "height": 720}`,
	}, func(ctx context.Context, r *tool.Run, in resizeInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			t, err := in.target(src)
			if err != nil {
				return Written{}, err
			}
			return t.save(ctx, r, src, src.Whole(), t.scaled(r, src, in.fit(sizeOf(src), 2)), t.sound(src, true, usualSound))
		})
	})
}

// Validate implements [op.Validator].
func (in resizeInput) Validate() error {
	if in.Box == (Box{}) {
		return fault.InvalidParam("width", "is required unless 'height' is given")
	}
	return nil
}
