package ocr

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // a plain image is one of these two
	_ "image/png"
	"math"
	"os"
)

func loadGray(path string) (*image.Gray, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var width, height int
	if _, err := fmt.Fscanf(bytes.NewReader(data), "P5\n%d %d", &width, &height); err == nil && width*height < len(data) {
		return &image.Gray{Pix: data[len(data)-width*height:], Stride: width, Rect: image.Rect(0, 0, width, height)}, nil
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	switch img := img.(type) {
	case nil:
		return nil, err
	case *image.Gray:
		return img, nil
	case *image.YCbCr:
		return &image.Gray{Pix: img.Y, Stride: img.YStride, Rect: img.Rect}, nil
	}
	gray := image.NewGray(img.Bounds())
	draw.Draw(gray, gray.Rect, img, image.Point{}, draw.Src)
	return gray, nil
}

// writePGM writes an image that has no gaps between its rows.
func writePGM(path string, img *image.Gray) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "P5\n%d %d\n255\n%s", img.Rect.Dx(), img.Rect.Dy(), img.Pix)
	return errors.Join(err, f.Close())
}

// edges are points where a page's ink meets its paper, counted from its center
// on a grid of about a thousand steps. Shadows and tinted paper make none.
type edges struct {
	points [][2]float64
	// half is the distance from the center to the page's sides.
	half [2]float64
}

func edgesOf(page *image.Gray) edges {
	const contrast, most = 40, 40_000
	width, height := page.Rect.Dx(), page.Rect.Dy()
	step := max(1, max(width, height)/1000)
	e := edges{half: [2]float64{float64(width) / float64(2*step), float64(height) / float64(2*step)}}
	reach, seen := 2*step, 0
	for y := reach; y < height-reach; y += step {
		for x := reach; x < width-reach; x += step {
			at := y*page.Stride + x
			around := max(page.Pix[at-reach], page.Pix[at+reach], page.Pix[at-reach*page.Stride], page.Pix[at+reach*page.Stride])
			if int(around)-int(page.Pix[at]) > contrast {
				e.points = append(e.points, [2]float64{float64(x/step) - e.half[0], float64(y/step) - e.half[1]})
			}
		}
	}
	if every := len(e.points)/most + 1; every > 1 {
		for i := 0; i < len(e.points); i += every {
			e.points[seen], seen = e.points[i], seen+1
		}
		e.points = e.points[:seen]
	}
	return e
}

// sharpness is high where the points, turned clockwise, gather in rows or columns.
func (e edges) sharpness(degrees float64) float64 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	middle := math.Ceil(math.Hypot(e.half[0], e.half[1])) + 1
	rows, columns := make([]float64, 2*int(middle)+1), make([]float64, 2*int(middle)+1)
	for _, p := range e.points {
		columns[int(middle+p[0]*cos-p[1]*sin)]++
		rows[int(middle+p[0]*sin+p[1]*cos)]++
	}
	// Three steps are compared with the next three, so that the grid's own rows do not count.
	contrast := func(n []float64) (sum float64) {
		for ; len(n) >= 6; n = n[1:] {
			change := n[0] + n[1] + n[2] - n[3] - n[4] - n[5]
			sum += change * change
		}
		return sum
	}
	return max(contrast(rows), contrast(columns))
}

// tilt returns the degrees clockwise that make the page's lines level or plumb.
// It is 0 where there is little to gain.
func (e edges) tilt() float64 {
	const widest, least = 20, 0.7
	level := e.sharpness(0)
	best, sharpest := 0.0, level
	search := func(around, span, step float64) {
		for degrees := around - span; degrees <= around+span; degrees += step {
			if sharpness := e.sharpness(degrees); sharpness > sharpest {
				best, sharpest = degrees, sharpness
			}
		}
	}
	search(0, widest, 0.5)
	search(best, 0.4, 0.1)
	if math.Abs(best) < least || sharpest < 1.25*level {
		return 0
	}
	return math.Round(best*10) / 10
}

// scaleToFit returns the scale at which all the ink stays on the page when it is tilted.
func (e edges) scaleToFit(degrees float64) float64 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	scale := 1.0
	for _, p := range e.points {
		scale = min(scale, (e.half[0]-1)/math.Abs(p[0]*cos-p[1]*sin), (e.half[1]-1)/math.Abs(p[0]*sin+p[1]*cos))
	}
	return scale
}

// orient turns, tilts and scales a page about its center. Its corners repeat the
// nearest pixels, since white ones around gray paper would pass for the paper.
func orient(page *image.Gray, how Reading) *image.Gray {
	from := page.Rect.Size()
	to := from
	if how.Turn%180 != 0 {
		to = image.Pt(from.Y, from.X)
	}
	oriented := image.NewGray(image.Rectangle{Max: to})
	sin, cos := math.Sincos((float64(how.Turn) + how.Tilt) * math.Pi / 180)
	sin, cos = sin/how.Scale, cos/how.Scale
	for y := range to.Y {
		for x := range to.X {
			dx, dy := float64(x)-float64(to.X-1)/2, float64(y)-float64(to.Y-1)/2
			oriented.Pix[y*to.X+x] = sample(page, dx*cos+dy*sin+float64(from.X-1)/2, dy*cos-dx*sin+float64(from.Y-1)/2)
		}
	}
	return oriented
}

func sample(page *image.Gray, x, y float64) uint8 {
	right, bottom := page.Rect.Dx()-1, page.Rect.Dy()-1
	left, top := min(max(int(x), 0), right), min(max(int(y), 0), bottom)
	across, down := min(max(x-float64(left), 0), 1), min(max(y-float64(top), 0), 1)
	between := func(row int) float64 {
		pixels := page.Pix[row*page.Stride:]
		return float64(pixels[left])*(1-across) + float64(pixels[min(left+1, right)])*across
	}
	return uint8(between(top)*(1-down) + between(min(top+1, bottom))*down + 0.5)
}
