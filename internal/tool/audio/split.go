package audio

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// maxParts is how many one recording can be cut into.
const maxParts = 2000

func tooManyParts(src *ffmpeg.Source, n int, param string) error {
	return fault.Newf(fault.LimitExceeded, "'%s' would be cut into %d parts, and the limit is %d.", src.Name, n, maxParts).WithRemediation("Give a longer '%s'.", param)
}

type splitInput struct {
	Recordings
	Every     float64   `json:"every" is:"min=0.1,max=1000000,format=seconds" doc:"The length of each part, in seconds."`
	At        []float64 `json:"at" is:"max=1000" doc:"In place of every: the seconds at which to cut."`
	OnSilence bool      `json:"on_silence" doc:"In place of those: cut out each silence."`
	Quiet
	Saving
}

// Parts describes what a recording was cut into.
type Parts struct {
	Name   string    `json:"name"`
	Starts []float64 `json:"start_seconds" doc:"Where each part begins in the input."`
}

func splitTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "audio.split", Summary: "Cut recordings into parts: of one length, at given times, or at their silences.", Example: `{"input": ["talk.mp3"], "every": 30}`,
	}, func(ctx context.Context, r *tool.Run, in splitInput) (tool.Infos[Parts], error) {
		return each(ctx, r, in.Input, in.split)
	})
}

// Validate implements [op.Validator].
func (in splitInput) Validate() error {
	if ways := slices.DeleteFunc([]bool{in.Every > 0, len(in.At) > 0, in.OnSilence}, func(given bool) bool { return !given }); len(ways) != 1 {
		return fault.InvalidParam("every", "or 'at' or 'on_silence' must be given, and only one of them")
	}
	return nil
}

func (in splitInput) parts(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (parts []span, _ error) {
	if in.OnSilence {
		return in.sounds(ctx, r, src)
	}
	cuts := slices.Compact(slices.Sorted(slices.Values(in.At)))
	if len(cuts) > 0 && (cuts[0] <= 0 || cuts[len(cuts)-1] >= src.Seconds) {
		return nil, fault.InvalidParam("at", "must be between 0 and %g, the length of '%s'", src.Seconds, src.Name)
	}
	for n := 1.0; in.Every > 0 && n*in.Every < src.Seconds-0.1 && n <= maxParts; n++ { // an encoder's padding makes no part
		cuts = append(cuts, n*in.Every)
	}
	from := 0.0
	for _, to := range append(cuts, src.Seconds+1) {
		parts, from = append(parts, span{from, to}), to
	}
	return parts, nil
}

func (in splitInput) split(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Parts, error) {
	info := Parts{Name: src.Name}
	parts, err := in.parts(ctx, r, src)
	if err != nil {
		return info, err
	} else if len(parts) > maxParts {
		return info, tooManyParts(src, len(parts), map[bool]string{true: "min_silence", false: "every"}[in.OnSilence])
	}
	if src.Video != nil || src.Cover != nil || len(src.Audio) > 1 {
		r.Warnf("The parts have only its first track of sound.")
	}
	for i, part := range parts {
		pass := ffmpeg.Pass{Args: src.Open("-ss", ffmpeg.Number(part.from), "-t", ffmpeg.Number(part.to-part.from)), Seconds: min(part.to, src.Seconds) - part.from}
		pass.From, pass.To = float64(i)/float64(len(parts)), float64(i+1)/float64(len(parts))
		name := fmt.Sprintf("%s-%s.%s", tool.Stem(src.Name), tool.Numbered(i+1, len(parts)), in.format(src))
		if _, err := in.write(ctx, r, src, pass.With("-map", src.Audio[0].Of(0), "-map_chapters", "-1").With(in.encode(src)...), name); err != nil {
			return info, err
		}
		info.Starts = append(info.Starts, math.Round(part.from*1000)/1000)
	}
	return info, nil
}
