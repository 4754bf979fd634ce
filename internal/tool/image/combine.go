package image

import (
	"cmp"
	"context"
	"image"
	"image/draw"
	"math"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type combineInput struct {
	Images
	Layout  string `json:"layout" is:"enum=horizontal|vertical|grid,default=horizontal" doc:"Side by side, one under the other, or in rows."`
	Columns int    `json:"columns" is:"min=1,max=1000" doc:"How many to a row of a grid. By default it is about square."`
	Cell    int    `json:"cell_size" is:"min=1,max=16384" doc:"Scale each image to fit a square of this many pixels. By default each keeps its size."`
	Gap     int    `json:"gap" is:"min=0,max=1000" doc:"The pixels between two images."`
	Saving
}

func combineTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.combine", Summary: "Put several images into one: in a row, a column or a grid.",
		Description: "Each is centred in its place. What is left over has the color of background.",
		Example:     `{"input": ["a.jpg", "b.jpg"], "layout": "horizontal", "gap": 10}`,
	}, func(ctx context.Context, r *tool.Run, in combineInput) (Written, error) { return in.combine(ctx, r) }).MayUse(Engines()...)
}

func (in combineInput) combine(ctx context.Context, r *tool.Run) (_ Written, err error) {
	n := len(in.Input)
	columns := min(n, cmp.Or(in.Columns, map[string]int{"horizontal": n, "vertical": 1, "grid": int(math.Ceil(math.Sqrt(float64(n))))}[in.Layout]))
	sources, sizes := make([]*source, n), make([]image.Point, n)
	widths, heights := make([]int, columns), make([]int, (n+columns-1)/columns)
	for i, file := range in.Input {
		if sources[i], err = probe(ctx, r, file); err != nil {
			return Written{}, err
		}
		sources[i].enlargeVector(in.Cell)
		if sizes[i] = sources[i].size; in.Cell > 0 {
			sizes[i] = scaled(sizes[i], float64(in.Cell)/float64(max(sizes[i].X, sizes[i].Y)))
		}
		widths[i%columns], heights[i/columns] = max(widths[i%columns], sizes[i].X), max(heights[i/columns], sizes[i].Y)
	}
	canvas, err := newCanvas(image.Pt(in.reach(widths)-in.Gap, in.reach(heights)-in.Gap))
	if err != nil {
		return Written{}, err
	}
	paper, _ := ParseColor("background", in.Background) // it has been checked
	draw.Draw(canvas, canvas.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
	for i, src := range sources {
		picture, err := still(ctx, r, src)
		if err != nil {
			return Written{}, err
		} else if sizes[i] != src.size {
			picture = imaging.Resize(picture, sizes[i].X, sizes[i].Y, imaging.CatmullRom)
		}
		column, row := i%columns, i/columns
		corner := image.Pt(in.reach(widths[:column])+(widths[column]-sizes[i].X)/2, in.reach(heights[:row])+(heights[row]-sizes[i].Y)/2)
		draw.Draw(canvas, image.Rectangle{corner, corner.Add(sizes[i])}, picture, picture.Bounds().Min, draw.Over)
		r.Progress(float64(i+1) / float64(n+1))
	}
	first := *sources[0]
	first.Name, first.frames = "combined"+tool.Ext(first.Name), 1
	return in.save(ctx, r, &first, edit{size: canvas.Rect.Size(), draw: func(image.Image) image.Image { return canvas }})
}

// reach returns how far some columns or rows go, with the gap after each.
func (in combineInput) reach(lengths []int) (sum int) {
	for _, length := range lengths {
		sum += length + in.Gap
	}
	return sum
}
