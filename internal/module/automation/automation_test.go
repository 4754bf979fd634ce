package automation_test

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/lib/typeset"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const noteEachContact = `{"name":"Note","on":"contact.created","steps":[{"operation":"tasks.create","arguments":{"title":"Greet {{ after.name }}"}}]}`

// ended waits until an automation's runs, newest first, have the statuses.
func ended(c apptest.Client, id, statuses string) apptest.Reply {
	return c.Await("*.status", statuses, "automations.runs", `{"id":%q}`, id)
}

func TestAWonDealMakesTasksAndAProject(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		c.Do("kinds.create", `{"preset":"projects"}`)
		made := c.Do("automations.create", `{"name":"Onboard","on":"deal.updated","if":"after.stage == 'won' and before.stage != 'won'","steps":[
			{"operation":"tasks.create","each":["Kickoff","Access","Training"],"arguments":{"title":"{{ item }}: {{ after.name }}","record_id":"{{ after.id }}"}},
			{"operation":"projects.create","arguments":{"name":"{{ after.company.name }}, from {{ steps[0][0].title }}","budget_cents":"{{ after.amount_cents }}"}},
			{"operation":"tasks.create","if":"after.amount_cents > 1000","arguments":{"title":"Celebrate"}}]}`)
		deal := c.Do("deals.create", `{"name":"{{ me() }}","amount_cents":500,"company_id":%q}`, c.Do("companies.create", `{"name":"Acme"}`).ID()).ID()
		c.Do("automations.run", `{"id":%q,"record_id":%q,"dry_run":true}`, made.ID(), deal).
			Want("trial.condition_holds", "false", "trial.steps.*.status", "succeeded|succeeded|succeeded|succeeded|skipped", "trial.error", "null")
		c.Do("deals.update", `{"id":%q,"notes":"not yet"}`, deal)
		c.Do("deals.update", `{"id":%q,"stage":"won"}`, deal)
		ended(c, made.ID(), "succeeded").Want("0.subject_id", deal, "0.steps.*.status", "succeeded|succeeded|succeeded|succeeded|skipped")
		c.Do("tasks.list", `{}`).Want("*.title", "Training: {{ me() }}|Access: {{ me() }}|Kickoff: {{ me() }}")
		c.Do("projects.list", `{}`).Want("*.name", "Acme, from Kickoff: {{ me() }}", "*.budget_cents", "500")
		c.Member(op.Member).Do("automations.runs", `{"id":%q}`, made.ID()).Want("0.steps.0.arguments", "", "0.steps.0.data", "")

		c.Do("accounts.get", `{"id":"onboard"}`).Want("id", made.Get("account_id"), "kind", "agent")
		c.Do("changes.undo", `{"account":"onboard","since":"1h"}`).Want("result.info.deleted", "4")
		c.Do("deals.purge", `{"id":%q}`, deal)
		ended(c, made.ID(), "")
	})
}

func TestADefinitionIsCheckedWhenItIsSaved(t *testing.T) {
	c := apptest.Start(t).Owner()
	e := c.Invalid("if steps[0].operation steps[1].arguments.notes steps[1].arguments.titel steps[1].arguments.title steps[2].arguments.priority steps[2].if", "automations.create",
		`{"name":"A","on":"deal.updated","if":"after.stag == 'won'","steps":[{"operation":"task.create"},
		{"operation":"tasks.create","arguments":{"titel":"x","notes":"{{ steps[1].id }}"}},
		{"operation":"tickets.create","if":"item","arguments":{"subject":"s","priority":"dire"}}]}`)
	if e.FieldErrors[1].Suggestion != "tasks.create" {
		t.Errorf("got %v", e.FieldErrors[1])
	}
	const steps = `"steps":[{"operation":"tasks.list"}]`
	c.Invalid("on", "automations.create", `{"name":"A","on":"deal.won",`+steps+`}`)
	c.Invalid("schedule", "automations.create", `{"name":"A","schedule":"mondays",`+steps+`}`)
	c.Denying("tasks.*").Fail(fault.PermissionDenied, "automations.create", `{"name":"A",`+steps+`}`)
	c.Denying("deals.get").Fail(fault.PermissionDenied, "automations.create", `{"name":"A","on":"deal.*",`+steps+`}`)
	c.Fail(fault.Forbidden, "automations.create", `{"name":"A","steps":[{"operation":"tokens.list"}]}`)
}

