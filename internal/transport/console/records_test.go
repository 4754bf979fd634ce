package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/op"
)

// lacks checks that the page says none of the texts.
func (d *document) lacks(texts ...string) *document {
	d.t.Helper()
	for _, text := range texts {
		if strings.Contains(d.text(), text) {
			d.t.Errorf("%s says %q: %s", d.path, text, d.text())
		}
	}
	return d
}

func (d *document) timeline() string {
	_, entries, _ := strings.Cut(d.text(), " Timeline")
	return entries
}

func TestOnlyItsMakerOrAnAdminIsOfferedToStartAnAutomation(t *testing.T) {
	s, ana, v := start(t)
	bo := ana.Person("bo", op.Member)
	ana.Person("cy", op.Member)
	bo.Do("contacts.create", `{"name":"Di","email":"di@example.com"}`)
	id := bo.Do("automations.create", `{"name":"Again","steps":[{"operation":"contacts.create","arguments":{"name":"Di","email":"di@example.com"}}]}`).ID()
	run := bo.Do("automations.get_run", `{"id":%q,"wait_seconds":60}`, bo.Do("automations.run", `{"id":%q}`, id).ID()).Want("status", "failed").ID()

	for _, allowed := range []*visitor{v, signIn(t, s, "bo")} {
		allowed.open("/console/automations/"+id).want(http.StatusOK, "Retry").follow("Run").want(http.StatusOK, "Try it")
		allowed.open("/console/automation-runs/"+run).want(http.StatusOK, "Retry")
	}
	other := signIn(t, s, "cy")
	other.open("/console/automation-runs/" + run).want(http.StatusOK).lacks("Retry")
	for _, a := range elements(other.open("/console/automations/"+id).want(http.StatusOK, "the rights of bo").lacks("Retry").root, "a") {
		if strings.HasPrefix(attr(a, "href"), do+"automations.run?") {
			t.Error("another member is offered to run it")
		}
	}
}

func TestKindsAndFieldsAreNamedInWords(t *testing.T) {
	_, ana, v := start(t)
	v.open(do+"kinds.create").form(do).send("name", "Travel expenses", "fields.new0.name", "Net cost", "fields.new0.type", "money").want(http.StatusOK, "Kind created.")
	for _, field := range [][]string{
		{"name", "Paid by", "type", "account"},
		{"name", "Receipts", "type", "file", "many", "true"},
		{"name", "tip_cents", "type", "money"},
	} {
		v.open(do+"custom_fields.create?kind=travel_expenses").form(do).send(field...).want(http.StatusOK, "created.")
	}
	ana.Do("kinds.get", `{"name":"travel_expenses"}`).Want("fields.*.name", "net_cost_cents|currency|paid_by_id|receipt_ids|tip_cents")
	v.open(do+"travel_expenses.create").want(http.StatusOK, "Net cost", "Paid by", "Receipts")
}

func TestAnOwnKindIsAsMuchAtHomeAsABuiltInOne(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("kinds.create", `{"preset":"projects"}`)
	ana.Do("kinds.create", `{"preset":"time_entries"}`)
	project := ana.Do("projects.create", `{"name":"Relaunch","assignee_id":"me"}`).ID()
	ana.Do("projects.create", `{"name":"Old logo","assignee_id":"me","state":"done"}`)
	ana.Do("projects.create", `{"name":"Unassigned"}`)
	v.open("/console/").want(http.StatusOK, "My projects", "Relaunch").lacks("Old logo", "Unassigned", "My time entries")

	form := v.open("/console/projects/"+project).lacks("With related records").follow("New time entry").want(http.StatusOK, "Default: yes")
	page := form.form(do).send("description", "Sketches", "date", "2030-01-02", "hours", "2").want(http.StatusOK, "Sketches").lacks("New time entry")
	if timeline := page.follow("With related records").timeline(); !strings.Contains(timeline, "Sketches") {
		t.Errorf("the timeline lacks the entry: %s", timeline)
	}
}

func TestAClosedDealIsNotOverdueWhateverItsStageIsCalled(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("deals.set_stages", `{"stages":["talks","signed"],"won":["signed"]}`)
	ana.Do("deals.create", `{"name":"Late","close_date":"2020-01-01"}`)
	ana.Do("deals.create", `{"name":"Settled","close_date":"2020-01-01","stage":"signed"}`)
	v.open("/console/deals").follow("Overdue").want(http.StatusOK, "Late").lacks("Settled")
}

