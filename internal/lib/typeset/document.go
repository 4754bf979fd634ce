// Package typeset makes PDFs of text, rules and pictures, with no engine. It has Latin,
// Greek and Cyrillic letters of its own, and takes those of any other script from the
// machine's fonts, shaped and in their right order.
package typeset

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"image/draw"
	"slices"
	"strings"
	"unicode/utf16"
)

// A Size is a page's, in points.
type Size struct{ Width, Height float64 }

// The usual sizes.
var (
	A4     = Size{595.28, 841.89}
	Letter = Size{612, 792}
)

// A Style is how text looks. Gray runs from 0 for black to 1.
type Style struct {
	Size, Gray float64
	Bold       bool
}

// A Document is a PDF that is being drawn. Places are in points from a page's top left
// corner, and text stands on its place.
type Document struct {
	Size  Size
	title string
	pages []*bytes.Buffer
	page  *bytes.Buffer
	// objects holds each object but the first three, which are written last.
	objects  []string
	pictures []int
	shaper
	glyphs
}

// New returns a document with one empty page.
func New(size Size, title string) *Document {
	d := &Document{Size: size, title: title, objects: make([]string, 3)}
	d.NewPage()
	return d
}

// NewPage adds a page, and goes on there.
func (d *Document) NewPage() {
	d.page = new(bytes.Buffer)
	d.pages = append(d.pages, d.page)
}

// EachPage has draw add to each page, whose number counts from 1.
func (d *Document) EachPage(draw func(n, of int)) {
	for i, page := range d.pages {
		d.page = page
		draw(i+1, len(d.pages))
	}
}

// Rule draws a thin horizontal line.
func (d *Document) Rule(from, to, y, gray float64) {
	fmt.Fprintf(d.page, "%.2f g %.2f %.2f %.2f 0.6 re f\n", gray, from, d.Size.Height-y, to-from)
}

// Text draws one line.
func (d *Document) Text(x, y float64, text string, style Style) {
	fmt.Fprintf(d.page, "%.2f g BT\n", style.Gray)
	for _, g := range d.shape(text, style.Bold) {
		font, code := d.codeOf(g)
		fmt.Fprintf(d.page, "/F%d %g Tf 1 0 0 1 %.2f %.2f Tm <%02x> Tj\n", font, style.Size, x+g.x*style.Size, d.Size.Height-y+g.y*style.Size, code)
		x += g.advance * style.Size
	}
	d.page.WriteString("ET\n")
}

// TextRight draws one line so that it ends at x.
func (d *Document) TextRight(x, y float64, text string, style Style) {
	d.Text(x-d.Width(text, style), y, text, style)
}

// Picture draws a picture on white, as large as fits a box with its top right corner at a place.
func (d *Document) Picture(picture image.Image, right, top, width, height float64) {
	bounds := picture.Bounds()
	canvas := image.NewRGBA(bounds)
	draw.Draw(canvas, bounds, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, bounds, picture, bounds.Min, draw.Over)
	samples := canvas.Pix[:0]
	for pixel := range slices.Chunk(canvas.Pix, 4) {
		samples = append(samples, pixel[:3]...)
	}
	d.pictures = append(d.pictures, d.addStream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8", bounds.Dx(), bounds.Dy()), samples))
	scale := min(width/float64(bounds.Dx()), height/float64(bounds.Dy()))
	width, height = scale*float64(bounds.Dx()), scale*float64(bounds.Dy())
	fmt.Fprintf(d.page, "q %.2f 0 0 %.2f %.2f %.2f cm /P%d Do Q\n", width, height, right-width, d.Size.Height-top-height, len(d.pictures)-1)
}

func (d *Document) add(object string) (number int) {
	d.objects = append(d.objects, object)
	return len(d.objects)
}

func (d *Document) addStream(entries string, content []byte) int {
	if len(content) > 1000 {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(content) // a buffer takes it all
		_ = w.Close()
		entries, content = entries+"/Filter/FlateDecode", packed.Bytes()
	}
	return d.add(fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content))
}

// Bytes returns the PDF. Call it once. The same drawing always gives the same bytes.
func (d *Document) Bytes() []byte {
	var fonts, pictures, kids strings.Builder
	for i, font := range d.fonts {
		fmt.Fprintf(&fonts, "/F%d %d 0 R", i, d.addFont(font))
	}
	for i, picture := range d.pictures {
		fmt.Fprintf(&pictures, "/P%d %d 0 R", i, picture)
	}
	resources := d.add(fmt.Sprintf("<</Font<<%s>>/XObject<<%s>>>>", &fonts, &pictures))
	for _, page := range d.pages {
		fmt.Fprintf(&kids, "%d 0 R ", d.add(fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 %g %g]/Resources %d 0 R/Contents %d 0 R>>",
			d.Size.Width, d.Size.Height, resources, d.addStream("", page.Bytes()))))
	}
	d.objects[0], d.objects[1] = "<</Type/Catalog/Pages 2 0 R>>", fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(d.pages), &kids)
	d.objects[2] = "<</Producer(Bureau)/Title<feff" + utf16Hex(d.title) + ">>>"
	out, index := bytes.NewBufferString("%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"), new(bytes.Buffer)
	for i, object := range d.objects {
		fmt.Fprintf(index, "%010d 00000 n \n", out.Len())
		fmt.Fprintf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(out, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R/Info 3 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(d.objects)+1, index, out.Len())
	return out.Bytes()
}

func utf16Hex(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, "%04x", unit)
	}
	return out.String()
}
