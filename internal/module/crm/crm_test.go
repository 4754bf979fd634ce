package crm_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestDeals(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		id := c.Do("deals.create", `{"name":"A","amount_cents":0,"close_date":"2025-05-01"}`).
			Want("stage", "new", "currency", "USD", "amount_cents", "0", "close_date", "2025-05-01").ID()
		e := c.Invalid("company_id currency stage", "deals.create", `{"name":"B","stage":"wom","currency":"EUX","company_id":"com_missing"}`)
		if stage := e.FieldErrors[2]; stage.Suggestion != "won" || !slices.Contains(stage.AllowedValues, "proposal") {
			t.Errorf("the stage's error is %+v", stage)
		}
		c.Invalid("currency", "deals.update", `{"id":%q,"currency":null}`, id)
		c.Invalid("stage", "deals.update", `{"id":%q,"stage":null}`, id)

		c.Do("deals.create", `{"name":"B","stage":"WON","currency":"jpy","amount_cents":100}`).Want("stage", "won", "currency", "JPY")
		c.Do("deals.create", `{"name":"C","stage":"won","amount_cents":5000000000}`)
		c.Do("deals.create", `{"name":"D","stage":"won","amount_cents":1}`)
		c.Do("deals.create", `{"name":"E","stage":"lost"}`)
		c.Do("deals.delete", `{"id":%q}`, c.Do("deals.create", `{"name":"F","amount_cents":7}`).ID())
		c.Do("deals.summary", `{}`).Want("*.stage", "new|won|won|lost", "*.currency", "USD|JPY|USD|USD", "*.count", "1|1|2|1", "*.amount_cents", "0|100|5000000001|0")
		c.Do("deals.summary", `{"filter":["currency:eq:jpy"]}`).Want("*.amount_cents", "100")
		c.Do("deals.list", `{"filter":["stage:in:LOST,new"]}`).Want("*.name", "E|A")
		if e := c.Invalid("filter[0]", "deals.list", `{"filter":["stage:eq:wom"]}`); e.FieldErrors[0].Suggestion != "won" {
			t.Errorf("the filter's error is %+v", e.FieldErrors[0])
		}
		c.Elsewhere().Do("deals.summary", `{}`).Want("", "[]")
	})
}

func TestStages(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		live := c.Do("deals.create", `{"name":"A","stage":"proposal"}`).ID()
		c.Do("deals.create", `{"name":"B","stage":"won"}`)
		gone := c.Do("deals.create", `{"name":"C","stage":"lost"}`).ID()
		c.Do("deals.delete", `{"id":%q}`, gone)

		c.Member(op.Member, op.CRM.Write()).Fail(fault.MissingRequiredScope, "deals.set_stages", `{"stages":["x"]}`)
		c.Invalid("move.new move.nope stages[1] stages[2]", "deals.set_stages", `{"stages":["a","A"," "],"move":{"new":"b","nope":"a"}}`)
		if e := c.Fail(fault.Conflict, "deals.set_stages", `{"stages":["demo","won"]}`); e.ExistingID != live {
			t.Errorf("existing_id is %q, want %q", e.ExistingID, live)
		}
		c.Do("deals.set_stages", `{"stages":["intro","demo","Won"],"move":{"proposal":"demo"}}`)
		c.Do("deals.stages", `{}`).Want("stages.*", "intro|demo|Won")
		c.Elsewhere().Do("deals.stages", `{}`).Want("stages.0", "new")
		c.Do("deals.create", `{"name":"D"}`)
		c.Do("deals.list", `{"sort":"name"}`).Want("*.stage", "demo|Won|intro")
		c.Fail(fault.Conflict, "deals.restore", `{"id":%q}`, gone)
		c.Do("deals.list", `{"deleted":true,"filter":["stage:eq:lost"]}`).Want("*.id", gone)

		// No deal gets into a stage as it is being removed.
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				if c.Try("deals.create", `{"name":"E","stage":"demo"}`); i == 3 {
					c.Do("deals.set_stages", `{"stages":["intro","Won"],"move":{"demo":"intro"}}`)
				}
			})
		}
		calls.Wait()
		c.Do("deals.summary", `{}`).Want("*.stage", "intro|Won")
	})
}

