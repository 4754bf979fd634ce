package image

import (
	"cmp"
	"context"
	"os"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

const (
	usualCompression = 75
	// bestCompression is where the search for a target starts. Higher qualities
	// grow much faster than they improve.
	bestCompression = 95
)

type compressInput struct {
	Images
	Quality     int       `json:"quality" is:"min=1,max=100" doc:"Encoder quality; 75 unless target_bytes is given. Below 100, png and gif are reduced to fewer colors."`
	TargetBytes int64     `json:"target_bytes" is:"min=1,format=bytes" doc:"Use the best quality at which each file is at most this size."`
	Format      Extension `json:"format" doc:"The output format. By default the input's, except that HEIC becomes jpg, and SVG and BMP become png. webp is usually smallest."`
}

// Compressed describes the outcome for one image.
type Compressed struct {
	Written
	InputBytes  int64 `json:"input_bytes"`
	OutputBytes int64 `json:"output_bytes"`
	// Quality is absent when the input is returned as it was.
	Quality int `json:"quality,omitempty"`
}

func compressTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "image.compress",
		Summary: "Make image files smaller, to a quality or a target size.",
		Description: "Width and height do not change. Unless another format is asked for, the result is never larger than the input: " +
			"a file that cannot be made smaller comes back as it is. A target that cannot be reached fails and says how near it came.",
		Example: `{"input": ["photo.jpg"], "target_bytes": 500000}`,
	}, func(ctx context.Context, r *tool.Run, in compressInput) (tool.Infos[Compressed], error) {
		return each(ctx, r, in.Input, in.compress)
	}).MayUse(Engines()...)
}

func (in compressInput) Validate() error {
	if in.Quality != 0 && in.TargetBytes != 0 {
		return fault.InvalidParam("target_bytes", "cannot be given with 'quality'")
	}
	return nil
}

// An attempt is one encoding of an image, in a scratch file.
type attempt struct {
	path    string
	quality int
	size    int64
}

func (in compressInput) compress(ctx context.Context, r *tool.Run, src *source) (Compressed, error) {
	original, err := fileSize(src.Path)
	if err != nil {
		return Compressed{}, err
	}
	enc := Saving{in.Format, Encoder{Background: "white"}}.encodingFor(src)
	enc.smallest = true
	write, written, err := renderer(ctx, r, src, edit{size: src.size}, enc)
	if err != nil {
		return Compressed{}, err
	}
	best, err := in.search(func(quality int) (attempt, error) {
		a := attempt{path: r.Temp(enc.name), quality: quality}
		if err := write(a.path, quality); err != nil {
			return a, err
		}
		a.size, err = fileSize(a.path)
		return a, err
	})
	if err != nil {
		return Compressed{}, err
	}
	unchanged := best.size >= original && (in.Format == "" || enc.format == src.format)
	if unchanged {
		best = attempt{size: original}
		written.Format, written.Frames = string(src.format), src.frames
	}
	if in.TargetBytes != 0 && best.size > in.TargetBytes {
		return Compressed{}, fault.Newf(fault.Failed, "'%s' is %d bytes and cannot be made %d: the smallest is %d.", src.Name, original, in.TargetBytes, best.size).
			WithRemediation("Raise target_bytes, choose the format webp, or shrink the image with image.resize first.")
	}
	info := Compressed{Written: written, InputBytes: original, OutputBytes: best.size, Quality: best.quality}
	if unchanged {
		r.Warnf("It could not be made smaller, so it is returned as it was.")
		return info, r.Copy(src.Path, src.Name)
	}
	if best.size > original {
		r.Warnf("As %s it is larger than it was.", enc.format)
	}
	return info, r.Keep(best.path, enc.name)
}

// search bisects for the best quality that meets the target. If none does, it
// returns the lowest.
func (in compressInput) search(try func(quality int) (attempt, error)) (best attempt, err error) {
	if in.TargetBytes == 0 {
		return try(cmp.Or(in.Quality, usualCompression))
	}
	for low, high := 1, bestCompression; low <= high; {
		a, err := try((low + high) / 2)
		if err != nil {
			return a, err
		}
		fits := a.size <= in.TargetBytes
		if fits {
			low = a.quality + 1
		} else {
			high = a.quality - 1
		}
		if fits || low == 1 {
			a, best = best, a
		}
		_ = os.Remove(a.path)
	}
	return best, nil
}