// draftInvoice returns an invoice of 12.50 to a company in a country, which may be blank.
func draftInvoice(c apptest.Client, country string) string {
	c.System().Do("billing.set_profile", `{"name":"Example","address":"1 Rue X","city":"Paris","country":"FR","tax_id":"FR123456789"}`)
	company := c.Do("companies.create", `{"name":"Acme"}`).ID()
	if country != "" {
		c.Do("companies.update", `{"id":%q,"country":%q}`, company, country)
	}
	return c.Do("invoices.create", `{"company_id":%q,"lines":[{"description":"Work","unit_price":"10","tax_percent":"25"}]}`, company).ID()
}

func TestAnInvoiceIsIssuedKnowinglyAndPaidInFull(t *testing.T) {
	_, ana, v := start(t)
	id := draftInvoice(ana, "")
	form := v.open("/console/invoices/"+id).lacks("New payment").follow("Issue").want(http.StatusOK, "never be edited", "no e-invoice")
	ana.Do("invoices.get", `{"id":%q}`, id).Want("status", "draft")
	page := form.form(do).send().follow("Continue").want(http.StatusOK, "Invoice 0001").lacks("E-invoice")
	if timeline := page.timeline(); !strings.Contains(timeline, "Issued") || strings.Contains(timeline, "Updated") {
		t.Errorf("the timeline does not tell the issue once: %s", timeline)
	}
	page.follow("Record a payment").form(do).send().want(http.StatusOK, "Payment created.").lacks("Record a payment")
	ana.Do("invoices.get", `{"id":%q}`, id).Want("status", "paid", "paid_cents", "1250")

	abroad := ana.Do("invoices.issue", `{"id":%q}`, draftInvoice(ana, "DE")).ID()
	if h := v.open("/console/invoices/" + abroad).follow("E-invoice").header; !strings.Contains(h.Get("Content-Type"), "xml") {
		t.Errorf("the e-invoice comes with %v", h)
	}
}

func TestAHeldMailIsShownAsItWouldBeSent(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, _ *mailtest.Server) {
		c.Server.SetUp("ana")
		id := c.Do("invoices.issue", `{"id":%q}`, draftInvoice(c, "DE")).ID()
		c.Agent("clerk", `"approve":["*.send"]`).Held("invoices.send", `{"id":%q,"to":["bo@example.com"]}`, id)
		signIn(t, c.Server, "ana").open("/console/approvals").want(http.StatusOK, "Send invoice", "bo@example.com").lacks("unavailable")
	})
}

func TestATicketWithNoContactOffersNoMail(t *testing.T) {
	_, ana, v := start(t)
	id := ana.Do("tickets.create", `{"subject":"Help"}`).ID()
	v.open("/console/tickets/"+id).want(http.StatusOK, "Add reply").lacks("Mail it to the contact")
	ana.Do("tickets.update", `{"id":%q,"contact_id":%q}`, id, ana.Do("contacts.create", `{"name":"Bo","email":"bo@example.com"}`).ID())
	v.open("/console/tickets/"+id).want(http.StatusOK, "Mail it to the contact")
}

func TestAnInvoiceInChromium(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana, b := s.SetUp("ana"), openBrowser(t)
	b.signIn(s.URL)
	b.do(chromedp.Navigate(s.URL + "/console/invoices/" + draftInvoice(ana, "")))

	// A frame that a policy has refused is another origin's, and has no document.
	const shown = `(async (frame) => {
		frame.scrollIntoView();
		while (frame.contentDocument?.URL === "about:blank") await new Promise(requestAnimationFrame);
		return frame.contentDocument?.contentType ?? "refused";
	})(document.querySelector(".preview iframe"))`
	if got := b.eval(shown); got != "application/pdf" {
		t.Errorf("the preview is %s", got)
	}

	b.click("Issue")
	b.await("dialog form")
	b.do(chromedp.Click(chromedp.CSS("dialog .row > button")))
	b.await("dialog [data-next]")
	b.leave(chromedp.KeyEvent(kb.Escape))
	b.see("h1", "Invoice 0001")
}
