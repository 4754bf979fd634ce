package typeset

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/segmenter"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
)

// A shaper turns text into glyphs.
type shaper struct {
	faces
	harfbuzz shaping.HarfbuzzShaper
	splitter shaping.Segmenter
	wrapper  shaping.LineWrapper
}

// A placed is a glyph with its offset and its advance, as parts of the text's size.
type placed struct {
	shape
	x, y, advance float64
}

// shape returns the glyphs of one line, from left to right.
func (s *shaper) shape(text string, bold bool) (line []placed) {
	runes := []rune(strings.Map(visible, text))
	if len(runes) == 0 {
		return nil
	}
	s.bold = bold
	input := shaping.Input{Text: runes, RunEnd: len(runes), Direction: directionOf(runes), Size: fixed.I(unitsPerEm)}
	var runs []shaping.Output
	for _, part := range s.splitter.Split(input, &s.faces) {
		runs = append(runs, s.harfbuzz.Shape(part))
	}
	lines, _ := s.wrapper.WrapParagraph(shaping.WrapConfig{Direction: input.Direction, DisableTrailingWhitespaceTrim: true}, 1<<24, runes, shaping.NewSliceIterator(runs))
	for _, runs := range lines {
		slices.SortFunc(runs, func(a, b shaping.Output) int { return int(a.VisualIndex - b.VisualIndex) })
		for _, run := range runs {
			line = append(line, place(run, runes)...)
		}
	}
	return line
}

func place(run shaping.Output, text []rune) (glyphs []placed) {
	ems := func(v fixed.Int26_6) float64 { return float64(v) / 64 / unitsPerEm }
	for i, g := range run.Glyphs {
		p := placed{shape{face: run.Face, id: g.GlyphID}, ems(g.XOffset), ems(g.YOffset), ems(g.Advance)}
		if i == 0 || run.Glyphs[i-1].TextIndex() != g.TextIndex() {
			p.text = string(text[g.TextIndex() : g.TextIndex()+g.RunesCount()])
		}
		glyphs = append(glyphs, p)
	}
	return glyphs
}

// visible makes a space of whatever would break or steer a line.
func visible(r rune) rune {
	if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) {
		return ' '
	}
	return r
}

// directionOf returns that of a text's first letter.
func directionOf(text []rune) di.Direction {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.L:
			return di.DirectionLTR
		case bidi.R, bidi.AL:
			return di.DirectionRTL
		default:
		}
	}
	return di.DirectionLTR
}

// Width returns that of one line.
func (s *shaper) Width(text string, style Style) (width float64) {
	for _, g := range s.shape(text, style.Bold) {
		width += g.advance * style.Size
	}
	return width
}

// Wrap breaks a text into lines that fit a width: between words, and within one that is too long.
func (s *shaper) Wrap(text string, style Style, width float64) (lines []string) {
	var breaks segmenter.Segmenter
	for paragraph := range strings.Lines(text) {
		line, used := "", 0.0
		add := func(piece string) {
			if used+s.Width(strings.TrimRight(piece, " "), style) > width && line != "" {
				lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
			}
			line, used = line+piece, used+s.Width(piece, style)
		}
		breaks.Init([]rune(strings.TrimRight(paragraph, "\r\n")))
		for words := breaks.LineIterator(); words.Next(); {
			word := words.Line().Text
			if s.Width(string(word), style) <= width {
				add(string(word))
				continue
			}
			var letters segmenter.Segmenter
			letters.Init(word)
			for each := letters.GraphemeIterator(); each.Next(); {
				add(string(each.Grapheme().Text))
			}
		}
		lines = append(lines, line)
	}
	return lines
}
