package kindapi_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func field(c apptest.Client, kind, name string) string {
	return gjson.GetBytes(c.Do("kinds.get", `{"name":%q}`, kind).Data, fmt.Sprintf(`fields.#(name==%q).id`, name)).Str
}

func TestADefinedKindHasAllThatContactsHave(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		c.Do("kinds.create", `{"preset":"projects"}`)
		c.Do("kinds.create", `{"preset":"time_entries"}`)
		id := c.Do("batch.run", `{"steps":[{"operation":"projects.create","arguments":{"name":"Relaunch","code":"R1","budget_cents":5}},
			{"operation":"time_entries.create","arguments":{"project_id":"$0.id","date":"2027-01-04","hours":1.5}}]}`).
			Want("results.0.state", "planned", "results.0.currency", "USD", "results.1.account_id", c.Account).Get("results.0.id")
		c.Fail(fault.Conflict, "projects.create", `{"name":"Other","code":"R1"}`)
		c.Invalid("project_id", "time_entries.create", `{"project_id":"proj_0","date":"2027-01-04","hours":1}`)
		c.Do("projects.upsert", `{"code":"R1","notes":"Quince"}`).Want("id", id, "version", "2")
		c.Do("records.search", `{"query":"quince"}`).Want("*.id", id)
		c.Do("projects.list", `{"where":"any(time_entries, .hours > 1)"}`).Want("*.id", id)
		c.Do("tasks.create", `{"title":"Plan","record_id":%q}`, id)
		c.Attach("plan.txt", id)
		c.Import("projects", c.Read("projects.export", `{}`)).Want("result.info.unchanged", "1", "result.info.rows", "1")

		deleted := c.Do("projects.delete", `{"id":%q}`, id)
		taken := c.Do("projects.create", `{"name":"Other","code":"R1"}`).ID()
		c.Fail(fault.Conflict, "projects.restore", `{"id":%q}`, id)
		c.Do("projects.purge", `{"id":%q}`, taken)
		c.Do("requests.undo", `{"id":%q}`, deleted.RequestID)
		c.Do("kinds.delete", `{"name":"time_entries"}`)
		c.Fail(fault.NotFound, "time_entries.list", `{}`)
		c.Do("kinds.restore", `{"name":"time_entries"}`)
		c.Do("time_entries.list", `{"expand":["project"]}`).Want("*.project.name", "Relaunch")
		c.Elsewhere().Fail(fault.NotFound, "projects.list", `{}`)
	})
}

func TestAnAgentDefinesAKindAndUsesItAtOnce(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Agent("clerk", "").Fail(fault.MissingRequiredScope, "kinds.create", `{"preset":"events"}`)
	agent := c.Member(op.Agent, op.SchemaWrite, "custom:write").Over(op.MCP)
	agent.Do("kinds.create", `{"preset":"events","dry_run":true}`)
	agent.Do("kinds.create", `{"preset":"events"}`)
	agent.Do("events.create", `{"title":"Launch","starts_at":"2027-01-04T09:00:00Z"}`)
	c.Fail(fault.Conflict, "kinds.create", `{"preset":"events"}`)
	c.Invalid("fields[0].name fields[1].refers_to fields[2].choices", "kinds.create",
		`{"name":"sites","fields":[{"name":"rent","type":"money"},{"name":"owner_id","type":"reference","refers_to":"company"},{"name":"use","type":"choice"}]}`)
}

func TestNoChangeOfAFieldLosesAValue(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		c.Do("kinds.create", `{"preset":"projects"}`)
		made := c.Do("projects.create", `{"name":"A","notes":"Kept"}`)
		edit := c.Do("projects.update", `{"id":%q,"notes":"Edited"}`, made.ID())
		twin := c.Do("projects.create", `{"name":"A"}`).ID()
		notes := field(c, "projects", "notes")
		c.Do("custom_fields.update", `{"id":%q,"name":"brief"}`, notes)
		c.Do("requests.undo", `{"id":%q}`, edit.RequestID)
		c.Do("custom_fields.update", `{"id":%q,"choices":["idea","active","paused","done"],"move":{"planned":"idea"}}`, field(c, "projects", "state"))
		c.Do("projects.list", `{"filter":["state:eq:idea","brief:eq:Kept"]}`).Want("*.id", made.ID())

		c.Fail(fault.Conflict, "custom_fields.update", `{"id":%q,"required":true}`, notes)
		c.Fail(fault.Conflict, "custom_fields.update", `{"id":%q,"unique":true}`, field(c, "projects", "name"))
		c.Do("projects.delete", `{"id":%q}`, twin)
		c.Do("custom_fields.update", `{"id":%q,"unique":true}`, field(c, "projects", "name"))
		c.Fail(fault.Conflict, "projects.restore", `{"id":%q}`, twin)

		c.Do("custom_fields.delete", `{"id":%q}`, notes)
		c.Invalid("brief", "projects.update", `{"id":%q,"brief":"x"}`, made.ID())
		c.Do("custom_fields.create", `{"kind":"projects","name":"brief","type":"long_text"}`)
		c.Do("projects.get", `{"id":%q}`, made.ID()).Want("brief", "Kept")
	})
}

// Whichever comes first, a rule and a record that breaks it are never both stored.
func TestARuleRacesAWriteThatBreaksIt(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, system apptest.Client) {
		for round := range 20 {
			c := system.Elsewhere()
			c.Do("kinds.create", `{"name":"sites","fields":[{"name":"name","type":"text"},{"name":"code","type":"text"}]}`)
			c.Do("sites.create", `{"code":"x"}`)
			rule, record := [2]string{"unique", "required"}[round%2], [2]string{`{"code":"x"}`, `{"name":"No code"}`}[round%2]
			id := field(c, "sites", "code")
			var racing sync.WaitGroup
			var ruled, written op.Result
			racing.Go(func() { ruled = c.Try("custom_fields.update", `{"id":%q,%q:true}`, id, rule) })
			racing.Go(func() { written = c.Try("sites.create", record) })
			if racing.Wait(); (ruled.Err == nil) == (written.Err == nil) {
				t.Errorf("%s: the rule gave %v, and the write %v", rule, ruled.Err, written.Err)
			}
		}
	})
}
