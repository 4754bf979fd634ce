package billing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/country"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const exampleInvoice = `{"id":"inv_01jf3m8x5e9v7q2r4t6y8b0c1d"}`

// invoiceWrite declares a write on one invoice, which answers with an invoice.
func invoiceWrite[In any](spec op.Spec, fn func(context.Context, *handler.Tx, In) (lockedInvoice, error)) *op.Operation {
	_, verb, _ := strings.Cut(spec.ID, ".")
	spec.Route, spec.Scope, spec.Example, spec.Destructive = "POST /v1/invoices/{id}/"+verb, op.Billing.Write(), exampleInvoice, true
	spec.Errors = []fault.Code{fault.ResourceNotFound, fault.VersionConflict, fault.Conflict}
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in In) (json.RawMessage, error) {
		invoice, err := fn(ctx, tx, in)
		if err != nil {
			return nil, err
		}
		return invoice.record.Show(tx), nil
	}).Reshape(nil, invoiceOutput())
}

var invoiceOutput = sync.OnceValue(func() *schema.Field { return Invoices().Output })

func issueOp() *op.Operation {
	return invoiceWrite(op.Spec{
		ID: "invoices.issue", Summary: "Give a draft the next number, and freeze it with the seller's and the buyer's details.",
		Description: "This cannot be undone. invoices.void and invoices.credit correct it.",
	}, func(ctx context.Context, tx *handler.Tx, in record.Target) (lockedInvoice, error) {
		v, err := lockInvoice(ctx, tx, in.ID, in.IfVersion)
		if err != nil {
			return v, err
		} else if err := v.checkDraft(in.ID); err != nil {
			return v, err
		}
		if v.Buyer, err = buyerOf(ctx, tx.Request, tx.DB.Handle, v.CompanyID, v.ContactID); err != nil {
			return v, err
		}
		if v.Buyer.TaxID = v.BuyerTaxID; country.Code(v.Buyer.Country) == "" {
			tx.Warnf("The customer has no country that Bureau knows, so the invoice has a PDF but no e-invoice.")
		}
		if err := v.issue(ctx); err != nil {
			return v, err
		}
		return v, v.updateBalance(ctx)
	})
}

func (v *Invoice) checkDraft(id string) error {
	switch {
	case v.Status != draft:
		return fault.Exists(id, "It has been issued already, as %s.", v.Number).WithRemediation("Use it as it is.")
	case len(v.Lines) == 0:
		return fault.Exists(id, "The invoice has no lines.").WithRemediation("Give it lines with invoices.update, then issue it.")
	case v.CompanyID+v.ContactID == "":
		return fault.Exists(id, "The invoice has no customer.").WithRemediation("Give it a company_id or a contact_id with invoices.update, then issue it.")
	case v.TotalCents < 0:
		return fault.Exists(id, "The invoice's total is below zero.").WithRemediation("To give money back, use invoices.credit on the invoice that charged it.")
	}
	return nil
}

// issue numbers a draft. The count rises in the same transaction, so a rollback leaves no gap.
func (h *lockedInvoice) issue(ctx context.Context) (err error) {
	if h.Seller, err = profileSetting.Load(ctx, h.tx.DB.Handle); err != nil {
		return err
	} else if h.Seller == nil {
		return fault.Newf(fault.Conflict, "This workspace has no billing profile, so the invoice would name no seller.").
			WithRemediation("Call billing.set_profile with your name, address, city, postal_code, country and tax_id, then issue it.")
	}
	last, err := countSetting.Lock(ctx, h.tx.DB)
	if err != nil {
		return err
	}
	day := today(h.tx.Request)
	h.Status, h.Number, h.IssueDate = issued, h.Seller.format(last+1, day), day.Format(time.DateOnly)
	if h.DueDate == "" && h.Type != creditNote {
		h.DueDate = day.AddDate(0, 0, h.Seller.PaymentDays).Format(time.DateOnly)
	}
	return cmp.Or(countSetting.Store(ctx, h.tx.DB, last+1), h.save(ctx, issued))
}

// buyerOf returns the details of a company, or else of a contact. Mail goes to the contact.
func buyerOf(ctx context.Context, r *handler.Request, h db.Handle, companyID, contactID string) (*Party, error) {
	buyer := new(Party)
	for _, id := range []string{contactID, companyID} {
		k := record.Of(r).KindOf(id)
		if k == nil {
			continue
		} else if err := r.Permit(k.Op("get")); err != nil {
			return nil, err
		}
		customer, err := k.Get(ctx, h, id)
		if errors.Is(err, fault.ResourceNotFound) {
			return nil, fault.Exists(id, "Its customer has been deleted.").WithRemediation("Restore the %s, or name another.", k.Noun)
		} else if err != nil {
			return nil, err
		}
		buyer = &Party{
			Name: customer.Name(), Address: customer.Text("address"), City: customer.Text("city"), PostalCode: customer.Text("postal_code"),
			Country: cmp.Or(country.Code(customer.Text("country")), customer.Text("country")), Email: cmp.Or(buyer.Email, customer.Text("email")),
		}
	}
	return buyer, nil
}

