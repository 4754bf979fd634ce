package image

import (
	"context"
	"image"
	"image/color"
	"math"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type compareInput struct {
	Input     []op.File `json:"input" is:"required,min=2,max=2" doc:"The two images."`
	Tolerance int       `json:"tolerance" is:"min=0,max=255" doc:"How far a pixel's values may be apart and still count as the same; 16 forgives JPEG's noise."`
}

// A Comparison says how two images differ.
type Comparison struct {
	Same      bool    `json:"same"`
	Pixels    int     `json:"different_pixels"`
	Percent   float64 `json:"different_percent"`
	MeanError float64 `json:"mean_error" doc:"How far the values are apart on average, from 0 to 255."`
	Area      *Area   `json:"area" doc:"The rectangle that holds every difference."`
}

func compareTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.compare", Summary: "Find where two images differ, and draw that in red.",
		Description: "They are compared as displayed, from their top left corners.",
		Example:     `{"input": ["before.png", "after.png"]}`,
	}, func(ctx context.Context, r *tool.Run, in compareInput) (Comparison, error) {
		var pair [2]*image.NRGBA
		for i, file := range in.Input {
			picture, err := Still(ctx, r, file)
			if err != nil {
				return Comparison{}, err
			}
			pair[i] = imaging.AsNRGBA(picture)
		}
		if a, b := pair[0].Rect.Size(), pair[1].Rect.Size(); a != b {
			r.Warnf("One is %d by %d and the other %d by %d. Whatever only one of them has counts as different.", a.X, a.Y, b.X, b.Y)
		}
		canvas, err := newCanvas(pair[0].Rect.Union(pair[1].Rect).Size())
		if err != nil {
			return Comparison{}, err
		}
		return in.mark(canvas, pair[0], pair[1]), WritePNG(r.Output("difference.png"), canvas)
	}).MayUse(Engines()...)
}

// mark draws the first image faintly, and in red wherever the second differs.
func (in compareInput) mark(canvas, a, b *image.NRGBA) (c Comparison) {
	var box image.Rectangle
	sum, shared := 0, a.Rect.Intersect(b.Rect)
	for y := range canvas.Rect.Dy() {
		for x := range canvas.Rect.Dx() {
			p, q := a.NRGBAAt(x, y), b.NRGBAAt(x, y)
			apart := 255
			if image.Pt(x, y).In(shared) {
				distance := func(s, t uint8) int {
					return max(int(s)*int(p.A)-int(t)*int(q.A), int(t)*int(q.A)-int(s)*int(p.A)) / 255
				}
				apart = max(distance(p.R, q.R), distance(p.G, q.G), distance(p.B, q.B), distance(255, 255))
			}
			faint := 255 - uint8((765-int(p.R)-int(p.G)-int(p.B))*int(p.A)/255/12)
			shown := color.NRGBA{faint, faint, faint, 255}
			if sum += apart; apart > in.Tolerance {
				c.Pixels, box, shown = c.Pixels+1, box.Union(image.Rect(x, y, x+1, y+1)), color.NRGBA{220, 20, 20, 255}
			}
			canvas.SetNRGBA(x, y, shown)
		}
	}
	all := float64(canvas.Rect.Dx() * canvas.Rect.Dy())
	if c.Same, c.Percent, c.MeanError = c.Pixels == 0, math.Ceil(1e5*float64(c.Pixels)/all)/1000, math.Round(1000*float64(sum)/all)/1000; !c.Same {
		c.Area = &Area{box.Min.X, box.Min.Y, box.Dx(), box.Dy()}
	}
	return c
}
