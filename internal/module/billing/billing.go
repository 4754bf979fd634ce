// Package billing has products, quotes, invoices and payments. Each is a kind of
// record, whose rules compute the totals and keep an issued invoice as it is.
package billing

import (
	"cmp"
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// Operations returns what the module does beyond the engine's own operations.
func Operations(files *file.Store) []*op.Operation {
	return []*op.Operation{
		issueOp(), voidOp(), creditOp(), documentOp("invoices", "inv"), documentOp("quotes", "quo"), sendOp(files), profileOp(), setProfileOp(files),
	}
}

// A Product is something that is sold, with its usual price.
type Product struct {
	Name        string `json:"name" is:"required,max=500" record:"search" doc:"What a line calls it."`
	SKU         string `json:"sku" is:"max=100" record:"key,search" doc:"Its own number; unique."`
	Description string `json:"description" is:"format=text,max=5000" record:"search" doc:"Free text."`
	UnitPrice   string `json:"unit_price" is:"format=decimal" doc:"Before tax, in whole units, such as 19.99."`
	Currency    string `json:"currency" is:"max=3" record:"currency" doc:"ISO 4217 code. Default: the workspace's."`
	TaxPercent  string `json:"tax_percent" is:"format=decimal" doc:"Its rate of tax."`
}

// Products declares the kind.
func Products() *record.Kind {
	return record.Declare(record.Spec{
		Name: "products", Noun: "product", Prefix: "prod", Module: op.Billing, About: "something that is sold",
		Example: `{"name":"Consulting, per hour","sku":"HOUR","unit_price":"120.00","tax_percent":"20"}`,
	}, record.Rules[Product]{Complete: func(_ context.Context, e record.Edit[Product]) error {
		if problems := checkPercent("tax_percent", e.After.TaxPercent); problems != nil {
			return fault.InvalidFields(problems...)
		}
		return nil
	}})
}

// An offer is what a quote and an invoice have in common, as pointers into either.
type offer struct {
	title, companyID, contactID, currency *string
	lines                                 *[]Line
}

// startFromDeal gives a new offer what it leaves out.
func (o offer) startFromDeal(ctx context.Context, tx *handler.Tx, id string, hasCurrency bool) error {
	if id == "" || len(*o.lines) > 0 && *o.companyID+*o.contactID != "" {
		return nil
	}
	deal, err := read[struct {
		Name, Currency string
		AmountCents    *int64 `json:"amount_cents"`
		CompanyID      string `json:"company_id"`
		ContactID      string `json:"contact_id"`
	}](ctx, tx, "deals", id)
	if errors.Is(err, fault.ResourceNotFound) {
		return nil // as the engine says
	} else if err != nil {
		return err
	}
	from := offer{&deal.Name, &deal.CompanyID, &deal.ContactID, &deal.Currency, new([]Line)}
	if deal.AmountCents != nil {
		*from.lines = []Line{{Description: deal.Name, UnitPrice: formatMinor(*deal.AmountCents, deal.Currency)}}
	}
	return o.fillFrom(from, hasCurrency)
}

// fillFrom fills in from another offer. Amounts are never carried into another currency.
func (o offer) fillFrom(from offer, hasCurrency bool) error {
	if *o.title = cmp.Or(*o.title, *from.title); *o.companyID+*o.contactID == "" {
		*o.companyID, *o.contactID = *from.companyID, *from.contactID
	}
	if hasCurrency && *o.currency != *from.currency && len(*o.lines) == 0 && len(*from.lines) > 0 {
		return fault.InvalidFields(fault.Field("currency", "must be %s, which the amounts that it starts from are in, unless lines are given", *from.currency))
	}
	if !hasCurrency {
		*o.currency = *from.currency
	}
	if len(*o.lines) == 0 {
		*o.lines = *from.lines
	}
	return nil
}

// sum completes the lines, and adds them up.
func (o offer) sum(ctx context.Context, tx *handler.Tx, before []Line) (totals, error) {
	if err := fillLines(ctx, tx, *o.lines, before, *o.currency); err != nil {
		return totals{}, err
	}
	return sumLines(*o.lines, *o.currency)
}
