package support

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxThread is how many earlier mails a reply names.
const maxThread = 20

// mailToContact mails a reply in its ticket's thread, and returns its Message-ID.
func mailToContact(ctx context.Context, tx *handler.Tx, locked *record.Record, body string, attachments []string) (string, error) {
	ticket, err := record.As[Ticket](locked)
	if err = cmp.Or(tx.Permit("mail.send"), tx.Permit("contacts.get"), err); err != nil {
		return "", err
	}
	var to string
	if contact, err := record.Within(tx).Find(ctx, tx.DB.Handle, ticket.ContactID); err == nil {
		to = gjson.ParseBytes(contact.Value("email")).Str
	} else if !errors.Is(err, fault.ResourceNotFound) {
		return "", err
	}
	if to == "" {
		return "", fault.Exists(locked.ID(), "The ticket has no contact with an email address.").WithRemediation("Give it one with tickets.update, or reply without send.")
	}
	thread, err := db.All(ctx, tx.DB.Handle, db.Column[string], `SELECT message_id FROM ticket_messages
		WHERE workspace_id = :workspace AND ticket_id = ? AND message_id LIKE '%@%' ORDER BY id DESC LIMIT ?`, locked.ID(), maxThread)
	if err != nil {
		return "", err
	}
	slices.Reverse(thread)
	sent, err := tx.Call(ctx, "mail.send", schema.Marshal(struct {
		To          []string `json:"to"`
		Subject     string   `json:"subject"`
		Body        string   `json:"body"`
		RecordID    string   `json:"record_id"`
		References  []string `json:"references,omitempty"`
		Attachments []string `json:"attachments,omitempty"`
	}{[]string{to}, cut("Re: "+bareSubject(ticket.Subject), maxSubject), body, locked.ID(), thread, attachments}))
	return gjson.GetBytes(sent.Data, "message_id").Str, err
}

var replyPrefix = regexp.MustCompile(`(?i)^(\s*(re|aw|sv|antw)\s*:\s*)+`)

func bareSubject(subject string) string { return replyPrefix.ReplaceAllString(subject, "") }

// cut returns a text's first characters.
func cut(text string, most int) string { return fmt.Sprintf("%.*s", most, text) }
