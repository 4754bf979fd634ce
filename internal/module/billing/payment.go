package billing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Payment is money received for an invoice.
type Payment struct {
	Title       string `json:"title" is:"max=500" record:"search" doc:"Default: the invoice's number."`
	InvoiceID   string `json:"invoice_id" is:"required,max=100" record:"ref=invoices" doc:"An invoice that has been issued."`
	AmountCents int64  `json:"amount_cents" is:"required,format=money,min=1,max=100000000000000" doc:"In minor units of the invoice's currency, and at most what is due."`
	Currency    string `json:"currency" is:"max=3" record:"currency" doc:"The invoice's."`
	PaidOn      string `json:"paid_on" is:"format=date" doc:"Default: today."`
	Method      string `json:"method" is:"max=100" doc:"How it was paid, such as transfer or card."`
	Reference   string `json:"reference" is:"max=500" record:"search" doc:"The bank's or the payer's reference."`
}

// Payments declares the kind. However one is made, changed, deleted or undone, its invoice follows.
func Payments() *record.Kind {
	return record.Declare(record.Spec{
		Name: "payments", Noun: "payment", Prefix: "pay", Module: op.Billing, About: "money received for an invoice",
		Example: `{"title":"Deposit","invoice_id":"inv_01jf3m8x5e9v7q2r4t6y8b0c1d","amount_cents":50000}`,
	}, record.Rules[Payment]{Complete: completePayment, Guard: refuseOverpayment, Then: applyToInvoices})
}

func completePayment(ctx context.Context, e record.Edit[Payment]) error {
	p := e.After
	invoice, err := lockInvoice(ctx, e.Tx, p.InvoiceID, 0)
	if errors.Is(err, fault.ResourceNotFound) {
		return nil // as the engine says
	} else if err = cmp.Or(err, e.Tx.Permit("invoices.get")); err != nil {
		return err
	} else if e.Gives("currency") && p.Currency != invoice.Currency {
		return fault.InvalidFields(fault.Field("currency", "must be the invoice's, which is %s", invoice.Currency))
	}
	p.Title, p.Currency, p.PaidOn = cmp.Or(p.Title, "Payment of "+invoice.Number), invoice.Currency, cmp.Or(p.PaidOn, today(e.Tx.Request).Format(time.DateOnly))
	return nil
}

func today(r *handler.Request) time.Time { return r.Now.In(r.Caller.Workspace.Zone()) }

func refuseOverpayment(ctx context.Context, e record.Edit[Payment]) error {
	if e.After == nil {
		return nil
	}
	invoice, err := lockInvoice(ctx, e.Tx, e.After.InvoiceID, 0)
	more := e.After.AmountCents
	if e.Before != nil && e.Before.InvoiceID == e.After.InvoiceID {
		more -= e.Before.AmountCents
	}
	switch {
	case err != nil || more <= 0:
		return err
	case invoice.Status == draft:
		return fault.Exists(e.After.InvoiceID, "The invoice is still a draft.").WithRemediation("Issue it with invoices.issue, then record the payment.")
	case more > invoice.DueCents:
		return fault.Exists(e.After.InvoiceID, "That is more than is due. Invoice %s has the status %s, with %s %s left to pay.",
			invoice.Number, invoice.Status, formatMinor(invoice.DueCents, invoice.Currency), invoice.Currency).
			WithRemediation("Send an amount_cents of at most %d, or look for a payment that was recorded twice.", invoice.DueCents+e.After.AmountCents-more)
	}
	return nil
}

// applyToInvoices brings the invoices of a payment that has changed into line with it.
func applyToInvoices(ctx context.Context, e record.Edit[Payment]) error {
	changes := map[string]int64{}
	if e.Before != nil {
		changes[e.Before.InvoiceID] -= e.Before.AmountCents
	}
	if e.After != nil {
		changes[e.After.InvoiceID] += e.After.AmountCents
	}
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		invoice, err := lockInvoice(ctx, e.Tx, id, 0)
		if invoice.PaidCents += changes[id]; err == nil && changes[id] != 0 {
			err = invoice.updateBalance(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
