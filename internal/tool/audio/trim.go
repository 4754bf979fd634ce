package audio

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type trimInput struct {
	Recordings
	ffmpeg.Span
	Saving
}

func trimTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "audio.trim",
		Summary:     "Cut a part out of recordings.",
		Description: "The part from start to end is kept.",
		Example:     `{"input": ["talk.mp3"], "start": 30, "duration": 15}`,
	}, func(ctx context.Context, r *tool.Run, in trimInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			pass, err := in.Pass(src)
			if err != nil {
				return Written{}, err
			}
			// A filter cuts to the sample, where seeking would also drop the cover.
			cut := "atrim=start=" + ffmpeg.Number(in.Start)
			if length := max(in.Duration, in.End-in.Start); length > 0 {
				cut += ":duration=" + ffmpeg.Number(length)
			}
			pass.Args = src.Open()
			return in.save(ctx, r, src, pass, "-af", cut+",asetpts=PTS-STARTPTS", "-map_chapters", "-1")
		})
	})
}

// Validate implements [op.Validator].
func (in trimInput) Validate() error { return in.Required() }
