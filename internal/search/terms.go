// Package search is full-text search with the same matches on both databases.
//
// Text is folded and split into terms here, and the database only stores them
// and finds them by prefix. So neither's tokenizer, stemmer or query syntax is
// ever met by a user's text. A document matches when each term of the query
// begins one of its terms.
package search

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxTermBytes is where terms are cut, in documents and queries alike.
	maxTermBytes = 80
	// maxDocumentBytes bounds a document's distinct terms. PostgreSQL stores at
	// most 1 MiB, with termOverhead bytes for each.
	maxDocumentBytes = 1_000_000
	termOverhead     = 5
)

// plainLetters spells the letters that Unicode does not decompose.
var plainLetters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'đ': "d", 'ð': "d", 'þ': "th", 'ł': "l", 'ı': "i", 'ħ': "h", 'ς': "σ",
}

// accents are the marks that people leave out when they type: those of Latin,
// Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
var accents = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, {Lo: 0x0591, Hi: 0x05bd, Stride: 1}, {Lo: 0x064b, Hi: 0x065f, Stride: 1},
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
}}

// fold removes the differences of case, accent and width.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var folded strings.Builder
	for _, r := range strings.ToLower(norm.NFKD.String(text)) {
		if plain, ok := plainLetters[r]; ok {
			folded.WriteString(plain)
		} else if !unicode.Is(accents, r) {
			folded.WriteRune(r)
		}
	}
	return norm.NFC.String(folded.String())
}

// Words returns the words of a text, without case or accents.
func Words(text string) []string { return words(fold(text)) }

// Phrase returns a text's words with a space before and after each, so that one
// phrase contains another only as whole words. In an unspaced script each
// character counts as a word. A text without words gives "".
func Phrase(text string) string {
	var spaced strings.Builder
	for _, r := range fold(text) {
		if isUnspaced(r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	if all := words(spaced.String()); len(all) > 0 {
		return " " + strings.Join(all, " ") + " "
	}
	return ""
}

func words(folded string) []string { return strings.FieldsFunc(folded, isGap) }

func isGap(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }

// isUnspaced reports whether r is of a script that puts no gaps between words.
func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// chunks splits a text at whatever cannot be part of a word or an email address.
func chunks(text string) []string {
	return strings.FieldsFunc(fold(text), func(r rune) bool { return isGap(r) && !strings.ContainsRune("@.-_+'", r) })
}

// address returns the one term that stands for an email address. Its words
// alone would match far too much: most addresses end in "com".
func address(chunk string) (string, bool) {
	local, domain, ok := strings.Cut(chunk, "@")
	if !ok || strings.ContainsFunc(chunk, isUnspaced) {
		return "", false
	}
	local = strings.Join(words(local), ".")
	return cut(local + "@" + strings.Join(words(domain), ".")), local != ""
}

// appendTerms adds the terms of a chunk's words. In an unspaced script a term
// starts at each character and takes in the next, so any part can be found.
func appendTerms(terms []string, chunk string) []string {
	for word := range strings.FieldsFuncSeq(chunk, isGap) {
		for word != "" {
			start := strings.IndexFunc(word, isUnspaced)
			if start < 0 {
				start = len(word)
			}
			if start > 0 {
				terms, word = append(terms, cut(word[:start])), word[start:]
				continue
			}
			_, size := utf8.DecodeRuneInString(word)
			end := size
			if next, nextSize := utf8.DecodeRuneInString(word[size:]); isUnspaced(next) {
				end += nextSize
			}
			terms, word = append(terms, word[:end]), word[size:]
		}
	}
	return terms
}

func cut(term string) string {
	if len(term) <= maxTermBytes {
		return term
	}
	return strings.ToValidUTF8(term[:maxTermBytes], "")
}

// document returns the distinct terms of the texts, parted by spaces.
func document(texts []string) string {
	var (
		out   strings.Builder
		terms []string
		seen  = make(map[string]bool)
	)
	for _, text := range texts {
		if tag, ok := strings.CutPrefix(text, tagMark); ok {
			out.WriteString(tag + " ")
			continue
		}
		for _, chunk := range append(chunks(text), dialled(text)...) {
			terms = appendTerms(terms[:0], chunk)
			if term, ok := address(chunk); ok {
				terms = append(terms, term)
			}
			for _, term := range terms {
				if !seen[term] && out.Len()+len(term)+len(seen)*termOverhead < maxDocumentBytes {
					seen[term] = true
					out.WriteString(term)
					out.WriteByte(' ')
				}
			}
		}
	}
	return strings.TrimSuffix(out.String(), " ")
}

// A Query is what a user typed, as terms. One with no terms matches nothing.
type Query struct {
	// A document must have a term that begins with each of terms, or else one of others in full.
	terms, others []string
}

// tagMark begins a text that is a term as it stands. No stored text has it.
const tagMark = "\x00"

func tagTerm(tag uint64) string { return "@" + strconv.FormatUint(tag>>32, 36) }

// Tag returns a text by which [Tagged] finds its document, and no user's query does.
func Tag(tag uint64) string { return tagMark + tagTerm(tag) }

// Tagged returns the query for the documents that have any of the tags, and rarely another.
func Tagged(tags []uint64) (q Query) {
	for _, tag := range tags {
		q.others = append(q.others, tagTerm(tag))
	}
	return q
}

// Parse reads any text as a query. Punctuation only parts words.
func Parse(text string) Query {
	var terms []string
	for _, chunk := range chunks(text) {
		if term, ok := address(chunk); ok {
			terms = append(terms, term)
		} else {
			terms = appendTerms(terms, chunk)
		}
	}
	slices.Sort(terms)
	return Query{slices.Compact(terms), spellings(text)}
}
