package support

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Message is a public reply or an internal note on a ticket. What was said
// stays said: it goes only when its ticket is purged.
type Message struct {
	ID        string    `json:"id"`
	TicketID  string    `json:"ticket_id"`
	Type      string    `json:"type" is:"enum=reply|note" doc:"A reply is for the customer; a note is internal."`
	Body      string    `json:"body" is:"format=text"`
	AccountID string    `json:"account_id" doc:"Who wrote it."`
	CreatedAt time.Time `json:"created_at"`
}

// The events of a ticket's messages.
const (
	replied = "replied"
	noted   = "noted"
)

// Operations returns what the module does beyond the engine's own operations.
func Operations(e *record.Engine) []*op.Operation {
	tickets := e.Kind("tickets")
	reply := postOp(tickets, "reply", replied, "Add a public reply, meant for the customer, to a ticket.")
	reply.Everyday = true
	note := postOp(tickets, "note", noted, "Add an internal note, not meant for the customer, to a ticket.")
	return []*op.Operation{reply, note, messagesOp(tickets)}
}

type postInput struct {
	record.Identity
	Body string `json:"body" is:"required,format=text,max=50000" doc:"The message."`
}

func postOp(tickets *record.Kind, verb, event, summary string) *op.Operation {
	return handler.Mutation(op.Spec{
		ID: tickets.Op(verb), Summary: summary,
		Route: "POST /v1/tickets/{id}/" + verb, Status: http.StatusCreated, Scope: op.Support.Write(),
		Example: `{"id":"` + tickets.ExampleID() + `","body":"The password has been reset."}`,
		Errors:  []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in postInput) (Message, error) {
		w := tickets.In(tx).Implicit()
		ticket, err := w.GetForUpdate(ctx, in.ID, 0)
		if err != nil {
			return Message{}, err
		}
		m := Message{ID: ids.New("msg"), TicketID: in.ID, Type: verb, Body: in.Body, AccountID: tx.Caller.AccountID, CreatedAt: tx.Now}
		if err := m.store(ctx, tx, event); err != nil || event != replied || string(ticket.Value("first_response_at")) != "null" {
			return m, err
		}
		_, err = w.Update(ctx, ticket, record.ArgsOf(Ticket{FirstResponseAt: &tx.Now}))
		return m, err
	})
}

func (m Message) store(ctx context.Context, tx *handler.Tx, event string) error {
	tx.Record(handler.Change{Type: "ticket." + event, SubjectID: m.TicketID, Guard: "tickets.messages", After: schema.Marshal(m)})
	err := tx.DB.Exec(ctx, `INSERT INTO ticket_messages (workspace_id, ticket_id, id, type, body, account_id, created_at)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?)`, m.TicketID, m.ID, m.Type, m.Body, m.AccountID, m.CreatedAt)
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

const messageColumns = `id, ticket_id, type, body, account_id, created_at`

func scanMessage(row db.Scanner) (m Message, err error) {
	err = row.Scan(&m.ID, &m.TicketID, &m.Type, &m.Body, &m.AccountID, &m.CreatedAt)
	return m, err
}

type messagesInput struct {
	record.Identity
	Type string `json:"type" is:"enum=reply|note" doc:"Only messages of this type."`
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