func TestLiteralArgumentsAreCheckedWhenSaved(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		c.Do("custom_fields.create", `{"kind":"deals","name":"tier","type":"choice","choices":["gold","silver"]}`)
		c.Do("custom_fields.create", `{"kind":"deals","name":"memo","type":"text","required":true}`)
		const automation = `{"name":"A","on":"deal.created","steps":[{"operation":%q,"arguments":{%s}}]}`
		for _, tc := range []struct{ operation, arguments, wrong string }{
			{"deals.update", `"id":"{{ after.id }}","stage":"wonn"`, "stage"},
			{"deals.update", `"id":"{{ after.id }}","custom_fields":{"memo":"{{ after.name }}","tier":"tin"}`, "custom_fields.tier"},
			{"deals.update", `"id":"{{ after.id }}","clear":["nope"]`, "clear"},
			{"deals_create", `"name":"{{ after.name }}","currency":"EU"`, "currency"},
			{"deals.create", `"name":"{{ after.name }}","company_id":"Acme"`, "company_id"},
			{"invoices.create", `"lines":[{"description":"{{ after.name }}","unit_price":"1,50"}]`, "lines[0].unit_price"},
			{"invoices.create", `"lines":[{"description":"{{ after.name }}","unit_price":"{{ 1 }}","tax_percent":"101"}]`, "lines[0].tax_percent"},
			{"invoices.create", `"lines":[{"text":"{{ after.name }}"}]`, "lines[0].text"},
			{"mail.send", `"to":["{{ after.contact.email }}","nobody"],"subject":"s","body":"b"`, "to[1]"},
			{"deals.export", `"where":"stag == 'won'"`, "where"},
			{"deals.list", `"filter":["stage:eq:wonn"]`, "filter[0]"},
			{"deals.get", `"id":"{{ after.id }}","expand":["firm"]`, "expand[0]"},
		} {
			c.Invalid("steps[0].arguments."+tc.wrong, "automations.create", automation, tc.operation, tc.arguments)
		}
		c.Invalid("steps[0].each", "automations.create", `{"name":"A","steps":[{"operation":"tasks.list","each":5}]}`)

		c.Do("contacts.create", `{"name":"Ana","email":"ana@example.com"}`)
		for _, tc := range []struct{ operation, arguments string }{
			{"deals.update", `"id":"{{ after.id }}","stage":"Won","custom_fields":{"tier":"{{ input.tier }}"},"add":{"tags":["{{ after.name }}"]}`},
			{"deals.create", `"name":"Next","assignee_id":"me","custom_fields":{"memo":"x"}`},
			{"contacts.create", `"name":"Ana","email":"ana@example.com"`},
			{"invoices.create", `"lines":{"description":"x","unit_price":"{{ after.amount_cents / 100 }}"}`},
			{"invoices.create", `"lines":"{{ input.lines }}"`},
			{"deals.aggregate", `"where":"stage == 'won'","group_by":["stage"],"sort":"-count"`},
		} {
			made := c.Do("automations.create", automation, tc.operation, tc.arguments)
			c.Do("requests.get", `{"id":%q}`, made.RequestID).Want("audit_events.*.type", "automation.created")
			c.Invalid("steps", "automations.update", `{"id":%q,"steps":[]}`, made.ID())
		}
		c.Do("deals.list", `{}`).Want("", "[]")
	})
}

func TestAColleagueCannotBorrowAnAutomationsRights(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, owner apptest.Client) {
		colleague := owner.Member(op.Member)
		id := owner.Do("automations.create", `{"name":"Files","steps":[{"operation":"files.list"}]}`).ID()
		const start = `{"name":"Start","steps":[{"operation":"automations.run","arguments":{"id":%q}}]}`
		theirs, own := colleague.Do("automations.create", start, id).ID(), owner.Do("automations.create", start, id).ID()
		colleague.Do("automations.run", `{"id":%q}`, theirs)
		ended(colleague, theirs, "failed").Want("0.error.code", "forbidden")
		owner.Do("automations.run", `{"id":%q}`, own)
		ended(owner, id, "succeeded")

		colleague.Fail(fault.Forbidden, "automations.update", `{"id":%q,"name":"Mine"}`, id)
		colleague.Do("automations.update", `{"id":%q,"enabled":false}`, id).Want("maker_id", owner.Account)
		unused := owner.Do("automations.create", noteEachContact).ID()
		colleague.Do("automations.update", `{"id":%q,"name":"Mine"}`, unused).Want("maker_id", colleague.Account)
	})
}

