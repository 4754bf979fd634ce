package billing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/record"
)

// A Line is one thing that is charged for. Its numbers are exact decimals, and its price
// is in whole units of the currency.
type Line struct {
	Description     string `json:"description" is:"max=5000" doc:"What it is for. Default: the product's name."`
	Quantity        string `json:"quantity" is:"format=decimal" doc:"Default: 1."`
	UnitPrice       string `json:"unit_price" is:"format=decimal" doc:"Before tax, in whole units, such as 0.1212. Default: the product's."`
	DiscountPercent string `json:"discount_percent,omitempty" is:"format=decimal" doc:"Taken off this line."`
	TaxPercent      string `json:"tax_percent" is:"format=decimal" doc:"Default: the product's, or else 0."`
	ProductID       string `json:"product_id,omitempty" is:"max=100,ref=products" doc:"The product that fills in the rest."`
	NetCents        int64  `json:"net_cents" is:"format=money" doc:"Bureau computes it, whatever is sent."`
}

// A Tax is what is owed at one rate.
type Tax struct {
	Percent  string `json:"percent" is:"format=decimal"`
	NetCents int64  `json:"net_cents" is:"format=money"`
	TaxCents int64  `json:"tax_cents" is:"format=money"`
}

// totals are the sums of some lines, in minor units.
type totals struct {
	net, tax int64
	taxes    []Tax
}

var (
	hundred = decimal.NewFromInt(100)
	// maxAmount keeps the sum of a great many amounts within 64 bits.
	maxAmount = decimal.New(1, 14)
)

// number reads a decimal that has passed its schema. "" is 0.
func number(text string) decimal.Decimal { return decimal.RequireFromString(cmp.Or(text, "0")) }

// minor rounds an amount to a currency's minor units, halves away from zero.
func minor(amount decimal.Decimal, code string) decimal.Decimal {
	return amount.Shift(int32(currency.Decimals(code))).Round(0)
}

// formatMinor returns minor units as whole ones, with every decimal that the currency has.
func formatMinor(minor int64, code string) string {
	places := int32(currency.Decimals(code))
	return decimal.New(minor, -places).StringFixed(places)
}

// gross is what a line would cost without its discount, before rounding.
func (l Line) gross() decimal.Decimal { return number(l.Quantity).Mul(number(l.UnitPrice)) }

// sumLines sets each line's net amount and sums them as EN 16931 does: each line is
// rounded, and then the tax on the sum of each rate's lines.
func sumLines(lines []Line, code string) (t totals, err error) {
	var problems []fault.FieldError
	size, byRate := decimal.Zero, map[string]int64{}
	for i := range lines {
		l := &lines[i]
		problems = append(problems, l.check(fmt.Sprintf("lines[%d].", i))...)
		net := minor(l.gross().Mul(hundred.Sub(number(l.DiscountPercent))).Shift(-2), code)
		if size = size.Add(minor(l.gross(), code).Abs()); size.GreaterThan(maxAmount) {
			return t, fault.InvalidFields(fault.Field("lines", "must come to at most %s minor units", maxAmount))
		}
		l.NetCents = net.IntPart()
		byRate[number(l.TaxPercent).String()] += l.NetCents
	}
	if problems != nil {
		return t, fault.InvalidFields(problems...)
	}
	for _, rate := range slices.SortedFunc(maps.Keys(byRate), func(a, b string) int { return number(a).Cmp(number(b)) }) {
		tax := Tax{rate, byRate[rate], decimal.NewFromInt(byRate[rate]).Mul(number(rate)).Shift(-2).Round(0).IntPart()}
		t.net, t.tax, t.taxes = t.net+tax.NetCents, t.tax+tax.TaxCents, append(t.taxes, tax)
	}
	return t, nil
}

func (l Line) check(path string) (problems []fault.FieldError) {
	if strings.TrimSpace(l.Description) == "" {
		problems = append(problems, fault.Field(path+"description", "is required"))
	}
	if l.UnitPrice == "" {
		problems = append(problems, fault.Field(path+"unit_price", "is required"))
	}
	return slices.Concat(problems, checkPercent(path+"discount_percent", l.DiscountPercent), checkPercent(path+"tax_percent", l.TaxPercent))
}

func checkPercent(path, text string) []fault.FieldError {
	if n := number(text); n.IsNegative() || n.GreaterThan(hundred) {
		return []fault.FieldError{fault.Field(path, "must be from 0 to 100")}
	}
	return nil
}

// fillLines gives each line what it leaves out: from its product, unless the record had that before.
func fillLines(ctx context.Context, tx *handler.Tx, lines, before []Line, code string) error {
	for i := range lines {
		l, path := &lines[i], fmt.Sprintf("lines[%d].", i)
		isKnown := slices.ContainsFunc(before, func(had Line) bool { return had.ProductID == l.ProductID })
		if l.ProductID != "" && (!isKnown || l.UnitPrice == "" || l.Description == "" || l.TaxPercent == "") {
			p, err := read[Product](ctx, tx, "products", l.ProductID)
			switch {
			case errors.Is(err, fault.ResourceNotFound):
				return fault.InvalidFields(fault.Field(path+"product_id", "must be the id of a product in this workspace"))
			case err != nil:
				return err
			case l.UnitPrice == "" && p.Currency != code:
				return fault.InvalidFields(fault.Field(path+"unit_price", "is required, since the product's is in %s", p.Currency))
			}
			l.Description, l.UnitPrice, l.TaxPercent = cmp.Or(l.Description, p.Name), cmp.Or(l.UnitPrice, p.UnitPrice), cmp.Or(l.TaxPercent, p.TaxPercent)
		}
		l.Quantity, l.TaxPercent = cmp.Or(l.Quantity, "1"), cmp.Or(l.TaxPercent, "0")
	}
	return nil
}

// read returns a live record that the caller may get, as a T.
func read[T any](ctx context.Context, tx *handler.Tx, kind, id string) (value T, err error) {
	if err := tx.Permit(kind + ".get"); err != nil {
		return value, err
	}
	r, err := record.Within(tx).Kind(kind).Get(ctx, tx.DB.Handle, id)
	if err != nil {
		return value, err
	}
	return record.As[T](r)
}
