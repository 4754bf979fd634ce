package catalogapi

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// What a word of the query is worth, by where an operation has it.
const (
	inID      = 8
	inSummary = 3
	inDetail  = 1 // the description, or a field's name or allowed values
)

// synonyms maps words that people use to those that the catalogue uses.
var synonyms = map[string][]string{
	"add": {"create"}, "new": {"create"}, "make": {"create"},
	"edit": {"update"}, "change": {"update"}, "modify": {"update"}, "rename": {"update"},
	"remove": {"delete"}, "erase": {"delete", "purge"},
	"find": {"search", "list"}, "show": {"get", "list"}, "read": {"get"}, "fetch": {"get"},
	"revert": {"undo"}, "undelete": {"restore"}, "stop": {"cancel"},
	"combine": {"merge"}, "join": {"merge"}, "shrink": {"compress", "resize"}, "scale": {"resize"},
	"photo": {"image"}, "picture": {"image"}, "movie": {"video"}, "sound": {"audio"},
	"zip": {"archive"}, "unzip": {"archive"}, "scan": {"ocr"},
	"person": {"contact"}, "people": {"contact"}, "customer": {"contact", "company"},
	"todo": {"task"}, "opportunity": {"deal"},
	"smaller": {"compress", "resize"}, "answer": {"reply"}, "log": {"activity"}, "excel": {"xlsx"}, "word": {"document"},
}

// fillers are words that say nothing of what is wanted.
var fillers = []string{"a", "an", "the", "of", "to", "for", "in", "on", "and", "or", "my", "i", "how", "do", "it", "with"}

// search returns the operations that match any word of the query, the best
// first. A word counts for more the fewer operations have it. A query with no
// words keeps them all, in their order.
func search(among []*op.Operation, query string) []*op.Operation {
	terms := words(query)
	if len(terms) == 0 {
		return among
	}
	entries := make([]entry, len(among))
	for i, o := range among {
		entries[i] = index(o)
	}
	scores := map[*op.Operation]float64{}
	for _, term := range terms {
		worths := match(entries, term)
		if len(worths) == 0 {
			worths = match(entries, respell(entries, term))
		}
		for o, worth := range worths {
			scores[o] += worth * math.Log(1+float64(len(among))/float64(len(worths)))
		}
	}
	found := slices.DeleteFunc(slices.Clone(among), func(o *op.Operation) bool { return scores[o] == 0 })
	slices.SortStableFunc(found, func(a, b *op.Operation) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

// An entry is an operation's words, by where they stand.
type entry struct {
	operation           *op.Operation
	id, summary, detail []string
}

func index(o *op.Operation) entry {
	detail := []string{o.Description}
	for _, field := range o.Input.Fields {
		detail = append(append(detail, field.Name), field.Enum...)
	}
	return entry{o, words(o.ID), words(o.Summary), words(strings.Join(detail, " "))}
}

// match returns what a word is worth in each operation that has it, or has a
// synonym of it.
func match(entries []entry, term string) map[*op.Operation]float64 {
	worths := map[*op.Operation]float64{}
	for _, e := range entries {
		worth := e.worth(term)
		for _, synonym := range synonyms[term] {
			worth = max(worth, 0.75*e.worth(synonym))
		}
		if worth > 0 {
			worths[e.operation] = worth
		}
	}
	return worths
}

func (e entry) worth(term string) float64 {
	return max(inID*presence(e.id, term), inSummary*presence(e.summary, term), inDetail*presence(e.detail, term))
}

// presence is 1 if the term is one of the words, and half if it shares a stem
// with one: "compress" and "compression".
func presence(words []string, term string) float64 {
	const stem = 4
	if slices.Contains(words, term) {
		return 1
	}
	if slices.ContainsFunc(words, func(word string) bool {
		return min(len(word), len(term)) >= stem && (strings.HasPrefix(word, term) || strings.HasPrefix(term, word))
	}) {
		return 0.5
	}
	return 0
}

// respell returns the word of an id that term is most likely a slip for, or "".
func respell(entries []entry, term string) string {
	var known []string
	for _, e := range entries {
		known = append(known, e.id...)
	}
	return schema.Nearest(term, slices.Compact(slices.Sorted(slices.Values(known))))
}

// words splits text into its words of substance, in lower case and singular.
func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	all = slices.DeleteFunc(all, func(word string) bool { return slices.Contains(fillers, word) })
	for i, word := range all {
		if stem, ok := strings.CutSuffix(word, "ies"); ok {
			all[i] = stem + "y"
		} else if len(word) > 3 && !strings.HasSuffix(word, "ss") {
			all[i] = strings.TrimSuffix(word, "s")
		}
	}
	return all
}
