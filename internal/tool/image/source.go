package image

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"math"
	"os"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"github.com/kovidgoyal/imaging/prism/meta"
	"github.com/kovidgoyal/imaging/prism/meta/autometa"
	"github.com/rwcarlsen/goexif/exif"
	"golang.org/x/image/bmp"
	"golang.org/x/image/webp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxPixels bounds an input or output, with all its frames together. It is
// above what a 200-megapixel phone makes.
const maxPixels = 1 << 28

// A source is an input, as far as its header tells.
type source struct {
	op.File
	format format
	// size is as displayed, after the orientation.
	size image.Point
	// frames counts the frames of an animation, or the pages of a TIFF.
	frames int
	// orientation is EXIF's, from 1 to 8.
	orientation int
	// recolor means that the stored values are not sRGB.
	recolor bool
	// meta is nil if only vips can read the image.
	meta  *meta.Data
	photo photo
	// across and down are a TIFF's pixels to the inch, if it states them, and
	// compression is its tag of that name.
	across, down float64
	compression  int
	// page is the one of a TIFF that vips is to read, from 0.
	page int
	// singleThreaded means that there are enough other inputs to keep every core busy.
	singleThreaded bool
}

func (src *source) animated() bool {
	return src.frames > 1 && (src.format == formatGIF || src.format == formatWebP || src.format == formatPNG)
}

// sideways reports whether width and height are stored the other way round.
func (src *source) sideways() bool { return src.orientation >= 5 }

// enlargeVector has an SVG drawn with at least so many pixels on its longer side. Its stated size is
// often that of a small icon, which would blur if it were scaled after drawing.
func (src *source) enlargeVector(side int) {
	if longest := max(src.size.X, src.size.Y); src.format == formatSVG && longest < side {
		src.size = scaled(src.size, float64(side)/float64(longest))
	}
}

// probe reads an image's header, and refuses it if it is not within the limits.
func probe(ctx context.Context, r *tool.Run, file op.File) (*source, error) {
	return probePage(ctx, r, file, 0)
}

func probePage(ctx context.Context, r *tool.Run, file op.File, page int) (*source, error) {
	kind, err := mimetype.DetectFile(file.Path)
	if err != nil {
		return nil, err
	}
	src := &source{File: file, format: formatOfMIME(kind.String()), frames: 1, orientation: 1, page: page}
	switch {
	case src.format == "":
		return nil, tool.BadInput(file, "is not a JPEG, PNG, WebP, GIF, TIFF, BMP, HEIC, AVIF or SVG image")
	case src.format.needsVips() || page > 0:
		err = src.readHeaderWithVips(ctx, r)
	default:
		if err = src.readHeader(); src.leftToVips(r, err) {
			err = src.readHeaderWithVips(ctx, r)
		} else if err != nil {
			err = src.damaged(err)
		}
	}
	if err != nil {
		return nil, err
	}
	if src.size.X < 1 || src.size.Y < 1 {
		return nil, tool.BadInput(file, "has no pixels")
	}
	src.squarePixels()
	if src.sideways() {
		src.size.X, src.size.Y = src.size.Y, src.size.X
	}
	if err := checkPixels("'"+file.Name+"'", src.size, 1); err != nil {
		return nil, err
	}
	return src, src.countFrames()
}

func (src *source) damaged(cause error) error {
	return tool.BadInput(src.File, "is a damaged or incomplete %s image", strings.ToUpper(string(src.format))).WithCause(cause)
}

func checkPixels(subject string, size image.Point, frames int) error {
	switch pixels := float64(size.X) * float64(size.Y); {
	case pixels > maxPixels:
		return fault.Newf(fault.LimitExceeded, "%s is %d×%d, over the limit of %d pixels.", subject, size.X, size.Y, maxPixels)
	case pixels*float64(frames) > maxPixels:
		return fault.Newf(fault.LimitExceeded, "%s has %d frames of %d×%d, over the limit of %d pixels in all.", subject, frames, size.X, size.Y, maxPixels)
	}
	return nil
}

func (src *source) readHeader() error {
	f, err := os.Open(src.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	if src.format == formatBMP {
		config, err := bmp.DecodeConfig(f)
		src.size, src.meta = image.Pt(config.Width, config.Height), &meta.Data{}
		return err
	}
	md, _, err := autometa.Load(f)
	if err != nil || md == nil {
		return errors.Join(err, errors.New("the header cannot be read"))
	}
	src.meta, src.recolor = md, !md.IsSRGB()
	src.size = image.Pt(int(md.PixelWidth), int(md.PixelHeight))
	switch again := io.NewSectionReader(f, 0, math.MaxInt64); src.format {
	case formatJPEG:
		config, err := jpeg.DecodeConfig(again)
		src.recolor = src.recolor || err == nil && config.ColorModel == color.CMYKModel
	case formatWebP: // autometa misreads the size of a simple one
		config, err := webp.DecodeConfig(again)
		if err != nil {
			return err
		}
		src.size = image.Pt(config.Width, config.Height)
	}
	// Damaged EXIF does not spoil the picture, and may be readable in part.
	if tags, _ := md.Exif(); tags != nil {
		src.readExif(tags)
	}
	return nil
}

func (src *source) readExif(tags *exif.Exif) {
	if tag, err := tags.Get(exif.Orientation); err == nil && tag.Count > 0 {
		if n, err := tag.Int(0); err == nil && n >= 1 && n <= 8 {
			src.orientation = n
		}
	}
	if src.format == formatTIFF {
		src.readTIFFTags(tags)
	}
	src.photo = photoOf(tags)
}

// countFrames walks an animation without decoding it.
func (src *source) countFrames() error {
	if src.meta == nil || !src.meta.HasFrames {
		return nil
	}
	parts, err := src.parts()
	if err != nil {
		return err
	}
	frames := 0
	for _, p := range parts {
		if p.kind == gifImage || p.kind == "ANMF" || p.kind == "fcTL" {
			frames++
		}
	}
	src.frames = max(1, frames)
	return checkPixels("'"+src.Name+"'", src.size, frames)
}
