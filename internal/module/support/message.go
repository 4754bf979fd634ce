package support

import (
	"context"
	"net/http"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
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
		if _, err := tickets.In(tx).GetForUpdate(ctx, in.ID, 0); err != nil {
			return Message{}, err
		}
		m := Message{ID: ids.New("msg"), TicketID: in.ID, Type: verb, Body: in.Body, AccountID: tx.Caller.AccountID, CreatedAt: tx.Now}
		tx.Record(handler.Change{Type: tickets.Noun + "." + event, SubjectID: in.ID, Guard: tickets.Op("messages"), After: schema.Marshal(m)})
		return m, tx.DB.Exec(ctx, `INSERT INTO ticket_messages (workspace_id, ticket_id, id, type, body, account_id, created_at)
			VALUES (:workspace, ?, ?, ?, ?, ?, ?)`, m.TicketID, m.ID, m.Type, m.Body, m.AccountID, m.CreatedAt)
	})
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
		if _, err := tickets.Get(ctx, r.DB, in.ID); err != nil {
			return page, err
		}
		listing := handler.Listing[Message]{
			Select: `SELECT id, ticket_id, type, body, account_id, created_at FROM ticket_messages WHERE workspace_id = :workspace AND ticket_id = ?`,
			Args:   []any{in.ID},
			Scan: func(row db.Scanner) (m Message, err error) {
				err = row.Scan(&m.ID, &m.TicketID, &m.Type, &m.Body, &m.AccountID, &m.CreatedAt)
				return m, err
			},
			ID: func(m Message) string { return m.ID },
		}
		if in.Type != "" {
			listing.Where(`type = ?`, in.Type)
		}
		return handler.List(ctx, r.DB, in.Paging, listing)
	})
}
