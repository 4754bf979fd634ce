package video

import (
	"context"
	"fmt"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
	"github.com/bureauhq/bureau/internal/tool/image"
)

type watermarkInput struct {
	Videos
	image.Mark
	Position string  `json:"position" is:"enum=center|top_left|top_center|top_right|bottom_left|bottom_center|bottom_right,default=bottom_right" doc:"Where the mark goes."`
	Opacity  float64 `json:"opacity" is:"min=0.01,max=1,default=0.6" doc:"From nearly invisible to solid."`
	Scale    float64 `json:"scale" is:"min=0.01,max=1,default=0.25" doc:"The most of the picture's width and height that the mark takes."`
	Color    string  `json:"color" is:"max=30,default=white" doc:"The color of the text: a CSS name or #rrggbb."`
	Saving
}

func watermarkTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.watermark", Summary: "Stamp text or a logo onto videos.", Example: `{"input": ["clip.mp4"], "text": "© Ana Ruiz"}`,
	}, func(ctx context.Context, r *tool.Run, in watermarkInput) (none tool.Infos[Written], _ error) {
		mark, err := in.Picture(ctx, r, in.Color)
		if err != nil {
			return none, err
		}
		path := r.Temp(".png")
		if err := image.WritePNG(path, mark); err != nil {
			return none, err
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			return in.stamp(ctx, r, src, path, size{mark.Bounds().Dx(), mark.Bounds().Dy()})
		})
	}).MayUse(image.Engines()...)
}

func (in watermarkInput) stamp(ctx context.Context, r *tool.Run, src *ffmpeg.Source, path string, mark size) (Written, error) {
	t, err := in.target(src)
	if err != nil {
		return Written{}, err
	}
	all := sizeOf(src).even()
	mark = Box{max(2, int(in.Scale*float64(all.width))), max(2, int(in.Scale*float64(all.height)))}.fit(mark, 1)
	x, y := image.Place(in.Position, all.width-mark.width, all.height-mark.height, min(all.width, all.height)/40)
	graph := fmt.Sprintf("[%s]%s[picture];[1:v]scale=%d:%d,format=rgba,colorchannelmixer=aa=%s[mark];[picture][mark]overlay=%d:%d[marked]",
		src.Video.Of(0), filters(r, src, all), mark.width, mark.height, ffmpeg.Number(in.Opacity), x, y)
	return t.save(ctx, r, src, src.Whole().With("-i", path, "-filter_complex", graph, "-map", "[marked]"), t.picture(0), t.sound(src, true, usualSound))
}
