// Package nouns guesses the singular and the plural of English names.
package nouns

import (
	"slices"
	"strings"
)

// irregular holds plurals that no rule gives, with their singulars.
var irregular = map[string]string{"people": "person", "children": "child", "movies": "movie", "statuses": "status", "series": "series", "news": "news"}

// Singular returns a name with its last word in the singular: time_entry for time_entries.
func Singular(name string) string {
	last := name[strings.LastIndex(name, "_")+1:]
	switch {
	case irregular[last] != "":
		return strings.TrimSuffix(name, last) + irregular[last]
	case len(last) <= 3 && last != "ids" || hasSuffix(name, "ss", "us", "is"):
		return name
	case hasSuffix(name, "ies"):
		return strings.TrimSuffix(name, "ies") + "y"
	case hasSuffix(name, "sses", "xes", "ches", "shes"):
		return strings.TrimSuffix(name, "es")
	default:
		return strings.TrimSuffix(name, "s")
	}
}

// Plural is the reverse of [Singular], for regular nouns.
func Plural(name string) string {
	switch {
	case hasSuffix(name, "y") && !hasSuffix(name, "ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(name, "y") + "ies"
	case hasSuffix(name, "s", "x", "ch", "sh"):
		return name + "es"
	default:
		return name + "s"
	}
}

func hasSuffix(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}