func TestAnAutomationNeverOutranksItsMaker(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		maker := c.Agent("maker", "")
		id := maker.Do("automations.create", noteEachContact).ID()
		c.Member(op.Member).Fail(fault.Forbidden, "automations.run", `{"id":%q}`, id)
		c.Do("accounts.update", `{"id":"maker","deny":["tasks.create"]}`)
		c.Do("contacts.create", `{"name":"Ana"}`)
		run := ended(c, id, "failed").Want("0.error.code", "permission_denied", "0.error.index", "0").Get("0.id")

		c.Do("accounts.update", `{"id":"maker","deny":[],"approve":["tasks.create"]}`)
		c.Do("automations.retry", `{"id":%q}`, run)
		held := c.Await("steps.0.status", "waiting", "automations.get_run", `{"id":%q}`, run).Want("status", "running").Get("steps.0.approval_id")
		c.Do("tasks.list", `{}`).Want("", "[]")
		c.System().Approve(held)
		c.Do("automations.get_run", `{"id":%q,"wait_seconds":30}`, run).Want("status", "succeeded", "steps.0.data.title", "Greet Ana")

		if warnings := c.Do("changes.undo", `{"account":"maker","since":"1h"}`).Get("result.warnings"); !strings.Contains(warnings, "accounts too: note") {
			t.Errorf("undoing its maker warns of %s", warnings)
		}
		c.Do("tokens.revoke", `{"id":%q}`, c.Do("tokens.list", `{}`).Get("1.id"))
		c.Do("contacts.create", `{"name":"Bo"}`)
		ended(c, id, "failed|succeeded").Want("0.error.code", "unauthorized")
		c.Do("tasks.list", `{}`).Want("*.title", "Greet Ana")
	})
}

func TestAPausedAutomationWaitsAndOneThatIsOffDoesNot(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		id := c.Do("automations.create", noteEachContact).ID()
		c.Do("automations.update", `{"id":%q,"enabled":false}`, id)
		c.Do("contacts.create", `{"name":"Ana"}`)
		c.Do("automations.update", `{"id":%q,"enabled":true}`, id)
		c.Do("accounts.pause", `{"id":"note"}`)
		c.Do("contacts.create", `{"name":"Bo"}`)
		c.Do("tasks.list", `{}`).Want("", "[]")
		c.Do("accounts.resume", `{"id":"note"}`)
		ended(c, id, "succeeded")
		c.Do("tasks.list", `{}`).Want("*.title", "Greet Bo")
	})
}

func TestALoopStopsAndIsNamed(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		ping := c.Do("automations.create", `{"name":"Ping","on":"task.created","steps":[{"operation":"leads.create","arguments":{"name":"L"}}]}`).ID()
		c.Do("automations.create", `{"name":"Pong","on":"lead.created","steps":[{"operation":"tasks.create","arguments":{"title":"T"}}]}`)
		c.Do("tasks.create", `{"title":"First"}`)
		runs := ended(c, ping, "failed|succeeded|succeeded|succeeded|succeeded").Want("0.error.code", "limit_exceeded")
		if message := runs.Get("0.error.message"); !strings.Contains(message, "Ping → Pong → Ping") {
			t.Error(message)
		}
	})
}

func TestARetryGoesOnFromTheStepThatFailed(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		taken := c.Do("contacts.create", `{"name":"Ana","email":"ana@example.com"}`).ID()
		id := c.Do("automations.create", `{"name":"A","steps":[{"operation":"tasks.create","arguments":{"title":"Once"}},
			{"operation":"contacts.create","arguments":{"name":"Bo","email":"{{ input.email }}"}}]}`).ID()
		run := c.Do("automations.run", `{"id":%q,"input":{"email":"ana@example.com"}}`, id).ID()
		ended(c, id, "failed").Want("0.error.code", "conflict", "0.error.index", "1")
		c.Do("contacts.delete", `{"id":%q}`, taken)
		c.Do("automations.retry", `{"id":%q}`, run)
		ended(c, id, "succeeded")
		c.Do("tasks.list", `{}`).Want("*.title", "Once")
		c.Fail(fault.Conflict, "automations.retry", `{"id":%q}`, run)
	})
}

