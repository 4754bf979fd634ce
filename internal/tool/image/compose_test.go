package image

import (
	"image/color"
	"slices"
	"testing"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

var (
	crimson = color.NRGBA{200, 0, 0, 255}
	navy    = color.NRGBA{0, 0, 200, 255}
)

func runOn(t *testing.T, verb string, p tooltest.Params, input ...string) op.JobResult {
	t.Helper()
	tools := Tools()
	p["input"] = input
	return tooltest.Run(t, tools[slices.IndexFunc(tools, func(o *op.Operation) bool { return o.ID == "image."+verb })], p)
}

func swatch(t *testing.T, width, height int, c color.NRGBA) string {
	return tooltest.Write(t, "swatch.png", pngOf(t, solid(width, height, c)))
}

func TestRedactThenCompare(t *testing.T) {
	source, area := swatch(t, 40, 30, crimson), Area{X: 5, Y: 6, Width: 10, Height: 8}
	covered := runOn(t, "redact", tooltest.Params{"areas": []Area{area}}, source).Files[0]
	wantPixel(t, look(t, covered), 14, 13, color.NRGBA{A: 255}, 0)
	got := tooltest.Info[Comparison](t, runOn(t, "compare", tooltest.Params{}, source, covered.Path))
	if got.Same || got.Pixels != 80 || *got.Area != area {
		t.Errorf("they differ by %+v", got)
	}
	if got := tooltest.Info[Comparison](t, runOn(t, "compare", tooltest.Params{}, source, source)); !got.Same {
		t.Errorf("an image differs from itself by %+v", got)
	}
}

func TestAdjustTones(t *testing.T) {
	wantPixel(t, look(t, runOn(t, "adjust", tooltest.Params{"invert": true}, swatch(t, 8, 8, crimson)).Files[0]), 4, 4, color.NRGBA{55, 255, 255, 255}, 1)
	wantPixel(t, look(t, runOn(t, "adjust", tooltest.Params{"grayscale": true}, swatch(t, 8, 8, crimson)).Files[0]), 4, 4, color.NRGBA{60, 60, 60, 255}, 2)
}

func TestCombine(t *testing.T) {
	a, b := swatch(t, 20, 10, crimson), swatch(t, 20, 10, navy)
	grid := look(t, runOn(t, "combine", tooltest.Params{"layout": "grid"}, a, b, b, a).Files[0])
	wantCard(t, grid, 40, 20, [4]color.NRGBA{crimson, navy, navy, crimson})
	wantSize(t, look(t, runOn(t, "combine", tooltest.Params{"layout": "vertical", "gap": 4}, a, b).Files[0]), 20, 24)
}

func TestIconsAreSquare(t *testing.T) {
	result := runOn(t, "icons", tooltest.Params{"sizes": []int{16, 64}}, swatch(t, 100, 50, navy))
	if len(result.Files) != 3 {
		t.Fatalf("got %v", result.Files)
	}
	icon := look(t, result.Files[1])
	wantSize(t, icon, 64, 64)
	wantPixel(t, icon, 32, 32, navy, 1)
	if ico := tooltest.Read(t, result.Files[2].Path); string(ico[:4]) != "\x00\x00\x01\x00" {
		t.Errorf("the ICO begins %q", ico[:4])
	}
}

func TestASmallSVGStaysSharp(t *testing.T) {
	tooltest.Need(t, Engines()...)
	svg := tooltest.Write(t, "a.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"><rect width="2" height="2" fill="#fff"/><rect width="1" height="2"/></svg>`))
	for verb, p := range map[string]tooltest.Params{"icons": {"sizes": []int{200}}, "combine": {"cell_size": 200}, "watermark": {"image": svg, "scale": 1, "opacity": 1}} {
		t.Run(verb, func(t *testing.T) {
			input := svg
			if verb == "watermark" {
				input = swatch(t, 200, 200, navy)
			}
			img := look(t, runOn(t, verb, p, input).Files[0])
			wantPixel(t, img, 96, 100, color.NRGBA{0, 0, 0, 255}, 2)
			wantPixel(t, img, 104, 100, color.NRGBA{255, 255, 255, 255}, 2)
		})
	}
}

func TestFramesOfAnAnimation(t *testing.T) {
	if result := runOn(t, "frames", tooltest.Params{"every": 2}, tooltest.Write(t, "a.gif", animation(t, 3))); len(result.Files) != 2 || result.Files[1].Name != "a-3.png" {
		t.Errorf("got %v", result.Files)
	}
}
