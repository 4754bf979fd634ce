package video

import (
	"context"
	"os"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type thumbnailInput struct {
	Videos
	At *float64 `json:"at" is:"min=0,max=10000000,format=seconds" doc:"The time of the frame, in seconds. By default a tenth of the way in."`
	Box
	Format string `json:"format" is:"enum=jpg|png|webp,default=jpg" doc:"The image format."`
}

// Still describes a frame.
type Still struct {
	Name   string  `json:"name"`
	Width  int     `json:"width"`
	Height int     `json:"height"`
	At     float64 `json:"at_seconds"`
}

// stillEncoders has each format's options. With no frame to go by, FFmpeg 7 and
// later cannot start the JPEG encoder unless it is told the pixel format.
var stillEncoders = map[string][]string{"jpg": {"-c:v", "mjpeg", "-q:v", "3", "-pix_fmt", "yuvj420p"}, "png": {"-c:v", "png"}, "webp": {"-c:v", "libwebp"}}

func thumbnailTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "video.thumbnail",
		Summary: "Save one frame of each video as an image.",
		Example: `{"input": ["clip.mp4"], "at": 5, "width": 640}`,
	}, func(ctx context.Context, r *tool.Run, in thumbnailInput) (tool.Infos[Still], error) {
		return tool.Each(ctx, r, in.Input, probed(in.thumbnail))
	})
}

func (in thumbnailInput) thumbnail(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Still, error) {
	at := src.Seconds / 10
	if in.At != nil {
		at = *in.At
	}
	if at > src.Seconds {
		return Still{}, fault.InvalidParam("at", "must be at most %g, the length of '%s'", src.Seconds, src.Name)
	}
	to, path := in.fit(sizeOf(src), 1), r.Output(tool.Stem(src.Name)+"."+in.Format)
	info := Still{src.Name, to.width, to.height, at}
	options := append([]string{"-map", src.Video.Of(0), "-vf", filters(r, src, to), "-fps_mode", "vfr", "-f", "image2", "-update", "1"},
		stillEncoders[in.Format]...)
	// Where no frame starts at or after the time, the last one is still showing.
	next := append(src.Open("-ss", ffmpeg.Number(at)), "-frames:v", "1")
	last := src.Open("-noaccurate_seek", "-copyts", "-ss", ffmpeg.Number(max(0, at-1)))
	for _, args := range [][]string{next, last} {
		if _, err := (ffmpeg.Pass{Args: args}).With(options...).With(path).Run(ctx, r); err != nil {
			return Still{}, src.Explain(err)
		}
		if _, err := os.Stat(path); err == nil {
			return info, nil
		}
	}
	return Still{}, tool.BadInput(src, "has no picture at %g seconds", at)
}
