// Package typeface finds fonts for the text that tools draw.
package typeface

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/text/unicode/norm"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/typeset"
)

// A Weight is how heavy the letters are.
type Weight int

// The weights that are built in.
const (
	Regular Weight = iota
	Bold
)

// Find returns a font for each character that has one: the built-in font if it
// has the glyph, or else the first on the machine that does. Characters of
// scripts that join or run right to left get none.
func Find(weight Weight, runes []rune) map[rune]*sfnt.Font {
	found := map[rune]*sfnt.Font{}
	missing := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(runes))), needsShaping)
	use := func(data []byte) {
		fonts, err := sfnt.ParseCollection(data)
		if err != nil {
			return
		}
		f, err := fonts.Font(0)
		if err != nil {
			return
		}
		missing = slices.DeleteFunc(missing, func(r rune) bool {
			if index, _ := f.GlyphIndex(nil, r); index != 0 {
				if _, err := f.LoadGlyph(nil, index, fixed.I(1000), nil); err == nil { // a colored glyph has no outline
					found[r] = f
				}
			}
			return found[r] != nil
		})
	}
	if use([][]byte{Regular: goregular.TTF, Bold: gobold.TTF}[weight]); len(missing) == 0 {
		return found
	}
	for _, path := range typeset.FontFiles(weight == Bold) {
		data, _ := os.ReadFile(path) // one that cannot be read has no glyphs
		if use(data); len(missing) == 0 {
			break
		}
	}
	return found
}

// Require is [Find] for the text of a parameter, all of which must be drawn.
func Require(param string, weight Weight, runes []rune) (map[rune]*sfnt.Font, error) {
	if slices.ContainsFunc(runes, needsShaping) {
		return nil, fault.Newf(fault.Unsupported, "Text in a script that joins or runs right to left cannot be drawn.").
			WithRemediation("For a watermark, a stamp or a signature, make a picture of the text and give it as image.")
	}
	fonts := Find(weight, runes)
	missing := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(runes))), func(r rune) bool { return fonts[r] != nil })
	if len(missing) > 0 {
		return nil, fault.InvalidParam(param, "has characters that no font on this machine has: %q", string(missing)).
			WithRemediation("Leave those characters out, or install a font that has them, such as fonts-noto-cjk.")
	}
	return fonts, nil
}

func needsShaping(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Devanagari, unicode.Bengali,
		unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam,
		unicode.Sinhala, unicode.Tibetan, unicode.Myanmar, unicode.Khmer)
}

// OneLine prepares text to be drawn: it composes accents, and makes each run of white space one space.
func OneLine(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }
