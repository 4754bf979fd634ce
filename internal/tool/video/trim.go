package video

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type trimInput struct {
	Videos
	ffmpeg.Span
	Lossless bool `json:"lossless" doc:"Copy the picture instead of encoding it. This is quick, but the part may start at the key frame before start."`
	Saving
}

func trimTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.trim",
		Summary:     "Cut a part out of videos.",
		Description: "The part from start to end is kept, exact to the frame.",
		Example:     `{"input": ["clip.mp4"], "start": 12.5, "end": 30}`,
	}, func(ctx context.Context, r *tool.Run, in trimInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.trim)
	})
}

// Validate implements [op.Validator].
func (in trimInput) Validate() error {
	if in.Lossless && (in.Codec != "" || in.Quality > 0) {
		return fault.InvalidParam("lossless", "cannot be given with 'codec' or 'quality'")
	}
	return in.Required()
}

func (in trimInput) trim(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	t, err := in.target(src)
	if err != nil {
		return Written{}, err
	}
	pass, err := in.Pass(src)
	if err != nil {
		return Written{}, err
	}
	if !in.Lossless {
		return t.save(ctx, r, src, pass, t.scaled(r, src, sizeOf(src)), t.sound(src, false, usualSound))
	}
	if t.Codec = src.Video.Codec; !slices.Contains(t.codecs, t.Codec) && t.Format != "mkv" {
		return Written{}, fault.InvalidParam("format", "must be mkv to keep the %s picture of '%s' as it is", t.Codec, src.Name)
	}
	return t.save(ctx, r, src, pass.With("-map", src.Video.Of(0), "-c:v", "copy"), t.sound(src, true, usualSound))
}
