// Package image holds the image tools.
//
// Every tool sees an image as it is displayed: upright, in sRGB, with all its
// frames. An image that a tool encodes carries no metadata. JPEG, PNG, WebP, GIF
// and TIFF are built in; vips, when installed, converts and resizes them faster
// and adds HEIC, AVIF and SVG.
package image

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Tools lists the image tools.
func Tools() []*op.Operation {
	return []*op.Operation{
		convertTool(), resizeTool(), compressTool(), cropTool(), rotateTool(), watermarkTool(), infoTool(), stripTool(),
		redactTool(), adjustTool(), combineTool(), compareTool(), iconsTool(), framesTool(),
	}
}

// Engines lists what a tool that calls [Plain] must declare that it may use.
func Engines() []*engine.Engine { return []*engine.Engine{engine.Vips, engine.VipsHeader} }

// Images is the main parameter of every image tool.
type Images struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The images: JPEG, PNG, WebP, GIF, TIFF or BMP, and with vips installed HEIC, AVIF or SVG."`
}

// each calls fn for every image whose header is sound and within the limits.
func each[I any](ctx context.Context, r *tool.Run, files []op.File, fn func(context.Context, *tool.Run, *source) (I, error)) (tool.Infos[I], error) {
	// However many cores there are, no more is decoded at once than one image may hold.
	pixels := semaphore.NewWeighted(maxPixels)
	return tool.Each(ctx, r, files, func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		src, err := probe(ctx, r, file)
		if err != nil {
			return info, err
		}
		weight := min(int64(src.size.X*src.size.Y)*int64(src.frames), maxPixels)
		if err := pixels.Acquire(ctx, weight); err != nil {
			return info, err
		}
		defer pixels.Release(weight)
		src.singleThreaded = len(files) >= runtime.GOMAXPROCS(0)
		return fn(ctx, r, src)
	})
}
