package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/bureauhq/bureau/fault"
)

// This file is the one "did you mean". [Suggest] is its rule, and the functions
// before it put the answer in each form that an error takes.

// Unknown returns the problem with a name that is none of the known ones. It
// gives the name that was meant or, when none is near, all of them.
func Unknown(path, name string, known []string) fault.FieldError {
	problem := fault.Field(path, "is not known")
	if problem.Suggestion = Nearest(name, known); problem.Suggestion == "" {
		problem.AllowedValues = known
	}
	return problem
}

// NotAllowed returns the problem with a value that is none of the allowed ones.
// It lists them, and gives the one that was meant. The format completes the
// sentence "This field …".
func NotAllowed(path, value string, allowed []string, format string, args ...any) fault.FieldError {
	problem := fault.Field(path, format, args...)
	problem.AllowedValues, problem.Suggestion = allowed, Nearest(value, allowed)
	return problem
}

// Choose matches s to one of the allowed values without regard to case. When
// none matches it returns s, and a problem that lists them.
func Choose(path, s string, allowed []string) (string, *fault.FieldError) {
	for _, choice := range allowed {
		if strings.EqualFold(choice, s) {
			return choice, nil
		}
	}
	return s, new(NotAllowed(path, s, allowed, "must be one of the allowed values"))
}

// DidYouMean returns the end of a message about a word that is none of the
// candidates: "; did you mean 'x'?", or "" when none is near.
func DidYouMean(word string, candidates []string) string {
	if meant := Nearest(word, candidates); meant != "" {
		return "; did you mean '" + meant + "'?"
	}
	return ""
}

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) string {
	if near := Suggest(word, candidates, 1); len(near) > 0 {
		return near[0]
	}
	return ""
}

// Suggest returns up to n candidates that resemble word, the closest first.
// Letter case, separators and the order of a name's words count for nothing,
// so that create-contact finds contacts_create. After those that are spelled
// alike come those that have it as one of their words: amount finds amount_cents.
func Suggest(word string, candidates []string, n int) []string {
	const longest = 64 // no name is longer, and distance is quadratic
	if word == "" || len(word) > longest {
		return nil
	}
	type match struct {
		name     string
		distance int
	}
	var matches []match
	plain, ordered := spellings(word)
	for _, name := range candidates {
		namePlain, nameOrdered := spellings(name)
		distance := min(levenshtein.ComputeDistance(plain, namePlain), levenshtein.ComputeDistance(ordered, nameOrdered))
		// With another first letter and more besides, it is another word: quote, note.
		sameStart := plain != "" && (strings.HasPrefix(namePlain, plain[:1]) || strings.HasPrefix(nameOrdered, ordered[:1]))
		if distance <= (len(plain)+1)/3 && (sameStart || distance <= max(1, len(plain)/4)) || IsSlip(plain, namePlain) {
			matches = append(matches, match{name, distance})
		} else if len(plain) > len("id") && slices.Contains(words(name), plain) {
			matches = append(matches, match{name, longest})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var names []string
	for _, m := range matches[:min(n, len(matches))] {
		names = append(names, m.name)
	}
	return names
}

// IsSlip reports whether typed is word but for one slip of the fingers: a letter
// wrong, missing or added, or two letters swapped. In under four letters, that
// makes another word.
func IsSlip(typed, word string) bool {
	if len(typed) < 4 || len(typed) > len(word)+1 || len(word) > len(typed)+1 {
		return false
	}
	distance := levenshtein.ComputeDistance(typed, word)
	return distance == 1 || distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(typed))), slices.Sorted(slices.Values([]rune(word))))
}

// spellings returns a name's words run together: as written, and sorted.
func spellings(name string) (plain, ordered string) {
	all := words(name)
	plain = strings.Join(all, "")
	slices.Sort(all)
	return plain, strings.Join(all, "")
}

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("_-. ", r) })
}
