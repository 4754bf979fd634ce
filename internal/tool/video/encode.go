package video

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// A Format is a container, named by its extension.
type Format string

// Describe implements [schema.Describer].
func (Format) Describe() *schema.Field {
	return &schema.Field{Type: schema.String, Enum: []string{"mp4", "mov", "mkv", "webm"}}
}

// A container lists the codecs that a format takes, the default first, and how
// it writes sound and subtitles.
type container struct {
	codecs                         []string
	audio, audioEncoder, subtitles string
}

var containers = map[Format]container{
	"mp4":  {[]string{"h264", "hevc", "av1", "vp9"}, "aac", "aac", "mov_text"},
	"mov":  {[]string{"h264", "hevc"}, "aac", "aac", "mov_text"},
	"mkv":  {[]string{"h264", "hevc", "av1", "vp9"}, "aac", "aac", "ass"},
	"webm": {[]string{"vp9", "av1"}, "opus", "libopus", "webvtt"},
}

// An encoder holds a codec's options. Its CRF is that of x264 times crfScale.
type encoder struct {
	options, speedOption string
	fast, medium, slow   string
	crfScale             float64
	twoPass              bool
}

var encoders = map[string]encoder{
	"h264": {"libx264", "-preset", "veryfast", "medium", "slow", 1, true},
	"hevc": {"libx265 -x265-params log-level=error", "-preset", "veryfast", "medium", "slow", 1.15, false},
	"vp9":  {"libvpx-vp9 -row-mt 1", "-cpu-used", "5", "3", "1", 1.4, true},
	"av1":  {"libaom-av1 -row-mt 1", "-cpu-used", "8", "6", "4", 1.4, true},
}

// Encoding holds the parameters that tune the encoder.
type Encoding struct {
	Codec   string `json:"codec" is:"enum=h264|hevc|vp9|av1" doc:"By default h264, or vp9 for webm. hevc (H.265) and av1 are smaller and slower."`
	Quality int    `json:"quality" is:"min=1,max=100" doc:"Picture quality. By default 70, or 50 when compressing."`
	Speed   string `json:"speed" is:"enum=fast|medium|slow,default=medium" doc:"A slower encoder makes better use of each byte."`
}

// Saving holds the parameters of a tool that writes a video anew.
type Saving struct {
	Format Format `json:"format" doc:"The output format. By default the input's if it is one of these, or else mp4."`
	Encoding
}

// A target is how a video is written.
type target struct {
	Saving
	container
}

func (s Saving) target(src *ffmpeg.Source) (target, error) {
	if own := Format(strings.TrimPrefix(tool.Ext(src.Name), ".")); s.Format == "" && containers[own].codecs != nil {
		s.Format = own
	}
	s.Format = cmp.Or(s.Format, "mp4")
	c := containers[s.Format]
	if s.Codec = cmp.Or(s.Codec, c.codecs[0]); !slices.Contains(c.codecs, s.Codec) {
		return target{}, fault.InvalidParam("codec", "must be %s for %s", strings.Join(c.codecs, " or "), s.Format)
	}
	return target{s, c}, nil
}

func (t target) ext() string { return "." + string(t.Format) }

// picture returns the encoder's options: for a bit rate, or with none for the quality.
func (t target) picture(bitrate int) []string {
	e := encoders[t.Codec]
	speed := map[string]string{"fast": e.fast, "medium": e.medium, "slow": e.slow}[t.Speed]
	// With a constant frame rate, a screen recording would have its frames repeated.
	args := append(strings.Fields("-fps_mode vfr -pix_fmt yuv420p -c:v "+e.options), e.speedOption, speed, "-b:v", strconv.Itoa(bitrate))
	if bitrate == 0 {
		crf := (43 - 0.3*float64(cmp.Or(t.Quality, 70))) * e.crfScale
		args = append(args, "-crf", strconv.FormatFloat(crf, 'f', 0, 64))
	}
	return args
}

