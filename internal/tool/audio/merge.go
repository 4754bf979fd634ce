package audio

import (
	"context"
	"fmt"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type mergeInput struct {
	Input []op.File `json:"input" is:"required,min=2,max=500" doc:"The recordings, in the order in which they play."`
	Saving
}

func mergeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "audio.merge",
		Summary:     "Join recordings end to end.",
		Description: "The inputs may differ in format. The result has the highest sample rate and channel count among them, and no tags.",
		Example:     `{"input": ["part1.mp3", "part2.wav"], "format": "mp3"}`,
	}, merge)
}

func merge(ctx context.Context, r *tool.Run, in mergeInput) (Written, error) {
	var pass ffmpeg.Pass
	sources, rate, channels := make([]*ffmpeg.Source, len(in.Input)), 0, 0
	for i, file := range in.Input {
		src, err := probe(ctx, r, file)
		if err != nil {
			return Written{}, err
		}
		sources[i], rate, channels = src, max(rate, int(src.Audio[0].SampleRate)), max(channels, src.Audio[0].Channels)
		pass.Args, pass.Seconds = append(pass.Args, src.Open()...), pass.Seconds+src.Seconds
	}
	var graph, parts strings.Builder
	for i, src := range sources {
		fmt.Fprintf(&graph, "[%s]aformat=sample_rates=%d:channel_layouts=%dc[a%d];", src.Audio[0].Of(i), rate, channels, i)
		fmt.Fprintf(&parts, "[a%d]", i)
	}
	pass = pass.With("-filter_complex", fmt.Sprintf("%s%sconcat=n=%d:v=0:a=1[a]", &graph, &parts, len(sources)),
		"-map", "[a]", "-map_metadata", "-1", "-map_chapters", "-1")
	name := "merged." + string(in.format(sources[0]))
	made, err := in.write(ctx, r, sources[0], pass.With(in.encode(sources[0])...), name)
	made.Name = name
	return made, err
}
