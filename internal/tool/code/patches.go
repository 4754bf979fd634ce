package code

import (
	"image"
	"slices"

	"github.com/makiuchi-d/gozxing"
)

const (
	// cell is the side, in pixels, of the squares in which ink is counted.
	cell = 8
	// A patch that could be a code spans some cells each way, and has a share of ink that text seldom has.
	minCells, minInk = 4, 0.2
	maxPatches       = 100
)

// patches returns the boxes around the largest dense patches of ink, each with a margin.
func patches(dark *gozxing.BitMatrix) (boxes []image.Rectangle) {
	picture := image.Rect(0, 0, dark.GetWidth(), dark.GetHeight())
	grid := inkGrid{bounds: image.Rect(0, 0, picture.Dx()/cell+1, picture.Dy()/cell+1)}
	grid.ink = make([]int, grid.bounds.Dx()*grid.bounds.Dy())
	for y := range picture.Dy() {
		for x := range picture.Dx() {
			if dark.Get(x, y) {
				*grid.at(image.Pt(x/cell, y/cell))++
			}
		}
	}
	for i := range grid.ink {
		cells, ink := grid.take(image.Pt(i%grid.bounds.Dx(), i/grid.bounds.Dx()))
		box := image.Rectangle{cells.Min.Mul(cell), cells.Max.Mul(cell)}
		if min(cells.Dx(), cells.Dy()) >= minCells && float64(ink) >= minInk*float64(area(box)) {
			boxes = append(boxes, box.Inset(-max(cell, box.Dx()/8)).Intersect(picture))
		}
	}
	slices.SortStableFunc(boxes, func(a, b image.Rectangle) int { return area(b) - area(a) })
	return boxes[:min(len(boxes), maxPatches)]
}

func area(box image.Rectangle) int { return box.Dx() * box.Dy() }

// An inkGrid has the number of dark pixels in each cell.
type inkGrid struct {
	bounds image.Rectangle
	ink    []int
}

func (g inkGrid) at(p image.Point) *int { return &g.ink[p.Y*g.bounds.Dx()+p.X] }

// take empties the inked cells that are connected to one, and returns their bounds and their ink.
func (g inkGrid) take(start image.Point) (cells image.Rectangle, ink int) {
	for stack := []image.Point{start}; len(stack) > 0; {
		p := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !p.In(g.bounds) || *g.at(p) == 0 {
			continue
		}
		cells, ink = cells.Union(image.Rect(p.X, p.Y, p.X+1, p.Y+1)), ink+*g.at(p)
		*g.at(p) = 0
		for i := range 9 {
			stack = append(stack, p.Add(image.Pt(i%3-1, i/3-1)))
		}
	}
	return cells, ink
}
