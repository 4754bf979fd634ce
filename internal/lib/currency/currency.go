// Package currency is all that Bureau knows of currencies: which ISO 4217 codes
// there are, their signs, and their minor units, in which amounts are stored.
package currency

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// recent are the codes that ISO 4217 gained after the table in
// golang.org/x/text/currency was made.
var recent = []string{"MRU", "SLE", "UYW", "VED", "VES", "XCG", "ZWG"}

// Valid reports whether a text is a currency's code, in any letter case.
func Valid(code string) bool {
	_, err := currency.ParseISO(code)
	return err == nil || slices.Contains(recent, strings.ToUpper(code))
}

// signs holds the signs that only one currency uses.
var signs = map[string]string{
	"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "руб": "RUB", "₺": "TRY", "₪": "ILS", "₴": "UAH", "грн": "UAH",
	"₫": "VND", "฿": "THB", "₦": "NGN", "₱": "PHP", "円": "JPY", "元": "CNY", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "Rp": "IDR",
	"US$": "USD", "R$": "BRL", "A$": "AUD", "AU$": "AUD", "CA$": "CAD", "HK$": "HKD", "NZ$": "NZD", "NT$": "TWD", "MX$": "MXN", "S$": "SGD",
}

// IsSign reports whether a word beside a number marks it as money: a code in
// capitals, or a sign, which several currencies may share.
func IsSign(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return signs[word] != "" || size == len(word) && unicode.Is(unicode.Sc, first) ||
		slices.Contains([]string{"kr", "Fr", "R", "Rs", "RM", "lei", "лв", "C$"}, word) || word == strings.ToUpper(word) && Valid(word)
}

// Sign returns a currency's shortest sign, such as $ for CAD, or else its code.
func Sign(code string) string {
	known, err := currency.ParseISO(code)
	if err != nil {
		return code
	}
	return fmt.Sprint(currency.NarrowSymbol(known))
}

// Code returns the code of the one currency that a code or sign can mean, or "".
func Code(unit string) string {
	if Valid(unit) {
		return strings.ToUpper(unit)
	}
	return signs[unit]
}

// HasSign reports whether an amount in the currency may be written with the unit,
// which is a code, a sign or nothing.
func HasSign(code, unit string) bool {
	known, err := currency.ParseISO(code)
	return unit == "" || strings.EqualFold(unit, code) || Code(unit) == code ||
		err == nil && (unit == fmt.Sprint(currency.NarrowSymbol(known)) || unit == fmt.Sprint(currency.Symbol(known)))
}

// Decimals returns how many digits of an amount follow the point, which is two
// for a code that is not known. Package golang.org/x/text/currency gives the
// decimals in common use instead, which are not always the minor unit.
func Decimals(code string) int {
	switch strings.ToUpper(code) {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	default:
		return 2
	}
}
