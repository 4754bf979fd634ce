package support

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/eml"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The lengths of a ticket's subject and of a message.
const maxSubject, maxBody = 500, 50_000

// An inbox turns customers' messages into tickets.
type inbox struct {
	tickets, contacts *record.Kind
	files             *file.Store
}

type receiveInput struct {
	From        string   `json:"from" is:"max=600" doc:"The customer's address, with any name: Ana Ruiz <ana@example.com>."`
	Name        string   `json:"name" is:"max=500" doc:"The customer's name, for a new contact."`
	Subject     string   `json:"subject" is:"max=5000" doc:"The subject, for a new ticket."`
	Body        string   `json:"body" is:"format=text" doc:"The message."`
	MessageID   string   `json:"message_id" is:"max=500" doc:"Its Message-ID, by which a second copy is known."`
	InReplyTo   string   `json:"in_reply_to" is:"max=500" doc:"The Message-ID that it answers."`
	References  []string `json:"references" is:"max=200,itemmax=500" doc:"The Message-IDs of its thread."`
	Attachments []string `json:"attachments" is:"max=100,itemmax=100,ref=files" doc:"The ids of files that you have uploaded for it."`
	EML         string   `json:"eml" is:"format=text" doc:"In place of those: the whole mail as it was received."`
	FileID      string   `json:"file_id" is:"max=100,ref=files" doc:"In place of those: a stored .eml file, which may be large or in any encoding."`
}

// A Receipt says what became of a customer's message.
type Receipt struct {
	Outcome   string   `json:"outcome" is:"enum=created|added|duplicate|ignored" doc:"It began a ticket, was added to one, had been received before, or is an automatic reply."`
	TicketID  string   `json:"ticket_id,omitempty"`
	ContactID string   `json:"contact_id,omitempty"`
	FileIDs   []string `json:"file_ids,omitempty" doc:"Its attachments, which the ticket now has."`
}

// A stagedMessage is a message whose attachments have been received, but not yet added.
type stagedMessage struct {
	*eml.Message
	received []file.File
	uploaded []string
}

func (b inbox) receiveOp() *op.Operation {
	return handler.Staged(op.Spec{
		ID: "tickets.receive", Route: "POST /v1/tickets/receive", Scope: op.Support.Write(),
		Summary: "Take in a customer's message, as fields or as a raw mail.",
		Description: "It goes to the ticket that its headers name, which is reopened, or else begins one for the sender's contact, which is made if need be. " +
			"Automatic replies and second copies are ignored.",
		Example: `{"from": "Ana Ruiz <ana@example.com>", "subject": "Cannot sign in", "body": "It says that my account is locked."}`,
		Errors:  []fault.Code{fault.NotFound, fault.Conflict, fault.LimitExceeded},
	}, b.stage, b.commit)
}

func (b inbox) stage(ctx context.Context, r *handler.Request, in receiveInput) (a stagedMessage, err error) {
	if a.Message, err = b.read(ctx, r, in); err != nil {
		return a, err
	}
	for _, warning := range a.Warnings {
		r.Warnf("%s", warning)
	}
	if a.uploaded = in.Attachments; a.IsAutomatic() {
		return a, nil
	}
	if len(a.From) == 0 || a.From[0].Email == "" {
		return a, fault.InvalidFields(fault.Field("from", "must hold the sender's address, such as ana@example.com"))
	}
	if utf8.RuneCountInString(a.Text) > maxBody {
		r.Warnf("The message is over %d characters. The ticket has its start, and all of it as message.txt.", maxBody)
		a.Attachments, a.Text = append(a.Attachments, eml.Attachment{Name: "message.txt", Content: []byte(a.Text)}), cut(a.Text, maxBody)
	}
	for _, attachment := range a.Attachments {
		if err := r.Permit("files.upload"); err != nil {
			return a, err
		}
		f, err := b.files.Stage(ctx, r, attachment.Name, bytes.NewReader(attachment.Content))
		if err != nil {
			return a, err
		}
		a.received = append(a.received, f)
	}
	return a, nil
}

// read returns the message in whichever form it was given.
func (b inbox) read(ctx context.Context, r *handler.Request, in receiveInput) (*eml.Message, error) {
	field, raw := "eml", io.Reader(strings.NewReader(in.EML))
	switch asFields := in.From+in.Subject+in.Body != ""; {
	case in.EML == "" && in.FileID == "":
		m := &eml.Message{Subject: in.Subject, Text: in.Body, MessageID: in.MessageID, References: append(in.References, in.InReplyTo)}
		if from, err := mail.ParseAddress(in.From); err == nil {
			m.From = []eml.Address{{Name: cmp.Or(in.Name, from.Name), Email: from.Address}}
		}
		return m, nil
	case asFields || in.EML != "" && in.FileID != "":
		return nil, fault.InvalidFields(fault.Field(field, "must come alone: give eml, or file_id, or from with subject and body"))
	case in.FileID != "":
		f, err := b.files.Get(ctx, r, r.DB, in.FileID)
		if err != nil {
			return nil, err
		}
		content, err := b.files.Open(ctx, f)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		field, raw = "file_id", content
	}
	digest := sha256.New()
	m, err := eml.Read(io.TeeReader(raw, digest))
	if errors.Is(err, eml.ErrNotMail) || errors.Is(err, eml.ErrTooLarge) {
		return nil, fault.InvalidFields(fault.Field(field, "%v", err))
	} else if err != nil {
		return nil, err
	}
	m.MessageID = cmp.Or(m.MessageID, hex.EncodeToString(digest.Sum(nil)))
	return m, nil
}

