package video

import (
	"context"
	"fmt"
	"os"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type gifInput struct {
	Videos
	ffmpeg.Span
	Box
	FPS int `json:"fps" is:"min=1,max=50,default=12" doc:"Frames a second."`
}

// gifWidth is the most that a GIF is wide when no size is asked for.
const gifWidth = 480

func gifTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.to_gif",
		Summary:     "Turn videos, or a part of them, into looping GIFs.",
		Description: "Without a size the GIF is at most 480 pixels wide. GIFs are large, so keep the part short.",
		Example:     `{"input": ["clip.mp4"], "start": 2, "duration": 4, "width": 320}`,
	}, func(ctx context.Context, r *tool.Run, in gifInput) (tool.Infos[Written], error) {
		return tool.Each(ctx, r, in.Input, probed(in.gif))
	})
}

// gif picks the colors in a pass of its own. In one pass FFmpeg would hold every
// frame in memory.
func (in gifInput) gif(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	pass, err := in.Pass(src)
	if err != nil {
		return Written{}, err
	}
	if in.Box == (Box{}) {
		in.Width = min(gifWidth, sizeOf(src).width)
	}
	frames := fmt.Sprintf("[%s]%s,fps=%d:eof_action=pass", src.Video.Of(0), filters(r, src, in.fit(sizeOf(src), 1)), in.FPS)
	palette := r.Temp(".png")
	colors := pass.With("-filter_complex", frames+",palettegen", "-an", "-update", "1", palette)
	colors.To, pass.From = 0.3, 0.3
	if _, err := colors.Run(ctx, r); err != nil {
		return Written{}, src.Explain(err)
	}
	if _, err := os.Stat(palette); err != nil {
		return Written{}, tool.BadInput(src, "has no picture in the part asked for")
	}
	pass = pass.With("-pattern_type", "none", "-f", "image2", "-i", palette, "-filter_complex", frames+"[frames];[frames][1:0]paletteuse=dither=bayer:diff_mode=rectangle")
	made, err := write(ctx, r, pass, src, r.Output(tool.Stem(src.Name)+".gif"))
	return made, err
}
