package pdf

import (
	"cmp"
	"context"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/typeface"
)

// Spot holds the parameters that say where on a page something goes, and how large.
type Spot struct {
	X        *float64 `json:"x" is:"min=0,max=100000" doc:"Its distance from the left edge of the page as displayed, in points: 72 to the inch."`
	Y        *float64 `json:"y" is:"min=0,max=100000" doc:"Its distance from the top edge, in points."`
	Position string   `json:"position" is:"enum=center|top_left|top_center|top_right|bottom_left|bottom_center|bottom_right" doc:"Where it goes, in place of x and y. By default bottom_right."`
	Width    float64  `json:"width" is:"min=1,max=100000" doc:"The most width that it takes, in points. It keeps its shape."`
	Height   float64  `json:"height" is:"min=1,max=100000" doc:"The most height that it takes, in points."`
}

// Validate implements [op.Validator].
func (s Spot) Validate() error {
	switch {
	case s.X == nil && s.Y != nil:
		return fault.InvalidParam("x", "is required with 'y'")
	case s.X != nil && s.Y == nil:
		return fault.InvalidParam("y", "is required with 'x'")
	case s.X != nil && s.Position != "":
		return fault.InvalidParam("position", "cannot be given with 'x' and 'y'")
	}
	return nil
}

// on returns the place, in a page's view, of something of a natural size. It must fit.
func (s Spot) on(d *document, index int, size point) (rectangle, error) {
	const margin, unbounded = 36, 1e9
	if s.Width+s.Height > 0 {
		factor := min(cmp.Or(s.Width, unbounded)/size.x, cmp.Or(s.Height, unbounded)/size.y)
		size = point{size.x * factor, size.y * factor}
	}
	page, param := d.view(d.pages[index]).size, "width"
	corner := place(cmp.Or(s.Position, "bottom_right"), page, size, margin)
	if s.X != nil {
		if corner, param = (point{*s.X, page.y - *s.Y - size.y}), "x"; corner.y < 0 {
			param = "y"
		}
	}
	box := rectangle{corner, point{corner.x + size.x, corner.y + size.y}}
	if whole := (rectangle{max: page}).grow(0.5); box.union(whole) != whole {
		return box, fault.InvalidParam(param, "must leave room for %.0f by %.0f points on page %d of '%s', which is %.0f by %.0f", size.x, size.y, index+1, d.Name, page.x, page.y)
	}
	return box, nil
}

type stampInput struct {
	PDFs
	Text  string   `json:"text" is:"format=text,max=2000" doc:"The text to place, of one line or several. Give this or image."`
	Image *op.File `json:"image" doc:"An image to place, such as a seal or a handwritten signature. By default it is 144 points wide or high."`
	Spot
	FontSize float64 `json:"font_size" is:"min=4,max=300,default=12" doc:"The size of the text, unless width or height is given."`
	Color    string  `json:"color" is:"max=30,default=black" doc:"The color of the text: a CSS name or #rrggbb."`
	Opacity  float64 `json:"opacity" is:"min=0.01,max=1,default=1" doc:"From nearly invisible to solid."`
	Degrees  float64 `json:"degrees" is:"min=-360,max=360" doc:"Turn it clockwise."`
	Selection
}

func stampTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.stamp",
		Summary:     "Place an image or text at a spot on the pages of PDFs.",
		Description: "It becomes part of the page. For a faint mark across each page use pdf.watermark, and for a digital signature pdf.sign.",
		Example:     `{"input": ["invoice.pdf"], "text": "Paid", "x": 300, "y": 60, "pages": "1"}`,
	}, func(ctx context.Context, r *tool.Run, in stampInput) (tool.Infos[Written], error) {
		draw, err := in.drawing(ctx, r)
		if err != nil {
			return tool.Infos[Written]{}, err
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			indexes, err := in.of(d)
			if err != nil {
				return Written{}, err
			}
			mark, size := draw(d)
			stamp := d.addTranslucent(size, mark, in.Opacity, "/Mark Do")
			turned := turn(-in.Degrees).bounds(rectangle{max: size})
			for _, index := range indexes {
				box, err := in.on(d, index, turned.size())
				if err != nil {
					return Written{}, err
				}
				d.overlay(d.pages[index], placement{stamp, turn(-in.Degrees).then(turned.onto(box)).then(d.view(d.pages[index]).toPage)})
			}
			return d.save(ctx, r)
		})
	}).MayUse(image.Engines()...)
}

func (in stampInput) Validate() error {
	_, err := image.ParseColor("color", in.Color)
	return cmp.Or(image.Mark{Text: in.Text, Image: in.Image}.Validate(), in.Spot.Validate(), err, in.Selection.Validate())
}

// A drawing adds a form to a document, and returns it with its natural size.
type drawing func(*document) (types.Object, point)

func (in stampInput) drawing(ctx context.Context, r *tool.Run) (drawing, error) {
	if in.Image != nil {
		return drawImage(ctx, r, *in.Image)
	}
	ink, _ := image.ParseColor("color", in.Color)
	return drawLines("text", strings.Split(strings.TrimSpace(unixLines(in.Text)), "\n"), in.FontSize, fill(ink))
}

func drawImage(ctx context.Context, r *tool.Run, file op.File) (drawing, error) {
	picture, err := image.Logo(ctx, r, file)
	return func(d *document) (types.Object, point) {
		const side = 144
		pixels := picture.Bounds().Size()
		factor := side / float64(max(pixels.X, pixels.Y))
		size := point{float64(pixels.X) * factor, float64(pixels.Y) * factor}
		return d.addForm(size, types.Dict{"XObject": types.Dict{"Image": d.addPixels(picture)}}, stretch(size.x, size.y).String()+" cm /Image Do"), size
	}, err
}

// drawLines sets lines in a color, which is an operator. Its error names the parameter.
func drawLines(param string, lines []string, fontSize float64, color string) (drawing, error) {
	for i, line := range lines {
		lines[i] = typeface.OneLine(line)
	}
	outlines, err := typeface.Require(param, typeface.Regular, []rune(strings.Join(lines, " ")))
	return func(d *document) (types.Object, point) {
		const lineHeight, descent = 1.2, 0.25
		letters, size, content := d.lettering("Helvetica", outlines), point{1, float64(len(lines)) * lineHeight * fontSize}, color
		for i, line := range lines {
			size.x = max(size.x, (letters.width(line)+0.05)*fontSize)
			content += letters.show(line, fontSize, point{0, (float64(len(lines)-1-i)*lineHeight + descent) * fontSize})
		}
		return d.addForm(size, letters.resources, content), size
	}, err
}
