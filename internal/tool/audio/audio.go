// Package audio holds the audio tools. They take the sound of videos too, and
// keep tags and cover pictures where the format can hold them.
package audio

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// Tools lists the audio tools.
func Tools() []*op.Operation {
	tools := []*op.Operation{
		infoTool(), convertTool(), trimTool(), mergeTool(), normalizeTool(), splitTool(), removeSilenceTool(), tagsTool(), waveformTool(), adjustTool(),
	}
	for _, o := range tools {
		o.Needs(ffmpeg.Engines()...)
	}
	return tools
}

// Recordings is the main parameter of the audio tools.
type Recordings struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The recordings: MP3, M4A, WAV, FLAC, Ogg, Opus and others, or videos for their sound."`
}

func each[I any](ctx context.Context, r *tool.Run, files []op.File, fn func(context.Context, *tool.Run, *ffmpeg.Source) (I, error)) (tool.Infos[I], error) {
	return tool.Each(ctx, r, files, func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		src, err := probe(ctx, r, file)
		if err != nil {
			return info, err
		}
		return fn(ctx, r, src)
	})
}

func probe(ctx context.Context, r *tool.Run, file op.File) (*ffmpeg.Source, error) {
	src, err := ffmpeg.Probe(ctx, r, file)
	if err == nil && src.Audio == nil {
		return nil, tool.BadInput(file, "has no sound")
	}
	return src, err
}

// A Format is named by its extension.
type Format string

// Describe implements [schema.Describer].
func (Format) Describe() *schema.Field {
	return &schema.Field{Type: schema.String, Enum: []string{"mp3", "m4a", "ogg", "opus", "flac", "wav"}}
}

// An encoder holds a format's codec, its options, and those for when no bit rate is given.
type encoder struct {
	codec, options, quality string
	lossless, cover         bool
}

var encoders = map[Format]encoder{
	"mp3":  {codec: "mp3", options: "libmp3lame -id3v2_version 3", quality: "-q:a 2", cover: true},
	"m4a":  {codec: "aac", options: "aac -movflags +faststart", cover: true},
	"ogg":  {codec: "vorbis", options: "libvorbis", quality: "-q:a 5"},
	"opus": {codec: "opus", options: "libopus"},
	"flac": {codec: "flac", options: "flac", lossless: true, cover: true},
	"wav":  {codec: "pcm_s16le", options: "pcm_s16le -rf64 auto", lossless: true},
}

// Saving holds the parameters of a tool that writes a recording anew.
type Saving struct {
	Format Format `json:"format" doc:"The output format. By default the input's if it is one of these, or else flac for lossless sound and m4a for the rest."`
	Rate
}

// Rate holds the parameter that sets the size of a lossy format.
type Rate struct {
	Bitrate int `json:"bitrate" is:"min=8,max=512" doc:"Kilobits a second, such as 128. By default the encoder picks a rate for high quality."`
}

func (s Saving) format(src *ffmpeg.Source) Format {
	own, codec := Format(strings.TrimPrefix(tool.Ext(src.Name), ".")), src.Audio[0].Codec
	switch {
	case s.Format != "" || encoders[own].codec != "" && codec != "alac":
		return cmp.Or(s.Format, own)
	case strings.HasPrefix(codec, "pcm_") || slices.Contains([]string{"alac", "ape", "flac", "wavpack"}, codec):
		return "flac"
	}
	return "m4a"
}

// encode returns the options that encode a source's sound.
func (s Saving) encode(src *ffmpeg.Source) []string {
	format := s.format(src)
	e := encoders[format]
	args := strings.Fields("-c:a " + e.options)
	switch deep := src.Audio[0].Bits > 16 || strings.HasPrefix(src.Audio[0].Codec, "pcm_f"); {
	case format == "wav" && deep:
		args[1] = "pcm_s24le"
	case format == "flac" && !deep:
		args = append(args, "-sample_fmt", "s16")
	case format == "opus" && src.Audio[0].Channels == 6: // it refuses the layout that films have
		args = append(args, "-ac", "6")
	}
	if s.Bitrate > 0 && !e.lossless {
		return append(args, "-b:a", strconv.Itoa(s.Bitrate)+"k")
	}
	return append(args, strings.Fields(e.quality)...)
}

// Written describes a recording, under the name of the input.
type Written struct {
	Name string `json:"name"`
	ffmpeg.Track
	Seconds float64 `json:"duration_seconds"`
	Bytes   int64   `json:"bytes"`
}

func describe(src *ffmpeg.Source) Written {
	return Written{src.Name, ffmpeg.Tracks(src.Audio)[0], src.Seconds, src.Bytes}
}

// save encodes a source's first track with its tags and cover, and makes that
// the result. Options may override the encoder's.
func (s Saving) save(ctx context.Context, r *tool.Run, src *ffmpeg.Source, pass ffmpeg.Pass, options ...string) (Written, error) {
	format := s.format(src)
	pass = pass.With("-map", src.Audio[0].Of(0)).With(s.encode(src)...).With(options...)
	if src.Container == "ogg" {
		pass = pass.With("-map_metadata", "0:s:"+strconv.Itoa(src.Audio[0].Index))
	}
	if c := src.Cover; c != nil && encoders[format].cover && (c.Codec == "mjpeg" || c.Codec == "png") {
		pass = pass.With("-map", c.Of(0), "-c:v", "copy", "-disposition:v", "attached_pic")
	} else if c != nil {
		r.Warnf("Its cover picture was left out.")
	}
	if src.Video != nil && s.Format == "" {
		r.Warnf("Only its sound was kept.")
	}
	if len(src.Audio) > 1 {
		r.Warnf("Only the first of its %d audio tracks was kept. audio.convert can pick another.", len(src.Audio))
	}
	return s.write(ctx, r, src, pass, tool.Stem(src.Name)+"."+string(format))
}

func (s Saving) write(ctx context.Context, r *tool.Run, src *ffmpeg.Source, pass ffmpeg.Pass, name string) (Written, error) {
	made, err := pass.Write(ctx, r, src, r.Output(name))
	switch e := fault.From(err); {
	case e != nil && s.Bitrate > 0 && strings.Contains(e.Stderr, "opening encoder"):
		return Written{}, fault.InvalidParam("bitrate", "is out of range for %s with these channels and this sample rate", s.format(src))
	case e != nil:
		return Written{}, err
	case made.Audio == nil:
		return Written{}, tool.BadInput(src, "has no sound in the part asked for")
	}
	return describe(made), nil
}
