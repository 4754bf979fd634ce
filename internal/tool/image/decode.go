package image

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"os"
	"time"

	"github.com/gen2brain/webp"
	"github.com/kovidgoyal/imaging"
	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A picture is a decoded image. Each frame is whole, and has its origin at 0,0.
type picture struct {
	frames []image.Image
	delays []time.Duration
	// plays is how often an animation runs; 0 is for ever.
	plays int
	// orientation and profile are what the frames of a picture just loaded still need.
	orientation int
	profile     *icc.Pipeline
}

// decode reads the first n frames of an image, and edits them.
func decode(ctx context.Context, r *tool.Run, src *source, e edit, n int) (*picture, error) {
	p, err := load(ctx, r, src)
	if err != nil {
		return nil, err
	}
	p.frames = p.frames[:min(n, len(p.frames))]
	for i, frame := range p.frames {
		if e.draw != nil {
			p.frames[i] = e.draw(toSRGB(upright(frame, p.orientation), p.profile))
		} else { // the rest is cheaper after shrinking
			p.frames[i] = toSRGB(upright(e.scale(frame, p.orientation), p.orientation), p.profile)
		}
	}
	return p, nil
}

func (e edit) scale(frame image.Image, orientation int) image.Image {
	size := e.size
	if orientation >= 5 {
		size.X, size.Y = size.Y, size.X
	}
	switch {
	case frame.Bounds().Size() == size:
	case e.cover:
		frame = imaging.Fill(frame, size.X, size.Y, imaging.Center, imaging.Lanczos)
	default:
		frame = imaging.ResizeWithOpacity(frame, size.X, size.Y, imaging.Lanczos, imaging.IsOpaque(frame))
	}
	return frame
}

func upright(frame image.Image, orientation int) image.Image {
	if orientation == 1 {
		return frame
	}
	return []func(image.Image) image.Image{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
		5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}[orientation](frame)
}

func load(ctx context.Context, r *tool.Run, src *source) (*picture, error) {
	if src.meta != nil && (src.compression != compressionFax3 || !r.Has(engine.Vips)) {
		p, err := readFile(src.Path, src.decodeBuiltIn)
		if err == nil {
			p.orientation, p.profile = src.orientation, src.rgbProfile()
			if src.stretched() {
				p.frames[0] = edit{size: src.size}.scale(p.frames[0], src.orientation)
			}
			return p, nil
		} else if !src.leftToVips(r, err) {
			return nil, src.damaged(err)
		}
	}
	if !r.Has(engine.Vips) {
		return nil, engine.Vips.Missing()
	}
	path := r.Temp(".png")
	defer os.Remove(path)
	if err := thumbnail(ctx, r, src, edit{size: src.size}, encoding{format: formatPNG}, path); err != nil {
		return nil, err
	}
	img, err := readFile(path, png.Decode)
	return &picture{frames: []image.Image{img}, orientation: 1}, err
}

func readFile[T any](path string, decode func(io.Reader) (T, error)) (T, error) {
	f, err := os.Open(path)
	if err != nil {
		return *new(T), err
	}
	defer f.Close()
	return decode(f)
}

func (src *source) decodeBuiltIn(r io.Reader) (p *picture, err error) {
	defer func() {
		if value := recover(); value != nil { // the decoders panic on some damaged files
			err = errors.New("the decoder panicked")
		}
	}()
	switch src.format {
	case formatGIF:
		return decodeGIF(r)
	case formatWebP:
		return src.decodeWebP(r)
	}
	colors := imaging.NO_CHANGE_OF_COLORSPACE
	if src.recolor && src.rgbProfile() == nil {
		colors = imaging.SRGB_COLORSPACE
	}
	all, _, err := imaging.DecodeAll(r, imaging.Backends(imaging.GO_IMAGE), imaging.AutoOrientation(false), imaging.ColorSpace(colors))
	if err != nil {
		return nil, err
	}
	all.Coalesce()
	p = &picture{plays: int(all.LoopCount)}
	for _, frame := range all.Frames {
		p.frames, p.delays = append(p.frames, frame.Image), append(p.delays, frame.Delay)
	}
	return p, nil
}

// decodeWebP uses libwebp, since Go's own decoder reads lossy colors as if they
// had JPEG's range.
func (src *source) decodeWebP(r io.Reader) (*picture, error) {
	parts, err := src.parts()
	if err != nil {
		return nil, err
	}
	all, err := webp.DecodeAll(r)
	if err != nil {
		return nil, err
	}
	p := &picture{plays: webpPlays(parts)}
	for i, frame := range all.Image {
		p.frames, p.delays = append(p.frames, frame), append(p.delays, time.Duration(all.Delay[i])*time.Millisecond)
	}
	return p, nil
}

// decodeGIF plays a GIF, whose frames are patches, onto its canvas.
func decodeGIF(r io.Reader) (*picture, error) {
	g, err := gif.DecodeAll(r)
	if err != nil {
		return nil, err
	}
	p := &picture{}
	if g.LoopCount != 0 { // it counts repeats, and -1 is none
		p.plays = max(g.LoopCount, 0) + 1
	}
	canvas := image.NewNRGBA(image.Rect(0, 0, g.Config.Width, g.Config.Height))
	for i, patch := range g.Image {
		frame := imaging.Clone(canvas)
		draw.Draw(frame, patch.Rect, patch, patch.Rect.Min, draw.Over)
		p.frames, p.delays = append(p.frames, frame), append(p.delays, time.Duration(g.Delay[i])*10*time.Millisecond)
		if g.Disposal[i] == gif.DisposalBackground {
			draw.Draw(canvas, patch.Rect, image.Transparent, image.Point{}, draw.Src)
		} else if g.Disposal[i] != gif.DisposalPrevious {
			copy(canvas.Pix, frame.Pix)
		}
	}
	return p, nil
}
