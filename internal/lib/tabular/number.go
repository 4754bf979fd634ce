package tabular

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	digits = "0123456789"
	// spaces can stand between thousands, as the Swiss apostrophe can.
	spaces = " \u00a0\u202f\u2009'’"
)

// The decimal marks, in the order of markNames.
const (
	markPoint readings = 1 << iota
	markComma
)

var (
	markNames  = []string{"point", "comma"}
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
)

// The errors of reading a cell complete the sentence "This value …".
var (
	errNotNumber  = errors.New("must be a number, such as 1234.5")
	errOpenNumber = errors.New("can be read in two ways; give 'decimal_mark'")
	errOtherMark  = errors.New("is not written with the same decimal mark as the rest; check 'decimal_mark'")
	errNotBoolean = errors.New("must be true or false, yes or no, or 1 or 0")
)

// Number returns the cell as a plain decimal, such as -1234.5.
func (c *Column) Number(cell Cell) (string, error) {
	if cell.Type == Quantity {
		return cell.value(), nil
	}
	return c.number(cell, Trim(cell.Text), c.pointUsual && c.openComma.line == 0)
}

// Amount is [Column.Number] for money in a currency with so many decimals. It
// passes over the cell's [Cell.Unit], which the caller must check.
func (c *Column) Amount(cell Cell, decimals int) (string, error) {
	bare, unit := cutUnit(Trim(cell.Text))
	if cell.Type == Quantity && unit != "" {
		return bare, nil
	}
	// No amount in cents has three decimals: 3,100 is thousands, and 3.100 suspect.
	return c.number(cell, bare, c.pointUsual && strings.Contains(bare, ",") == (decimals < 3))
}

// Unit returns any sign or code that stands beside a number: $, EUR.
func (c Cell) Unit() string {
	_, unit := cutUnit(Trim(c.Text))
	return unit
}

func (c *Column) number(cell Cell, text string, assumePoint bool) (string, error) {
	point, comma := readNumber(text, '.'), readNumber(text, ',')
	switch {
	case cell.Type > Number || point == "" && comma == "":
		return "", errNotNumber
	case cell.Type == Number && point != "" || point == comma:
		return point, nil
	case c.mark == markPoint && point == "" || c.mark == markComma && comma == "":
		return "", errOtherMark
	case c.mark == markComma || point == "":
		return comma, nil
	case c.mark == markPoint || comma == "" || assumePoint:
		return point, nil
	default:
		return "", errOpenNumber
	}
}

// Boolean reads the usual words for yes and no.
func (c Cell) Boolean() (bool, error) {
	switch strings.ToLower(Trim(c.Text)) {
	case "true", "yes", "y", "1", "x", "on", "wahr", "ja", "vrai", "oui", "sí", "si", "verdadero", "✓":
		return true, nil
	case "false", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso":
		return false, nil
	}
	return false, errNotBoolean
}

// readNumber returns the shortest plain decimal that s is with the given decimal
// mark, or "" if it is none. It works on the digits, so nothing is rounded.
func readNumber(s string, mark byte) string {
	s = strings.Replace(width.Narrow.String(s), "−", "-", 1)
	sign := ""
	switch {
	case strings.HasPrefix(s, "(") && strings.HasSuffix(s, ")"): // as accountants write it
		sign, s = "-", s[1:len(s)-1]
	case strings.HasPrefix(s, "-"):
		sign, s = "-", s[1:]
	case strings.HasPrefix(s, "+"):
		s = s[1:]
	}
	exponent := 0
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		var err error
		if exponent, err = strconv.Atoi(s[i+1:]); err != nil || exponent < -400 || exponent > 400 {
			return ""
		}
		if s = s[:i]; strings.ContainsAny(strings.Replace(s, string(mark), "", 1), ".,") {
			return ""
		}
	}
	whole, fraction, _ := strings.Cut(s, string(mark))
	whole, ok := ungroup(whole)
	if !ok || !allDigits(fraction) || whole == "" && fraction == "" {
		return ""
	}
	return plainDecimal(sign, whole+fraction, len(whole)+exponent)
}

// plainDecimal writes digits with the point after the first so many.
func plainDecimal(sign, all string, point int) string {
	all = strings.Repeat("0", max(0, -point)) + all + strings.Repeat("0", max(0, point-len(all)))
	whole, fraction := strings.TrimLeft(all[:max(0, point)], "0"), strings.TrimRight(all[max(0, point):], "0")
	switch {
	case whole == "" && fraction == "":
		return "0"
	case fraction == "":
		return sign + whole
	case whole == "":
		return sign + "0." + fraction
	default:
		return sign + whole + "." + fraction
	}
}

// ungroup removes the separators from 1,234,567 and the Indian 12,34,567.
func ungroup(s string) (string, bool) {
	for _, r := range s {
		if r >= '0' && r <= '9' {
			continue
		}
		groups := strings.Split(s, string(r))
		first, last := groups[0], groups[len(groups)-1]
		ok := strings.ContainsRune(".,"+spaces, r) && first != "" && first[0] != '0' && len(first) <= 3 && len(last) == 3
		for _, group := range groups[1:] {
			ok = ok && (len(group) == 3 || len(group) == 2 && r == ',')
		}
		s = strings.Join(groups, "")
		return s, ok && allDigits(s)
	}
	return s, true
}

// cutUnit parts a number from a currency's sign or code on either side of it.
func cutUnit(s string) (number, unit string) {
	isUnit := func(r rune) bool { return unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) }
	if inner, ok := strings.CutSuffix(s, ")"); ok && strings.HasPrefix(s, "(") {
		s = "-" + inner[1:]
	}
	unsigned := strings.TrimPrefix(s, "-")
	if rest := strings.TrimLeftFunc(unsigned, isUnit); rest != unsigned {
		return s[:len(s)-len(unsigned)] + Trim(rest), unsigned[:len(unsigned)-len(rest)]
	}
	rest := strings.TrimRightFunc(s, isUnit)
	return Trim(rest), s[len(rest):]
}

// isCode reports whether something that reads as a number would lose by being
// one: 02134, +4755501234, (212), 2E10, 1., or the digits of a card.
func isCode(s string) bool {
	s = strings.TrimPrefix(s, "-")
	return s[0] == '+' || s[0] == '(' || len(s) > 1 && s[0] == '0' && isDigit(rune(s[1])) || strings.HasSuffix(s, ".") ||
		strings.ContainsAny(s, "eE") && !strings.ContainsAny(s, ".,+-") || len(s) > 15 && allDigits(s)
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' || r >= '０' && r <= '９' }

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
