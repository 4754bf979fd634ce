package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
)

func ticketsArea() area {
	return area{
		home: func(v *visit) []card {
			return withRows(v.myWork(v.groups.named("tickets"), "-priority", "subject", "priority", "contact_id"))
		},
		items:   map[string]itemHook{"tickets.get": (*visit).converse},
		offers:  map[string]offerHook{"tickets.reply": never, "tickets.note": never, "tickets.messages": never, "tickets.receive": never},
		forms:   map[string]formHook{"tickets.reply": messageForm("Reply", "Add reply"), "tickets.note": messageForm("Internal note", "Add internal note")},
		columns: map[string][]string{"tickets.messages": {"type", "body", "account_id", "created_at"}},
		notices: map[string]string{"tickets.reply": "Reply added.", "tickets.note": "Internal note added."},
	}
}

// A conversation is a ticket's request and messages, oldest first.
type conversation struct {
	Messages []message
	// Earlier leads to the messages before these, if there are any.
	Earlier     string
	Reply, Note *form
}

type message struct {
	// Type is request for what the customer wrote, reply or note.
	Type, Body string
	By, At     *cell
}

// messageEvents are left out of a ticket's timeline, since its conversation has them.
var messageEvents = []string{"ticket.replied", "ticket.noted", "ticket.received"}

func messageForm(label, submit string) formHook {
	return func(v *visit, d *draft) {
		d.title, d.submit, d.folded = label, submit, []string{"attachments"}
		d.change("send", func(f *schema.Field) { f.Doc = "" }).Label = "Mail it to the contact"
		var ticket object
		if !v.may("mail.send") || d.query.Has("id") && v.try("tickets.get", values("id", d.query.Get("id")), &ticket) && !ticket.has("contact_id") {
			d.remove("send", "attachments")
		}
		d.change("body", func(f *schema.Field) { f.Doc = "" }).Label = label
	}
}

func (v *visit) converse(p *page, body *itemPage) {
	ticket, id := body.item, body.ID()
	var messages []object
	if ticket.has("deleted_at") || !v.try("tickets.messages", values("id", id, "limit", count(pageSize)), &messages) {
		return
	}
	c := &conversation{}
	if len(messages) == pageSize {
		c.Earlier = doAddress("tickets.messages", "id", id)
	}
	customer := func() *cell { return cmp.Or(v.idCell(ticket.text("contact_id")), textCell("Customer")) }
	if ticket.has("description") {
		c.Messages = []message{{Type: "request", Body: ticket.text("description"), By: customer(), At: v.moment(as[time.Time](ticket["created_at"]))}}
		body.hide("description")
	}
	for _, m := range slices.Backward(messages) {
		said := message{Type: m.text("type"), Body: m.text("body"), By: v.idCell(m.text("account_id")), At: v.moment(as[time.Time](m["created_at"]))}
		if said.Type != "reply" && said.Type != "note" {
			said.Type, said.By = "request", customer()
		}
		c.Messages = append(c.Messages, said)
	}
	c.Reply, c.Note = v.embeddedForm("tickets.reply", "id", id), v.embeddedForm("tickets.note", "id", id)
	if p.Badge, body.Conversation = badge(ticket.text("status")), c; body.Timeline != nil {
		body.Timeline.Entries = slices.DeleteFunc(body.Timeline.Entries, func(h happening) bool { return slices.Contains(messageEvents, h.event) })
	}
}
