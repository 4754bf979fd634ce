package audio

import (
	"context"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type convertInput struct {
	Recordings
	Format Format `json:"format" is:"required" doc:"The output format."`
	Rate
	SampleRate int `json:"sample_rate" is:"min=8000,max=192000" doc:"Samples a second, such as 16000 or 44100. By default the input's, or the nearest that the format has."`
	Channels   int `json:"channels" is:"min=1,max=2" doc:"1 for mono or 2 for stereo. By default as the input."`
	Track      int `json:"track" is:"min=1,max=100" doc:"Which audio track to take, from 1. By default the first."`
}

// sampleRates lists those of the formats that do not take every one.
var sampleRates = map[Format][]int{
	"mp3":  {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000},
	"m4a":  {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000},
	"opus": {8000, 12000, 16000, 24000, 48000},
}

func convertTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "audio.convert",
		Summary:     "Convert recordings, or the sound of videos, to an audio format.",
		Description: "Sound that has the right codec already is copied, which loses nothing, unless a rate or channels are given.",
		Example:     `{"input": ["talk.mp4"], "format": "mp3", "bitrate": 128}`,
	}, func(ctx context.Context, r *tool.Run, in convertInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.convert)
	})
}

// Validate implements [op.Validator].
func (in convertInput) Validate() error {
	if rates := sampleRates[in.Format]; in.SampleRate > 0 && rates != nil && !slices.Contains(rates, in.SampleRate) {
		return fault.InvalidParam("sample_rate", "must be one of %v for %s", rates, in.Format)
	}
	if in.Bitrate > 0 && encoders[in.Format].lossless {
		return fault.InvalidParam("bitrate", "does not apply to %s, which is lossless", in.Format)
	}
	return nil
}

func (in convertInput) convert(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	if in.Track > len(src.Audio) {
		return Written{}, fault.InvalidParam("track", "must be at most %d for '%s'", len(src.Audio), src.Name)
	} else if in.Track > 0 {
		src.Audio = src.Audio[in.Track-1 : in.Track]
	}
	var options []string
	if in.SampleRate > 0 {
		options = append(options, "-ar", strconv.Itoa(in.SampleRate))
	}
	if in.Channels > 0 {
		options = append(options, "-ac", strconv.Itoa(in.Channels))
	}
	if e := encoders[in.Format]; options == nil && in.Bitrate == 0 && !e.lossless && src.Audio[0].Codec == e.codec {
		options = []string{"-c:a", "copy"}
	}
	return Saving{in.Format, in.Rate}.save(ctx, r, src, src.Whole(), options...)
}
