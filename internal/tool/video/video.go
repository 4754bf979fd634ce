// Package video holds the video tools.
//
// Every tool sees a video as it is displayed: upright, in square pixels. What
// a tool encodes plays anywhere that its codec does: 8-bit 4:2:0, with even sides.
package video

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

// Tools lists the video tools.
func Tools() []*op.Operation {
	tools := []*op.Operation{
		infoTool(), convertTool(), compressTool(), resizeTool(), trimTool(), mergeTool(), thumbnailTool(), gifTool(),
		cropTool(), rotateTool(), speedTool(), watermarkTool(), setAudioTool(), subtitlesTool(), framesTool(),
	}
	for _, o := range tools {
		o.Needs(ffmpeg.Engines()...)
	}
	return tools
}

// Videos is the main parameter of the video tools.
type Videos struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The videos: MP4, MOV, MKV, WebM, AVI, WMV, MPEG, GIF and others."`
}

type step[I any] = func(context.Context, *tool.Run, *ffmpeg.Source) (I, error)

// each calls fn for one video at a time, since an encoder uses all cores.
func each[I any](ctx context.Context, r *tool.Run, files []op.File, fn step[I]) (tool.Infos[I], error) {
	return tool.EachInTurn(ctx, r, files, probed(fn))
}

func probed[I any](fn step[I]) func(context.Context, *tool.Run, op.File) (I, error) {
	return func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		src, err := probe(ctx, r, file)
		if err != nil {
			return info, err
		}
		return fn(ctx, r, src)
	}
}

func probe(ctx context.Context, r *tool.Run, file op.File) (*ffmpeg.Source, error) {
	src, err := ffmpeg.Probe(ctx, r, file)
	if err == nil && src.Video == nil {
		return nil, tool.BadInput(file, "has no video").WithRemediation("Use the audio tools for it.")
	}
	return src, err
}

// A size is a picture's, in pixels.
type size struct{ width, height int }

func sizeOf(src *ffmpeg.Source) size {
	width, height := src.Video.Size()
	return size{width, height}
}

// even rounds an odd side down, unless it is 1.
func (s size) even() size { return size{max(2, s.width&^1), max(2, s.height&^1)} }

// Box holds the parameters that scale a picture and keep its shape.
type Box struct {
	Width  int `json:"width" is:"min=2,max=16384" doc:"The width in pixels. With height too, the picture fits inside both."`
	Height int `json:"height" is:"min=2,max=16384" doc:"The height in pixels."`
}

// fit scales a size into the box. A side that follows from the other is rounded
// to a multiple of unit.
func (b Box) fit(s size, unit float64) size {
	scaled := func(side, to, from int) int {
		return int(unit * max(1, math.Round(float64(side)*float64(to)/float64(from)/unit)))
	}
	switch {
	case b == Box{}:
		return s
	case b.Height == 0 || b.Width > 0 && b.Width*s.height <= b.Height*s.width:
		return size{b.Width, scaled(s.height, b.Width, s.width)}
	}
	return size{scaled(s.width, b.Height, s.height), b.Height}
}

// filters returns the chain that makes a source's picture plain, at a size.
// FFmpeg has turned it upright before.
func filters(r *tool.Run, src *ffmpeg.Source, to size) string {
	chain := fmt.Sprintf("scale=%d:%d,setsar=1", to.width, to.height)
	if interlaced(src) {
		chain = "yadif," + chain
	}
	if src.Video.HDR() {
		r.Warnf("HDR was converted to standard range.")
		chain += ",setparams=color_primaries=bt2020:colorspace=bt2020nc,zscale=t=linear:npl=203,format=gbrpf32le," +
			"zscale=p=bt709,tonemap=mobius:desat=0,zscale=t=bt709:m=bt709:r=tv,format=yuv420p"
	}
	return chain
}

func interlaced(src *ffmpeg.Source) bool {
	return slices.Contains([]string{"tt", "bb", "tb", "bt"}, src.Video.FieldOrder)
}

// Written describes a video, under the name of the input.
type Written struct {
	Name    string  `json:"name"`
	Codec   string  `json:"codec"`
	Width   int     `json:"width"`
	Height  int     `json:"height"`
	Seconds float64 `json:"duration_seconds"`
	Bytes   int64   `json:"bytes"`
}

func describe(src *ffmpeg.Source) Written {
	s := sizeOf(src)
	return Written{src.Name, src.Video.Codec, s.width, s.height, src.Seconds, src.Bytes}
}
