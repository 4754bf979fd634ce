package pdf

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/kovidgoyal/imaging"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/image/font/sfnt"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
)

const (
	// maxPasses is how often a page is read and painted before it must be clean.
	maxPasses = 4
	// sureConfidence is the mean, out of 100, below which OCR has not read a picture.
	sureConfidence = 70
)

// A redactedPage is a page that is being redacted.
type redactedPage struct {
	index     int
	view      view
	words     []word
	hasImages bool
	// boxes are what is painted over. Found has the term of each match, or "" for an area,
	// and hidden those of the matches in all the page's text, shown or not.
	boxes         []rectangle
	found, hidden []string
	// changes is set for a page that must be replaced even if it has no boxes, read for
	// one that is searched by OCR, and unsure if that could hardly read it.
	changes, read, unsure bool
	// picture is the path of what replaces the page, if anything does.
	picture string
}

// cover adds boxes over some words: one for each line, so that none shows their lengths.
func (s *redactedPage) cover(words []word, margin float64) {
	for i, w := range words {
		box := w.box.grow(margin + 0.5)
		if last := len(s.boxes) - 1; i > 0 && adjoin(s.boxes[last], box) {
			s.boxes[last] = s.boxes[last].union(box)
		} else {
			s.boxes = append(s.boxes, box)
		}
	}
}

// adjoin reports whether a word continues a line, which runs down the page if that lies on its side.
func adjoin(line, word rectangle) bool {
	if max(line.size().y, word.size().y) > max(line.size().x, word.size().x) {
		transpose := matrix{0, 1, 1, 0, 0, 0}
		line, word = transpose.bounds(line), transpose.bounds(word)
	}
	height := word.size().y
	return line.grow(height).intersect(word).size().x > 0 && line.intersect(word).size().y > height/2
}

// covers reports whether the boxes take more of a rectangle than its very edge, as they
// do of the lines above and below.
func (s *redactedPage) covers(r rectangle) bool {
	edge := min(r.size().x, r.size().y) / 4
	return slices.ContainsFunc(s.boxes, func(box rectangle) bool { return !box.intersect(r.grow(-edge)).empty() })
}

// paint makes the picture of a page that changes. Where OCR is used, it is read again
// after each painting, until nothing more is found.
func (x *redaction) paint(ctx context.Context, s *redactedPage) error {
	read := s.read && x.reader != nil
	if !read && !s.changes && s.boxes == nil {
		return nil
	}
	dpi := s.view.limitDPI(x.DPI)
	path, err := render(ctx, x.run, x.d.Path, s.index, dpi, ".ppm")
	if err != nil {
		return err
	}
	canvas, err := readPixmap(path)
	if err := errors.Join(err, os.Remove(path)); err != nil {
		return err
	}
	// The boxes would miss their words if the page were drawn otherwise than it was measured.
	if want, got := s.view.pixels(dpi), canvas.Rect.Size(); math.Abs(want.x-float64(got.X)) > 2 || math.Abs(want.y-float64(got.Y)) > 2 {
		return fault.Newf(fault.Failed, "Page %d of '%s' cannot be drawn at its stated size, so it cannot be redacted.", s.index+1, x.d.Name)
	}
	scale := float64(dpi) / 72
	for pass, turns := 1, 0; ; pass++ {
		for _, box := range s.boxes {
			pixels := image.Rect(int(box.min.x*scale), int(box.min.y*scale), int(math.Ceil(box.max.x*scale)), int(math.Ceil(box.max.y*scale)))
			draw.Draw(canvas, pixels, image.Black, image.Point{}, draw.Src)
		}
		if !read {
			break
		}
		words, err := x.read(ctx, s, canvas, dpi, &turns, pass == 1)
		if err != nil {
			return err
		}
		hits := x.terms.find(words)
		if hits == nil {
			break
		} else if pass == maxPasses {
			return x.stillThere(hits[0].term, s.index)
		}
		for _, hit := range hits {
			s.cover(words[hit.first:hit.last+1], 1)
			s.found = append(s.found, hit.term)
		}
	}
	if !s.changes && s.boxes == nil {
		return nil
	}
	s.picture = x.run.Temp(map[bool]string{true: ".jpg", false: ".png"}[s.hasImages])
	return writePicture(s.picture, canvas)
}

