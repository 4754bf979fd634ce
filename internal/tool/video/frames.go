package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// maxFrames is how many pictures one video gives.
const maxFrames = 5000

type framesInput struct {
	Videos
	Every float64 `json:"every" is:"min=0.01,max=100000,format=seconds" doc:"The seconds between two pictures."`
	Count int     `json:"count" is:"min=1,max=5000" doc:"In place of every: how many pictures, evenly spread. By default 10."`
	Box
	Format string `json:"format" is:"enum=jpg|png|webp,default=jpg" doc:"The image format."`
}

// Stills describes the pictures taken from a video. The first is its start.
type Stills struct {
	Name   string  `json:"name"`
	Frames int     `json:"frames"`
	Every  float64 `json:"every_seconds"`
}

func framesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.frames", Summary: "Save pictures from videos at even intervals.", Example: `{"input": ["clip.mp4"], "every": 5, "width": 640}`,
	}, func(ctx context.Context, r *tool.Run, in framesInput) (tool.Infos[Stills], error) {
		return each(ctx, r, in.Input, in.frames)
	})
}

// Validate implements [op.Validator].
func (in framesInput) Validate() error {
	if in.Every > 0 && in.Count > 0 {
		return fault.InvalidParam("count", "cannot be given with 'every'")
	}
	return nil
}

func (in framesInput) frames(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Stills, error) {
	info := Stills{Name: src.Name, Every: cmp.Or(in.Every, max(src.Seconds/float64(cmp.Or(in.Count, 10)), 0.01))}
	wanted := max(1, int(math.Ceil(src.Seconds/info.Every-1e-6)))
	if wanted > maxFrames {
		return info, fault.Newf(fault.LimitExceeded, "'%s' would give %d pictures, and the limit is %d.", src.Name, wanted, maxFrames).WithRemediation("Give a longer 'every'.")
	}
	dir, err := r.TempDir()
	if err != nil {
		return info, err
	}
	chain := fmt.Sprintf("fps=1/%f:round=up:eof_action=pass,%s", info.Every, filters(r, src, in.fit(sizeOf(src), 1)))
	pass := src.Whole().With("-map", src.Video.Of(0), "-vf", chain, "-frames:v", strconv.Itoa(wanted), "-f", "image2").With(stillEncoders[in.Format]...)
	if _, err := pass.With(filepath.Join(strings.ReplaceAll(dir, "%", "%%"), "%04d."+in.Format)).Run(ctx, r); err != nil {
		return info, src.Explain(err)
	}
	made, err := os.ReadDir(dir)
	if info.Frames = len(made); err == nil && len(made) == 0 {
		return info, tool.BadInput(src, "has no picture that can be read")
	}
	for _, picture := range made {
		err = errors.Join(err, r.Keep(filepath.Join(dir, picture.Name()), tool.Stem(src.Name)+"-"+picture.Name()))
	}
	return info, err
}