func (b inbox) commit(ctx context.Context, tx *handler.Tx, a stagedMessage) (receipt Receipt, err error) {
	if a.IsAutomatic() {
		return Receipt{Outcome: "ignored"}, nil
	}
	if err := tx.DB.Lock(ctx, "tickets.receive"); err != nil {
		return receipt, err
	}
	m := Message{ID: ids.New("msg"), Type: "customer", Body: a.Text, From: a.From[0].Email, MessageID: bareID(a.MessageID), AccountID: tx.Caller.AccountID, CreatedAt: tx.Now}
	if receipt.TicketID, err = ticketWith(ctx, tx, m.MessageID); err != nil || receipt.TicketID != "" {
		for _, f := range a.received {
			tx.DB.AfterCommit(func() { b.files.Discard(ctx, f) })
		}
		receipt.Outcome = "duplicate"
		return receipt, err
	}
	ticket, err := b.reopen(ctx, tx, a)
	if receipt.Outcome = "added"; err == nil && ticket == nil {
		ticket, err = b.createTicket(ctx, tx, a)
		receipt.Outcome = "created"
	}
	if err != nil {
		return receipt, err
	}
	m.TicketID, receipt.TicketID, receipt.ContactID = ticket.ID(), ticket.ID(), gjson.ParseBytes(ticket.Value("contact_id")).Str
	if receipt.FileIDs, err = b.attach(ctx, tx, a, ticket.ID()); err != nil {
		return receipt, err
	}
	return receipt, m.store(ctx, tx, received)
}

// bareID returns a Message-ID as it is stored, with only what a header may hold.
func bareID(id string) string {
	return cut(strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || r == '<' || r == '>' {
			return -1
		}
		return r
	}, id), 490)
}

// ticketWith returns the id of the ticket that has the mail with a Message-ID, or "".
func ticketWith(ctx context.Context, tx *handler.Tx, messageID string) (id string, err error) {
	err = tx.DB.Row(ctx, `SELECT max(ticket_id) FROM ticket_messages WHERE workspace_id = :workspace AND message_id = ?`, messageID).Scan(db.Null(&id))
	return id, err
}

// reopen returns the live ticket that a message answers, made open, or nil if there is none.
func (b inbox) reopen(ctx context.Context, tx *handler.Tx, a stagedMessage) (*record.Record, error) {
	w := b.tickets.In(tx)
	for _, answered := range slices.Backward(slices.Concat(a.References, a.InReplyTo)) {
		id, err := ticketWith(ctx, tx, bareID(answered))
		if err != nil {
			return nil, err
		}
		if ticket, err := w.Find(ctx, id); err != nil {
			return nil, err
		} else if ticket != nil && !ticket.Deleted() {
			return w.Update(ctx, ticket, record.ArgsOf(Ticket{Status: "open"}))
		}
	}
	return nil, nil
}

func (b inbox) createTicket(ctx context.Context, tx *handler.Tx, a stagedMessage) (*record.Record, error) {
	from, w := a.From[0], b.contacts.In(tx)
	contact, err := w.Match(ctx, "email", from.Email)
	if err == nil && contact == nil {
		contact, _, err = w.Put(ctx, schema.Args{"email": schema.Marshal(from.Email), "name": schema.Marshal(cut(cmp.Or(strings.TrimSpace(from.Name), from.Email), 500))})
	}
	if err != nil {
		return nil, err
	}
	subject := cut(cmp.Or(strings.TrimSpace(a.Subject), "No subject"), maxSubject)
	return b.tickets.In(tx).Create(ctx, record.ArgsOf(Ticket{Subject: subject, ContactID: contact.ID()}))
}

func (b inbox) attach(ctx context.Context, tx *handler.Tx, a stagedMessage, ticket string) ([]string, error) {
	attached := slices.Clone(a.uploaded)
	for _, f := range a.received {
		if err := b.files.Add(ctx, tx, &f); err != nil {
			return nil, err
		}
		attached = append(attached, f.ID)
	}
	for _, id := range attached {
		if _, err := tx.Call(ctx, "files.attach", schema.Args{"id": schema.Marshal(id), "record_id": schema.Marshal(ticket)}.JSON()); err != nil {
			return nil, err
		}
	}
	return attached, nil
}
