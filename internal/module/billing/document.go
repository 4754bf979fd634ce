package billing

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A document is an invoice, a credit note or a quote as it is printed or sent.
type document struct {
	Invoice
	// heading says which, and corrects is the number of the invoice that a credit note is for.
	heading, corrects string
	validUntil        string
	logo              []byte
}

// loadDocument reads one. Until it is issued, it names the seller and the buyer as they now are.
func loadDocument(ctx context.Context, r *handler.Request, kind, id string) (d document, err error) {
	k := record.Of(r).Kind(kind)
	stored, err := k.Get(ctx, r.DB, id)
	if err != nil {
		return d, err
	} else if d.Invoice, err = record.As[Invoice](stored); err != nil {
		return d, err
	}
	switch d.heading = "Invoice"; {
	case kind == "quotes":
		d.heading, d.validUntil, d.IssueDate = "Quote", stored.Text("valid_until"), today(r).Format(time.DateOnly)
	case d.Status == draft:
		d.heading = "Draft invoice"
	case d.Type == creditNote:
		corrected, err := k.Get(ctx, r.DB, d.CreditsID)
		if err != nil {
			return d, err
		}
		d.heading, d.corrects = "Credit note", corrected.Text("number")
	}
	if d.Number == "" {
		if d.Buyer, err = buyerOf(ctx, r, r.DB, d.CompanyID, d.ContactID); err != nil {
			return d, err
		} else if d.Seller, err = profileSetting.Load(ctx, r.DB); err != nil {
			return d, err
		}
		d.Buyer.TaxID, d.Seller = d.BuyerTaxID, cmp.Or(d.Seller, new(Profile))
	}
	d.logo, err = logoSetting(d.Seller.Logo).Load(ctx, r.DB)
	return d, err
}

func (d document) name() string { return strings.TrimSpace(d.heading + " " + d.Number) }

// render returns the document as a file in a format.
func (d document) render(format string) (name, mime string, data []byte, err error) {
	name = strings.NewReplacer("/", "-", `\`, "-").Replace(d.name())
	if format == "ubl" {
		data, err = d.ubl()
		return name + ".xml", "application/xml", data, err
	}
	data, err = d.pdf()
	return name + ".pdf", "application/pdf", data, err
}

func documentOp(kind, prefix string) *op.Operation {
	type input struct {
		record.Identity
		Format string `json:"format" is:"enum=pdf|ubl,default=pdf" doc:"A page for people, or an EN 16931 e-invoice for programs, which only an issued invoice has."`
	}
	return handler.Query(op.Spec{
		ID: kind + ".document", Route: "GET /v1/" + kind + "/{id}/document", Scope: op.Billing.Read(), Shows: kind + ".get",
		Summary: "Download the document of one of the " + kind + ".", Example: `{"id":"` + prefix + `_01jf3m8x5e9v7q2r4t6y8b0c1d"}`,
		Streams: []string{"application/pdf", "application/xml"}, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.MissingDependency},
	}, func(ctx context.Context, r *handler.Request, in input) (*op.Stream, error) {
		d, err := loadDocument(ctx, r, kind, in.ID)
		if err != nil {
			return nil, err
		}
		name, mime, data, err := d.render(in.Format)
		return &op.Stream{Name: name, MIME: mime, Size: int64(len(data)), Content: io.NopCloser(bytes.NewReader(data))}, err
	})
}

type sendInput struct {
	record.Identity
	To      []string `json:"to" is:"format=email,max=100,itemmax=320" doc:"Default: the address of the invoice's contact."`
	Subject string   `json:"subject" is:"max=500" doc:"Default: its number and your name."`
	Body    string   `json:"body" is:"format=text,max=200000" doc:"The text, in Markdown. Default: its amount and when it is due."`
	UBL     bool     `json:"ubl" doc:"Attach the e-invoice as well as the PDF."`
}

// An invoiceMail is an invoice's mail, whose files have been received but not yet added.
type invoiceMail struct {
	sendInput
	files []file.File
}

func sendOp(files *file.Store) *op.Operation {
	type sent struct {
		MailID  string   `json:"mail_id" doc:"What mail.get takes."`
		To      []string `json:"to"`
		FileIDs []string `json:"file_ids" doc:"What was attached, which the invoice now has too."`
	}
	return handler.Staged(op.Spec{
		ID: "invoices.send", Outward: true, Route: "POST /v1/invoices/{id}/send", Status: http.StatusAccepted, Scope: op.Billing.Write(), Shows: "invoices.get",
		Summary: "Mail an issued invoice to its customer, as a PDF.", Example: `{"id":"inv_01jf3m8x5e9v7q2r4t6y8b0c1d","to":["ana@example.com"]}`,
		Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.MissingDependency},
	}, func(ctx context.Context, r *handler.Request, in sendInput) (invoiceMail, error) {
		return prepareMail(ctx, r, files, in)
	}, func(ctx context.Context, tx *handler.Tx, e invoiceMail) (sent, error) {
		s := sent{To: e.To}
		for _, f := range e.files {
			if err := files.Add(ctx, tx, &f); err != nil {
				return s, err
			} else if err := files.Link(ctx, tx, f.ID, e.ID); err != nil {
				return s, err
			}
			s.FileIDs = append(s.FileIDs, f.ID)
		}
		mail, err := tx.Call(ctx, "mail.send", schema.Args{
			"to": schema.Marshal(e.To), "subject": schema.Marshal(e.Subject), "body": schema.Marshal(e.Body),
			"attachments": schema.Marshal(s.FileIDs), "record_id": schema.Marshal(e.ID),
		}.JSON())
		s.MailID = gjson.GetBytes(mail.Data, "id").Str
		return s, err
	})
}

func prepareMail(ctx context.Context, r *handler.Request, files *file.Store, in sendInput) (e invoiceMail, err error) {
	d, err := loadDocument(ctx, r, "invoices", in.ID)
	if err = cmp.Or(r.Permit("mail.send"), r.Permit("files.download"), err); err != nil {
		return e, err
	} else if d.Status == draft || d.Status == void {
		return e, fault.Exists(in.ID, "The invoice has the status %s.", d.Status).WithRemediation("Send one that has been issued with invoices.issue.")
	}
	if e.sendInput = in; in.To == nil {
		if e.To = []string{d.Buyer.Email}; d.Buyer.Email == "" {
			return e, fault.InvalidFields(fault.Field("to", "is required, since the invoice was issued to no contact with an email address"))
		}
	}
	usual := fmt.Sprintf("%s for %s is attached.", d.name(), d.money(max(d.TotalCents, -d.TotalCents)))
	if d.DueCents > 0 {
		usual += fmt.Sprintf(" Please pay %s by %s.", d.money(d.DueCents), longDate(d.DueDate))
	}
	e.Subject, e.Body = cmp.Or(in.Subject, fmt.Sprintf("%s from %.400s", d.name(), d.Seller.Name)), cmp.Or(in.Body, usual)
	formats := []string{"pdf"}
	if in.UBL {
		formats = append(formats, "ubl")
	}
	for _, format := range formats {
		name, _, data, err := d.render(format)
		if err != nil {
			return e, err
		}
		f, err := files.Stage(ctx, r, name, bytes.NewReader(data))
		if err != nil {
			return e, err
		}
		e.files = append(e.files, f)
	}
	return e, nil
}
