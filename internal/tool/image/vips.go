package image

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// vipsHandles reports whether one 'vips thumbnail' gives the right result. It
// reads BMP only through ImageMagick; of a PNG it misses the frames, orientation
// and cICP colors; it cannot crop an animation; and it flattens only for JPEG.
func vipsHandles(src *source, e edit, enc encoding) bool {
	plainPNG := src.format != formatPNG || src.frames == 1 && src.orientation == 1 && !src.meta.CICP.IsSet
	return plainPNG && src.format != formatBMP && (!e.cover || !src.animated() && !src.stretched()) && enc.opaque == (enc.format == formatJPEG)
}

// thumbnail decodes, turns, scales and encodes an image in one process.
func thumbnail(ctx context.Context, r *tool.Run, src *source, e edit, enc encoding, path string) error {
	input := src.vipsInput()
	if enc.keepsFrames(src) {
		input += "[n=-1]"
	}
	args := []string{"thumbnail", input, path + enc.vipsOptions(), strconv.Itoa(e.size.X), "--height", strconv.Itoa(e.size.Y), "--fail-on", "truncated"}
	if e.cover {
		args = append(args, "--crop", "centre")
	} else {
		args = append(args, "--size", "force")
	}
	// A gray image must become RGB to take a colored background.
	if src.recolor || enc.opaque && !enc.grayBackground() {
		args = append(args, "--export-profile", "srgb")
	}
	return src.explain(r.Command(ctx, tool.Command{Engine: engine.Vips, Args: args, Env: src.vipsEnv(enc)}), enc)
}

func (src *source) vipsInput() string {
	if src.page > 0 {
		return src.Path + "[page=" + strconv.Itoa(src.page) + "]"
	}
	return src.Path
}

func (src *source) vipsEnv(enc encoding) (env []string) {
	if src.format != formatSVG { // the only one wanted of the loaders that vips distrusts
		env = append(env, "VIPS_BLOCK_UNTRUSTED=1")
	}
	if !src.format.needsVips() && !enc.format.needsVips() {
		// With no home it finds no plug-ins, which take half of its start-up.
		env = append(env, "VIPSHOME="+os.DevNull)
	}
	if src.singleThreaded {
		env = append(env, "VIPS_CONCURRENCY=1")
	}
	return env
}

func (e encoding) grayBackground() bool {
	return e.background.R == e.background.G && e.background.G == e.background.B
}

// vipsOptions returns the saver's options, to follow a file name.
func (e encoding) vipsOptions() string {
	options := []string{"strip"}
	add := func(applies bool, format string, args ...any) {
		if applies {
			options = append(options, fmt.Sprintf(format, args...))
		}
	}
	switch c := e.background; e.format {
	case formatJPEG:
		add(true, "Q=%d", e.quality)
		add(e.grayBackground(), "background=%d", c.R)
		add(!e.grayBackground(), "background=%d %d %d", c.R, c.G, c.B)
		add(e.smallest, "optimize-coding,interlace")
	case formatWebP:
		add(e.quality < 100, "Q=%d", e.quality)
		add(e.quality == 100, "lossless")
	case formatAVIF, formatHEIC:
		add(true, "Q=%d", e.quality)
	case formatPNG:
		add(e.smallest, "compression=9")
		add(e.smallest && e.quality < 100, "palette,Q=%d", e.quality)
	case formatGIF:
		add(e.smallest, "bitdepth=%d", bits.Len(uint(e.colors()-1)))
	case formatTIFF:
		add(true, "compression=deflate")
	}
	return "[" + strings.Join(options, ",") + "]"
}

// explain gives vips's failure the code that the built-in path would give.
func (src *source) explain(err error, enc encoding) error {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok || failure.Code != fault.ExternalFailure {
		return err
	}
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(failure.Stderr) }
	cause := errors.New(failure.Stderr)
	switch {
	case enc.format.needsVips() && says(`heifsave.*unsupported|\.(avif|hei[cf]).* is not a known file format`):
		return fault.Newf(fault.Unsupported, "This build of vips cannot write %s.", enc.format).WithCause(cause).
			WithRemediation("%s", engine.VipsCure(string(enc.format), true))
	case src.format.needsVips() && says(`unsupported codec|no decoding plugin|has not been built in|error while loading plugin`):
		return fault.Newf(fault.MissingDependency, "This build of vips cannot read %s.", src.format).WithCause(cause).
			WithRemediation("%s", engine.VipsCure(string(src.format), false))
	case says(`load|read|VipsJpeg|tiff2vips|webp2vips|not a known file format|invalid input`):
		return src.damaged(cause)
	}
	return err
}

func (src *source) readHeaderWithVips(ctx context.Context, r *tool.Run) error {
	if !r.Has(engine.Vips) {
		return engine.Vips.Missing()
	}
	fields := map[string]string{}
	err := r.Command(ctx, tool.Command{
		Engine: engine.VipsHeader, Args: []string{"-a", src.vipsInput()}, Env: src.vipsEnv(encoding{}),
		Stdout: tool.Lines(func(line string) {
			// The size comes first, so text in a later field cannot replace it.
			if name, value, _ := strings.Cut(line, ": "); fields[name] == "" {
				fields[name], _, _ = strings.Cut(value, " (")
			}
		}),
	})
	number := func(name string) int {
		n, _ := strconv.Atoi(fields[name])
		return n
	}
	src.size.X, src.size.Y = number("width"), number("height")
	src.frames, src.orientation, src.meta = max(1, number("n-pages")), min(max(1, number("orientation")), 8), nil
	src.recolor = fields["icc-profile-data"] != "" || fields["interpretation"] == "cmyk"
	if src.format == formatTIFF {
		across, _ := strconv.ParseFloat(fields["xres"], 64) // to the millimeter
		down, _ := strconv.ParseFloat(fields["yres"], 64)
		src.across, src.down = across*25.4, down*25.4
	}
	src.photo = photo{
		Camera:  camera(fields["exif-ifd0-Make"], fields["exif-ifd0-Model"]),
		TakenAt: takenAt(fields["exif-ifd2-DateTimeOriginal"]),
		HasGPS:  fields["exif-ifd3-GPSLatitude"] != "",
	}
	src.photo.locate(coordinate(fields, "exif-ifd3-GPSLatitude"), coordinate(fields, "exif-ifd3-GPSLongitude"))
	return src.explain(err, encoding{})
}

// coordinate reads a field of degrees, minutes and seconds, each a ratio. It is
// NaN if the field is absent.
func coordinate(fields map[string]string, name string) float64 {
	var n [6]float64
	_, _ = fmt.Sscanf(fields[name], "%f/%f %f/%f %f/%f", &n[0], &n[1], &n[2], &n[3], &n[4], &n[5])
	degrees := n[0]/n[1] + n[2]/n[3]/60 + n[4]/n[5]/3600
	if side := fields[name+"Ref"]; side == "S" || side == "W" {
		return -degrees
	}
	return degrees
}
