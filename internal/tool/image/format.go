package image

import (
	"encoding/hex"
	"image/color"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// A format is a kind of image file, by its usual extension.
type format string

const (
	formatJPEG format = "jpg"
	formatPNG  format = "png"
	formatWebP format = "webp"
	formatGIF  format = "gif"
	formatTIFF format = "tiff"
	formatBMP  format = "bmp"
	formatAVIF format = "avif"
	formatHEIC format = "heic"
	formatSVG  format = "svg"
)

func formatOfMIME(mime string) format {
	switch strings.TrimSuffix(mime, "-sequence") {
	case "image/jpeg":
		return formatJPEG
	case "image/png", "image/apng", "image/vnd.mozilla.apng":
		return formatPNG
	case "image/heic", "image/heif":
		return formatHEIC
	case "image/svg+xml":
		return formatSVG
	case "image/webp", "image/gif", "image/tiff", "image/bmp", "image/avif":
		return format(strings.TrimPrefix(mime, "image/"))
	}
	return ""
}

func (f format) needsVips() bool { return f == formatAVIF || f == formatHEIC || f == formatSVG }

// maxSide is the longest side that the format can hold.
func (f format) maxSide() int {
	switch f {
	case formatWebP, formatAVIF, formatHEIC:
		return 16383
	case formatJPEG, formatGIF:
		return 65500
	}
	return maxPixels
}

// An Extension names an output format, in any of its usual spellings.
type Extension string

// Describe implements [schema.Describer].
func (Extension) Describe() *schema.Field {
	return &schema.Field{Type: schema.String, Enum: []string{"jpg", "jpeg", "png", "webp", "gif", "tiff", "tif", "avif", "heic", "heif"}}
}

func (e Extension) format() format {
	switch e {
	case "jpeg":
		return formatJPEG
	case "tif":
		return formatTIFF
	case "heif":
		return formatHEIC
	}
	return format(e)
}

// Saving holds the parameters of a tool that writes an image anew.
type Saving struct {
	Format Extension `json:"format" doc:"The output format. By default the input's, except that HEIC becomes jpg, and SVG and BMP become png. avif and heic need vips."`
	Encoder
}

// Encoder holds the parameters that tune an output format.
type Encoder struct {
	Quality    int    `json:"quality" is:"min=1,max=100,default=85" doc:"Encoder quality for jpg, webp, avif and heic. 100 makes webp lossless."`
	Background string `json:"background" is:"max=30,default=white" doc:"The color behind transparent parts in a jpg: a CSS name or #rrggbb."`
}

// Validate implements [op.Validator].
func (e Encoder) Validate() error {
	_, err := ParseColor("background", e.Background)
	return err
}

// An encoding is how one output is written.
type encoding struct {
	format  format
	quality int
	// name is what the user calls the output.
	name string
	// background shows through transparent parts if opaque is set.
	background color.NRGBA
	opaque     bool
	// smallest trades time, and in PNG and GIF colors, for size.
	smallest bool
}

// encodingFor applies the parameters, which have been validated, to one image.
func (s Saving) encodingFor(src *source) encoding {
	ext := s.Format
	if ext == "" {
		ext = src.usualExtension()
	}
	background, _ := ParseColor("background", s.Background)
	return encoding{
		format: ext.format(), quality: s.Quality, name: tool.Stem(src.Name) + "." + string(ext),
		background: background, opaque: ext.format() == formatJPEG,
	}
}

// usualExtension is that of an output whose format was not asked for.
func (src *source) usualExtension() Extension {
	switch own := Extension(strings.TrimPrefix(tool.Ext(src.Name), ".")); {
	case src.format == formatHEIC:
		return Extension(formatJPEG)
	case src.format == formatSVG, src.format == formatBMP:
		return Extension(formatPNG)
	case own.format() == src.format:
		return own
	}
	return Extension(src.format)
}

// keepsFrames reports whether the output will be an animation.
func (e encoding) keepsFrames(src *source) bool {
	return src.animated() && (e.format == formatGIF || e.format == formatWebP ||
		e.format == formatPNG && src.format == formatPNG && !e.opaque)
}

// ParseColor reads a parameter that is a CSS color name, #rgb or #rrggbb.
func ParseColor(param, text string) (color.NRGBA, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if named, ok := colornames.Map[text]; ok {
		return color.NRGBA(named), nil
	}
	digits := strings.TrimPrefix(text, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	rgb, err := hex.DecodeString(digits)
	if err != nil || len(rgb) != 3 {
		return color.NRGBA{}, fault.InvalidParam(param, "must be a CSS color name or #rrggbb")
	}
	return color.NRGBA{rgb[0], rgb[1], rgb[2], 255}, nil
}
