package video

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type rotateInput struct {
	Videos
	Degrees int    `json:"degrees" is:"min=-270,max=270" doc:"The angle, clockwise: 90, 180 or 270."`
	Flip    string `json:"flip" is:"enum=horizontal|vertical" doc:"Mirror the picture before turning it."`
	Saving
}

func rotateTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.rotate", Summary: "Turn or mirror videos.", Description: "The angle counts from the video as displayed.",
		Example: `{"input": ["clip.mp4"], "degrees": 90}`,
	}, func(ctx context.Context, r *tool.Run, in rotateInput) (tool.Infos[Written], error) {
		flip := map[string]string{"": "null", "horizontal": "hflip", "vertical": "vflip"}[in.Flip]
		turn := []string{"null", "transpose=clock", "hflip,vflip", "transpose=cclock"}[(in.Degrees+360)%360/90]
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			return in.filtered(ctx, r, src, flip+","+turn)
		})
	})
}

// Validate implements [op.Validator].
func (in rotateInput) Validate() error {
	if in.Degrees%90 != 0 || in.Degrees == 0 && in.Flip == "" {
		return fault.InvalidParam("degrees", "must be 90, 180 or 270, unless 'flip' is given")
	}
	return nil
}
