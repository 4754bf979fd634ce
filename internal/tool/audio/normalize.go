package audio

import (
	"context"
	"fmt"
	"math"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type normalizeInput struct {
	Recordings
	Loudness float64 `json:"loudness" is:"min=-50,max=-5,default=-16" doc:"The loudness to reach, in LUFS: -16 for podcasts, -14 for music, -23 for broadcast."`
	Saving
}

// Normalized describes an output, and the loudness of its input in LUFS.
type Normalized struct {
	Written
	InputLoudness float64 `json:"input_loudness"`
	Gain          float64 `json:"gain_db"`
}

const (
	ceiling = -1.5 // decibels below full scale that peaks may reach
	silence = -70  // the lowest loudness that EBU R 128 measures
)

func normalizeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "audio.normalize",
		Summary:     "Bring recordings to a standard loudness.",
		Description: "Loudness is measured by EBU R 128. The volume changes evenly, and peaks that would clip are limited.",
		Example:     `{"input": ["talk.mp3"], "loudness": -16}`,
	}, func(ctx context.Context, r *tool.Run, in normalizeInput) (tool.Infos[Normalized], error) {
		return each(ctx, r, in.Input, in.normalize)
	})
}

func (in normalizeInput) normalize(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Normalized, error) {
	loudness, peak := float64(silence), 0.0
	meter := src.Whole().With("-map", src.Audio[0].Of(0), "-af", "ebur128=peak=true:framelog=verbose", "-f", "null", "-")
	meter.To, meter.Log = 0.4, func(line string) {
		// Most lines are neither. The summary comes last, after any tags.
		_, _ = fmt.Sscanf(line, " I: %f LUFS", &loudness)
		_, _ = fmt.Sscanf(line, " Peak: %f dBFS", &peak)
	}
	if _, err := meter.Run(ctx, r); err != nil {
		return Normalized{}, src.Explain(err)
	}
	gain := math.Round((in.Loudness-loudness)*10) / 10
	filter := fmt.Sprintf("volume=%.1fdB", gain)
	switch {
	case loudness <= silence:
		r.Warnf("It is silent or too short to measure, so its volume was left as it was.")
		gain, filter = 0, "anull"
	case peak+gain > ceiling:
		r.Warnf("Peaks were limited by up to %.1f dB, so it may be quieter than asked.", peak+gain-ceiling)
		filter += fmt.Sprintf(",alimiter=limit=%.1fdB:level=false:latency=true", ceiling)
	}
	pass := src.Whole()
	pass.From = meter.To
	made, err := in.save(ctx, r, src, pass, "-af", filter)
	return Normalized{made, loudness, gain}, err
}