func TestAnybodysScanIsReadAndCanBeFound(t *testing.T) {
	testenv.Program(t, "tesseract")
	c := apptest.Start(t).Owner()
	id := c.Do("automations.create", `{"name":"Read scans","on":"file.created","if":"after.mime startsWith 'image/'",
		"steps":[{"operation":"files.read","arguments":{"id":"{{ after.id }}"}}]}`).ID()
	page := typeset.New(typeset.Size{Width: 300, Height: 80}, "")
	page.Text(20, 45, "Quince marmalade", typeset.Style{Size: 24})
	render := exec.CommandContext(t.Context(), testenv.Program(t, "pdftoppm"), "-png", "-r", "200", "-")
	render.Stdin = bytes.NewReader(page.Bytes())
	picture, err := render.Output()
	if err != nil {
		t.Fatal(err)
	}
	colleague := c.Member(op.Member)
	colleague.Upload("notes.txt", strings.NewReader("no scan"))
	scan := colleague.Upload("scan.png", bytes.NewReader(picture))
	ended(c, id, "succeeded")
	colleague.Do("records.search", `{"query":"marmalade"}`).Want("*.id", scan)
}

func TestAScheduleMailsASpreadsheetAndIsMadeUpOnce(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, smtp *mailtest.Server) {
		c.Do("deals.create", `{"name":"Renewal","stage":"won"}`)
		c.Do("deals.create", `{"name":"Hope"}`)
		id := c.Do("automations.create", `{"name":"Weekly","schedule":"0 8 * * MON","steps":[
			{"operation":"deals.export","arguments":{"format":"csv","where":"stage == 'won' and closed_at >= ago('7d')"}},
			{"operation":"mail.send","arguments":{"to":["team@example.com"],"subject":"Won","body":"Attached.","attachments":"{{ steps[0] }}"}}]}`).ID()
		c.Do("workspaces.update", `{"slug":"default","time_zone":"Asia/Tokyo"}`)
		var next time.Time
		err := c.Server.DB.Write(t.Context(), "ws_default", func(tx *db.Tx) error { // as if the server had been down for a month
			return errors.Join(tx.Row(t.Context(), `SELECT run_at FROM queued_tasks WHERE workspace_id = :workspace AND key = ?`, id).Scan(&next),
				tx.Exec(t.Context(), `UPDATE queued_tasks SET run_at = ? WHERE workspace_id = :workspace AND key = ?`, time.Now().AddDate(0, -1, 0), id))
		})
		if got := next.UTC().Format("Mon 15:04"); err != nil || got != "Sun 23:00" {
			t.Fatalf("it runs on %s: %v", got, err)
		}
		if sheet := string(smtp.Next().Attachments[0].Content); !strings.Contains(sheet, "Renewal") || strings.Contains(sheet, "Hope") {
			t.Errorf("the sheet is %s", sheet)
		}
		ended(c, id, "succeeded")
	})
}

func TestAChainMergesNumbersAndCompressesOnOneWorker(t *testing.T) {
	testenv.Program(t, "gs")
	config := apptest.Config(t, "")
	config.Workers = 1
	c := apptest.StartWith(t, config).Owner()
	pdf := func(text string) string {
		page := typeset.New(typeset.A4, text)
		page.Text(72, 72, text, typeset.Style{Size: 12})
		return c.Upload(text+".pdf", bytes.NewReader(page.Bytes()))
	}
	made := c.Do("chain.run", `{"wait_seconds":120,"steps":[{"operation":"pdf.merge","arguments":{"input":[%q,%q]}},
		{"operation":"pdf.number_pages","arguments":{"input":"{{ steps[0].result.files }}"}},
		{"operation":"pdf.compress","arguments":{"input":"{{ steps[1].result.files }}"}}]}`, pdf("Alpha"), pdf("Beta")).Want("status", "succeeded")
	text := c.Do("pdf.extract_text", `{"input":[%q]}`, made.Get("result.files.*.id")).Get("result.text")
	if got := strings.Join(strings.Fields(text), " "); got != "Alpha 1 Beta 2" {
		t.Errorf("the pages say %q", got)
	}
	e := c.Fail(fault.InvalidInput, "chain.run", `{"steps":[{"operation":"tasks.list"},{"operation":"pdf.info","arguments":{"input":[%q]}}]}`, c.Upload("a.pdf", strings.NewReader("no")))
	if e.Index == nil || *e.Index != 1 {
		t.Errorf("the index is %v", e.Index)
	}

	id := c.Do("automations.create", `{"name":"Sum","on":"file.created","steps":[{"operation":"checksum.compute","arguments":{"input":"{{ after.id }}"}}]}`).ID()
	c.Upload("a.txt", strings.NewReader("a"))
	ended(c, id, "succeeded").Want("0.steps.0.data.status", "succeeded")
}
