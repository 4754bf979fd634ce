package typeset

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/font/opentype/tables"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
)

// faces finds a face for each character of one document.
type faces struct {
	// bold says which of the built-in two is wanted.
	bold    bool
	builtIn map[bool]*font.Face
	// found are the machine's faces that have been needed, and missing the characters that none has.
	found   []*font.Face
	missing []rune
}

// Missing returns the characters that were drawn or measured, and that no font has.
func (f *faces) Missing() string { return string(f.missing) }

// ResolveFace implements [shaping.Fontmap].
func (f *faces) ResolveFace(r rune) *font.Face {
	if f.builtIn == nil {
		f.builtIn = map[bool]*font.Face{false: font.NewFace(builtInFonts()[0]), true: font.NewFace(builtInFonts()[1])}
	}
	own := f.builtIn[f.bold]
	if draws(own, r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector) || slices.Contains(f.missing, r) {
		return own
	}
	if i := slices.IndexFunc(f.found, func(face *font.Face) bool { return draws(face, r) }); i >= 0 {
		return f.found[i]
	}
	for _, installed := range machineFonts() {
		if _, has := installed.characters.Lookup(r); has {
			if face := installed.load(); face != nil && draws(face, r) {
				f.found = append(f.found, face)
				return face
			}
		}
	}
	f.missing = append(f.missing, r)
	return own
}

// draws reports whether a face has an outline for a character. One in colour has none.
func draws(face *font.Face, r rune) bool {
	id, has := face.NominalGlyph(r)
	if has {
		_, has = face.GlyphData(id).(font.GlyphOutline)
	}
	return has
}

var builtInFonts = sync.OnceValue(func() (fonts [2]*font.Font) {
	for i, data := range [][]byte{goregular.TTF, gobold.TTF} {
		face, err := font.ParseTTF(bytes.NewReader(data))
		if err != nil {
			panic(err) // they are part of the program
		}
		fonts[i] = face.Font
	}
	return fonts
})

// An installed is the first font in one of the machine's files.
type installed struct {
	path       string
	characters font.Cmap
}

// withLoader calls fn with a file's first font, unless it cannot be read.
func withLoader(path string, fn func(*opentype.Loader)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if loaders, err := opentype.NewLoaders(file); err == nil && len(loaders) > 0 {
		fn(loaders[0])
	}
}

func (i installed) load() (face *font.Face) {
	withLoader(i.path, func(loader *opentype.Loader) {
		if f, err := font.NewFont(loader); err == nil {
			face = font.NewFace(f)
		}
	})
	return face
}

// machineFonts lists the machine's fonts in the order of [FontFiles]. It reads only their tables of characters.
var machineFonts = sync.OnceValue(func() (all []installed) {
	for _, path := range FontFiles(false) {
		withLoader(path, func(loader *opentype.Loader) {
			raw, _ := loader.RawTable(opentype.MustNewTag("cmap")) // without one, the next steps fail
			table, _, _ := tables.ParseCmap(raw)
			if characters, _, err := font.ProcessCmap(table, tables.FPNone); err == nil {
				all = append(all, installed{path, characters})
			}
		})
	}
	return all
})

// FontFiles lists the machine's font files, the plain sans-serif ones of a weight first.
func FontFiles(bold bool) (paths []string) {
	for _, folder := range []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts", `C:\Windows\Fonts`} {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // a folder that is not there has no fonts
			if slices.Contains([]string{".ttf", ".otf", ".ttc"}, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	sortByStyle(paths, bold)
	return paths
}

// sortByStyle goes by the files' names, since opening them all is slow.
func sortByStyle(paths []string, bold bool) {
	penalty := func(path string) (n int) {
		name := strings.ToLower(filepath.Base(path))
		for _, style := range []string{"bold", "italic", "oblique", "serif", "mono", "light", "thin", "black", "medium", "condensed"} {
			if strings.Contains(name, style) != (bold && style == "bold") {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(paths, func(a, b string) int { return penalty(a) - penalty(b) })
}
