package image

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type framesInput struct {
	Images
	Every int `json:"every" is:"min=1,max=10000,default=1" doc:"Keep only every nth frame."`
}

// Frames describes what an animation was taken apart into.
type Frames struct {
	Name   string  `json:"name"`
	Frames int     `json:"frames"`
	Delays []int64 `json:"delays_ms" doc:"How long each frame that was kept is shown."`
}

func framesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.frames", Summary: "Save each frame of animations, or each page of TIFFs, as a PNG.", Description: "Each is whole, as it is seen at that moment.",
		Example: `{"input": ["spinner.png"]}`,
	}, func(ctx context.Context, r *tool.Run, in framesInput) (tool.Infos[Frames], error) {
		return each(ctx, r, in.Input, in.frames)
	}).MayUse(Engines()...)
}

func (in framesInput) frames(ctx context.Context, r *tool.Run, src *source) (Frames, error) {
	info, load := Frames{Name: src.Name, Delays: []int64{}}, decodeAll
	if src.format == formatTIFF {
		load = decodePages
	}
	p, err := load(ctx, r, src)
	for i := 0; err == nil && i < len(p.frames); i += in.Every {
		if info.Frames++; i < len(p.delays) {
			info.Delays = append(info.Delays, p.delays[i].Milliseconds())
		}
		err = WritePNG(r.Output(tool.Stem(src.Name)+"-"+tool.Numbered(i+1, len(p.frames))+".png"), p.frames[i])
	}
	return info, err
}

func decodeAll(ctx context.Context, r *tool.Run, src *source) (*picture, error) {
	if int64(src.size.X*src.size.Y)*int64(src.frames) > maxPixels {
		return nil, fault.Newf(fault.LimitExceeded, "The frames of '%s' are together over the limit of %d pixels.", src.Name, int64(maxPixels))
	}
	return decode(ctx, r, src, edit{size: src.size}, src.frames)
}

// decodePages reads a TIFF, whose pages may differ in size.
func decodePages(ctx context.Context, r *tool.Run, src *source) (*picture, error) {
	pages, err := Plain(ctx, r, src.File)
	p := new(picture)
	for _, page := range pages {
		frame, failure := Still(ctx, r, op.File{Name: src.Name, Path: page.Path})
		p.frames, err = append(p.frames, frame), errors.Join(err, failure)
	}
	return p, err
}
