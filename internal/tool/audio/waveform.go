package audio

import (
	"cmp"
	"context"
	"image"
	"image/draw"
	"math"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
	pictures "github.com/bureauhq/bureau/internal/tool/image"
)

type waveformInput struct {
	Recordings
	Width      int    `json:"width" is:"min=16,max=8000,default=1200" doc:"In pixels."`
	Height     int    `json:"height" is:"min=16,max=2000,default=240" doc:"In pixels."`
	Color      string `json:"color" is:"max=30,default=#1f4fd8" doc:"A CSS name or #rrggbb."`
	Background string `json:"background" is:"max=30" doc:"A color. By default it is transparent."`
}

// Wave describes a drawing.
type Wave struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"duration_seconds"`
	Peak    float64 `json:"peak" doc:"The loudest sample, from 0 to 1."`
}

func waveformTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "audio.waveform", Summary: "Draw the waveform of recordings as PNG pictures.", Example: `{"input": ["talk.mp3"], "width": 800}`,
	}, func(ctx context.Context, r *tool.Run, in waveformInput) (tool.Infos[Wave], error) {
		return each(ctx, r, in.Input, in.draw)
	})
}

// Validate implements [op.Validator].
func (in waveformInput) Validate() error {
	_, ink := pictures.ParseColor("color", in.Color)
	_, paper := pictures.ParseColor("background", cmp.Or(in.Background, "white"))
	return cmp.Or(ink, paper)
}

// peaks keeps, of the signed bytes that are written to it, the largest of each column.
type peaks struct {
	columns   []int
	perColumn float64
	seen      int
}

func (p *peaks) Write(samples []byte) (int, error) {
	for _, sample := range samples {
		column, level := min(int(float64(p.seen)/p.perColumn), len(p.columns)-1), int(int8(sample))
		p.columns[column], p.seen = max(p.columns[column], level, -level), p.seen+1
	}
	return len(samples), nil
}

func (in waveformInput) draw(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Wave, error) {
	track := src.Audio[0]
	found := &peaks{columns: make([]int, in.Width), perColumn: max(1, src.Seconds*float64(track.SampleRate)*float64(track.Channels)/float64(in.Width))}
	args := slices.Concat([]string{"-nostdin", "-v", "error"}, src.Open(), []string{"-map", track.Of(0), "-f", "s8", "pipe:1"})
	if err := r.Command(ctx, tool.Command{Engine: engine.FFmpeg, Args: args, Stdout: found}); err != nil {
		return Wave{}, src.Explain(err)
	} else if found.seen == 0 {
		return Wave{}, tool.BadInput(src, "has no sound")
	}
	canvas := image.NewNRGBA(image.Rect(0, 0, in.Width, in.Height))
	if paper, err := pictures.ParseColor("background", in.Background); err == nil {
		draw.Draw(canvas, canvas.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
	}
	ink, _ := pictures.ParseColor("color", in.Color) // it has been checked
	for x, peak := range found.columns {
		half := peak * in.Height / 256
		draw.Draw(canvas, image.Rect(x, in.Height/2-half, x+1, in.Height/2+half+1), image.NewUniform(ink), image.Point{}, draw.Src)
	}
	info := Wave{src.Name, src.Seconds, math.Round(float64(slices.Max(found.columns))/1.28) / 100}
	return info, pictures.WritePNG(r.Output(tool.Stem(src.Name)+".png"), canvas)
}