func TestConvert(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		lead := func(fields string) string { return c.Do("leads.create", `{%s}`, fields).Want("status", "new").ID() }
		ben := lead(`"name":"Ben","email":"ben@okafor.example","company_name":"Okafor Tools","website":"https://www.okafor.example"`)
		c.Invalid("stage", "leads.convert", `{"id":%q,"stage":"nope"}`, ben)
		c.Denying("deals.create").Fail(fault.PermissionDenied, "leads.convert", `{"id":%q,"create_deal":true}`, ben)
		c.Do("companies.list", `{}`).Want("", "[]")

		done := c.Do("leads.convert", `{"id":%q,"amount_cents":500}`, ben).Want("status", "converted")
		company, contact := done.Get("company_id"), done.Get("contact_id")
		c.Do("companies.get", `{"id":%q}`, company).Want("name", "Okafor Tools", "domain", "okafor.example")
		c.Do("contacts.get", `{"id":%q}`, contact).Want("name", "Ben", "company_id", company)
		c.Do("deals.get", `{"id":%q}`, done.Get("deal_id")).Want("name", "Okafor Tools", "amount_cents", "500", "contact_id", contact, "company_id", company)
		if e := c.Fail(fault.Conflict, "leads.convert", `{"id":%q}`, ben); e.ExistingID != contact {
			t.Errorf("existing_id is %q, want %q", e.ExistingID, contact)
		}

		convert := func(fields string) apptest.Reply { return c.Do("leads.convert", `{"id":%q}`, lead(fields)) }
		convert(`"name":"Benjamin","email":"BEN@okafor.example","phone":"1"`).Want("contact_id", contact, "company_id", company, "deal_id", "null")
		c.Do("contacts.get", `{"id":%q}`, contact).Want("name", "Ben", "phone", "1")
		convert(`"name":"Cy","email":"cy@mail.example","company_name":"okafor tools"`).Want("company_id", company)
		convert(`"name":"Di","email":"di@mail.example"`).Want("company_id", "null")
		convert(`"name":"Ed","company_name":"Okafor Tools","website":"https://other.example"`)
		c.Do("companies.list", `{}`).Want("*.domain", "other.example|okafor.example")
		orsted := convert(`"name":"Liv","company_name":"Ørsted Energi"`).Get("company_id")
		convert(`"name":"Per","company_name":"Ørsted energi"`).Want("company_id", orsted)

		marked := c.Do("leads.create", `{"name":"Ben","email":"ben@okafor.example","status":"converted"}`).ID()
		c.Do("leads.convert", `{"id":%q}`, marked).Want("contact_id", contact)
	})
}

func TestAStageThatComesToMeanWonClosesItsDeals(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		id := c.Do("deals.create", `{"name":"A","stage":"proposal"}`).ID()
		for _, won := range []string{`"won","proposal"`, `"won"`} {
			c.Do("deals.set_stages", `{"stages":["new","proposal","won","lost"],"won":[%s]}`, won)
			deal := c.Do("deals.get", `{"id":%q}`, id).Want("stage", "proposal")
			if closed := strings.HasPrefix(deal.Get("closed_at"), "2"); closed != strings.Contains(won, "proposal") {
				t.Errorf("with %s as won, closed_at is %q", won, deal.Get("closed_at"))
			}
		}
	})
}

func TestAKnownContactGainsItsLeadsNotesAndTags(t *testing.T) {
	c := apptest.Start(t).Owner()
	contact := c.Do("contacts.create", `{"name":"Ana","email":"ana@example.com","notes":"first","tags":["a"]}`).ID()
	c.Do("leads.convert", `{"id":%q}`, c.Do("leads.create", `{"name":"Ana","email":"ana@example.com","notes":"second","tags":["b","A"]}`).ID())
	c.Do("contacts.get", `{"id":%q}`, contact).Want("notes", "first\n\nsecond", "tags", `["a","b"]`)
}
