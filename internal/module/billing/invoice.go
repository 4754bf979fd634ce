package billing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// An Invoice asks a customer to pay. Once it is issued, only payments, a void or a
// credit note change it, and only in what it says is still due.
type Invoice struct {
	Title          string `json:"title" is:"max=500" record:"search" doc:"What it is for."`
	Number         string `json:"number" record:"lasting,search" doc:"Given when it is issued."`
	Status         string `json:"status" is:"enum=draft|issued|part_paid|paid|credited|void,default=draft" record:"lasting,indexed" doc:"The filter overdue:eq:true finds those that are due and late."`
	CompanyID      string `json:"company_id" is:"max=100" record:"ref=companies" doc:"The customer, if that is a company."`
	ContactID      string `json:"contact_id" is:"max=100" record:"ref=contacts" doc:"The customer, or the person at the company."`
	DealID         string `json:"deal_id" is:"max=100" record:"ref=deals" doc:"The deal. A new one takes from it the customer, the currency and a line, where it has none."`
	Currency       string `json:"currency" is:"max=3" record:"currency" doc:"ISO 4217 code. Default: the workspace's."`
	Lines          []Line `json:"lines" is:"max=2000" doc:"What is charged for. An update gives all of them."`
	Notes          string `json:"notes" is:"format=text,max=10000" record:"search" doc:"Printed under the lines."`
	QuoteID        string `json:"quote_id" is:"max=100" record:"ref=quotes" doc:"An accepted quote. A new invoice takes from it all that it leaves out."`
	DueDate        string `json:"due_date" is:"format=date" doc:"Default: the profile's payment days after it is issued."`
	BuyerTaxID     string `json:"buyer_tax_id" is:"max=100" doc:"The customer's VAT or tax number."`
	BuyerReference string `json:"buyer_reference" is:"max=200" doc:"What the customer wants quoted, such as their order's number."`
	ZeroTaxReason  string `json:"zero_tax_reason" is:"enum=zero_rated|exempt|reverse_charge|export" doc:"Why lines have 0% tax. Default: zero_rated."`

	NetCents   int64 `json:"net_cents" is:"format=money" record:"readonly" doc:"Before tax."`
	TaxCents   int64 `json:"tax_cents" is:"format=money" record:"readonly" doc:"The sum of taxes."`
	TotalCents int64 `json:"total_cents" is:"format=money" record:"readonly" doc:"With tax."`
	Taxes      []Tax `json:"taxes" record:"readonly" doc:"The tax at each rate."`

	PaidCents     int64    `json:"paid_cents" is:"format=money" record:"lasting" doc:"The sum of its payments."`
	CreditedCents int64    `json:"credited_cents" is:"format=money" record:"lasting" doc:"What credit notes have taken off."`
	DueCents      int64    `json:"due_cents" is:"format=money" record:"lasting" doc:"What is left to pay."`
	Type          string   `json:"type" is:"enum=invoice|credit_note,default=invoice" record:"lasting" doc:"A credit note's amounts are negative."`
	CreditsID     string   `json:"credits_id" is:"max=100" record:"ref=invoices,lasting" doc:"The invoice that a credit note corrects."`
	IssueDate     string   `json:"issue_date" is:"format=date" record:"lasting" doc:"The day on which it was issued."`
	Seller        *Profile `json:"seller" record:"lasting" doc:"As it was on that day."`
	Buyer         *Party   `json:"buyer" record:"lasting" doc:"As it was on that day."`
}

// The statuses of an invoice. All but the first are also its events, except that part_paid is none.
const (
	draft    = "draft"
	issued   = "issued"
	partPaid = "part_paid"
	paid     = "paid"
	credited = "credited"
	void     = "void"
)

const creditNote = "credit_note"

// Invoices declares the kind.
func Invoices() *record.Kind {
	return record.Declare(record.Spec{
		Name: "invoices", Noun: "invoice", Prefix: "inv", Module: op.Billing, About: "a draft, until invoices.issue numbers and freezes it",
		Example:    `{"title":"New website",` + exampleLines + `}`,
		MoreEvents: []string{issued, paid, credited, "voided"},
		Flags: []record.Flag{{
			Name: "overdue",
			SQL: func(row, today string) string {
				return fmt.Sprintf(`%s.status <> 'draft' AND %[1]s.due_cents > 0 AND %[1]s.due_date < '%s'`, row, today)
			},
			Holds: func(r gjson.Result, today string) bool {
				return r.Get("status").Str != draft && r.Get("due_cents").Int() > 0 && r.Get("due_date").Str < today
			},
		}},
	}, record.Rules[Invoice]{Complete: completeInvoice, Guard: keepIssued})
}

