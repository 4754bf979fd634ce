package video

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type subtitlesInput struct {
	Videos
	Action    string   `json:"action" is:"enum=add|burn|extract" doc:"Add a track that viewers can switch on, draw the text into the picture, or save each track as SRT. By default add, or without subtitles extract."`
	Subtitles *op.File `json:"subtitles" doc:"An SRT, VTT or ASS file, in UTF-8."`
	Language  string   `json:"language" is:"max=20" doc:"That of a track which is added, such as de."`
	Saving
}

func subtitlesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.subtitles", Summary: "Add subtitles to videos, burn them in, or extract them.",
		Example: `{"input": ["clip.mp4"], "subtitles": "clip.srt", "language": "en"}`,
	}, func(ctx context.Context, r *tool.Run, in subtitlesInput) (none tool.Infos[Written], _ error) {
		if in.Subtitles == nil {
			return each(ctx, r, in.Input, extractSubtitles)
		}
		path, err := asScript(ctx, r, *in.Subtitles)
		if err != nil {
			return none, err
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			if in.Action == "burn" {
				return in.filtered(ctx, r, src, "ass="+escapeInGraph(path))
			}
			return in.addTrack(ctx, r, src, path)
		})
	})
}

// Validate implements [op.Validator].
func (in subtitlesInput) Validate() error {
	if _, err := language.Parse(cmp.Or(in.Language, "und")); err != nil {
		return fault.InvalidParam("language", "must be a code such as en or de")
	} else if in.Action != "" && (in.Action == "extract") != (in.Subtitles == nil) {
		return fault.InvalidParam("subtitles", "is needed to add or burn, and must be left out to extract")
	}
	return nil
}

// asScript checks a file of subtitles, and returns the path of a copy in the ASS format.
func asScript(ctx context.Context, r *tool.Run, file op.File) (string, error) {
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return "", err
	} else if !utf8.Valid(text) {
		return "", fault.InvalidParam("subtitles", "must be in UTF-8, and '%s' is not", file.Name).WithRemediation("Save it as UTF-8 in a text editor.")
	}
	path := r.Temp(".ass")
	_, err = ffmpeg.Pass{Args: []string{"-protocol_whitelist", "file", "-format_whitelist", "srt,webvtt,ass", "-i", file.Path, path}}.Run(ctx, r)
	if script, _ := os.ReadFile(path); errors.Is(err, fault.ExternalFailure) || err == nil && !bytes.Contains(script, []byte("\nDialogue:")) {
		return "", fault.InvalidParam("subtitles", "must be SRT, VTT or ASS, and '%s' has none that can be read", file.Name)
	}
	return path, err
}

// escapeInGraph makes a path one value of a filter, which is unescaped twice.
func escapeInGraph(path string) string {
	once := regexp.MustCompile(`[\\':]`).ReplaceAllString(path, `\$0`)
	return regexp.MustCompile(`[\\'\[\],;]`).ReplaceAllString(once, `\$0`)
}

func (in subtitlesInput) addTrack(ctx context.Context, r *tool.Run, src *ffmpeg.Source, path string) (Written, error) {
	t, err := in.target(src)
	if err != nil {
		return Written{}, err
	}
	track := []string{"-map", "1:0", "-disposition:s:0", "default"}
	if base, _ := language.Make(in.Language).Base(); in.Language != "" {
		track = append(track, "-metadata:s:s:0", "language="+base.ISO3())
	}
	picture := t.copied(r, src, in.Saving)
	return t.save(ctx, r, src, src.Whole().With("-i", path), picture, t.sound(src, true, usualSound), track)
}

func extractSubtitles(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
	pass, found := src.Whole(), false
	for _, track := range src.Subtitles {
		if !slices.Contains(textSubtitles, track.Codec) {
			r.Warnf("Subtitles in the format %s are pictures, and were left out.", track.Codec)
			continue
		}
		name := tool.Stem(src.Name) + strings.TrimSuffix("."+cmp.Or(track.Tags["language"], "und"), ".und")
		pass, found = pass.With("-map", track.Of(0), "-c:s", "srt", r.Output(name+".srt")), true
	}
	if !found {
		return Written{}, tool.BadInput(src, "has no subtitles that are text").WithRemediation("Use speech.transcribe to make some.")
	}
	_, err := pass.Run(ctx, r)
	return describe(src), src.Explain(err)
}
