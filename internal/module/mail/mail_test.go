package mail_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestAMailArrivesAsItWasWritten(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, smtp *mailtest.Server) {
		c.Do("mail.set_sender", `{"address":"help@example.com","name":"Åse\r\nBcc: x@evil.example"}`)
		ana := c.Do("contacts.create", `{"name":"Ana"}`).ID()
		const send = `{"to":["ana@example.com"],"bcc":["boss@example.com"],"subject":"Hé\r\nBcc: spy@evil.example","record_id":%q,"attachments":[%q],
			"body":"**Hi** <script>x</script> [a](javascript:alert(1))",%s}`
		file := c.Upload("Résumé.txt", strings.NewReader("hello"))
		c.Do("mail.send", send, ana, file, `"dry_run":true`)
		sent := c.Do("mail.send", send, ana, file, `"idempotency_key":"k"`)
		c.Do("mail.send", send, ana, file, `"idempotency_key":"k"`)

		m := smtp.Next()
		got := fmt.Sprint(m.Recipients, m.Subject, m.From[0].Email, m.Attachments[0].Name, string(m.Attachments[0].Content), m.Get("Bcc"), m.MessageID == sent.Get("message_id"))
		if want := "[ana@example.com boss@example.com]Hé Bcc: spy@evil.examplehelp@example.comRésumé.txthellotrue"; got != want {
			t.Errorf("got %s\n%s", got, m.Raw)
		}
		if !strings.Contains(m.HTML, "<strong>Hi</strong> &lt;script&gt;x") || strings.Contains(m.HTML, "javascript") {
			t.Errorf("the HTML is %s", m.HTML)
		}
		c.Await("*.status", "sent", "mail.list", `{}`)
		c.Do("activity.timeline", `{"record_id":%q}`, ana).Want("0.summary", "mail.sent: Hé Bcc: spy@evil.example")
		c.Denying("contacts.get").Do("mail.list", `{}`).Want("", "[]")
		c.Do("files.delete", `{"id":%q}`, file)
		c.Do("contacts.purge", `{"id":%q}`, ana)
		c.Do("mail.list", `{}`).Want("", "[]")
		if smtp.Waiting() != 0 {
			t.Error("a dry run or a replay sent mail")
		}
		c.Invalid("references[0] to[0]", "mail.send", `{"to":["a@example.com\r\nBcc: b@example.com"],"subject":"s","body":"b","references":[7]}`)
		c.Invalid("references[0]", "mail.send", `{"to":["a@example.com"],"subject":"s","body":"b","references":["a\r\nBcc: b@example.com"]}`)
	})
}

func TestAMailIsRetriedWithOneMessageIDOrFails(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, smtp *mailtest.Server) {
		const send = `{"to":["ana@example.com"],"subject":"Hi","body":"Hi"}`
		smtp.Refuse(451)
		id := c.Do("mail.send", send).ID()
		if first, second := smtp.Next(), smtp.Next(); first.MessageID != second.MessageID {
			t.Errorf("it went as %s and as %s", first.MessageID, second.MessageID)
		}
		c.Await("status", "sent", "mail.get", `{"id":%q}`, id)
		smtp.Refuse(550)
		if problem := c.Await("status", "failed", "mail.get", `{"id":%q}`, c.Do("mail.send", send).ID()).Get("problem"); !strings.Contains(problem, "refused by the test") {
			t.Errorf("the problem is %q", problem)
		}
	})
}

func TestWithoutAServerNothingIsQueued(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Fail(fault.MissingDependency, "mail.send", `{"to":["ana@example.com"],"subject":"Hi","body":"Hi"}`)
	c.Do("mail.list", `{}`).Want("", "[]")
}
