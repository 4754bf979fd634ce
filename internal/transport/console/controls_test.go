package console_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/lib/typeset"
)

// atWork runs a test on each database, with the operator signed in to Chromium.
func atWork(t *testing.T, test func(*testing.T, apptest.Client, browser)) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, b := s.SetUp("ana"), openBrowser(t)
		b.base = s.URL
		ana.Do("workspaces.update", `{"slug":"default","time_zone":"Asia/Tokyo","currency":"EUR"}`)
		b.signIn(s.URL)
		test(t, ana, b)
	})
}

func (b browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + "/console/" + path))
}

// retype replaces what a control holds, by keys.
func (b browser) retype(name, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`(document.querySelector(%q).select(), "")`, string(field(name))))
	b.do(chromedp.SendKeys(field(name), kb.Delete+text))
}

// lastRow is the blank one that ends a list.
const lastRow = chromedp.CSS(".items > .item:last-child input")

func (b browser) await(selector string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
}

func TestEachControlStoresWhatWasTyped(t *testing.T) {
	atWork(t, func(_ *testing.T, ana apptest.Client, b browser) {
		ana.Do("companies.create", `{"name":"Acme","city":"Oslo"}`)
		lima := ana.Do("companies.create", `{"name":"Acme","city":"Lima"}`).ID()
		ana.Do("kinds.create", `{"name":"visits","fields":[{"name":"name","type":"text"},{"name":"notes","type":"long_text"},{"name":"hours","type":"number"},
			{"name":"fee_cents","type":"money"},{"name":"day","type":"date"},{"name":"starts_at","type":"time"},{"name":"mood","type":"choice","choices":["calm","very_busy"]},
			{"name":"company_id","type":"reference","refers_to":"companies"},{"name":"host_id","type":"account"},{"name":"topics","type":"text","many":true},
			{"name":"scan_ids","type":"file","many":true}]}`)
		b.open("do/visits.create")
		b.fill("name", "First", "notes", "one\rtwo", "hours", "16-00", "fee_cents", "12-500", "day", "0304", "starts_at", "01022030", "mood", "very", "host_id", "ana", "topics", "a, b")
		b.do(chromedp.SendKeys(lastRow, "c"), chromedp.SendKeys(field("company_id"), "Acm"))
		b.await("#option-1")
		b.do(chromedp.KeyEvent(kb.ArrowDown+kb.Tab), drop(".files", "a.txt", "a"), drop(".files", "b.txt", "b", "c.txt", "c"))
		b.await(".files li:nth-child(3) [type=hidden] ~ .named")
		b.do(chromedp.Click(chromedp.CSS(".files li:nth-child(3) [data-shift=up]")), chromedp.Click(chromedp.CSS(".files li:first-child [data-remove]")))

		b.click("Create visit")
		b.see(".field:has([name=day]) .problem", "Finish this date")
		b.do(chromedp.Focus(field("name")), chromedp.SendKeys(field("day"), "03042031"))
		b.press("Create visit")
		b.see(".field:has([name=hours]) .problem", "Hours")
		b.see(".field:has([name=fee_cents]) .problem", "Fee")
		ana.Do("visits.list", `{}`).Want("", "[]")
		b.retype("hours", "1.5")
		b.retype("fee_cents", "1250.5")
		b.press("Create visit")
		b.see("h1", "First")
		stored := ana.Do("visits.list", `{}`).Want("0.notes", "one\ntwo", "0.hours", "1.5", "0.fee_cents", "125050", "0.currency", "EUR", "0.day", "2031-03-04",
			"0.starts_at", "2030-01-01T15:00:00Z", "0.mood", "very_busy", "0.company_id", lima, "0.host_id", ana.Account, "0.topics.*", "a, b|c")
		for i, name := range []string{"c.txt", "b.txt"} {
			ana.Do("files.get", `{"id":%q}`, stored.Get(fmt.Sprint("0.scan_ids.", i))).Want("name", name)
		}
	})
}

