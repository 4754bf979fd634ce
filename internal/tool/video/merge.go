package video

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type mergeInput struct {
	Input []op.File `json:"input" is:"required,min=2,max=100" doc:"The videos, in the order in which they play."`
	Saving
}

func mergeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "video.merge",
		Summary: "Join videos end to end.",
		Description: "The result has the first video's size; one of another shape gets black bars. " +
			"It has each video's first audio track, in stereo, and silence where there is none.",
		Example: `{"input": ["intro.mp4", "talk.mov"]}`,
	}, merge)
}

func merge(ctx context.Context, r *tool.Run, in mergeInput) (Written, error) {
	var pass ffmpeg.Pass
	sources, fps := make([]*ffmpeg.Source, len(in.Input)), 0.0
	for i, file := range in.Input {
		src, err := probe(ctx, r, file)
		if err != nil {
			return Written{}, err
		}
		if len(src.Audio) > 1 || len(src.Subtitles) > 0 {
			r.Warnf("%s: Only its picture and first audio track were kept.", src.Name)
		}
		sources[i], fps = src, max(fps, float64(src.Video.FPS))
		pass.Args, pass.Seconds = append(pass.Args, src.Open()...), pass.Seconds+src.Seconds
	}
	t, err := in.target(sources[0])
	if err != nil {
		return Written{}, err
	}
	hasSound := slices.ContainsFunc(sources, func(src *ffmpeg.Source) bool { return src.Audio != nil })
	pass = pass.With("-filter_complex", joined(r, sources, min(cmp.Or(fps, 30), 120), hasSound), "-map_chapters", "-1", "-map", "[v]")
	if hasSound {
		pass = pass.With("-map", "[a]", "-c:a", t.audioEncoder, "-b:a", "128k")
	}
	made, err := write(ctx, r, pass.With(t.picture(0)...).With(t.muxer()...), sources[0], r.Output("merged"+t.ext()))
	made.Name = "merged" + t.ext()
	return made, err
}

// joined returns the graph that makes the sources alike and plays them in turn.
func joined(r *tool.Run, sources []*ffmpeg.Source, fps float64, hasSound bool) string {
	var graph, parts strings.Builder
	frame := sizeOf(sources[0]).even()
	for i, src := range sources {
		fitted := Box{frame.width, frame.height}.fit(sizeOf(src), 2)
		fmt.Fprintf(&graph, "[%s]%s,format=yuv420p,pad=%d:%d:-1:-1,fps=%f:eof_action=pass[v%d];",
			src.Video.Of(i), filters(r, src, fitted), frame.width, frame.height, fps, i)
		fmt.Fprintf(&parts, "[v%d]", i)
		if !hasSound {
			continue
		}
		sound := "anullsrc,atrim=end=0.001" // concat pads it to the length of the picture
		if src.Audio != nil {
			sound = "[" + src.Audio[0].Of(i) + "]anull"
		}
		fmt.Fprintf(&graph, "%s,aformat=sample_rates=48000:channel_layouts=stereo[a%d];", sound, i)
		fmt.Fprintf(&parts, "[a%d]", i)
	}
	outputs := ":a=0[v]"
	if hasSound {
		outputs = ":a=1[v][a]"
	}
	return fmt.Sprintf("%s%sconcat=n=%d%s", &graph, &parts, len(sources), outputs)
}
