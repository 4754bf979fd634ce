package audio

import (
	"context"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type adjustInput struct {
	Recordings
	Volume  float64 `json:"volume_db" is:"min=-60,max=60" doc:"Decibels to add: 6 is twice as strong, and -6 half."`
	Speed   float64 `json:"speed" is:"min=0.1,max=100" doc:"2 plays it twice as fast, at the same pitch."`
	FadeIn  float64 `json:"fade_in" is:"min=0.01,max=3600,format=seconds" doc:"The seconds over which it rises from silence."`
	FadeOut float64 `json:"fade_out" is:"min=0.01,max=3600,format=seconds" doc:"The seconds over which it ends in silence."`
	Saving
}

func adjustTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "audio.adjust", Summary: "Change the volume or the speed of recordings, or fade them in and out.",
		Description: "Peaks that more volume would clip are limited.",
		Example:     `{"input": ["talk.mp3"], "speed": 1.25, "fade_out": 2}`,
	}, func(ctx context.Context, r *tool.Run, in adjustInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.adjust)
	})
}

// Validate implements [op.Validator].
func (in adjustInput) Validate() error {
	if in.Volume == 0 && in.Speed+in.FadeIn+in.FadeOut == 0 {
		return fault.InvalidParam("volume_db", "is required unless 'speed', 'fade_in' or 'fade_out' is given")
	}
	return nil
}

func (in adjustInput) adjust(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	pass, chain := src.Whole(), []string{"volume=" + ffmpeg.Number(in.Volume) + "dB"}
	if in.Volume > 0 {
		chain = append(chain, "alimiter=level=false:latency=true")
	}
	if in.Speed > 0 {
		chain, pass.Seconds = append(chain, ffmpeg.Tempo(in.Speed)), pass.Seconds/in.Speed
	}
	for name, seconds := range map[string]float64{"fade_in": in.FadeIn, "fade_out": in.FadeOut} {
		if seconds > pass.Seconds {
			return Written{}, fault.InvalidParam(name, "must be at most %.2f, the length of '%s'", pass.Seconds, src.Name)
		}
	}
	if in.FadeIn > 0 {
		chain = append(chain, "afade=t=in:d="+ffmpeg.Number(in.FadeIn))
	}
	if in.FadeOut > 0 {
		chain = append(chain, "afade=t=out:st="+ffmpeg.Number(pass.Seconds-in.FadeOut)+":d="+ffmpeg.Number(in.FadeOut))
	}
	options := []string{"-af", strings.Join(chain, ",")}
	if in.Speed > 0 {
		options = append(options, "-map_chapters", "-1")
	}
	return in.save(ctx, r, src, pass, options...)
}
