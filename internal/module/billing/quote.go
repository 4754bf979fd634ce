package billing

import (
	"cmp"
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Quote is an offer to a customer.
type Quote struct {
	Title      string `json:"title" is:"max=500" record:"search" doc:"What it is for."`
	Status     string `json:"status" is:"enum=draft|sent|accepted|declined,default=draft" doc:"An invoice can start from one that is accepted."`
	CompanyID  string `json:"company_id" is:"max=100" record:"ref=companies" doc:"The customer, if that is a company."`
	ContactID  string `json:"contact_id" is:"max=100" record:"ref=contacts" doc:"The customer, or the person at the company."`
	DealID     string `json:"deal_id" is:"max=100" record:"ref=deals" doc:"The deal. A new one takes from it the customer, the currency and a line, where it has none."`
	Currency   string `json:"currency" is:"max=3" record:"currency" doc:"ISO 4217 code. Default: the workspace's."`
	Lines      []Line `json:"lines" is:"max=2000" doc:"What is charged for. An update gives all of them."`
	Notes      string `json:"notes" is:"format=text,max=10000" record:"search" doc:"Printed under the lines."`
	ValidUntil string `json:"valid_until" is:"format=date" doc:"The last day on which it can be accepted."`

	NetCents   int64 `json:"net_cents" is:"format=money" record:"readonly" doc:"Before tax."`
	TaxCents   int64 `json:"tax_cents" is:"format=money" record:"readonly" doc:"The sum of taxes."`
	TotalCents int64 `json:"total_cents" is:"format=money" record:"readonly" doc:"With tax."`
	Taxes      []Tax `json:"taxes" record:"readonly" doc:"The tax at each rate."`
}

const exampleLines = `"lines":[{"description":"Design","quantity":"10","unit_price":"120.00","tax_percent":"20"}]`

// Quotes declares the kind.
func Quotes() *record.Kind {
	return record.Declare(record.Spec{
		Name: "quotes", Noun: "quote", Prefix: "quo", Module: op.Billing, About: "an offer to a customer, line by line",
		Example: `{"title":"New website",` + exampleLines + `}`,
	}, record.Rules[Quote]{Complete: completeQuote})
}

func (q *Quote) offer() offer {
	return offer{&q.Title, &q.CompanyID, &q.ContactID, &q.Currency, &q.Lines}
}

func completeQuote(ctx context.Context, e record.Edit[Quote]) error {
	q := e.After
	if e.Before == nil {
		if err := q.offer().startFromDeal(ctx, e.Tx, q.DealID, e.Gives("currency")); err != nil {
			return err
		}
	}
	t, err := q.offer().sum(ctx, e.Tx, cmp.Or(e.Before, new(Quote)).Lines)
	q.Title, q.NetCents, q.TaxCents, q.TotalCents, q.Taxes = cmp.Or(q.Title, "Quote"), t.net, t.tax, t.net+t.tax, t.taxes
	return err
}
