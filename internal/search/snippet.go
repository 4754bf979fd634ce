package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A snippet has up to wordsBefore words before the first that matched, and then goes
// on to about snippetLength characters.
const wordsBefore, snippetLength = 6, 160

// Snippet returns the passage of some texts that has most of the query's terms, on one
// line, or "" if none has any.
func (q Query) Snippet(texts ...string) (snippet string) {
	most := 0
	for _, text := range texts {
		if slices.ContainsFunc(dialled(text), func(digits string) bool { return slices.Contains(q.others, digits) }) {
			return text
		}
		all, first, found := strings.Fields(text), -1, map[string]bool{}
		for i, word := range all {
			for term := range strings.FieldsSeq(document([]string{word})) {
				for _, wanted := range q.terms {
					if strings.HasPrefix(term, wanted) {
						if found[wanted] = true; first < 0 {
							first = i
						}
					}
				}
			}
			if len(found) == len(q.terms) {
				break
			}
		}
		if len(found) > most {
			most, snippet = len(found), q.passage(all, first)
		}
	}
	return snippet
}

func (q Query) passage(all []string, at int) string {
	start := max(0, at-wordsBefore)
	text := []rune(strings.Join(all[start:min(len(all), at+snippetLength)], " "))
	// Words of an unspaced script can be long, so the match may still be far in.
	if before, _, ok := strings.Cut(string(text), q.terms[0]); ok && utf8.RuneCountInString(before) > snippetLength/2 {
		text, start = text[utf8.RuneCountInString(before)-snippetLength/4:], 1
	}
	if len(text) > snippetLength {
		text = append(text[:snippetLength], '…')
	}
	if start > 0 {
		return "…" + string(text)
	}
	return string(text)
}
