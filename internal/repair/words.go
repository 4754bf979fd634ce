package repair

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bureauhq/bureau/internal/lib/nouns"
)

// split returns the words of a name or a sentence in lower case. It parts them at
// punctuation and where camelCase does.
func split(text string) []string {
	var words []string
	start, lower := -1, false
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if start >= 0 && (!inWord || lower && unicode.IsUpper(r)) {
			words, start = append(words, strings.ToLower(text[start:i])), -1
		}
		if inWord && start < 0 {
			start = i
		}
		lower = unicode.IsLower(r)
	}
	return words
}

// stems is [split] with each word in the singular.
func stems(text string) []string {
	words := split(text)
	for i, word := range words {
		words[i] = nouns.Singular(word)
	}
	return words
}

func hasSuffix(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

// compact returns a name as it is compared, so that "Due Dates", dueDate and
// due_date are one.
func compact(name string) string { return nouns.Singular(strings.Join(split(name), "")) }

// A thesaurus maps a word of other people's, in its [compact] form, to the words
// of Bureau's that it may stand for, the likeliest first.
type thesaurus map[string][]string

// newThesaurus reads lines of the form "theirs theirs: ours ours".
func newThesaurus(lines string) thesaurus {
	t := thesaurus{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		theirs, ours, _ := strings.Cut(line, ":")
		for word := range strings.FieldsSeq(theirs) {
			for sense := range strings.FieldsSeq(ours) {
				if key := compact(word); !slices.Contains(t[key], sense) {
					t[key] = append(t[key], sense)
				}
			}
		}
	}
	return t
}

// A wordSet holds words in their [compact] form.
type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[compact(word)] = true
	}
	return set
}

func (s wordSet) has(word string) bool { return s[compact(word)] }

// lazyThesaurus reads one when it is first needed, which is in no call that succeeds.
func lazyThesaurus(lines string) func() thesaurus {
	return sync.OnceValue(func() thesaurus { return newThesaurus(lines) })
}