// read returns the words that OCR finds on a canvas, when that is given some quarter turns.
// With search set, it tries the other turns for a page that is hard to read, and keeps the best.
func (x *redaction) read(ctx context.Context, s *redactedPage, canvas *image.NRGBA, dpi int, turns *int, search bool) (best []word, _ error) {
	bestScore := -1.0
	for n := *turns; n < 4; n++ {
		turned := canvas
		for range n {
			turned = imaging.Clone(imaging.Rotate90(turned))
		}
		path := x.run.Temp(".png")
		if err := writePicture(path, turned); err != nil {
			return nil, err
		}
		found, err := x.reader.Words(ctx, x.run, path, dpi)
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return nil, err
		}
		// With y growing downwards, this turn is clockwise, and so undoes the picture's.
		back := turn(90 * float64(n))
		back = back.then(back.bounds(rectangle{max: point{float64(turned.Rect.Dx()), float64(turned.Rect.Dy())}}).onto(rectangle{max: s.view.size}))
		words, score := make([]word, len(found)), 0.0
		for i, w := range found {
			box := rectangle{point{float64(w.Box.Min.X), float64(w.Box.Min.Y)}, point{float64(w.Box.Max.X), float64(w.Box.Max.Y)}}
			words[i], score = word{w.Text, back.bounds(box)}, score+w.Confidence/float64(len(found))
		}
		if score > bestScore {
			best, bestScore, *turns = words, score, n
		}
		if !search || score >= sureConfidence || len(found) == 0 && n == 0 || !s.hasImages {
			break
		}
	}
	s.unsure = s.unsure || search && s.hasImages && len(best) > 0 && bestScore < sureConfidence
	return best, nil
}

// readPixmap reads the PPM image that pdftoppm writes by default.
func readPixmap(path string) (*image.NRGBA, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var width, height int
	if _, err := fmt.Sscanf(string(data[:min(len(data), 30)]), "P6\n%d %d", &width, &height); err != nil || len(data) < width*height*3 {
		return nil, errors.New("pdftoppm wrote no PPM image")
	}
	canvas := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i, samples := 0, data[len(data)-width*height*3:]; i < width*height; i++ {
		canvas.Pix[4*i], canvas.Pix[4*i+1], canvas.Pix[4*i+2], canvas.Pix[4*i+3] = samples[3*i], samples[3*i+1], samples[3*i+2], 255
	}
	return canvas, nil
}

// writePicture writes an opaque canvas as the JPEG or PNG that the path names.
func writePicture(path string, canvas *image.NRGBA) error {
	return tool.WriteFile(path, func(w io.Writer) error {
		if strings.HasSuffix(path, ".jpg") {
			return jpeg.Encode(w, (*image.RGBA)(canvas), &jpeg.Options{Quality: 85})
		}
		return (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(w, canvas) // it is only read again here
	})
}

// replacePage leaves of a page only its size and the links that no box touches. It then
// shows the painted picture, and under that has the words that were left, unseen.
func (d *document) replacePage(s *redactedPage) error {
	picture, err := d.addPicture(s.picture)
	if err := errors.Join(err, os.Remove(s.picture)); err != nil {
		return err
	}
	p := d.pages[s.index]
	links := slices.DeleteFunc(slices.Clone(d.array(p.Dict["Annots"])), func(o types.Object) bool {
		return d.name(d.dict(o)["Subtype"]) != "Link" || slices.ContainsFunc(s.boxes, func(box rectangle) bool {
			return !s.view.toPage.bounds(s.view.fromTop(box)).intersect(d.rectangle(d.dict(o)["Rect"])).empty()
		})
	})
	for key := range p.Dict {
		if !slices.Contains([]string{"Type", "Parent", "MediaBox", "CropBox", "Rotate", "UserUnit"}, key) {
			delete(p.Dict, key)
		}
	}
	blank := map[rune]*sfnt.Font{}
	words := slices.Clone(s.words)
	for i, w := range words {
		if s.covers(w.box) {
			words[i].text = gap
		} else if !isStandard(w.text) {
			for _, r := range w.text {
				blank[r] = nil
			}
		}
	}
	letters := d.lettering("Helvetica", blank)
	var content strings.Builder
	content.WriteString("q " + s.view.toPage.String() + " cm q 3 Tr\n")
	for _, w := range words {
		const ascent, descent = 0.718, 0.207 // of Helvetica
		if width := letters.width(w.text); width > 0 && !w.box.empty() {
			at := rectangle{point{0, -descent}, point{width, ascent}}.onto(s.view.fromTop(w.box))
			content.WriteString("q " + at.String() + " cm " + letters.show(w.text, 1, point{}) + "Q\n")
		}
	}
	content.WriteString("Q " + stretch(s.view.size.x, s.view.size.y).String() + " cm /Page Do Q")
	p.Dict["Resources"] = types.Dict{"Font": letters.fonts, "XObject": types.Dict{"Page": picture}}
	p.Dict["Contents"], p.Dict["Annots"] = d.addStream(types.Dict{}, []byte(content.String())), links
	return nil
}
