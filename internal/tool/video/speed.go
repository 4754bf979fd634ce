package video

import (
	"context"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type speedInput struct {
	Videos
	Factor float64 `json:"factor" is:"required,min=0.1,max=100" doc:"2 plays it twice as fast, and 0.5 half as fast."`
	Saving
}

func speedTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.speed", Summary: "Speed videos up or slow them down.", Description: "The sound keeps its pitch.",
		Example: `{"input": ["clip.mp4"], "factor": 2}`,
	}, func(ctx context.Context, r *tool.Run, in speedInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.change)
	})
}

func (in speedInput) change(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	t, err := in.target(src)
	if err != nil {
		return Written{}, err
	}
	if src.Subtitles != nil {
		r.Warnf("Its subtitles were left out, since their times would be wrong.")
		src.Subtitles = nil
	}
	chain := filters(r, src, sizeOf(src).even()) + ",setpts=PTS/" + ffmpeg.Number(in.Factor)
	if rate := float64(src.Video.FPS); in.Factor > 1 && rate > 0 { // or it would have as many times the frames in a second
		chain += ",fps=" + ffmpeg.Number(rate)
	}
	sound := t.sound(src, false, usualSound)
	for i, arg := range sound {
		if strings.HasPrefix(arg, "-filter:a") {
			sound[i+1] += "," + ffmpeg.Tempo(in.Factor)
		}
	}
	pass := src.Whole().With("-map", src.Video.Of(0), "-vf", chain, "-map_chapters", "-1")
	pass.Seconds /= in.Factor
	return t.save(ctx, r, src, pass, t.picture(0), sound)
}
