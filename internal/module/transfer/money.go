package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/internal/lib/currency"
)

// cutCurrency parts a heading such as "Amount (EUR)" from its currency.
func cutCurrency(heading string) (rest, unit string) {
	words := strings.FieldsFunc(heading, func(r rune) bool { return strings.ContainsRune(" _()[]", r) })
	if last := len(words) - 1; last > 0 && (currency.Code(words[last]) != "" || unicode.Is(unicode.Sc, []rune(words[last])[0])) {
		return strings.TrimSuffix(strings.Join(words[:last], " "), " in"), words[last]
	}
	return heading, ""
}

// readAmount turns the row's amount into minor units of its currency. Only a
// column named amount_cents holds those already.
func (p *plan) readAmount(d *draft, storedCurrency string) {
	s, ok := d.values[amountField].(source)
	if !ok {
		return
	}
	delete(d.values, amountField)
	cell := d.row.Cells[s.at]
	written := cmp.Or(currency.Code(d.text(currencyField)), d.text(currencyField))
	code := strings.ToUpper(cmp.Or(written, currency.Code(cell.Unit()), currency.Code(s.unit), storedCurrency, p.currency))
	decimals := currency.Decimals(code)
	if fold(s.Heading) == fold(amountField) {
		decimals = 0
	}
	number, err := s.Amount(cell, decimals)
	whole, fraction, _ := strings.Cut(number, ".")
	switch unit := cmp.Or(cell.Unit(), s.unit); {
	case err != nil:
		p.refuse(d, amountField, s.at, err.Error())
	case !currency.HasSign(code, unit):
		p.refuse(d, amountField, s.at, fmt.Sprintf("is in '%s', which is not a sign of %s; add a currency column, or give 'currency'", unit, code))
	case len(fraction) > decimals:
		p.refuse(d, amountField, s.at, fmt.Sprintf("must have at most %d decimals, as an amount in %s in this column", decimals, code))
	default:
		digits, negative := strings.CutPrefix(whole+fraction+strings.Repeat("0", decimals-len(fraction)), "-")
		if digits = cmp.Or(strings.TrimLeft(digits, "0"), "0"); negative {
			digits = "-" + digits
		}
		d.values[amountField], d.values[currencyField] = json.Number(digits), code
	}
}
