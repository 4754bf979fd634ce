package support

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Message is a public reply, an internal note or a customer's message on a ticket. What was said
// stays said: it goes only when its ticket is purged.
type Message struct {
	ID        string    `json:"id"`
	TicketID  string    `json:"ticket_id"`
	Type      string    `json:"type" is:"enum=reply|note|customer" doc:"A reply is for the customer, and a note is internal."`
	Body      string    `json:"body" is:"format=text"`
	AccountID string    `json:"account_id" doc:"Who wrote it, or received it from the customer."`
	From      string    `json:"from,omitempty" doc:"The address that a customer's message came from."`
	MessageID string    `json:"message_id,omitempty" doc:"That of its mail, if it came or went as one."`
	CreatedAt time.Time `json:"created_at"`
}

// The events of a ticket's messages.
const (
	replied  = "replied"
	noted    = "noted"
	received = "received"
)

// Operations returns what the module does beyond the engine's own operations.
func Operations(e *record.Engine, files *file.Store) []*op.Operation {
	tickets := e.Kind("tickets")
	return []*op.Operation{replyOp(tickets), noteOp(tickets), messagesOp(tickets), inbox{tickets, e.Kind("contacts"), files}.receiveOp()}
}

type postInput struct {
	record.Identity
	Body string `json:"body" is:"required,format=text,max=50000" doc:"The message."`
}

func postSpec(tickets *record.Kind, verb, summary string) op.Spec {
	return op.Spec{
		ID: tickets.Op(verb), Summary: summary,
		Route: "POST /v1/tickets/{id}/" + verb, Status: http.StatusCreated, Scope: op.Support.Write(),
		Example: `{"id":"` + tickets.ExampleID() + `","body":"The password has been reset."}`,
		Errors:  []fault.Code{fault.ResourceNotFound},
	}
}

func (in postInput) message(tx *handler.Tx, typ string) Message {
	return Message{ID: ids.New("msg"), TicketID: in.ID, Type: typ, Body: in.Body, AccountID: tx.Caller.AccountID, CreatedAt: tx.Now}
}

func noteOp(tickets *record.Kind) *op.Operation {
	spec := postSpec(tickets, "note", "Add an internal note, not meant for the customer, to a ticket.")
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in postInput) (Message, error) {
		m := in.message(tx, "note")
		if _, err := tickets.In(tx).GetForUpdate(ctx, in.ID, 0); err != nil {
			return m, err
		}
		return m, m.store(ctx, tx, noted)
	})
}

func replyOp(tickets *record.Kind) *op.Operation {
	type input struct {
		postInput
		Send        bool     `json:"send" doc:"Also mail it to the ticket's contact."`
		Attachments []string `json:"attachments" is:"max=50,itemmax=100,ref=files" doc:"Stored files to mail with it."`
	}
	spec := postSpec(tickets, "reply", "Add a public reply, meant for the customer, to a ticket.")
	spec.Everyday, spec.Outward, spec.Errors = true, true, append(spec.Errors, fault.Conflict, fault.MissingDependency)
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in input) (Message, error) {
		w, m := tickets.In(tx).Implicit(), in.message(tx, "reply")
		if in.Attachments != nil && !in.Send {
			return m, fault.InvalidFields(fault.Field("attachments", "needs send; files.attach adds a file to the ticket itself"))
		}
		ticket, err := w.GetForUpdate(ctx, in.ID, 0)
		if err == nil && in.Send {
			m.MessageID, err = mailToContact(ctx, tx, ticket, in.Body, in.Attachments)
		}
		if err != nil {
			return m, err
		}
		if err := m.store(ctx, tx, replied); err != nil || string(ticket.Value("first_response_at")) != "null" {
			return m, err
		}
		_, err = w.Update(ctx, ticket, record.ArgsOf(Ticket{FirstResponseAt: &tx.Now}))
		return m, err
	})
}

func (m Message) store(ctx context.Context, tx *handler.Tx, event string) error {
	tx.Record(handler.Change{Type: "ticket." + event, SubjectID: m.TicketID, Guard: "tickets.messages", After: schema.Marshal(m)})
	err := tx.DB.Exec(ctx, `INSERT INTO ticket_messages (workspace_id, ticket_id, id, type, body, account_id, created_at, sender, message_id)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?)`, m.TicketID, m.ID, m.Type, m.Body, m.AccountID, m.CreatedAt, db.Null(&m.From), db.Null(&m.MessageID))
	if err != nil {
		return err
	}
	return search.PutPart(ctx, tx.DB, m.TicketID, m.ID, m.Body)
}

// IndexMessages makes findable the messages of a release that did not index them.
func IndexMessages(ctx context.Context, d *db.DB) error {
	const unindexed = `FROM ticket_messages m WHERE NOT EXISTS (SELECT 1 FROM texts WHERE texts.workspace_id = m.workspace_id AND texts.id = m.ticket_id || '/' || m.id)`
	workspaces, err := db.All(ctx, d.Global(), db.Column[string], `SELECT DISTINCT workspace_id `+unindexed)
	for _, workspace := range workspaces {
		for last, more := (Message{}), true; more && err == nil; {
			err = d.Write(ctx, workspace, func(tx *db.Tx) error {
				messages, err := db.All(ctx, tx.Handle, scanMessage, `SELECT `+messageColumns+` `+unindexed+`
					AND workspace_id = :workspace AND (ticket_id, id) > (?, ?) ORDER BY ticket_id, id LIMIT 200`+tx.ForShare(), last.TicketID, last.ID)
				for _, m := range messages {
					err = errors.Join(err, search.PutPart(ctx, tx, m.TicketID, m.ID, m.Body))
					tx.AfterCommit(func() { last = m })
				}
				more = len(messages) > 0
				return err
			})
		}
	}
	return err
}

const messageColumns = `id, ticket_id, type, body, account_id, created_at, sender, message_id`

func scanMessage(row db.Scanner) (m Message, err error) {
	err = row.Scan(&m.ID, &m.TicketID, &m.Type, &m.Body, &m.AccountID, &m.CreatedAt, db.Null(&m.From), db.Null(&m.MessageID))
	return m, err
}

type messagesInput struct {
	record.Identity
	Type string `json:"type" is:"enum=reply|note|customer" doc:"Only messages of this type."`
	handler.Paging
}

func messagesOp(tickets *record.Kind) *op.Operation {
	return handler.Query(op.Spec{
		ID: tickets.Op("messages"), Summary: "List a ticket's replies and notes, newest first.",
		Route: "GET /v1/tickets/{id}/messages", Scope: op.Support.Read(), Shows: tickets.Op("get"),
		Example: `{"id":"` + tickets.ExampleID() + `"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in messagesInput) (page op.Page[Message], err error) {
		if _, err := tickets.For(r).Get(ctx, r.DB, in.ID); err != nil {
			return page, err
		}
		listing := handler.Listing[Message]{
			Select: `SELECT ` + messageColumns + ` FROM ticket_messages WHERE workspace_id = :workspace AND ticket_id = ?`,
			Args:   []any{in.ID},
			Scan:   scanMessage,
			ID:     func(m Message) string { return m.ID },
		}
		if in.Type != "" {
			listing.Where(`type = ?`, in.Type)
		}
		return handler.List(ctx, r.DB, in.Paging, listing)
	})
}
