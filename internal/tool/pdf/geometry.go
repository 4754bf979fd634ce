package pdf

import (
	"fmt"
	"math"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// A point is a position or a size, in 72nds of an inch. Y grows upwards.
type point struct{ x, y float64 }

type rectangle struct{ min, max point }

func (r rectangle) size() point { return point{r.max.x - r.min.x, r.max.y - r.min.y} }

func (r rectangle) empty() bool { return r.size().x <= 0 || r.size().y <= 0 }

// A matrix is an affine transformation, in PDF's order.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func stretch(x, y float64) matrix { return matrix{x, 0, 0, y, 0, 0} }

// turn rotates counterclockwise.
func turn(degrees float64) matrix {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return matrix{cos, sin, -sin, cos, 0, 0}
}

// then returns the transformation that does m and then n.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// bounds returns the upright rectangle around r once it is transformed.
func (m matrix) bounds(r rectangle) rectangle {
	b := rectangle{point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}}
	for _, p := range []point{r.min, r.max, {r.min.x, r.max.y}, {r.max.x, r.min.y}} {
		x, y := p.x*m[0]+p.y*m[2]+m[4], p.x*m[1]+p.y*m[3]+m[5]
		b = rectangle{point{min(b.min.x, x), min(b.min.y, y)}, point{max(b.max.x, x), max(b.max.y, y)}}
	}
	return b
}

// onto returns the transformation that lays r over target.
func (r rectangle) onto(target rectangle) matrix {
	return shift(-r.min.x, -r.min.y).
		then(stretch(target.size().x/r.size().x, target.size().y/r.size().y)).
		then(shift(target.min.x, target.min.y))
}

// String returns the operands of the operators cm and Tm.
func (m matrix) String() string {
	return fmt.Sprintf("%.6f %.6f %.6f %.6f %.4f %.4f", m[0], m[1], m[2], m[3], m[4], m[5])
}

func (d *document) rectangle(o types.Object) rectangle {
	a := d.array(o)
	if len(a) < 4 {
		return rectangle{}
	}
	return shift(0, 0).bounds(rectangle{point{d.number(a[0]), d.number(a[1])}, point{d.number(a[2]), d.number(a[3])}})
}

// matrix returns the identity for what is not six numbers.
func (d *document) matrix(o types.Object) matrix {
	m := shift(0, 0)
	if numbers := d.array(o); len(numbers) == len(m) {
		for i := range m {
			m[i] = d.number(numbers[i])
		}
	}
	return m
}

// quarterTurns returns an angle as 0, 90, 180 or 270.
func quarterTurns(degrees float64) int { return (int(degrees)/90%4 + 4) % 4 * 90 }

// A view is a page as it is displayed, with the origin at the bottom left.
type view struct {
	size point
	// toPage leads from the view to the page's own coordinates.
	toPage matrix
}

func (d *document) view(p page) view {
	box := d.rectangle(p.Dict["MediaBox"])
	if box.empty() {
		box = rectangle{max: point{612, 792}} // what viewers assume
	}
	crop := d.rectangle(p.Dict["CropBox"])
	crop = rectangle{point{max(crop.min.x, box.min.x), max(crop.min.y, box.min.y)}, point{min(crop.max.x, box.max.x), min(crop.max.y, box.max.y)}}
	if !crop.empty() {
		box = crop
	}
	return viewOf(box, quarterTurns(d.number(p.Dict["Rotate"])))
}

// viewOf returns the view of a box that is shown turned clockwise.
func viewOf(box rectangle, degrees int) view {
	size := box.size()
	if degrees%180 != 0 {
		size = point{size.y, size.x}
	}
	back := turn(float64(degrees))
	return view{size, back.then(back.bounds(rectangle{max: size}).onto(box))}
}

// fromTop turns a box that is measured from the top of a view into one of the view's own.
func (v view) fromTop(box rectangle) rectangle {
	return rectangle{point{box.min.x, v.size.y - box.max.y}, point{box.max.x, v.size.y - box.min.y}}
}

func (r rectangle) intersect(s rectangle) rectangle {
	return rectangle{point{max(r.min.x, s.min.x), max(r.min.y, s.min.y)}, point{min(r.max.x, s.max.x), min(r.max.y, s.max.y)}}
}

func (r rectangle) union(s rectangle) rectangle {
	return rectangle{point{min(r.min.x, s.min.x), min(r.min.y, s.min.y)}, point{max(r.max.x, s.max.x), max(r.max.y, s.max.y)}}
}

func (r rectangle) grow(by float64) rectangle {
	return rectangle{point{r.min.x - by, r.min.y - by}, point{r.max.x + by, r.max.y + by}}
}

func (r rectangle) array() types.Array {
	return types.NewNumberArray(r.min.x, r.min.y, r.max.x, r.max.y)
}
