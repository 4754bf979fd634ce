// Package support holds tickets and their messages.
package support

import (
	"cmp"
	"context"
	"time"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Ticket is a customer's request for help.
type Ticket struct {
	Subject     string   `json:"subject" is:"required,max=500" record:"indexed,search" doc:"The problem, in a line."`
	Description string   `json:"description" is:"format=text,max=50000" record:"search" doc:"The problem in full."`
	Status      string   `json:"status" is:"enum=open|pending|resolved|closed,default=open" record:"indexed" doc:"Pending means waiting for the customer."`
	Priority    string   `json:"priority" is:"enum=low|normal|high|urgent,default=normal" record:"indexed" doc:"How soon it matters."`
	ContactID   string   `json:"contact_id" is:"max=100" record:"ref=contacts" doc:"Who asked."`
	AssigneeID  string   `json:"assignee_id" is:"max=100" record:"ref=accounts" doc:"The account in charge."`
	Tags        []string `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`

	FirstResponseAt *time.Time `json:"first_response_at" record:"lasting" doc:"When it got its first reply."`
	ResolvedAt      *time.Time `json:"resolved_at" record:"carried" doc:"When it was resolved or closed, unless it has been reopened."`
}

// Tickets declares the kind.
func Tickets() *record.Kind {
	return record.Declare(record.Spec{
		Name: "tickets", Noun: "ticket", Prefix: "tkt", Module: op.Support, About: "a customer's request for help",
		Example:  `{"subject":"Cannot sign in","priority":"high"}`,
		Everyday: []string{"list"}, MoreEvents: []string{replied, noted, received}, Added: []string{"first_response_at", "resolved_at"},
		Parts: &record.Parts{
			Guard: "tickets.messages", Select: `SELECT body FROM ticket_messages WHERE workspace_id = :workspace AND ticket_id = ? ORDER BY id DESC LIMIT 200`,
		},
	}, record.Rules[Ticket]{Complete: noteResolution})
}

func (t *Ticket) isResolved() bool {
	return t != nil && (t.Status == "resolved" || t.Status == "closed")
}

// noteResolution keeps resolved_at in step with the status.
func noteResolution(_ context.Context, e record.Edit[Ticket]) error {
	if !e.After.isResolved() {
		e.After.ResolvedAt = nil
	} else if !e.Before.isResolved() {
		e.After.ResolvedAt = cmp.Or(e.After.ResolvedAt, &e.Tx.Now)
	}
	return nil
}
