package image

import (
	"errors"
	"math"

	"github.com/rwcarlsen/goexif/exif"
	"golang.org/x/image/tiff"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// compressionFax3 is that of most faxes. The built-in decoder knows only one of
// its variants, and does not check which it is given.
const compressionFax3 = 3

// leftToVips reports whether the built-in decoder's error may be about a sound
// TIFF, of which there are many kinds that it lacks. Only vips can tell.
func (src *source) leftToVips(r *tool.Run, err error) bool {
	_, unsupported := errors.AsType[tiff.UnsupportedError](err)
	return err != nil && src.format == formatTIFF && (unsupported || src.compression == compressionFax3 || r.Has(engine.Vips))
}

func (src *source) readTIFFTags(tags *exif.Exif) {
	const compression, across, down, unit, centimeters = 259, 282, 283, 296, 3
	if len(tags.Tiff.Dirs) == 0 {
		return
	}
	values := map[uint16]float64{}
	for _, tag := range tags.Tiff.Dirs[0].Tags {
		if tag.Count == 0 {
			continue
		}
		if n, err := tag.Int(0); err == nil {
			values[tag.Id] = float64(n)
		} else if above, below, err := tag.Rat2(0); err == nil && below != 0 {
			values[tag.Id] = float64(above) / float64(below)
		}
	}
	src.frames, src.compression, src.across, src.down = len(tags.Tiff.Dirs), int(values[compression]), values[across], values[down]
	if values[unit] == centimeters {
		src.across, src.down = src.across*2.54, src.down*2.54
	}
}

// stretched reports whether the stored pixels are not square. Those of a fax are
// twice as tall as they are wide, or nearly square in its fine mode.
func (src *source) stretched() bool {
	ratio := max(src.across, src.down) / min(src.across, src.down)
	return min(src.across, src.down) > 0 && ratio > 1.01 && ratio < 5
}

// squarePixels gives the stored size the proportions that a viewer shows, at the
// finer of the two resolutions.
func (src *source) squarePixels() {
	if src.stretched() {
		finer := max(src.across, src.down)
		src.size.X = int(math.Round(float64(src.size.X) * finer / src.across))
		src.size.Y = int(math.Round(float64(src.size.Y) * finer / src.down))
	}
}

// scanDPI returns the resolution of a TIFF that states one which a scanner or a
// fax would, or else 0. Programs write 72 or 96 when they know none.
func (src *source) scanDPI() float64 {
	if dpi := max(src.across, src.down); dpi > 99 && dpi < 10000 {
		return dpi
	}
	return 0
}