func voidOp() *op.Operation {
	return invoiceWrite(op.Spec{
		ID: "invoices.void", Summary: "Cancel an issued invoice that has no payment or credit note. It keeps its number.",
	}, func(ctx context.Context, tx *handler.Tx, in record.Target) (lockedInvoice, error) {
		v, err := lockInvoice(ctx, tx, in.ID, in.IfVersion)
		if err = cmp.Or(err, v.checkCorrectable(in.ID)); err != nil {
			return v, err
		} else if v.PaidCents+v.CreditedCents > 0 {
			return v, fault.Exists(in.ID, "Invoice %s has a payment or a credit note.", v.Number).WithRemediation("Correct it with invoices.credit, or delete a payment that was never made.")
		}
		v.Status, v.DueCents = void, 0
		return v, v.save(ctx, "voided")
	})
}

func (v *Invoice) checkCorrectable(id string) error {
	switch {
	case v.Status == draft:
		return fault.Exists(id, "The invoice is still a draft.").WithRemediation("Change it with invoices.update, or delete it.")
	case v.Status == void || v.Status == credited:
		return fault.Exists(id, "Invoice %s has the status %s already.", v.Number, v.Status).WithRemediation("Issue another invoice, if one is needed.")
	case v.Type == creditNote:
		return fault.Exists(id, "%s is a credit note.", v.Number).WithRemediation("To charge its amount after all, issue another invoice.")
	}
	return nil
}

func creditOp() *op.Operation {
	type input struct {
		record.Target
		Lines  []Line `json:"lines" is:"max=2000" doc:"What to give back, written as on an invoice. Default: all of its lines."`
		Reason string `json:"reason" is:"max=10000" doc:"Printed under the lines."`
	}
	return invoiceWrite(op.Spec{
		ID: "invoices.credit", Summary: "Issue a credit note for all or part of an invoice.",
		Description: "It answers with the credit note, which takes the next number and has negative amounts. What the invoice has due falls by as much.",
	}, func(ctx context.Context, tx *handler.Tx, in input) (lockedInvoice, error) {
		v, err := lockInvoice(ctx, tx, in.ID, in.IfVersion)
		if err = cmp.Or(err, v.checkCorrectable(in.ID), tx.Permit("invoices.get")); err != nil {
			return v, err
		}
		note, err := v.draftCredit(ctx, in.Lines, in.Reason)
		if left := v.TotalCents - v.CreditedCents; err == nil && (note.TotalCents >= 0 || -note.TotalCents > left) {
			err = fault.InvalidFields(fault.Field("lines", "must come to more than 0, and to at most the %s %s that have not been credited", formatMinor(left, v.Currency), v.Currency))
		}
		if err != nil {
			return note, err
		}
		before := v.record.JSON()
		if v.CreditedCents -= note.TotalCents; v.PaidCents > v.TotalCents-v.CreditedCents {
			tx.Warnf("The customer has now paid %s %s too much. Bureau does not refund it.", formatMinor(v.PaidCents-v.TotalCents+v.CreditedCents, v.Currency), v.Currency)
		}
		if err := note.issue(ctx); err != nil {
			return note, err
		} else if err := v.updateBalance(ctx); err != nil {
			return note, err
		}
		tx.Record(handler.Change{Type: "invoice." + credited, SubjectID: in.ID, Guard: "invoices.get", Before: before, After: v.record.JSON()})
		return note, nil
	})
}

// draftCredit makes the draft of a credit note for some lines, or for all of the invoice's.
func (h *lockedInvoice) draftCredit(ctx context.Context, lines []Line, reason string) (lockedInvoice, error) {
	if lines == nil {
		lines = slices.Clone(h.Lines)
		for i := range lines {
			lines[i].ProductID = "" // which may have gone since
		}
	}
	for i := range lines {
		lines[i].Quantity = number(cmp.Or(lines[i].Quantity, "1")).Neg().String()
	}
	note := Invoice{
		Title: "Credit for " + h.Number, Type: creditNote, CreditsID: h.record.ID(), Currency: h.Currency, Lines: lines, Notes: reason,
		Buyer: h.Buyer, BuyerTaxID: h.BuyerTaxID, BuyerReference: h.BuyerReference, ZeroTaxReason: h.ZeroTaxReason,
	}
	for from, to := range map[*string]*string{&h.CompanyID: &note.CompanyID, &h.ContactID: &note.ContactID} {
		if _, err := record.Within(h.tx).Find(ctx, h.tx.DB.Handle, *from); err == nil { // the customer may have been purged
			*to = *from
		}
	}
	made, err := h.writer.Create(ctx, record.ArgsOf(note))
	if err != nil {
		return lockedInvoice{}, err
	}
	return lockInvoice(ctx, h.tx, made.ID(), 0)
}
