package support_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
)

const withAttachment = "From: =?utf-8?q?=C3=85se?= <ase@example.com>\r\nSubject: Locked out\r\nMessage-ID: <1@example.com>\r\n" +
	"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nHelp!\r\n--b\r\nContent-Disposition: attachment; filename=log.txt\r\n\r\nerror 7\r\n--b--\r\n"

func TestAnAgentsReplyIsMailedOnApprovalAndTheAnswerComesBack(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, smtp *mailtest.Server) {
		first := c.Do("tickets.receive", `{"eml":%q}`, withAttachment).Want("outcome", "created")
		id := first.Get("ticket_id")
		c.Do("contacts.get", `{"id":%q}`, first.Get("contact_id")).Want("name", "Åse", "email", "ase@example.com")
		c.Do("files.list", `{"record_id":%q}`, id).Want("*.name", "log.txt")
		c.Do("tickets.receive", `{"file_id":%q}`, c.Upload("a.eml", strings.NewReader(withAttachment))).Want("outcome", "duplicate", "ticket_id", id)

		c.Do("tickets.reply", `{"id":%q,"body":"Not mailed"}`, id)
		held := c.Agent("clerk", `"approve":["mail.send"]`).Held("tickets.reply", `{"id":%q,"body":"Try now.","send":true}`, id)
		c.Do("mail.list", `{}`).Want("", "[]")
		c.System().Approve(held).Want("status", "approved")
		m := smtp.Next()
		if got := fmt.Sprint(m.Recipients, m.Subject, m.InReplyTo, strings.TrimSpace(m.Text)); got != "[ase@example.com]Re: Locked out[1@example.com]Try now." {
			t.Errorf("got %s", got)
		}

		c.Do("tickets.update", `{"id":%q,"status":"resolved"}`, id)
		answer := "From: ase@example.com\r\nSubject: Other\r\nIn-Reply-To: <" + m.MessageID + ">\r\n%s\r\nStill locked."
		c.Do("tickets.receive", `{"eml":%q}`, fmt.Sprintf(answer, "Auto-Submitted: auto-replied\r\n")).Want("outcome", "ignored")
		c.Do("tickets.get", `{"id":%q}`, id).Want("status", "resolved")
		c.Do("tickets.receive", `{"eml":%q}`, fmt.Sprintf(answer, "")).Want("outcome", "added", "ticket_id", id)
		c.Do("tickets.receive", `{"eml":%q}`, fmt.Sprintf(answer, "")).Want("outcome", "duplicate")
		c.Do("tickets.get", `{"id":%q}`, id).Want("status", "open", "resolved_at", "null")
		c.Do("tickets.messages", `{"id":%q}`, id).Want("*.type", "customer|reply|reply|customer")

		c.Do("tickets.receive", `{"from":"ASE@example.com","subject":"New","body":"Hi"}`).Want("outcome", "created", "contact_id", first.Get("contact_id"))
		c.Invalid("from", "tickets.receive", `{"body":"Hi"}`)
		c.Invalid("eml", "tickets.receive", `{"eml":"not a mail"}`)
		c.Fail(fault.Conflict, "tickets.reply", `{"id":%q,"body":"Hi","send":true}`, c.Do("tickets.create", `{"subject":"Nobody's"}`).ID())
		c.WithScopes("support:write", "crm:read").Fail(fault.MissingRequiredScope, "tickets.reply", `{"id":%q,"body":"Hi","send":true}`, id)
	})
}
