package video

import (
	"context"
	"math"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// Facts describes an input.
type Facts struct {
	Written
	Format string  `json:"format"`
	FPS    float64 `json:"fps"`
	// Rotation is how many degrees clockwise a player turns the stored picture.
	Rotation    int            `json:"rotation"`
	PixelFormat string         `json:"pixel_format"`
	HDR         bool           `json:"hdr"`
	CreatedAt   string         `json:"created_at,omitempty"`
	Audio       []ffmpeg.Track `json:"audio"`
	Subtitles   []ffmpeg.Track `json:"subtitles"`
}

func infoTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.info",
		Summary:     "Read the length, size, codec and tracks of videos.",
		Description: "Width and height are as displayed. The facts are in info.files, one entry for each input.",
		Example:     `{"input": ["clip.mp4"]}`,
	}, func(ctx context.Context, r *tool.Run, in Videos) (tool.Infos[Facts], error) {
		return tool.Each(ctx, r, in.Input, probed(func(_ context.Context, _ *tool.Run, src *ffmpeg.Source) (Facts, error) {
			v := src.Video
			return Facts{
				Written: describe(src), Format: src.Format(), FPS: math.Round(float64(v.FPS)*1000) / 1000,
				Rotation: v.Rotation(), PixelFormat: v.PixelFormat, HDR: v.HDR(), CreatedAt: src.Tags["creation_time"],
				Audio: ffmpeg.Tracks(src.Audio), Subtitles: ffmpeg.Tracks(src.Subtitles),
			}, nil
		}))
	})
}
