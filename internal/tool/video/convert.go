package video

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type convertInput struct {
	Videos
	Format Format `json:"format" is:"required" doc:"The output format. For a GIF use video.to_gif, and for the sound alone audio.convert."`
	Encoding
}

func convertTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.convert",
		Summary:     "Convert videos to MP4, MOV, MKV or WebM.",
		Description: "A picture that has the right codec already is copied, which is quick and loses nothing, unless quality is given.",
		Example:     `{"input": ["clip.mov"], "format": "mp4"}`,
	}, func(ctx context.Context, r *tool.Run, in convertInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			t, err := Saving{in.Format, in.Encoding}.target(src)
			if err != nil {
				return Written{}, err
			}
			picture := []string{"-map", src.Video.Of(0), "-c:v", "copy"}
			if in.Quality > 0 || src.Video.Codec != t.Codec || !plain(src) {
				picture = t.scaled(r, src, sizeOf(src))
			}
			return t.save(ctx, r, src, src.Whole(), picture, t.sound(src, true, usualSound))
		})
	})
}

// plain reports whether a picture is stored as the tools would store it, in a
// container that gives each frame its time.
func plain(src *ffmpeg.Source) bool {
	v := src.Video
	return v.PixelFormat == "yuv420p" && v.Rotation() == 0 && !interlaced(src) && sizeOf(src).even() == size{v.Width, v.Height} &&
		src.Container != "avi" && src.Container != "mpeg" && src.Container != v.Codec
}
