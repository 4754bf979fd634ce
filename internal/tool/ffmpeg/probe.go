package ffmpeg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Source is a file that FFmpeg can read.
type Source struct {
	op.File
	Container string
	Seconds   float64
	Bytes     int64
	// Tags has its keys in lower case.
	Tags map[string]string
	// Video is the first moving picture and Cover the first still one, or nil.
	Video, Cover     *Stream
	Audio, Subtitles []Stream
}

// A Stream is one track, in ffprobe's terms.
type Stream struct {
	Index       int    `json:"index"`
	Type        string `json:"codec_type"`
	Codec       string `json:"codec_name"`
	Bitrate     number `json:"bit_rate"`
	Width       int    `json:"width"`
	Height      int    `json:"height"`
	PixelAspect number `json:"sample_aspect_ratio"`
	PixelFormat string `json:"pix_fmt"`
	Transfer    string `json:"color_transfer"`
	FieldOrder  string `json:"field_order"`
	FPS         number `json:"avg_frame_rate"`
	SampleRate  number `json:"sample_rate"`
	Channels    int    `json:"channels"`
	Bits        number `json:"bits_per_raw_sample"`

	Tags        map[string]string `json:"tags"`
	Disposition struct {
		Still int `json:"attached_pic"`
	} `json:"disposition"`
	SideData []struct {
		Rotation float64 `json:"rotation"`
	} `json:"side_data_list"`
}

// A number is one that ffprobe writes as text, perhaps as a ratio. It is zero if unknown.
type number float64

func (n *number) UnmarshalText(text []byte) error {
	above, below, _ := strings.Cut(strings.ReplaceAll(string(text), ":", "/"), "/")
	a, _ := strconv.ParseFloat(above, 64)
	if b, _ := strconv.ParseFloat(cmp.Or(below, "1"), 64); a > 0 && b > 0 {
		*n = number(a / b)
	}
	return nil
}

// Probe describes a file. One that is not audio or video is invalid_input.
func Probe(ctx context.Context, r *tool.Run, file op.File) (*Source, error) {
	s := &Source{File: file, Tags: map[string]string{}}
	unreadable := tool.BadInput(file, "is not audio or video, or is damaged")
	out, err := r.Exec(ctx, engine.FFprobe, s.Open("-v", "error", "-of", "json", "-show_format", "-show_streams")...)
	if e := fault.From(err); e != nil && e.Code == fault.ExternalFailure && e.ExitCode == 1 {
		return nil, unreadable.WithCause(errors.New(e.Stderr))
	} else if err != nil {
		return nil, err
	}
	var probed struct {
		Streams []Stream `json:"streams"`
		Format  struct {
			Name     string            `json:"format_name"`
			Duration number            `json:"duration"`
			Size     number            `json:"size"`
			Tags     map[string]string `json:"tags"`
		} `json:"format"`
	}
	if err := json.Unmarshal(out, &probed); err != nil {
		return nil, unreadable.WithCause(err)
	}
	s.Container, s.Seconds, s.Bytes = probed.Format.Name, float64(probed.Format.Duration), int64(probed.Format.Size)
	for _, stream := range probed.Streams {
		s.add(stream)
	}
	if s.Video == nil && s.Audio == nil {
		return nil, unreadable
	}
	if s.Container == "ogg" && s.Audio != nil { // it has tags only on its streams
		probed.Format.Tags = s.Audio[0].Tags
	}
	for name, value := range probed.Format.Tags {
		s.Tags[strings.ToLower(name)] = value
	}
	if s.Seconds == 0 { // a live recording states none, so its packets are counted
		outcome, err := Pass{Args: append(s.Open(), "-c", "copy", "-sn", "-f", "null", "-")}.Run(ctx, r)
		if s.Seconds = outcome.Seconds; errors.Is(err, fault.ExternalFailure) {
			return nil, unreadable.WithCause(err)
		}
		return s, err
	}
	return s, nil
}

// Format names the container as the parameter "format" would. FFmpeg has one
// name for a whole family, within which the file's extension decides.
func (s *Source) Format() string {
	family := strings.Split(strings.NewReplacer("mov,mp4", "mp4,mov", "matroska", "mkv", "ogg", "ogg,opus").Replace(s.Container), ",")
	if ext := strings.TrimPrefix(tool.Ext(s.Name), "."); slices.Contains(family, ext) {
		return ext
	}
	return family[0]
}

func (s *Source) add(stream Stream) {
	switch {
	case stream.Codec == "": // such as the spatial track that an iPhone adds to its stereo one
	case stream.Type == "video" && stream.Disposition.Still == 1:
		s.Cover = cmp.Or(s.Cover, &stream)
	case stream.Type == "video" && stream.Width > 0 && stream.Height > 0:
		s.Video = cmp.Or(s.Video, &stream)
	case stream.Type == "audio" && stream.Channels > 0 && stream.SampleRate > 0:
		s.Audio = append(s.Audio, stream)
	case stream.Type == "subtitle":
		s.Subtitles = append(s.Subtitles, stream)
	}
}

// Of names the stream as one of the nth input, for -map or a filter graph.
func (s Stream) Of(input int) string { return strconv.Itoa(input) + ":" + strconv.Itoa(s.Index) }

// Rotation returns the degrees clockwise by which a player turns the picture.
func (s Stream) Rotation() int {
	for _, data := range s.SideData {
		if data.Rotation != 0 {
			return (360 - int(math.Round(data.Rotation))%360) % 360
		}
	}
	return 0
}

// Size returns the picture's size as displayed: upright, in square pixels.
func (s Stream) Size() (width, height int) {
	width, height = max(1, int(math.Round(float64(s.Width)*float64(cmp.Or(s.PixelAspect, 1))))), s.Height
	if s.Rotation()%180 == 90 {
		return height, width
	}
	return width, height
}

// HDR reports whether the picture has a high dynamic range.
func (s Stream) HDR() bool { return s.Transfer == "smpte2084" || s.Transfer == "arib-std-b67" }

// A Track describes a stream of sound or subtitles to callers.
type Track struct {
	Codec      string `json:"codec"`
	Language   string `json:"language,omitempty"`
	SampleRate int    `json:"sample_rate,omitempty"`
	Channels   int    `json:"channels,omitempty"`
	Kbps       int    `json:"bitrate_kbps,omitempty"`
}

// Tracks describes streams.
func Tracks(streams []Stream) []Track {
	tracks := make([]Track, len(streams))
	for i, s := range streams {
		tracks[i] = Track{s.Codec, s.Tags["language"], int(s.SampleRate), s.Channels, int(math.Round(float64(s.Bitrate) / 1000))}
	}
	return tracks
}
