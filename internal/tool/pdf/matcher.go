package pdf

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/fault"
)

// presets are the patterns that can be asked for by name. They would rather take too
// much than too little.
var presets = map[string]string{
	"email": `[\pL\pN._%+'-]+@[\pL\pN-]+(?:\.[\pL\pN-]+)+`,
	"phone": `\+\d(?:[ ().\-/]{0,2}\d){6,14}|\(?\b\d{3}\)?[ .-]?\d{3}[ .-]\d{4}\b|\(?\b0\d{2}(?:[ )\-/]{0,2}\d){6,9}\b|\b0\d(?:[ .]\d\d){4}\b`,
	"iban":  `\b[A-Z]{2}\d{2}(?:[ .-]?[A-Z\d]{4}){2,7}(?:[ .-]?[A-Z\d]{1,3})?\b|\b[a-z]{2}\d{2}(?:[ .-]?[a-z\d]{4})(?:[ .-]?[a-z\d]{0,3}\d[a-z\d]{0,3}){2,8}\b`,
	"card":  `\b(?:\d{4}[ -]?){3}\d{4}(?:\d{3})?\b|\b\d{4}[ -]?\d{6}[ -]?\d{4,5}\b`,
	"ssn":   `\b\d{3}[- ]\d{2}[- ]\d{4}\b`,
}

// A matcher finds what is to be redacted, in words that are joined by single spaces.
type matcher []rule

// A rule is one way of finding one of the caller's terms.
type rule struct {
	// term says which that is: text 'Ana'.
	term string
	*regexp.Regexp
	// folded rules are matched without case and accents, and bounded ones only as whole words.
	folded, bounded bool
}

func (in redactInput) matcher() (m matcher, _ error) {
	for _, text := range in.Text {
		letters := []rune(strings.Join(strings.Fields(fold(text)), " "))
		if len(letters) == 0 {
			return nil, fault.InvalidParam("text", "must have no item that is blank")
		}
		m = append(m, literalRules("the text '"+text+"'", letters, in.WholeWords)...)
		if slices.ContainsFunc(letters, func(r rune) bool { return unicode.In(r, unicode.Hebrew, unicode.Arabic) }) {
			slices.Reverse(letters) // as such text lies on the page
			m = append(m, literalRules("the text '"+text+"'", letters, in.WholeWords)...)
		}
	}
	for _, pattern := range in.Patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fault.InvalidParam("patterns", "has one that cannot be read: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
				WithRemediation("Write it in RE2's syntax, which has no look-around or back-references, or give plain words in 'text'.")
		} else if compiled.MatchString("") {
			return nil, fault.InvalidParam("patterns", "has '%s', which matches everywhere", pattern)
		}
		m = append(m, rule{term: "the pattern '" + pattern + "'", Regexp: compiled})
	}
	for _, name := range in.Presets {
		m = append(m, rule{term: "the preset " + name, Regexp: regexp.MustCompile(presets[name])})
	}
	return m, nil
}

// literalRules finds a text within words, also where a line ends in a hyphen, and as whole
// words whose letters are spaced out.
func literalRules(term string, letters []rune, wholeWords bool) []rule {
	var tight, spaced []string
	for _, r := range letters {
		quoted := regexp.QuoteMeta(string(r))
		if r == ' ' || r == '-' {
			quoted = map[rune]string{' ': ` ?`, '-': `- ?`}[r]
		}
		tight = append(tight, quoted)
		if r != ' ' {
			spaced = append(spaced, quoted)
		}
	}
	return []rule{
		{term, regexp.MustCompile(strings.Join(tight, `(?:- )?`)), true, wholeWords},
		{term, regexp.MustCompile(strings.Join(spaced, ` ?`)), true, true},
	}
}

// fold removes the differences of case, accents, ligatures, quotes and dashes.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\u00ad' || unicode.Is(unicode.Pd, r):
			return '-'
		case strings.ContainsRune("‘’ʼ", r):
			return '\''
		case strings.ContainsRune("“”„", r):
			return '"'
		case unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.NewReplacer("´", "", "¨", "", "˜", "", "ˆ", "").Replace(text))) // TeX sets accents as letters
}

// A match is a run of words that a term was found in.
type match struct {
	term        string
	first, last int
}

// find returns the matches among words. A word counts if any part of it is matched.
func (m matcher) find(words []word) (found []match) {
	type line struct {
		text   string
		starts []int
	}
	lines := map[bool]line{}
	for folded, shape := range map[bool]func(string) string{true: fold, false: norm.NFKC.String} {
		var text strings.Builder
		starts := make([]int, len(words))
		for i, w := range words {
			starts[i] = text.Len()
			text.WriteString(shape(w.text) + " ")
		}
		lines[folded] = line{text.String(), starts}
	}
	for _, rule := range m {
		l := lines[rule.folded]
		wordAt := func(offset int) int {
			i, _ := slices.BinarySearch(l.starts, offset+1)
			return i - 1
		}
		for _, span := range rule.FindAllStringIndex(l.text, -1) {
			start := span[1] - len(strings.TrimLeft(l.text[span[0]:span[1]], " "))
			if start == span[1] || rule.bounded && (joins(l.text, start) || joins(l.text, span[1])) {
				continue
			}
			if hit := (match{rule.term, wordAt(start), wordAt(span[1] - 1)}); !slices.Contains(found, hit) {
				found = append(found, hit)
			}
		}
	}
	return found
}

// joins reports whether a place in a text is within a word, in a script that has spaces.
func joins(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	inWord := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsNumber(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	return inWord(before) && inWord(after)
}

// gap stands for a word that has been removed.
const gap = "***"

// scrub returns a text with each matched word replaced, and whether there was one.
func (m matcher) scrub(text string) (string, bool) {
	var words []word
	for field := range strings.FieldsSeq(text) {
		words = append(words, word{text: field})
	}
	found := m.find(words)
	for _, hit := range found {
		for i := hit.first; i <= hit.last; i++ {
			words[i].text = gap
		}
	}
	return joinWords(words), found != nil
}

// literals returns the rules that come from texts, and not from patterns.
func (m matcher) literals() matcher {
	return slices.DeleteFunc(slices.Clone(m), func(r rule) bool { return !r.folded })
}

// inURL reports whether a link has a term as links spell it: Ana%20Ruiz, ana-ruiz or ana%40example.com.
func (m matcher) inURL(link string) bool {
	if decoded, err := url.PathUnescape(link); err == nil {
		link = decoded
	}
	_, asWritten := m.scrub(link)
	_, asWords := m.literals().scrub(strings.NewReplacer("-", " ", "_", " ", "+", " ", ".", " ", "/", " ").Replace(link))
	return asWritten || asWords
}

func joinWords(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}
