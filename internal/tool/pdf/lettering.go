package pdf

import (
	"context"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"
	"unicode"

	pdffont "github.com/pdfcpu/pdfcpu/pkg/font"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/charmap"
)

const (
	// em is the size of a glyph's own coordinates.
	em = 1000
	// capHeight is about how much of the font size a capital takes.
	capHeight = 0.72
)

// A lettering sets lines of text in one document. A line in Western European
// letters uses Helvetica, which every viewer has. Any other is drawn with outlines
// from the machine's fonts, embedded as Type 3 fonts so that it is still text.
type lettering struct {
	d        *document
	standard string
	outlines map[rune]*sfnt.Font
	// resources is for the forms that show the text.
	resources types.IndirectRef
	fonts     types.Dict
	glyphs    map[rune]glyph
}

// A glyph is a character's place in one of a lettering's fonts.
type glyph struct {
	font  string
	code  byte
	width float64
}

func (d *document) lettering(standard string, outlines map[rune]*sfnt.Font) *lettering {
	fonts := types.Dict{"Standard": d.add(types.Dict{
		"Type": types.Name("Font"), "Subtype": types.Name("Type1"),
		"BaseFont": types.Name(standard), "Encoding": types.Name("WinAnsiEncoding"),
	})}
	return &lettering{d: d, standard: standard, outlines: outlines, fonts: fonts, resources: d.add(types.Dict{"Font": fonts})}
}

func isStandard(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool {
		_, ok := charmap.Windows1252.EncodeRune(r)
		return !ok || unicode.IsControl(r)
	})
}

// canSet reports whether there is a glyph for every character.
func (l *lettering) canSet(line string) bool {
	return isStandard(line) || !strings.ContainsFunc(line, func(r rune) bool { return l.outlines[r] == nil })
}

func (l *lettering) layOut(line string) []glyph {
	var glyphs []glyph
	standard := isStandard(line)
	if !standard && l.glyphs == nil {
		l.embed()
	}
	for _, r := range line {
		g := l.glyphs[r]
		if standard {
			code, _ := charmap.Windows1252.EncodeRune(r)
			width, _ := pdffont.CharWidth(context.Background(), l.standard, rune(code)) // a standard font has them all
			g = glyph{"Standard", code, float64(width)}
		}
		glyphs = append(glyphs, g)
	}
	return glyphs
}

// width returns the width of a line at size 1.
func (l *lettering) width(line string) (width float64) {
	for _, g := range l.layOut(line) {
		width += g.width / em
	}
	return width
}

// show returns the operators that draw a line, whose baseline starts at a point.
func (l *lettering) show(line string, size float64, at point) string {
	out := fmt.Appendf(nil, "BT %.3f %.3f Td", at.x, at.y)
	for glyphs := l.layOut(line); len(glyphs) > 0; {
		name := glyphs[0].font
		var codes []byte
		for ; len(glyphs) > 0 && glyphs[0].font == name; glyphs = glyphs[1:] {
			codes = append(codes, glyphs[0].code)
		}
		out = fmt.Appendf(out, " /%s %.3f Tf <%x> Tj", name, size, codes)
	}
	return string(out) + " ET\n"
}

// fill returns the operator that sets the color of text.
func fill(c color.NRGBA) string {
	return fmt.Sprintf("%.3f %.3f %.3f rg ", float64(c.R)/255, float64(c.G)/255, float64(c.B)/255)
}

// embed adds the outlines to the document, in fonts of as many glyphs as one
// section of a character map may hold.
func (l *lettering) embed() {
	l.glyphs = map[rune]glyph{}
	var runes []rune
	for r := range l.outlines {
		runes = append(runes, r)
	}
	slices.Sort(runes)
	for chunk := range slices.Chunk(runes, 100) {
		name := "Outline" + strconv.Itoa(len(l.fonts))
		procedures, codes, widths := types.Dict{}, types.Array{types.Integer(firstCode)}, types.Array{}
		var meanings []byte
		for i, r := range chunk {
			width, drawing := trace(l.outlines[r], r)
			l.glyphs[r] = glyph{name, byte(firstCode + i), width}
			glyphName := fmt.Sprintf("u%04X", r)
			procedures[glyphName] = l.d.addStream(types.Dict{}, drawing)
			codes, widths = append(codes, types.Name(glyphName)), append(widths, types.Float(width))
			meanings = fmt.Appendf(meanings, "<%02x> <%x>\n", firstCode+i, types.EncodeUTF16String(string(r))[2:])
		}
		l.fonts[name] = l.d.add(types.Dict{
			"Type": types.Name("Font"), "Subtype": types.Name("Type3"),
			"FontBBox": types.NewNumberArray(-em, -em, 2*em, 2*em), "FontMatrix": types.NewNumberArray(1.0/em, 0, 0, 1.0/em, 0, 0),
			"CharProcs": procedures, "Encoding": types.Dict{"Differences": codes}, "Resources": types.Dict{},
			"FirstChar": types.Integer(firstCode), "LastChar": types.Integer(firstCode + len(chunk) - 1), "Widths": widths,
			"ToUnicode": l.d.addStream(types.Dict{}, fmt.Appendf(nil, characterMap, len(chunk), meanings)),
		})
	}
}

// firstCode keeps glyphs clear of code 32, which text extractors take for a space.
const firstCode = 33

const characterMap = `/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <00> <ff> endcodespacerange
%d beginbfchar
%sendbfchar
endcmap CMapName currentdict /CMap defineresource pop end end`

// trace returns a character's width and its Type 3 procedure. The font is known
// to have its outline, or is nil for a character that is there but not seen.
func trace(f *sfnt.Font, r rune) (float64, []byte) {
	if f == nil {
		return em / 2, fmt.Appendf(nil, "%d 0 0 0 0 0 d1", em/2)
	}
	index, _ := f.GlyphIndex(nil, r)
	advance, _ := f.GlyphAdvance(nil, index, fixed.I(em), font.HintingNone)
	segments, _ := f.LoadGlyph(nil, index, fixed.I(em), nil)
	xy := func(p fixed.Point26_6) string { return fmt.Sprintf("%d %d ", p.X.Round(), -p.Y.Round()) }
	box := segments.Bounds()
	out := fmt.Appendf(nil, "%d 0 %d %d %d %d d1\n", advance.Round(), box.Min.X.Floor(), -box.Max.Y.Ceil(), box.Max.X.Ceil(), -box.Min.Y.Floor())
	var pen fixed.Point26_6
	for _, s := range segments {
		switch p := s.Args; s.Op {
		case sfnt.SegmentOpMoveTo:
			out, pen = append(out, xy(p[0])+"m\n"...), p[0]
		case sfnt.SegmentOpLineTo:
			out, pen = append(out, xy(p[0])+"l\n"...), p[0]
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
			toward := func(end fixed.Point26_6) string { return xy(end.Add(p[0]).Add(p[0]).Div(fixed.I(3))) }
			out, pen = append(out, toward(pen)+toward(p[1])+xy(p[1])+"c\n"...), p[1]
		case sfnt.SegmentOpCubeTo:
			out, pen = append(out, xy(p[0])+xy(p[1])+xy(p[2])+"c\n"...), p[2]
		}
	}
	if len(segments) > 0 {
		out = append(out, 'f')
	}
	return float64(advance.Round()), out
}
