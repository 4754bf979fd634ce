package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// What a word is worth, by where an operation has it.
const (
	inID          = 8.0
	inSummary     = 3.0
	inField       = 2.0 // a field's name or allowed values
	inDescription = 1.0
)

const maxTerms = 12

// Search returns the operations that do what a query says, the best first, and
// none if none does. A query with no words keeps them all, in their order.
func Search(among []*op.Operation, query string) []*op.Operation {
	if len(split(query)) == 0 {
		return among
	}
	var found []*op.Operation
	for _, m := range within(rank(among, query), 0.4) {
		found = append(found, m.operation)
	}
	return found
}

// meant returns up to three operations that an unknown name may stand for. One
// that destroys data is among them only if the name says just that.
func meant(among []*op.Operation, name string, args gjson.Result) []match {
	found := slices.DeleteFunc(rank(among, name), func(m match) bool {
		return m.operation.Destructive && !m.sure || removes(m.operation) && !m.exact
	})
	if keys := keysOf(args); len(keys) > 0 {
		for i, m := range found {
			if id := m.operation.Input.Lookup("id"); id != nil && id.Required && m.operation.Kind == op.KindQuery {
				if slices.ContainsFunc(keys, func(key string) bool { return hasSuffix(compact(key), "id") }) {
					found[i].score += inField
				} else {
					found[i].score -= inField
				}
			}
		}
		slices.SortStableFunc(found, byScore)
	}
	found = within(found, 0.8)
	return found[:min(3, len(found))]
}

// removes reports whether an operation destroys more than the values that it is given.
func removes(o *op.Operation) bool {
	return o.Destructive && !hasSuffix(o.ID, ".update", ".upsert", ".run")
}

func keysOf(object gjson.Result) []string {
	var keys []string
	if object.IsObject() {
		for key := range object.ForEach {
			keys = append(keys, key.Str)
		}
	}
	return keys
}

// A match is an operation as an answer to some words.
type match struct {
	operation *op.Operation
	score     float64
	// sure means that the words name both its group and its verb, or say nothing
	// but its verb. exact means that they name both and say nothing else.
	sure, exact bool
}

func byScore(a, b match) int { return cmp.Compare(b.score, a.score) }

// within keeps the matches that have at least a share of the best one's score.
func within(found []match, share float64) []match {
	if i := slices.IndexFunc(found, func(m match) bool { return m.score < share*found[0].score }); i > 0 {
		return found[:i]
	}
	return found
}

// An entry is an operation's words, by where they stand.
type entry struct {
	operation   *op.Operation
	group, verb []string
}

// A term is one word of a name or a query.
type term struct {
	word string
	// after is the preposition that it follows, if any.
	after string
	// aside means that it is not the main noun: contact, in "add a note to a contact".
	aside        bool
	noun, plural bool
}

// sense says how surely the term stands for a word, from 0 to 1.
func (t term) sense(word string) float64 {
	if t.word == word {
		return 1
	}
	if i := slices.Index(operationWords()[t.word], word); i >= 0 {
		return 0.85 - 0.05*float64(i)
	}
	if rest, ok := strings.CutPrefix(t.word, strings.TrimSuffix(word, "e")); ok && len(word) > 3 && slices.Contains([]string{"ing", "ed", "ion", "er"}, rest) {
		return 0.8
	}
	return 0
}

func rank(among []*op.Operation, text string) []match {
	entries, things, known := make([]entry, len(among)), wordSet{}, wordSet{}
	for i, o := range among {
		group, verb, _ := strings.Cut(o.ID, ".")
		entries[i] = entry{o, stems(group), stems(verb)}
		for _, word := range entries[i].group {
			things[word], known[word] = true, true
		}
		for _, word := range entries[i].verb {
			known[word] = true
		}
	}
	terms := parse(text, things, known, among)
	var found []match
	for _, e := range entries {
		if m, ok := e.match(terms); ok {
			found = append(found, m)
		}
	}
	slices.SortStableFunc(found, byScore)
	return found
}

