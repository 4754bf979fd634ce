package typeset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
)

// glyphs are those that a document has drawn. Each is written as its outline into a Type 3
// font, which serves every format of font alike and carries nothing that is not used.
type glyphs struct {
	fonts [][]shape
	codes map[shape][2]int
}

// A shape is a glyph of a face, with the text that it stands for.
type shape struct {
	face *font.Face
	id   font.GID
	text string
}

// fontSize is how many glyphs one font holds, and unitsPerEm the scale of their outlines.
const fontSize, unitsPerEm = 100, 1000

func (g *glyphs) codeOf(p placed) (font, code int) {
	at, known := g.codes[p.shape]
	if !known {
		if len(g.codes)%fontSize == 0 {
			g.fonts = append(g.fonts, nil)
		}
		last := len(g.fonts) - 1
		if at = [2]int{last, len(g.fonts[last])}; g.codes == nil {
			g.codes = map[shape][2]int{}
		}
		g.fonts[last], g.codes[p.shape] = append(g.fonts[last], p.shape), at
	}
	return at[0], at[1]
}

func (d *Document) addFont(shapes []shape) int {
	var names, drawings, widths, meanings strings.Builder
	for code, s := range shapes {
		scale := unitsPerEm / float32(s.face.Upem())
		width := s.face.HorizontalAdvance(s.id) * scale
		fmt.Fprintf(&names, "/g%d", code)
		fmt.Fprintf(&drawings, "/g%d %d 0 R", code, d.addStream("", s.outline(width, scale)))
		fmt.Fprintf(&widths, "%.0f ", width)
		fmt.Fprintf(&meanings, "<%02x><%s>\n", code, utf16Hex(cmp.Or(s.text, "\u200b")))
	}
	toUnicode := d.addStream("", fmt.Appendf(nil, "/CIDInit/ProcSet findresource begin 12 dict begin begincmap/CMapName/Glyphs def/CMapType 2 def\n"+
		"1 begincodespacerange<00><ff>endcodespacerange\n%d beginbfchar\n%sendbfchar\nendcmap CMapName currentdict/CMap defineresource pop end end", len(shapes), &meanings))
	return d.add(fmt.Sprintf("<</Type/Font/Subtype/Type3/FontBBox[-500 -300 1500 1000]/FontMatrix[.001 0 0 .001 0 0]/FirstChar 0/LastChar %d/Widths[%s]"+
		"/Encoding<</Differences[0%s]>>/CharProcs<<%s>>/Resources<<>>/ToUnicode %d 0 R>>", len(shapes)-1, &widths, &names, &drawings, toUnicode))
}

// outline returns the operators that fill a glyph.
func (s shape) outline(width, scale float32) []byte {
	glyph, _ := s.face.GlyphData(s.id).(font.GlyphOutline) // only such faces are chosen
	var path []byte
	var at, low, high font.SegmentPoint
	for _, segment := range glyph.Segments {
		points, operator := slices.Clone(segment.ArgsSlice()), "c"
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			operator = "m"
		case opentype.SegmentOpLineTo:
			operator = "l"
		case opentype.SegmentOpQuadTo: // which PDF lacks
			toward := func(p font.SegmentPoint) font.SegmentPoint {
				return font.SegmentPoint{X: (p.X + 2*points[0].X) / 3, Y: (p.Y + 2*points[0].Y) / 3}
			}
			points = []font.SegmentPoint{toward(at), toward(points[1]), points[1]}
		case opentype.SegmentOpCubeTo:
		}
		for _, p := range points {
			path, at = fmt.Appendf(path, "%.0f %.0f ", p.X*scale, p.Y*scale), p
			low, high = font.SegmentPoint{X: min(low.X, p.X), Y: min(low.Y, p.Y)}, font.SegmentPoint{X: max(high.X, p.X), Y: max(high.Y, p.Y)}
		}
		path = append(path, operator+" "...)
	}
	if path != nil {
		path = append(path, 'f')
	}
	return fmt.Appendf(nil, "%.0f 0 %.0f %.0f %.0f %.0f d1 %s", width, low.X*scale-1, low.Y*scale-1, high.X*scale+1, high.Y*scale+1, path)
}
