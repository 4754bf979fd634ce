package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestDuplicates(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		ana := c.Do("contacts.create", `{"name":"Ana Ruíz","phone":"+34 612 345 678"}`).ID()
		for _, contact := range []string{
			`"name":"RUIZ, Ana","phone":"612345678"`,
			`"name":"Ben","email":"ben+news@example.com"`, `"name":"B. Okafor","other_emails":["Ben@example.com"]`,
			`"name":"Ana Ruiz Gil","phone":"112"`, `"name":"Cy","phone":"112"`,
		} {
			c.Do("contacts.create", `{%s}`, contact)
		}
		c.Do("contacts.delete", `{"id":%q}`, c.Do("contacts.create", `{"name":"Cy"}`).ID())
		c.Do("contacts.duplicates", `{"id":%q}`, ana).Want("*.reasons", `["name","phone"]`, "*.count", "2", "0.ids.0", ana, "*.records.*.name", "Ana Ruíz|RUIZ, Ana")
		got := strings.Split(c.All("*.name", "contacts.duplicates", `"limit":1`), "|")
		if slices.Sort(got); !slices.Equal(got, []string{"Ana Ruíz", "Ben"}) {
			t.Errorf("the groups begin with %q", got)
		}

		c.Do("companies.create", `{"name":"Acme, Inc.","domain":"acme.com"}`)
		c.Do("companies.create", `{"name":"ACME S.A.","website":"https://www.acme.com/es"}`)
		c.Do("companies.create", `{"name":"Acme Labs"}`)
		c.Do("companies.duplicates", `{}`).Want("*.reasons", `["domain","name"]`, "*.count", "2")
	})
}

func TestMerge(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		defineFields(c, "contacts")
		defineFields(c, "companies")
		survivor := c.Do("contacts.create", `{"name":"Ana","phone":"1","notes":"first","tags":["a"],"custom_fields":{"score":1}}`).ID()
		duplicate := c.Do("contacts.create", `{"name":"A. Ruiz","email":"ana@example.com","phone":"2","notes":"second","tags":["A","b"],
			"custom_fields":{"score":2,"vip":true}}`).ID()
		referrers := map[string][2]string{
			"deals":     {"contact_id", `{"name":"D","contact_id":%q}`},
			"tickets":   {"contact_id", `{"subject":"T","contact_id":%q}`},
			"tasks":     {"record_id", `{"title":"T","record_id":%q}`},
			"activity":  {"record_id", `{"subject":"A","record_id":%q}`},
			"companies": {"custom_fields.partner", `{"name":"C","custom_fields":{"partner":%q}}`},
		}
		for kind, referrer := range referrers {
			c.Do(kind+".create", referrer[1], duplicate)
		}
		c.Do("deals.delete", `{"id":%q}`, c.Do("deals.create", referrers["deals"][1], duplicate).ID())
		c.Attach("own.txt", duplicate)
		c.Attach("shared.txt", duplicate, survivor)
		before := state(c)

		const input = `{"id":%q,"duplicate_id":%q}`
		c.Invalid("duplicate_id", "contacts.merge", input, survivor, survivor)
		c.Fail(fault.ResourceNotFound, "contacts.merge", input, survivor, "con_missing")
		for _, right := range []string{"contacts.get", "contacts.delete", "tasks.update"} {
			c.Denying(right).Fail(fault.PermissionDenied, "contacts.merge", input, survivor, duplicate)
		}
		merge := c.Do("contacts.merge", input, survivor, duplicate).Want("id", survivor, "name", "Ana", "email", "ana@example.com", "other_emails", "[]",
			"phone", "1", "other_phones", `["2"]`, "notes", "first\n\nsecond", "tags", `["a","b"]`, "custom_fields", `{"score":1,"vip":true}`)
		c.Fail(fault.ResourceNotFound, "contacts.get", `{"id":%q}`, duplicate)
		for kind, referrer := range referrers {
			c.Do(kind+".list", `{}`).Want("*."+referrer[0], survivor)
		}
		c.Do("deals.list", `{"deleted":true}`).Want("*.contact_id", survivor)
		c.Do("files.list", `{"record_id":%q}`, survivor).Want("*.name", "shared.txt|own.txt")

		undo(c, merge).Want("result.info.restored", "1", "result.info.updated", "7", "result.info.kept", "[]")
		if after := state(c); after != before {
			t.Errorf("after the undo:\n%s\nbefore the merge:\n%s", after, before)
		}
		c.Do("files.list", `{"record_id":%q}`, survivor).Want("*.name", "shared.txt")
		c.Do("files.list", `{"record_id":%q}`, duplicate).Want("*.name", "shared.txt|own.txt")

		c.Do("contacts.update", `{"id":%q,"notes":%q}`, survivor, strings.Repeat("x", 50_000))
		c.Fail(fault.Conflict, "contacts.merge", input, survivor, duplicate)
	})
}

func TestAMergeKeepsEachAmountInItsCurrency(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		for _, name := range []string{"budget_cents", "spend_cents"} {
			c.Do("custom_fields.create", `{"kind":"companies","name":%q,"type":"money"}`, name)
		}
		company := func(fields string) string {
			return c.Do("companies.create", `{"name":"A","custom_fields":{%s}}`, fields).ID()
		}
		const merge = `{"id":%q,"duplicate_id":%q}`
		yen := company(`"spend_cents":5000,"currency":"JPY"`)
		c.Fail(fault.Conflict, "companies.merge", merge, company(`"budget_cents":100,"currency":"USD"`), yen)
		c.Do("companies.merge", merge, company(`"currency":"USD"`), yen).Want("custom_fields.spend_cents", "5000", "custom_fields.currency", "JPY")
	})
}