func TestEveryFileThatIsDroppedOrPickedIsUsed(t *testing.T) {
	atWork(t, func(t *testing.T, ana apptest.Client, b browser) {
		contact := ana.Do("contacts.create", `{"name":"Bo"}`).ID()
		b.open("contacts/" + contact)
		b.leave(drop(".files", "a.txt", "a", "b.txt", "b", "c.txt", "c"))
		ana.Do("files.list", `{"record_id":%q,"sort":"name"}`, contact).Want("*.name", "a.txt|b.txt|c.txt")

		b.open("do/pdf.merge")
		for i, name := range []string{"one", "two", "three"} {
			page := typeset.New(typeset.A4, name)
			page.Text(72, 72, name, typeset.Style{Size: 12})
			ana.Upload(name+".pdf", bytes.NewReader(page.Bytes()))
			b.do(chromedp.SendKeys(chromedp.CSS(".drop .picker input"), name))
			b.do(chromedp.WaitVisible(fmt.Sprintf(`//li[@role="option"][1]/span[.="%s.pdf"]`, name)), chromedp.KeyEvent(kb.ArrowDown+kb.Tab))
			b.await(fmt.Sprintf(".files li:nth-child(%d)", i+1))
		}
		b.press("Run")
		job := ana.Do("jobs.get", `{"id":%q,"wait_seconds":60}`, ana.Do("jobs.list", `{}`).Get("0.id"))
		if info := job.Get("result.info"); !strings.Contains(info, `"pages":3`) {
			t.Errorf("the merge made %s", info)
		}
	})
}

func TestADayOfWork(t *testing.T) {
	atWork(t, func(_ *testing.T, ana apptest.Client, b browser) {
		b.open("do/kinds.create")
		b.fill("preset", "projects")
		b.press("Create kind")
		b.press("Add field")
		b.fill("name", "risk", "type", "choice", "choices", "low")
		b.do(chromedp.SendKeys(lastRow, "high"))
		b.press("Create custom field")
		ana.Do("projects.create", `{"name":"Relaunch","risk":"high"}`)

		b.open("projects")
		b.press("Report")
		b.fill("group_by", "Risk")
		b.press("Apply")
		b.click("Save view")
		b.await("dialog [name=name]")
		b.do(chromedp.SendKeys(chromedp.CSS("dialog [name=name]"), "By risk"), chromedp.Click(chromedp.CSS("dialog [type=checkbox][name=on_home]")))
		b.leave(chromedp.Click(chromedp.CSS("dialog .row > button")))
		b.press("Home")
		b.see("main", "By risk", "high")

		b.open("do/automations.create")
		b.fill("name", "Greet")
		b.do(chromedp.SetValue(field("on"), "company.created"), chromedp.SetValue(chromedp.CSS("main select[aria-required]"), "tasks.create"))
		b.press("Next")
		b.do(chromedp.SendKeys(chromedp.CSS(`main [name$=title]`), "Greet {{ after.name }}"))
		b.leave(chromedp.KeyEvent(kb.Enter))
		b.see("h1", "Greet")
		if ana.Do("automations.list", `{}`).Get("0.enabled") == "false" {
			b.press("Switch on")
		}
		company := ana.Do("companies.create", `{"name":"Acme"}`).ID()
		ana.Await("*.title", "Greet Acme", "tasks.list", `{}`)

		ana.Do("billing.set_profile", `{"name":"Example","address":"1 Rue X","city":"Paris","country":"FR"}`)
		b.open("do/invoices.create")
		b.fill("company_id", "Acme", "lines.new0.description", "Work", "lines.new0.quantity", "3", "lines.new0.unit_price", "10.5", "lines.new0.tax_percent", "20")
		b.do(chromedp.WaitVisible(`//output[contains(., "= 37.80 EUR")]`))
		b.press("Create invoice")
		ana.Do("invoices.issue", `{"id":%q}`, ana.Do("invoices.list", `{}`).Want("0.company_id", company, "0.total_cents", "3780").Get("0.id"))
		b.do(chromedp.Reload())
		b.press("Record a payment")
		b.retype("amount_cents", "37.8")
		b.press("Create payment")
		b.see(".heading", "paid")

		clerk := ana.Agent("clerk", `"approve":["*.delete"]`)
		clerk.Do("companies.update", `{"id":%q,"city":"Wrong"}`, company)
		clerk.Held("companies.delete", `{"id":%q}`, company)
		b.do(chromedp.EmulateViewport(390, 800))
		b.open("approvals")
		b.see(".approval", "clerk", "Acme")
		b.fill("reason", "A customer")
		b.press("Reject")
		ana.Do("approvals.list", `{}`).Want("*.status", "rejected", "*.reason", "A customer")
		b.open("accounts/" + clerk.Account)
		b.press("Undo since…")
		b.press("Preview")
		b.do(chromedp.WaitVisible(`//button[.="Undo these changes"]`))
		b.press("Undo these changes")
		ana.Await("city", "null", "companies.get", `{"id":%q}`, company)
	})
}
