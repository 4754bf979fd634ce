package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/schema"
)

// cutCurrency parts a heading such as "Amount (EUR)" from its currency.
func cutCurrency(heading string) (rest, unit string) {
	words := strings.FieldsFunc(heading, func(r rune) bool { return strings.ContainsRune(" _()[]", r) })
	if last := len(words) - 1; last > 0 && (currency.Code(words[last]) != "" || unicode.Is(unicode.Sc, []rune(words[last])[0])) {
		return strings.TrimSuffix(strings.Join(words[:last], " "), " in"), words[last]
	}
	return heading, ""
}

// readAmount turns the money at a path, if there is any, into minor units of the row's
// currency. Only a column with the field's very name, such as amount_cents, holds those already.
func (p *plan) readAmount(d *draft, path, storedCurrency string) {
	s, ok := d.values[path].(source)
	if !ok {
		return
	}
	delete(d.values, path)
	cell, currencyPath := d.row.Cells[s.at], p.kind.CurrencyPath()
	written := cmp.Or(currency.Code(d.text(currencyPath)), d.text(currencyPath))
	named := cmp.Or(written, currency.Code(cell.Unit()), currency.Code(s.unit))
	code := strings.ToUpper(cmp.Or(named, storedCurrency, p.currency))
	d.assumesCurrency = d.assumesCurrency || named == ""
	decimals := currency.Decimals(code)
	if strings.HasSuffix(fold(s.Heading), fold(strings.TrimPrefix(path, customFields))) {
		decimals = 0
	}
	number, err := s.Amount(cell, decimals)
	whole, fraction, _ := strings.Cut(number, ".")
	switch unit := cmp.Or(cell.Unit(), s.unit); {
	case err != nil:
		p.refuse(d, path, s.at, err.Error())
	case !currency.HasSign(code, unit) && !showsSignOf(code, cell):
		p.refuse(d, path, s.at, fmt.Sprintf("is in '%s', which is not a sign of %s; add a currency column, or give 'currency'", unit, code))
	case len(fraction) > decimals:
		p.refuse(d, path, s.at, fmt.Sprintf("must have at most %d decimals, as an amount in %s in this column", decimals, code))
	default:
		digits, negative := strings.CutPrefix(whole+fraction+strings.Repeat("0", decimals-len(fraction)), "-")
		if digits = cmp.Or(strings.TrimLeft(digits, "0"), "0"); negative {
			digits = "-" + digits
		}
		d.values[path], d.values[currencyPath] = json.Number(digits), code
	}
}

// showsSignOf reports whether a sheet's cell shows a sign that the currency shares.
// Its format says USD for any $ that was typed in the United States, so the row's
// own currency outranks that.
func showsSignOf(code string, cell tabular.Cell) bool {
	return cell.Type == tabular.Quantity && currency.Sign(cell.Unit()) == currency.Sign(code)
}

// countsPercent reports whether a number field's name says that 15 in it is 15%.
func countsPercent(path string) bool {
	return slices.ContainsFunc([]string{"percent", "pct", "probability"}, func(word string) bool { return strings.Contains(path, word) })
}

// warnOfUnits says what number fields make of a sheet's currencies and percentages.
func (p *plan) warnOfUnits() {
	for _, t := range p.targets {
		if t.isMoney() || t.field.Type != schema.Number && t.field.Type != schema.Integer {
			continue
		}
		for _, s := range t.sources {
			var warning string
			switch unit, mixed := s.Unit(); {
			case unit == "" || unit == "%" && countsPercent(t.field.Name):
				continue
			case mixed:
				warning = "The column '%s' mixes currencies or percentages, and %s keeps only the numbers."
			case unit == "%":
				warning = "The column '%s' shows percentages, which %s keeps as fractions: 0.15 for 15%%."
			default:
				warning = "The column '%s' is in " + unit + ", and %s keeps only the numbers."
			}
			p.table.Warnings = append(p.table.Warnings, fmt.Sprintf(warning, tabular.Excerpt(s.Name), t.path))
		}
	}
}
