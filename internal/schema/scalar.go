package schema

import (
	"encoding/json"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// MaxInteger is the largest whole number that every JSON reader keeps exactly.
const MaxInteger = 1<<53 - 1

// IsText reports whether both databases can store s: it is UTF-8 without NUL.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func (b *binder) text(f *Field, path, s string) string {
	if !IsText(s) {
		b.fail(path, "must be UTF-8 text without NUL characters")
		return s
	}
	if !b.within(f, path, float64(utf8.RuneCountInString(s)), "be", " characters long") {
		return s
	}
	if f.Enum != nil {
		choice, problem := Choose(path, s, f.Enum)
		if problem != nil {
			b.problems = append(b.problems, *problem)
		}
		return choice
	}
	if f.OrDate {
		if day, ok := formats[Date].read(strings.TrimSpace(s)); ok {
			return day
		}
	}
	if format := formats[f.Format]; format.read != nil && s != "" {
		canonical, ok := format.read(strings.TrimSpace(s))
		if ok {
			return canonical
		}
		b.fail(path, "must be %s", format.noun)
	}
	return s
}

func (b *binder) number(f *Field, path string, literal json.Number) any {
	n, err := literal.Float64()
	switch {
	case err != nil || f.Type == Integer && math.Abs(n) > MaxInteger:
		b.fail(path, "is too large a number")
	case f.Type == Integer && n != math.Trunc(n):
		b.fail(path, "must be %s", typeNouns[Integer])
	case b.within(f, path, n, "be", "") && f.Type == Integer:
		return int64(n)
	case n == 0:
		return 0.0 // not -0, which is equal to it but written otherwise
	}
	return n
}

// within checks a value, length or count against the field's bounds.
func (b *binder) within(f *Field, path string, n float64, verb, unit string) bool {
	switch {
	case f.Min != nil && n < *f.Min:
		b.fail(path, "must %s at least %s%s", verb, strconv.FormatFloat(*f.Min, 'f', -1, 64), unit)
	case f.Max != nil && n > *f.Max:
		b.fail(path, "must %s at most %s%s", verb, strconv.FormatFloat(*f.Max, 'f', -1, 64), unit)
	default:
		return true
	}
	return false
}

// formats holds, for each format that restricts its text, the function that
// checks it and gives its canonical spelling.
var formats = map[Format]struct {
	noun string
	read func(string) (string, bool)
}{
	File:       {},
	Text:       {},
	Expression: {},
	Phone:      {},
	Money:      {},
	Bytes:      {},
	Seconds:    {},
	Decimal: {"a decimal number with at most 12 digits on either side of its point, such as 19.99", func(s string) (string, bool) {
		return s, decimalForm.MatchString(s)
	}},
	Email: {"an email address, such as name@example.com", func(s string) (string, bool) {
		address, err := mail.ParseAddress(s)
		return s, err == nil && address.Address == s
	}},
	URL: {"an http or https URL, such as https://example.com", func(s string) (string, bool) {
		u, err := url.Parse(s)
		return s, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
	}},
	Date: {"a date, such as 2025-05-01", func(s string) (string, bool) {
		_, err := time.Parse(time.DateOnly, s)
		return s, err == nil
	}},
	DateTime: {"a time with its zone, such as 2025-05-01T09:30:00Z", func(s string) (string, bool) {
		t, err := time.Parse(time.RFC3339, s)
		t = t.UTC().Truncate(time.Millisecond)
		return t.Format(time.RFC3339Nano), err == nil && t.Year() >= 1 && t.Year() <= 9999
	}},
}

var decimalForm = regexp.MustCompile(`^-?\d{1,12}(\.\d{1,12})?$`)
