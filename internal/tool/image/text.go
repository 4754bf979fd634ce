package image

import (
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/bureauhq/bureau/internal/tool/typeface"
)

// textSize is the height at which text is drawn, before it is scaled to fit.
const textSize = 200

// drawText draws a line of text, outlined, on a transparent image.
func drawText(text string, ink color.NRGBA) (image.Image, error) {
	runes := []rune(typeface.OneLine(text))
	fonts, err := typeface.Require("text", typeface.Bold, runes)
	if err != nil {
		return nil, err
	}
	faces := map[rune]font.Face{}
	for r, f := range fonts {
		if faces[r], err = opentype.NewFace(f, &opentype.FaceOptions{Size: textSize, DPI: 72}); err != nil {
			return nil, err
		}
	}
	const outline = textSize / 40
	var bounds fixed.Rectangle26_6
	starts := make([]fixed.Point26_6, len(runes)+1)
	for i, r := range runes {
		glyph, advance, _ := faces[r].GlyphBounds(r)
		bounds = bounds.Union(glyph.Add(starts[i]))
		starts[i+1].X = starts[i].X + advance
	}
	area := image.Rect(bounds.Min.X.Floor(), bounds.Min.Y.Floor(), bounds.Max.X.Ceil(), bounds.Max.Y.Ceil()).Inset(-2 * outline)
	shape := image.NewAlpha(area)
	for i, r := range runes {
		(&font.Drawer{Dst: shape, Src: image.Opaque, Face: faces[r], Dot: starts[i]}).DrawString(string(r))
	}

	mark := image.NewRGBA(image.Rectangle{Max: area.Size()})
	paint := func(c image.Image, offset image.Point) {
		draw.DrawMask(mark, mark.Rect, c, image.Point{}, shape, area.Min.Add(offset), draw.Over)
	}
	edge := image.Black
	if color.GrayModel.Convert(ink).(color.Gray).Y < 128 {
		edge = image.White
	}
	for i := range 9 {
		paint(edge, image.Pt(i%3-1, i/3-1).Mul(outline))
	}
	paint(image.NewUniform(ink), image.Point{})
	return mark, nil
}
