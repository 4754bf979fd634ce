// Package speech turns what is said in recordings into text, by whisper.cpp.
package speech

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
	"github.com/bureauhq/bureau/internal/tool/model"
)

// Tools lists the tools for speech.
func Tools() []*op.Operation {
	return []*op.Operation{op.Tool(op.Spec{
		ID: "speech.transcribe", Summary: "Write down what is said in audio or video, as text or as subtitles.",
		Description: "It runs on this machine. Names and numbers can come out wrong, more often with the smaller models.",
		Example:     `{"input": ["interview.mp3"], "format": "srt"}`, Errors: []fault.Code{fault.MissingModel},
	}, func(ctx context.Context, r *tool.Run, in transcribeInput) (tool.Infos[Transcript], error) {
		return tool.EachInTurn(ctx, r, in.Input, in.transcribe)
	}).Needs(append(ffmpeg.Engines(), engine.Whisper)...)}
}

type transcribeInput struct {
	Input     []op.File `json:"input" is:"required,max=1000" doc:"The recordings or videos."`
	Format    string    `json:"format" is:"enum=txt|srt|vtt,default=txt" doc:"Plain text, or subtitles with their times."`
	Language  string    `json:"language" is:"max=3" doc:"The code of what is spoken, such as de. By default it is detected."`
	Translate bool      `json:"translate" doc:"Write it in English, whatever is spoken."`
	Model     string    `json:"model" is:"enum=whisper-tiny|whisper-base|whisper-small" doc:"By default the best that has been downloaded."`
}

// A Transcript describes what was heard in one input.
type Transcript struct {
	Name     string  `json:"name"`
	Language string  `json:"language"`
	Model    string  `json:"model"`
	Seconds  float64 `json:"duration_seconds"`
	Segments int     `json:"segments"`
}

// languages are those that Whisper knows.
var languages = strings.Fields("af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is it ja jw ka kk km kn ko " +
	"la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh")

// Validate implements [op.Validator].
func (in transcribeInput) Validate() error {
	if in.Language != "" && !slices.Contains(languages, in.Language) {
		return fault.InvalidParam("language", "must be one of %s", strings.Join(languages, " "))
	}
	return nil
}

// CheckModels implements [op.ModelUser].
func (in transcribeInput) CheckModels(_ context.Context, folder string) error {
	_, _, err := in.model(folder)
	return err
}

func (in transcribeInput) model(folder string) (code, path string, _ error) {
	for _, m := range model.SpeechModels() {
		if path := (model.Store{Folder: folder}).SpeechPath(m.Code); path != "" && (in.Model == "" || in.Model == m.Code) {
			return m.Code, path, nil
		}
	}
	command := "bureau models download --language " + cmp.Or(in.Model, "whisper-base")
	return "", "", fault.Newf(fault.MissingModel, "The model for speech is not downloaded; '%s' gets it.", command).
		WithRemediation("Have an operator run '%s', then run the tool again.", command)
}

// quiet is the peak, in decibels, under which Whisper would only make words up.
const quiet = -55

func (in transcribeInput) transcribe(ctx context.Context, r *tool.Run, file op.File) (info Transcript, err error) {
	var path string
	if info.Model, path, err = in.model(r.Models()); err != nil {
		return info, err
	}
	src, err := ffmpeg.Probe(ctx, r, file)
	if err != nil {
		return info, err
	} else if src.Audio == nil {
		return info, tool.BadInput(file, "has no sound")
	}
	sound, peak := r.Temp(".wav"), 0.0
	defer os.Remove(sound)
	pass := src.Whole().With("-map", src.Audio[0].Of(0), "-af", "volumedetect,apad=whole_dur=2", "-ac", "1", "-ar", "16000", "-c:a", "pcm_s16le", sound)
	pass.To, pass.Log = 0.03, func(line string) {
		_, level, _ := strings.Cut(line, "] max_volume: ")
		_, _ = fmt.Sscanf(level, "%f dB", &peak) // most lines say something else
	}
	if _, err := pass.Write(ctx, r, src, sound); err != nil {
		return info, err
	} else if peak < quiet {
		return info, tool.BadInput(file, "is silent")
	}
	output, err := in.runWhisper(ctx, r, path, sound)
	if err != nil {
		return info, err
	}
	segments := output.segments(int(src.Seconds * 1000))
	if len(segments) == 0 {
		r.Warnf("No speech was found.")
	}
	info.Name, info.Language, info.Seconds, info.Segments = file.Name, output.Result.Language, src.Seconds, len(segments)
	r.AddText(strings.TrimSpace(write(segments, "txt")))
	return info, os.WriteFile(r.Output(tool.Stem(file.Name)+"."+in.Format), []byte(write(segments, in.Format)), 0o600)
}

// A whisperOutput is what whisper.cpp writes.
type whisperOutput struct {
	Result        struct{ Language string }
	Transcription []segment
}

type segment struct {
	Offsets struct{ From, To int }
	Text    string
}

func (in transcribeInput) runWhisper(ctx context.Context, r *tool.Run, model, sound string) (output whisperOutput, _ error) {
	stem := r.Temp("")
	args := []string{"-m", model, "-f", sound, "-l", cmp.Or(in.Language, "auto"), "-t", strconv.Itoa(min(8, runtime.GOMAXPROCS(0))), "-ng", "-pp", "-oj", "-of", stem}
	if in.Translate {
		args = append(args, "-tr")
	}
	err := r.Command(ctx, tool.Command{Engine: engine.Whisper, Args: args, Stderr: tool.Lines(func(line string) {
		var percent float64
		if _, rest, ok := strings.Cut(line, "progress = "); ok {
			_, _ = fmt.Sscanf(rest, "%f%%", &percent) // at worst it shows no progress
			r.Progress(percent / 100)
		}
	})})
	if err != nil {
		return output, err
	}
	written, err := os.ReadFile(stem + ".json")
	return output, cmp.Or(err, json.Unmarshal(written, &output))
}

// segments returns those that hold words, within the recording's milliseconds.
func (h whisperOutput) segments(length int) (spoken []segment) {
	for _, s := range h.Transcription {
		if s.Text, s.Offsets.To = strings.Join(strings.Fields(s.Text), " "), min(s.Offsets.To, length); s.Text != "" && s.Text != "[BLANK_AUDIO]" && s.Offsets.From < length {
			spoken = append(spoken, s)
		}
	}
	return spoken
}

func write(segments []segment, format string) string {
	var out strings.Builder
	clock := func(ms int, point string) string {
		return fmt.Sprintf("%02d:%02d:%02d%s%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, point, ms%1000)
	}
	if format == "vtt" {
		out.WriteString("WEBVTT\n\n")
	}
	for i, s := range segments {
		switch format {
		case "srt":
			fmt.Fprintf(&out, "%d\n%s --> %s\n%s\n\n", i+1, clock(s.Offsets.From, ","), clock(s.Offsets.To, ","), s.Text)
		case "vtt":
			fmt.Fprintf(&out, "%s --> %s\n%s\n\n", clock(s.Offsets.From, "."), clock(s.Offsets.To, "."), strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s.Text))
		default:
			out.WriteString(s.Text + "\n")
		}
	}
	return out.String()
}
