package tabular

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/bureauhq/bureau/internal/lib/currency"
)

// formatToken matches one piece of a number format's code (ECMA-376 part 1,
// 18.8.31): quoted text, a bracket, an escaped, padding or filling character,
// or any other character.
var formatToken = regexp.MustCompile(`(?s)"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|.`)

// A section is the part of a format's code that serves some numbers.
type section struct {
	mask
	// currency is from a bracket such as [$€-407].
	currency string
	// arithmetic is set by a decimal point, thousands, an exponent or a fraction.
	arithmetic, hundredths bool
}

// A mask shows a number's digits among text: (###) ###-####.
type mask struct {
	// places has a 0, # or ? for each digit. texts has what stands before each, and then after the last.
	places string
	texts  []string
	// condition is such as <=9999999, or empty.
	condition string
}

// parseSections reads a format that shows no date or time.
func parseSections(code string) numberFormat {
	sections := []section{{mask: mask{texts: []string{""}}}}
	for _, token := range formatToken.FindAllString(code, -1) {
		if token == ";" {
			sections = append(sections, section{mask: mask{texts: []string{""}}})
		} else {
			sections[len(sections)-1].add(token)
		}
	}
	first := sections[0]
	switch unit := first.unit(); {
	case unit != "":
		return numberFormat{unit: unit, hundredths: first.hundredths}
	case first.condition != "": // as for phone numbers of several lengths
		var masks []mask
		for _, s := range sections {
			if !s.isCode(false) {
				break
			}
			masks = append(masks, s.mask)
		}
		return numberFormat{masks: masks}
	case first.isCode(len(sections) > 1):
		return numberFormat{masks: []mask{first.mask}}
	}
	return numberFormat{}
}

func (s *section) add(token string) {
	text := &s.texts[len(s.texts)-1]
	switch first := token[0]; {
	case strings.HasPrefix(token, "[$"):
		s.currency = bracketCurrency(token[2 : len(token)-1])
	case strings.HasPrefix(token, "[<") || strings.HasPrefix(token, "[>") || strings.HasPrefix(token, "[="):
		s.condition = token[1 : len(token)-1]
	case first == '[' || first == '_' || first == '*':
	case first == '"':
		*text += strings.Trim(token, `"`)
	case first == '\\':
		*text += token[1:]
	case first == '0' || first == '#' || first == '?':
		s.places, s.texts = s.places+token, append(s.texts, "")
	case first == '%':
		s.hundredths = true
	case len(token) == 1 && strings.ContainsAny(token, ".,/@") || strings.EqualFold(token, "general") || strings.EqualFold(token, "e") && *text == "" && s.places != "":
		s.arithmetic = true
	default:
		*text += token
	}
}

func (s *section) unit() string {
	switch {
	case s.hundredths:
		return percent
	case s.currency != "":
		return s.currency
	}
	return unitIn(strings.Join(s.texts, " "))
}

// unitIn returns the currency's sign or code, or the percent sign, in what a
// cell shows beside its digits.
func unitIn(shown string) string {
	shown = width.Fold.String(shown)
	isSign := func(r rune) bool { return unicode.Is(unicode.Sc, r) }
	for _, word := range strings.FieldsFunc(shown, func(r rune) bool { return !unicode.IsLetter(r) && !isSign(r) }) {
		if currency.IsSign(word) && !strings.Contains(shown, word+"-") { // TOP-0042 is a code
			return word
		}
	}
	if i := strings.IndexFunc(shown, isSign); i >= 0 { // M€
		return string([]rune(shown[i:])[0])
	}
	if strings.Contains(shown, percent) {
		return percent
	}
	return ""
}

// localeCurrencies says what a shared sign means in a locale, given by its
// Windows number or its region.
var localeCurrencies = map[string]string{
	"409": "USD", "US": "USD", "1009": "CAD", "C0C": "CAD", "CA": "CAD", "C09": "AUD", "AU": "AUD", "1409": "NZD", "NZ": "NZD",
	"80A": "MXN", "MX": "MXN", "2C0A": "ARS", "AR": "ARS", "340A": "CLP", "CL": "CLP", "240A": "COP", "CO": "COP",
	"1004": "SGD", "4809": "SGD", "SG": "SGD", "C04": "HKD", "3C09": "HKD", "HK": "HKD", "404": "TWD", "TW": "TWD",
	"411": "JPY", "JP": "JPY", "804": "CNY", "CN": "CNY", "1C09": "ZAR", "436": "ZAR", "ZA": "ZAR", "4009": "INR", "IN": "INR",
	"406": "DKK", "DK": "DKK", "414": "NOK", "814": "NOK", "NO": "NOK", "41D": "SEK", "SE": "SEK", "40F": "ISK", "IS": "ISK",
	"807": "CHF", "100C": "CHF", "810": "CHF", "CH": "CHF", "418": "RON", "RO": "RON", "43E": "MYR", "4409": "MYR", "MY": "MYR",
}

// bracketCurrency reads ¥-411 as JPY. A shared sign with no known locale stays a sign.
func bracketCurrency(bracket string) string {
	sign, _, _ := strings.Cut(width.Fold.String(bracket), "-")
	sign = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) {
			return r
		}
		return -1
	}, sign)
	locale := strings.TrimLeft(strings.ToUpper(bracket[strings.LastIndex(bracket, "-")+1:]), "0")
	if code := localeCurrencies[locale]; sign != "" && currency.Code(sign) == "" && code != "" &&
		(currency.HasSign(code, sign) || !strings.ContainsAny(sign, "$¥")) {
		return code
	}
	return sign
}

// isCode reports whether a section shows its digits as a postal code, a phone
// number or a serial number would have them. A signed one is for amounts.
func (s *section) isCode(signed bool) bool {
	if s.arithmetic || s.places == "" {
		return false
	}
	before, between := strings.TrimSpace(s.texts[0]), s.texts[1:len(s.texts)-1]
	for i, text := range between {
		if groupsThousands := strings.Trim(text, spaces) == "" && (len(between)-i)%3 == 0; text != "" && !groupsThousands {
			return true
		}
	}
	return strings.HasPrefix(s.places, "0") && len(s.places) > 1 || before != "" && !signed
}

func (m mask) takes(n float64) bool {
	operand := strings.TrimLeft(m.condition, "<=>")
	limit, _ := strconv.ParseFloat(operand, 64)
	operator := strings.TrimSuffix(m.condition, operand)
	return operator == "" || n < limit && strings.Contains(operator, "<") || n > limit && strings.Contains(operator, ">") ||
		n == limit && strings.Contains(operator, "=")
}

// show fills the places from the right. The first takes any digits left over.
func (m mask) show(number string) string {
	pieces := []string{m.texts[len(m.places)]}
	for i := len(m.places) - 1; i >= 0; i-- {
		from := max(0, len(number)-1)
		if i == 0 {
			from = 0
		}
		digit := number[from:]
		if digit == "" && m.places[i] == '0' {
			digit = "0"
		}
		number, pieces = number[:from], append(pieces, digit, m.texts[i])
	}
	slices.Reverse(pieces)
	return Trim(strings.Join(pieces, ""))
}
