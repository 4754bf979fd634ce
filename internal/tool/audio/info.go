package audio

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// Facts describes an input.
type Facts struct {
	Written
	Format   string            `json:"format"`
	Tracks   int               `json:"tracks"`
	HasCover bool              `json:"has_cover"`
	Tags     map[string]string `json:"tags"`
}

func infoTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "audio.info",
		Summary:     "Read the length, codec, sample rate and tags of recordings.",
		Description: "The facts are those of the first audio track. They are in info.files, one entry for each input.",
		Example:     `{"input": ["song.mp3"]}`,
	}, func(ctx context.Context, r *tool.Run, in Recordings) (tool.Infos[Facts], error) {
		return each(ctx, r, in.Input, func(_ context.Context, _ *tool.Run, src *ffmpeg.Source) (Facts, error) {
			return Facts{describe(src), src.Format(), len(src.Audio), src.Cover != nil, src.Tags}, nil
		})
	})
}
