package expression

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
)

// A Mistake is something wrong in what a person wrote.
type Mistake struct {
	// Message has no capital and no full stop.
	Message    string
	Allowed    []string
	Candidates []fault.Candidate

	at span
	// mend, if not empty, is what should stand at the span.
	mend string
}

func (m *Mistake) Error() string { return m.Message }

// mendingRounds is how often a mended expression is checked and mended again.
const mendingRounds = 4

// compile checks an expression, and makes field errors of its mistakes.
func (e Env) compile(path, source string, u use) (*Expression, error) {
	root, mistakes, err := e.check(source, u)
	switch {
	case err != nil:
		return nil, err
	case len(mistakes) > 0:
		return nil, fault.InvalidFields(fieldErrors(path, mistakes, 0, e.mended(source, u))...)
	}
	return &Expression{root: root, zone: e.zone(), path: path}, nil
}

// fieldErrors reports the mistakes of an expression that begins at an offset
// within an input field.
func fieldErrors(path string, mistakes []*Mistake, offset int, mended string) []fault.FieldError {
	problems := make([]fault.FieldError, len(mistakes))
	for i, m := range mistakes {
		problems[i] = fault.Field(path, "has a mistake at position %d: %s", offset+m.at.from+1, m.Message)
		problems[i].AllowedValues, problems[i].Candidates, problems[i].Suggestion = m.Allowed, m.Candidates, mended
	}
	return problems
}

// mended returns what was meant by a faulty expression, or "". What it returns
// has passed the checks.
func (e Env) mended(source string, u use) string {
	if utf8.RuneCountInString(source) > MaxLength {
		return ""
	}
	source = respell(source)
	for range mendingRounds {
		_, mistakes, err := e.check(source, u)
		if err != nil {
			return ""
		} else if len(mistakes) == 0 {
			return source
		}
		slices.SortFunc(mistakes, func(a, b *Mistake) int { return cmp.Compare(b.at.from, a.at.from) })
		text := []rune(source)
		end := len(text)
		for _, m := range mistakes {
			if m.mend == "" || m.at.to > end || m.at.from > m.at.to {
				return ""
			}
			text, end = slices.Replace(text, m.at.from, m.at.to, []rune(m.mend)...), m.at.from
		}
		source = string(text)
	}
	return ""
}

// quoted matches text in quotation marks.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`")

// habits are the spellings of other languages, and ours for each.
var habits = []struct {
	theirs *regexp.Regexp
	ours   string
}{
	{regexp.MustCompile(`[“”„]`), `"`},
	{regexp.MustCompile(`[‘’]`), `'`},
	{regexp.MustCompile(`<>|!==|≠`), `!=`},
	{regexp.MustCompile(`=>|≥`), `>=`},
	{regexp.MustCompile(`=<|≤`), `<=`},
	{regexp.MustCompile(`(^|[^=!<>])(?:===|=)($|[^=])`), `$1==$2`},
	{regexp.MustCompile(`(?i)\sis\s+not\s+(?:null|nil|none|empty)\b`), ` != nil`},
	{regexp.MustCompile(`(?i)\sis\s+(?:null|nil|none|empty)\b`), ` == nil`},
	{regexp.MustCompile(`\b(?:AND|And)\b|\B&+\B`), `and`},
	{regexp.MustCompile(`\b(?:OR|Or)\b|\B\|+\B`), `or`},
	{regexp.MustCompile(`\b(?:NOT|Not)\b`), `not`},
	{regexp.MustCompile(`\b(?:NULL|None)\b`), `nil`},
	{regexp.MustCompile(`\b(?:TRUE|True)\b`), `true`},
	{regexp.MustCompile(`\b(?:FALSE|False)\b`), `false`},
	{regexp.MustCompile(`(?i)\bin\s*\(([^()]*)\)`), `in [$1]`},
	{regexp.MustCompile(`\bIN\b`), `in`},
	{regexp.MustCompile(`(?i)\bcontains\b`), `contains`},
	{regexp.MustCompile(`(?i)\bstarts[_ ]?with\b`), `startsWith`},
	{regexp.MustCompile(`(?i)\bends[_ ]?with\b`), `endsWith`},
	{regexp.MustCompile(`\b\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?`), `"$0"`},
	{regexp.MustCompile(`\b(ago|ahead)\((\d+[a-z]+)\)`), `$1("$2")`},
}

// respell puts our spelling for each habit that is outside quotation marks.
func respell(source string) string {
	const held = "\x00" // stands for a quoted text meanwhile
	if strings.Contains(source, held) {
		return source
	}
	texts := quoted.FindAllString(source, -1)
	source = quoted.ReplaceAllLiteralString(source, held)
	for _, habit := range habits {
		source = habit.theirs.ReplaceAllString(source, habit.ours)
	}
	var whole strings.Builder
	for i, part := range strings.Split(source, held) {
		if whole.WriteString(part); i < len(texts) {
			whole.WriteString(texts[i])
		}
	}
	return whole.String()
}