// parse returns the terms of a text. Known is the words of all ids, and things
// those of their groups.
func parse(text string, things, known wordSet, among []*op.Operation) []term {
	var terms []term
	after := ""
	text = strings.NewReplacer("create_or_update", "upsert", "create or update", "upsert", "follow-up", "followup", "to-do", "todo").Replace(text)
	for _, word := range split(text[:min(len(text), 200)]) {
		switch {
		case prepositions[word]:
			after = word
		case !fillers[nouns.Singular(word)] && len(terms) < maxTerms:
			for _, part := range respell(nouns.Singular(word), known, among) {
				terms = append(terms, term{word: part, after: after, plural: word != nouns.Singular(word) || word == "people"})
			}
		}
	}
	isNoun := func(t term) bool {
		return !vagueNouns[t.word] && (things[t.word] || slices.ContainsFunc(operationWords()[t.word], func(word string) bool { return things[word] }))
	}
	for i, t := range terms {
		beforeNoun := i+1 < len(terms) && terms[i+1].after == "" && isNoun(terms[i+1])
		terms[i].noun = isNoun(t)
		terms[i].aside = beforeNoun || t.after != "" && slices.ContainsFunc(terms[:i], isNoun) || vagueNouns[t.word] && slices.ContainsFunc(terms, isNoun)
	}
	return terms
}

// respell returns the known words that a word is a slip for, or is run together
// from. A word that the catalogue uses anywhere is left as it is.
func respell(word string, known wordSet, among []*op.Operation) []string {
	isKnown := func(word string) bool { return known[word] || operationWords()[word] != nil }
	if isKnown(word) || slices.ContainsFunc(among, func(o *op.Operation) bool { return mentions(o.Summary, word) }) {
		return []string{word}
	}
	for i := 3; i <= len(word)-3; i++ {
		if first, second := nouns.Singular(word[:i]), word[i:]; isKnown(first) && isKnown(second) {
			return []string{first, second}
		}
		if first, second, ok := strings.Cut(word, "2"); ok && isKnown(first) && isKnown(second) {
			return []string{first, "convert", second}
		}
	}
	best := ""
	for other := range known {
		slip := schema.IsSlip(word, other) || schema.IsSlip(word+"s", other+"s") || schema.IsSlip(word, other+"s") || schema.IsSlip(word+"s", other)
		if slip && other[0] == word[0] && len(word)+len(other) > 8 && (best == "" || nearer(word, other, best)) {
			best = other
		}
	}
	return []string{cmp.Or(best, word)}
}

// nearer reports whether a word is more likely a slip for a than for b. One that was cut short is the likeliest.
func nearer(word, a, b string) bool {
	if cut := strings.HasPrefix(a, word); cut != strings.HasPrefix(b, word) {
		return cut
	}
	return a < b
}

// mentions reports whether prose has a word, in the singular or the plural.
func mentions(prose, word string) bool {
	return strings.Contains(strings.ToLower(prose), strings.TrimSuffix(word, "y")) && slices.Contains(stems(prose), word)
}