func (v *Invoice) offer() offer {
	return offer{&v.Title, &v.CompanyID, &v.ContactID, &v.Currency, &v.Lines}
}

func completeInvoice(ctx context.Context, e record.Edit[Invoice]) error {
	v := e.After
	if e.Before != nil && e.Before.Status != draft {
		return nil // whatever was sent, the guard refuses
	}
	if e.Before == nil && v.Type != creditNote {
		if err := cmp.Or(v.startFromQuote(ctx, e), v.offer().startFromDeal(ctx, e.Tx, v.DealID, e.Gives("currency") || v.QuoteID != "")); err != nil {
			return err
		}
	}
	t, err := v.offer().sum(ctx, e.Tx, cmp.Or(e.Before, new(Invoice)).Lines)
	v.Title, v.NetCents, v.TaxCents, v.TotalCents, v.Taxes = cmp.Or(v.Title, "Invoice"), t.net, t.tax, t.net+t.tax, t.taxes
	v.DueCents = max(0, v.TotalCents)
	return err
}

func (v *Invoice) startFromQuote(ctx context.Context, e record.Edit[Invoice]) error {
	if v.QuoteID == "" {
		return nil
	}
	q, err := read[Quote](ctx, e.Tx, "quotes", v.QuoteID)
	switch {
	case errors.Is(err, fault.ResourceNotFound):
		return nil // as the engine says
	case err != nil:
		return err
	case q.Status != "accepted":
		return fault.InvalidFields(fault.Field("quote_id", "must name a quote whose status is accepted, and this one's is %s", q.Status))
	}
	v.DealID = cmp.Or(v.DealID, q.DealID)
	return v.offer().fillFrom(q.offer(), e.Gives("currency"))
}

// balance names the fields that payments and corrections change. No caller can write them.
var balance = []string{"status", "paid_cents", "credited_cents", "due_cents"}

// keepIssued refuses every other change to an invoice that has been issued.
func keepIssued(_ context.Context, e record.Edit[Invoice]) error {
	if e.Before == nil || e.Before.Status == draft {
		return nil
	}
	if e.After != nil && !slices.ContainsFunc(e.Changed(), func(path string) bool { return !slices.Contains(balance, path) }) {
		return nil
	}
	refusal := fault.Exists(e.ID, "Invoice %s has been issued, so it stays as it is, with its customer's name and address.", e.Before.Number)
	if e.Before.PaidCents != 0 { // and so cannot be voided
		return refusal.WithRemediation("Correct it with invoices.credit, and issue another.")
	}
	return refusal.WithRemediation("Cancel it with invoices.void, or correct it with invoices.credit, and issue another.")
}

// A lockedInvoice is an invoice that a transaction has locked.
type lockedInvoice struct {
	Invoice
	tx     *handler.Tx
	writer *record.Writer
	record *record.Record
}

// lockInvoice locks an invoice for changes that follow from the operation being called.
func lockInvoice(ctx context.Context, tx *handler.Tx, id string, ifVersion int64) (h lockedInvoice, err error) {
	h = lockedInvoice{tx: tx, writer: record.Within(tx).Kind("invoices").In(tx).Implicit()}
	if h.record, err = h.writer.GetForUpdate(ctx, id, ifVersion); err == nil {
		h.Invoice, err = record.As[Invoice](h.record)
	}
	return h, err
}

// save stores the invoice as it now is, and notes an event unless that is "".
func (h *lockedInvoice) save(ctx context.Context, event string) (err error) {
	before := h.record
	if h.record, err = h.writer.Update(ctx, before, record.ArgsOf(h.Invoice)); err == nil && event != "" {
		h.tx.Record(handler.Change{Type: "invoice." + event, SubjectID: before.ID(), Guard: "invoices.get", Before: before.JSON(), After: h.record.JSON()})
	}
	return err
}

// updateBalance stores what is due and the status that goes with it.
func (h *lockedInvoice) updateBalance(ctx context.Context) error {
	was, event := h.Status, ""
	switch h.DueCents = max(0, h.TotalCents-h.CreditedCents-h.PaidCents); {
	case h.CreditedCents >= h.TotalCents && h.CreditedCents > 0:
		h.Status = credited
	case h.DueCents == 0:
		h.Status = paid
	case h.PaidCents > 0:
		h.Status = partPaid
	default:
		h.Status = issued
	}
	if h.Status == paid && was != paid {
		event = paid
	}
	return h.save(ctx, event)
}
