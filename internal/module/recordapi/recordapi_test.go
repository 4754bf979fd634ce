package recordapi_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestSearch(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		id := c.Do("contacts.create", `{"name":"Hábito","email":"a@b.co"}`).ID()
		c.Do("tasks.create", `{"title":"Call 山田太郎","notes":"about habits"}`)
		c.Do("companies.create", `{"name":"Habitat"}`)
		c.Do("deals.delete", `{"id":%q}`, c.Do("deals.create", `{"name":"Habit"}`).ID())
		c.Elsewhere().Do("contacts.create", `{"name":"Habib"}`)

		for query, want := range map[string]string{"habito": "contacts", "hab": "companies|tasks|contacts", "山田": "tasks", "a@b.co": "contacts", `"`: ""} {
			c.Do("records.search", `{"query":%q}`, query).Want("*.kind", want)
		}
		if got := c.All("*.name", "records.search", `"query":"hab","limit":1`); got != "Habitat|Call 山田太郎|Hábito" {
			t.Errorf("page by page it found %s", got)
		}
		c.Do("records.search", `{"query":"hab","kinds":["contacts"]}`).Want("*.data.email", "a@b.co")
		c.Invalid("kinds[0]", "records.search", `{"query":"hab","kinds":["people"]}`)

		c.Denying("contacts.get").Do("records.search", `{"query":"hab"}`).Want("*.kind", "companies|tasks")
		narrow := c.Member(op.Member, op.Tasks.Read())
		narrow.Do("records.search", `{"query":"hab"}`).Want("*.kind", "tasks")
		narrow.Fail(fault.MissingRequiredScope, "records.search", `{"query":"hab","kinds":["contacts"]}`)
		c.Member(op.Member, op.Webhooks.Read()).Fail(fault.MissingRequiredScope, "records.search", `{"query":"hab"}`)

		c.Do("contacts.update", `{"id":%q,"name":"Renamed"}`, id)
		c.Do("records.search", `{"query":"habito"}`).Want("", "[]")
		c.Do("records.search", `{"query":"renamed"}`).Want("*.id", id)
	})
}

func TestBatch(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Do("custom_fields.create", `{"kind":"tasks","name":"for","type":"reference","refers_to":"contacts"}`)
		const company = `{"operation":"companies.create","arguments":{"name":"Globex","domain":"globex.example"}}`
		for _, bad := range []struct {
			step, field string
			code        fault.Code
		}{
			{company, "", fault.Conflict},
			{`{"operation":"contacts.create"}`, "steps[1].arguments.name", fault.ValidationFailed},
			{`{"operation":"contacts.create","arguments":{"name":"A","dry_run":true}}`, "steps[1].arguments.dry_run", fault.ValidationFailed},
			{`{"operation":"contacts.create","arguments":{"name":"A","company_id":"$1.id"}}`, "steps[1].arguments.company_id", fault.ValidationFailed},
			{`{"operation":"contacts.create","arguments":{"name":"A","company_id":"$0.deal_id"}}`, "steps[1].arguments.company_id", fault.ValidationFailed},
			{`{"operation":"companies.update","arguments":{"id":"$0.id","if_version":2}}`, "", fault.VersionConflict},
			{`{"operation":"contacts.list"}`, "steps[1].operation", fault.ValidationFailed},
			{`{"operation":"companies.purge","arguments":{"id":"$0.id"}}`, "steps[1].operation", fault.ValidationFailed},
			{`{"operation":"batch.run"}`, "steps[1].operation", fault.ValidationFailed},
			{`{"operation":"tasks.create","arguments":{"title":"T"}}`, "", fault.MissingRequiredScope},
		} {
			e := c.Member(op.Member, op.CRM.Write()).Fail(bad.code, "batch.run", `{"steps":[%s,%s]}`, company, bad.step)
			var fields []string
			for _, problem := range e.FieldErrors {
				fields = append(fields, problem.Field)
			}
			if e.Index == nil || *e.Index != 1 || strings.Join(fields, ",") != bad.field {
				t.Errorf("%s: got %v at %v", bad.step, e, e.Index)
			}
		}
		c.Invalid("steps", "batch.run", `{"steps":[%s]}`, strings.Repeat(company+",", 100)+company)
		c.Do("batch.run", `{"steps":[%s],"dry_run":true}`, company)
		c.Do("companies.list", `{}`).Want("", "[]")

		const batch = `{"idempotency_key":"k","steps":[` + company + `,
			{"operation":"contacts_create","arguments":{"name":"$0.id","company_id":"$0.id"}},
			{"operation":"tasks.create","arguments":{"title":"T","record_id":"$1.company_id","custom_fields":{"for":"$1.id"}}},
			{"operation":"companies.update","arguments":{"id":"$0.id","domain":null}}]}`
		done := c.Do("batch.run", batch)
		globex := done.Get("results.0.id")
		done.Want("results.1.name", "$0.id", "results.1.company_id", globex, "results.2.record_id", globex,
			"results.2.custom_fields.for", done.Get("results.1.id"), "results.3.domain", "null")
		c.Do("batch.run", batch).Want("", string(done.Data))
		c.Denying("tasks.create").Fail(fault.PermissionDenied, "batch.run", batch)
		c.Do("companies.list", `{}`).Want("*.id", globex)
	})
}

func TestCustomFields(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		const tier = `{"kind":"contacts","name":"tier","type":"choice","choices":["gold","silver"]}`
		c.Member(op.Member, op.CRM.Write()).Fail(fault.MissingRequiredScope, "custom_fields.create", tier)
		c.Invalid("choices name refers_to", "custom_fields.create", `{"kind":"contacts","name":"a'b","type":"choice","refers_to":"deals"}`)
		c.Invalid("choices[1]", "custom_fields.create", `{"kind":"contacts","name":"a","type":"choice","choices":["x","X"]}`)
		c.Invalid("kind", "custom_fields.create", `{"kind":"people","name":"a","type":"text"}`)
		field := c.Do("custom_fields.create", tier).ID()
		c.Fail(fault.Conflict, "custom_fields.create", tier)
		c.Do("custom_fields.create", `{"kind":"tasks","name":"tier","type":"number"}`)
		c.Member(op.Member, op.Tasks.Read()).Do("custom_fields.list", `{}`).Want("*.kind", "tasks")
		c.Elsewhere().Fail(fault.ResourceNotFound, "custom_fields.delete", `{"id":%q}`, field)

		const silver = `{"name":"Ana","custom_fields":{"tier":"silver"}}`
		id := c.Do("contacts.create", silver).ID()
		c.Do("custom_fields.update", `{"id":%q,"choices":["gold"]}`, field)
		c.Invalid("custom_fields.tier", "contacts.create", silver)
		c.Do("custom_fields.delete", `{"id":%q}`, field)
		c.Do("custom_fields.list", `{"kind":"contacts"}`).Want("", "[]")
		c.Invalid("custom_fields.tier", "contacts.update", `{"id":%q,"custom_fields":{"tier":"gold"}}`, id)
		c.Do("contacts.update", `{"id":%q,"name":"Anna","custom_fields":{"tier":"silver"}}`, id).Want("custom_fields.tier", "silver")

		c.Fail(fault.Conflict, "custom_fields.create", `{"kind":"contacts","name":"tier","type":"number"}`)
		c.Do("custom_fields.create", tier).Want("id", field)
		c.Do("contacts.list", `{"filter":["custom_fields.tier:eq:silver"]}`).Want("*.id", id)
	})
}