// match scores an operation, and reports whether the terms find it at all.
func (e entry) match(terms []term) (match, bool) {
	inName, best := make([]bool, len(terms)), make([]bool, len(terms))
	// claim returns how well the terms name some of the id's words, from 0 to 1.
	claim := func(words []string, weigh func(term, string) float64) (total float64) {
		for _, word := range words {
			most, by := 0.0, -1
			for i, t := range terms {
				worth := weigh(t, word)
				if inName[i] = inName[i] || worth > 0; worth > most {
					most, by = worth, i
				}
			}
			if total += most; by >= 0 {
				best[by] = true
			}
		}
		return total / float64(len(words))
	}
	noun := claim(e.group, func(t term, word string) float64 {
		if t.aside {
			return t.sense(word) / 2
		}
		return t.sense(word)
	})
	verb := claim(e.verb, e.verbSense(terms))
	m := match{operation: e.operation, score: inID*(noun+verb) + e.leaning(terms), exact: noun > 0 && verb >= 0.7}
	all, named, summarised := true, true, 0
	for i, t := range terms {
		worth := 0.0
		if !best[i] {
			worth = e.inProse(t)
		}
		if m.score += worth; worth == 0 && !best[i] && e.hints(t) {
			m.score += inField
		}
		if worth >= inSummary {
			summarised++
		}
		all, named = all && (inName[i] || worth > 0), named && inName[i]
		m.exact = m.exact && (inName[i] || t.after == "by")
	}
	if named {
		m.score += inField
	}
	distinct := verb >= 0.7 && slices.ContainsFunc(e.verb, func(word string) bool { return !commonVerbs[word] })
	m.sure = noun > 0 && verb > 0.35 || distinct && named && !e.operation.Destructive
	return m, len(terms) > 0 && (noun > 0 || all || verb > 0 && summarised > 1 || distinct && m.score > inID*verb+inDescription)
}

// verbSense returns the function that weighs a term as a word of the verb.
func (e entry) verbSense(terms []term) func(term, string) float64 {
	isOurs := func(t term) bool { return t.sense(e.group[len(e.group)-1]) > 0 }
	aboutField := e.verb[0] == "update" && slices.ContainsFunc(terms, func(t term) bool {
		return t.after == "" && !partVerbs[t.word] && !t.noun && e.hasField(t.word)
	})
	// In "X to Y", which side the group is on says which way the operation must go.
	turn := slices.IndexFunc(terms, func(t term) bool { return t.after == "to" || t.after == "into" })
	isSource := turn > 0 && slices.ContainsFunc(terms[:turn], isOurs)
	return func(t term, word string) float64 {
		switch {
		case word == "update" && aboutField && partVerbs[t.word]:
			return 1
		case (word == "to" || word == "from") && !slices.ContainsFunc(terms, func(t term) bool { return t.sense(e.verb[len(e.verb)-1]) > 0 }):
			return 0
		case turn > 0 && (word == "to" && !isSource || word == "from" && isSource):
			return 0
		case turn > 0 && t == terms[turn] && (word == "to" || word == "from"):
			return 1
		case turn > 0 && t == terms[turn] && word == "convert" && e.hasField(t.word):
			return 0.9
		case t.after == word:
			return 1
		case word == "list" && t.word == "get" && slices.ContainsFunc(terms, func(t term) bool { return t.plural && isOurs(t) && t != terms[0] || t.after == "by" }):
			return 1.1 // get_contacts
		}
		return t.sense(word)
	}
}

// leaning settles ties in favour of what is harmless and common.
func (e entry) leaning(terms []term) float64 {
	lean := map[string]float64{"list": 0.3, "get": 0.2, "create": 0.1}[e.verb[0]]
	if e.operation.Destructive {
		lean -= 0.3
	}
	if e.operation.Access >= op.Admins && len(terms) > 0 {
		lean -= 0.3
	}
	return lean
}

// inProse is what a term is worth outside the operation's id.
func (e entry) inProse(t term) float64 {
	switch o := e.operation; {
	case mentions(o.Summary, t.word):
		return inSummary
	case e.hasField(t.word):
		return inField
	case mentions(o.Description, t.word):
		return inDescription
	}
	return 0
}

// hints reports whether the summary has a word that the term may stand for. That
// orders the operations that are found, and finds none.
func (e entry) hints(t term) bool {
	return slices.ContainsFunc(operationWords()[t.word], func(word string) bool { return !commonVerbs[word] && mentions(e.operation.Summary, word) })
}

// hasField reports whether a word names one of the operation's fields, or one of their values.
func (e entry) hasField(word string) bool {
	return slices.ContainsFunc(e.operation.Input.Fields, func(f *schema.Field) bool {
		return !f.Option && mentions(f.Name, word) || slices.Contains(f.Enum, word) ||
			slices.ContainsFunc(valueWords()[word], func(value string) bool { return slices.Contains(f.Enum, value) })
	})
}
