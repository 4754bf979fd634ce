package audio

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// Quiet holds the parameters that say what counts as a silence.
type Quiet struct {
	Threshold float64 `json:"threshold_db" is:"min=-90,max=-10,default=-40" doc:"What is below this level is silent."`
	Shortest  float64 `json:"min_silence" is:"min=0.1,max=600,default=1,format=seconds" doc:"A shorter pause is no silence."`
}

// A span is the seconds from one time to another.
type span struct{ from, to float64 }

// silenceMargin is how much of a silence stays beside a sound, so that no word is clipped.
const silenceMargin = 0.15

// sounds returns the parts of a source that lie between its silences.
func (q Quiet) sounds(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (parts []span, _ error) {
	from, inSilence, margin := 0.0, false, min(silenceMargin, q.Shortest/3)
	event := regexp.MustCompile(`^\[(?:Parsed_)?silencedetect[^\]]*\] silence_(start|end): (-?[\d.e-]+)`)
	detect := src.Whole().With("-map", src.Audio[0].Of(0), "-af", fmt.Sprintf("silencedetect=n=%fdB:d=%f", q.Threshold, q.Shortest), "-f", "null", "-")
	detect.To, detect.Log = 0.3, func(line string) {
		match := event.FindStringSubmatch(line)
		if match == nil {
			return
		}
		at, _ := strconv.ParseFloat(match[2], 64) // it has matched
		if inSilence = match[1] == "start"; !inSilence {
			from = at
		} else if at > from+0.01 {
			parts = append(parts, span{max(0, from-margin), at + margin})
		}
	}
	if _, err := detect.Run(ctx, r); err != nil {
		return nil, src.Explain(err)
	}
	if !inSilence && from < src.Seconds-0.1 {
		parts = append(parts, span{max(0, from-margin), src.Seconds + 1})
	}
	if parts == nil {
		return nil, tool.BadInput(src, "has nothing louder than %g dB", q.Threshold).WithRemediation("Give a lower 'threshold_db'.")
	}
	return parts, nil
}

type removeSilenceInput struct {
	Recordings
	Quiet
	Saving
}

// Shortened describes an output, and how much its input has lost.
type Shortened struct {
	Written
	Removed float64 `json:"removed_seconds"`
}

func removeSilenceTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "audio.remove_silence", Summary: "Cut the silences out of recordings.", Description: "A short breath stays on either side of each sound.",
		Example: `{"input": ["talk.mp3"], "min_silence": 2}`,
	}, func(ctx context.Context, r *tool.Run, in removeSilenceInput) (tool.Infos[Shortened], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Shortened, error) {
			parts, err := in.sounds(ctx, r, src)
			if err != nil {
				return Shortened{}, err
			} else if len(parts) > maxParts {
				return Shortened{}, tooManyParts(src, len(parts), "min_silence")
			}
			pass := src.Whole()
			pass.From = 0.3
			made, err := in.save(ctx, r, src, pass, "-af", "asetnsamples=256:p=0,aselect='"+within(parts)+"',asetpts=N/SR/TB", "-map_chapters", "-1")
			return Shortened{made, math.Round(max(0, src.Seconds-made.Seconds)*100) / 100}, err
		})
	})
}

// within returns the expression that is true in some parts. It halves them, since FFmpeg
// evaluates it for every frame, and parses no long sum.
func within(parts []span) string {
	if len(parts) == 1 {
		return fmt.Sprintf("between(t,%.2f,%.2f)", parts[0].from, parts[0].to)
	}
	half := len(parts) / 2
	return fmt.Sprintf("if(lt(t,%.2f),%s,%s)", parts[half].from, within(parts[:half]), within(parts[half:]))
}
