package billing

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/shopspring/decimal"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/country"
	"github.com/bureauhq/bureau/internal/lib/currency"
)

//go:embed ubl.xml.tmpl
var ublSource string

var ublTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"text": escapeXML, "country": country.Code}).Parse(ublSource))
})

func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a builder takes it all
	return out.String()
}

// A zeroTax is a reason for 0% tax, with its category in UNCL 5305 and what is printed for it.
type zeroTax struct{ category, text string }

var zeroTaxes = map[string]zeroTax{
	"exempt": {"E", "Exempt from VAT"}, "reverse_charge": {"AE", "Reverse charge"}, "export": {"G", "Export outside the EU"},
}

// An eInvoice is a document as its template needs it. A credit note's amounts are positive in it.
type eInvoice struct{ document }

// ubl returns the document as an e-invoice of EN 16931, in the syntax of UBL 2.1.
func (d document) ubl() ([]byte, error) {
	refuse := func(why string) ([]byte, error) {
		return nil, fault.Newf(fault.Conflict, "There is no e-invoice, because %s.", why).
			WithRemediation("Use the format pdf. For an e-invoice, mend that on a draft and issue it.")
	}
	hasZeroRate := slices.ContainsFunc(d.Taxes, func(t Tax) bool { return t.Percent == "0" })
	switch {
	case d.Number == "" || d.Status == void:
		return refuse("only an invoice that has been issued, and is not void, has one")
	case country.Code(d.Buyer.Country) == "":
		return refuse("its customer had no known country when it was issued")
	case d.Seller.TaxID == "":
		return refuse("the billing profile had no tax_id when it was issued")
	case currency.Decimals(d.Currency) > 2:
		return refuse("the standard allows no amounts with the three decimals of " + d.Currency)
	case hasZeroRate && d.ZeroTaxReason == "reverse_charge" && !isVAT(d.Buyer.TaxID), hasZeroRate && d.ZeroTaxReason == "export" && !isVAT(d.Seller.TaxID):
		return refuse("its zero_tax_reason needs VAT numbers that begin with a country's code")
	}
	var out bytes.Buffer
	err := ublTemplate().Execute(&out, eInvoice{d})
	return out.Bytes(), err
}

// isVAT tells a VAT number from another tax number.
func isVAT(id string) bool {
	return len(id) > 2 && (id[:2] == "EL" || id[:2] == "XI" || country.Code(id[:2]) == id[:2])
}

// The methods are for the template.

func (e eInvoice) IsCredit() bool     { return e.Type == creditNote }
func (e eInvoice) Corrects() string   { return e.corrects }
func (eInvoice) IsVAT(id string) bool { return isVAT(id) }

// Parties are the seller and the buyer, with the elements that they go in.
func (e eInvoice) Parties() []eParty {
	return []eParty{{"AccountingSupplierParty", e.Seller.Party}, {"AccountingCustomerParty", *e.Buyer}}
}

type eParty struct {
	Element string
	Party
}

func (e eInvoice) sign() int64 {
	if e.IsCredit() {
		return -1
	}
	return 1
}

// Amount returns an element that holds one.
func (e eInvoice) Amount(element string, minor int64) string {
	return fmt.Sprintf(`<cbc:%s currencyID="%s">%s</cbc:%[1]s>`, element, e.Currency, formatMinor(e.sign()*minor, e.Currency))
}

// Category returns the code of a rate's category, and Exemption why it has no tax, if that must be said.
func (e eInvoice) Category(percent string) string {
	if number(percent).IsZero() {
		return cmp.Or(zeroTaxes[e.ZeroTaxReason].category, "Z")
	}
	return "S"
}

func (e eInvoice) Exemption(percent string) string {
	if number(percent).IsZero() {
		return zeroTaxes[e.ZeroTaxReason].text
	}
	return ""
}

// Quantity returns a line's. No price may be negative, so the sign of one moves here.
func (e eInvoice) Quantity(l Line) string {
	return number(l.Quantity).Mul(decimal.NewFromInt(e.sign() * int64(cmp.Or(number(l.UnitPrice).Sign(), 1)))).String()
}

func (eInvoice) Price(l Line) string { return strings.TrimPrefix(l.UnitPrice, "-") }

// Discount returns what was taken off a line, in minor units.
func (e eInvoice) Discount(l Line) int64 { return minor(l.gross(), e.Currency).IntPart() - l.NetCents }

// Place counts lines from 1.
func (eInvoice) Place(index int) int { return index + 1 }
