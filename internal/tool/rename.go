package tool

import (
	"path"
	"strings"
)

// Rename returns what the nth of a run's outputs is called under a pattern, in which
// {name} is its name without the extension and {n} its number. It keeps its folder and
// its extension, which the pattern need not repeat. An empty pattern changes nothing.
func Rename(pattern, name string, n, of int) string {
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		return name
	}
	folder, base := path.Split(name)
	stem := Stem(base)
	if strings.HasSuffix(strings.ToLower(stem), ".tar") {
		stem = Stem(stem)
	}
	ext := base[len(stem):]
	if cut := len(pattern) - len(ext); cut > 0 && strings.EqualFold(pattern[cut:], ext) {
		pattern = pattern[:cut]
	}

	return folder + strings.NewReplacer("{name}", stem, "{n}", Numbered(n, of), "/", "-", `\`, "-").Replace(pattern) + ext
}