// scaled returns the options that encode a source's picture at a size.
func (t target) scaled(r *tool.Run, src *ffmpeg.Source, to size) []string {
	return append([]string{"-map", src.Video.Of(0), "-vf", filters(r, src, to.even())}, t.picture(0)...)
}

// sound returns the options for every audio track. Each is copied if keep allows
// it and the container takes it, and otherwise encoded at a bit rate for each channel.
func (t target) sound(src *ffmpeg.Source, keep bool, perChannel int) (args []string) {
	for i, track := range src.Audio {
		n := strconv.Itoa(i)
		if args = append(args, "-map", track.Of(0)); keep && (track.Codec == t.audio || t.Format == "mkv") {
			args = append(args, "-c:a:"+n, "copy")
			continue
		}
		args = append(args, "-c:a:"+n, t.audioEncoder, "-b:a:"+n, strconv.Itoa(perChannel*min(track.Channels, 8)),
			"-filter:a:"+n, "aformat=channel_layouts=mono|stereo|5.1|7.1")
	}
	return args
}

// textSubtitles are the codecs of subtitles that are no pictures.
var textSubtitles = []string{"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}

// usualSound is the bit rate of one channel.
const usualSound = 64_000

// rest returns the options for subtitles and the container.
func (t target) rest(r *tool.Run, src *ffmpeg.Source) []string {
	args := append(t.muxer(), "-c:s", t.subtitles)
	for _, track := range src.Subtitles {
		if slices.Contains(textSubtitles, track.Codec) {
			args = append(args, "-map", track.Of(0))
		} else {
			r.Warnf("Subtitles in the format %s were left out.", track.Codec)
		}
	}
	return args
}

func (t target) muxer() []string {
	switch {
	case t.Format != "mp4" && t.Format != "mov":
		return nil
	case t.Codec == "hevc": // Apple's players take no other tag
		return []string{"-movflags", "+faststart", "-tag:v", "hvc1"}
	}
	return []string{"-movflags", "+faststart"}
}

// write runs a pass that makes a video from a source.
func write(ctx context.Context, r *tool.Run, pass ffmpeg.Pass, src *ffmpeg.Source, path string) (Written, error) {
	made, err := pass.Write(ctx, r, src, path)
	if err != nil {
		return Written{}, err
	}
	if made.Video == nil {
		return Written{}, tool.BadInput(src, "has no picture in the part asked for")
	}
	return describe(made), nil
}

// save adds options and the rest to a pass, and makes its output the result.
func (t target) save(ctx context.Context, r *tool.Run, src *ffmpeg.Source, pass ffmpeg.Pass, options ...[]string) (Written, error) {
	pass.Args = slices.Concat(pass.Args, slices.Concat(options...), t.rest(r, src))
	made, err := write(ctx, r, pass, src, r.Output(tool.Stem(src.Name)+t.ext()))
	return made, err
}

// filtered writes a source with more filters after those that make its picture plain.
func (s Saving) filtered(ctx context.Context, r *tool.Run, src *ffmpeg.Source, chain string) (Written, error) {
	t, err := s.target(src)
	if err != nil {
		return Written{}, err
	}
	picture := []string{"-map", src.Video.Of(0), "-vf", filters(r, src, sizeOf(src)) + "," + chain + "," + evenSides}
	return t.save(ctx, r, src, src.Whole(), picture, t.picture(0), t.sound(src, true, usualSound))
}

// evenSides is the filter that cuts off a last odd row and column.
const evenSides = `pad=max(iw\,2):max(ih\,2),crop=trunc(iw/2)*2:trunc(ih/2)*2:0:0`

// copied returns the options that keep a source's picture as it is, or that encode it
// where the format cannot hold it.
func (t *target) copied(r *tool.Run, src *ffmpeg.Source, asked Saving) []string {
	if asked.Codec != "" || asked.Quality > 0 || !slices.Contains(t.codecs, src.Video.Codec) {
		return t.scaled(r, src, sizeOf(src))
	}
	t.Codec = src.Video.Codec
	return []string{"-map", src.Video.Of(0), "-c:v", "copy"}
}
