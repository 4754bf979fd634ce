package image

import (
	"context"
	"image"
	"os"
	"sync"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// An edit is what a tool does to each frame of an image.
type edit struct {
	// size is that of the result.
	size image.Point
	// cover reaches the size by scaling and then cutting off the excess.
	cover bool
	// draw, if set, makes the result from an upright frame. Otherwise the frame
	// is scaled.
	draw func(image.Image) image.Image
}

// Written describes an image that a tool made.
type Written struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Frames int    `json:"frames"`
}

// save edits an image and adds it to the result.
func (s Saving) save(ctx context.Context, r *tool.Run, src *source, e edit) (Written, error) {
	enc := s.encodingFor(src)
	write, written, err := renderer(ctx, r, src, e, enc)
	if err != nil {
		return Written{}, err
	}
	return written, write(r.Output(enc.name), enc.quality)
}

// renderer returns a function that writes the edited image at any quality,
// decoding it at most once itself.
func renderer(ctx context.Context, r *tool.Run, src *source, e edit, enc encoding) (func(path string, quality int) error, Written, error) {
	written := Written{Name: src.Name, Format: string(enc.format), Width: e.size.X, Height: e.size.Y, Frames: 1}
	switch {
	case enc.keepsFrames(src):
		written.Frames = src.frames
	case src.animated() && enc.name == "": // it is being made plain, and the caller has no say in the format
		r.Warnf("Only the first of %d frames of '%s' is used.", src.frames, src.Name)
	case src.animated():
		r.Warnf("Only the first of %d frames is kept; gif and webp keep an animation.", src.frames)
	case src.frames > 1:
		r.Warnf("Only the first of %d pages of '%s' is kept.", src.frames, src.Name)
	}
	if err := checkPixels("The result for '"+src.Name+"'", e.size, written.Frames); err != nil {
		return nil, written, err
	}
	if side := enc.format.maxSide(); max(e.size.X, e.size.Y) > side {
		return nil, written, fault.Newf(fault.LimitExceeded, "The result for '%s' is %d×%d, but %s holds at most %d pixels a side.",
			src.Name, e.size.X, e.size.Y, enc.format, side)
	}
	if enc.format.needsVips() && !r.Has(engine.Vips) {
		return nil, written, engine.Vips.Missing()
	}
	edited := sync.OnceValues(func() (*picture, error) { return decode(ctx, r, src, e, written.Frames) })
	return func(path string, quality int) error {
		enc.quality = quality
		if e.draw == nil && r.Has(engine.Vips) && vipsHandles(src, e, enc) {
			return thumbnail(ctx, r, src, e, enc, path)
		}
		p, err := edited()
		if err != nil {
			return err
		}
		return p.write(ctx, r, enc, path)
	}, written, nil
}

func fileSize(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
