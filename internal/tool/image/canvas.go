package image

import (
	"context"
	"image"
	"image/png"
	"io"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Still decodes an image, or its first frame with a warning. A tool that calls it must
// declare [Engines] with MayUse.
func Still(ctx context.Context, r *tool.Run, file op.File) (image.Image, error) {
	src, err := probe(ctx, r, file)
	if err != nil {
		return nil, err
	}
	return still(ctx, r, src)
}

func still(ctx context.Context, r *tool.Run, src *source) (image.Image, error) {
	if src.frames > 1 {
		r.Warnf("Only the first of the %d frames of '%s' was used.", src.frames, src.Name)
	}
	p, err := decode(ctx, r, src, edit{size: src.size}, 1)
	if err != nil {
		return nil, err
	}
	return p.frames[0], nil
}

// newCanvas returns an empty picture, unless it would be over the limit.
func newCanvas(size image.Point) (*image.NRGBA, error) {
	if int64(size.X)*int64(size.Y) > maxPixels {
		return nil, fault.Newf(fault.LimitExceeded, "The result would be %d by %d, which is over the limit of %d pixels.", size.X, size.Y, int64(maxPixels))
	}
	return image.NewNRGBA(image.Rectangle{Max: size}), nil
}

// WritePNG writes a picture that a tool has drawn.
func WritePNG(path string, picture image.Image) error {
	return tool.WriteFile(path, func(w io.Writer) error { return png.Encode(w, picture) })
}
