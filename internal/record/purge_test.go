package record_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestPurge(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		defineFields(c, "contacts")
		const first = `{"name":"Zebulon","email":"zebulon@example.com","idempotency_key":"k1"}`
		create := c.Do("contacts.create", first)
		id := create.ID()
		c.Import("contacts", "Name,Email\nZebulon,zebulon@example.com\n", `"dry_run":true`)
		c.Import("contacts", "Name,Email,Title\nZebulon Q,zebulon@example.com,Zebulon's title\nZebulon,zebulon at home,\n")
		untouched := c.Import("contacts", "Name,Email\nOther,not an address\nFine,fine@example.com\n")
		c.Do("contacts.update", `{"id":%q,"custom_fields":{"partner":%[1]q},"idempotency_key":"k2"}`, id)
		c.Do("contacts.update", `{"id":%q,"idempotency_key":"changes nothing"}`, id)
		entry := c.Do("activity.create", `{"subject":"Called Zebulon","record_id":%q,"idempotency_key":"k3"}`, id).ID()
		c.Do("tasks.create", `{"title":"Follow up","record_id":%q}`, entry)
		const bystander = `{"name":"Deal","contact_id":%q,"idempotency_key":"k4"}`
		c.Do("deals.create", bystander, id)
		friend := c.Do("contacts.create", `{"name":"Friend","custom_fields":{"partner":%q}}`, id).ID()
		ticket := c.Do("tickets.create", `{"subject":"Help"}`).ID()
		c.Do("tickets.note", `{"id":%q,"body":"Zebulon rang","idempotency_key":"k5"}`, ticket)
		c.Attach("cv.txt", id)
		c.Do("contacts.delete", `{"id":%q}`, id)

		c.Member(op.Member, op.CRM.Write()).Fail(fault.Forbidden, "contacts.purge", `{"id":%q}`, id)
		c.Do("contacts.purge", `{"id":%q}`, id).Want("purged", "true")
		c.Do("tickets.purge", `{"id":%q}`, ticket)

		for _, query := range []string{
			`SELECT name FROM contacts`, `SELECT subject FROM activity`, `SELECT body FROM ticket_messages`,
			`SELECT value FROM audit_texts`, `SELECT before_state FROM audit_events`, `SELECT after_state FROM audit_events`, `SELECT data FROM idempotency_keys`,
			`SELECT result FROM jobs`, `SELECT checkpoint FROM jobs`, `SELECT 'zebulon' FROM attachments`,
		} {
			err := c.Server.DB.Read("ws_default").Each(t.Context(), func(row db.Scanner) error {
				var text string
				err := row.Scan(db.Null(&text))
				if strings.Contains(strings.ToLower(text), "zebulon") {
					t.Errorf("%s still has %s", query, text)
				}
				return err
			}, query+` WHERE workspace_id = :workspace`)
			if err != nil {
				t.Fatal(err)
			}
		}
		c.Do("jobs.get", `{"id":%q}`, untouched.ID()).Want("result.info", untouched.Get("result.info"))
		c.Do("contacts.create", first).Want("id", id, "purged", "true")
		c.Do("activity.create", `{"subject":"Called Zebulon","record_id":%q,"idempotency_key":"k3"}`, id).Want("id", entry, "purged", "true")
		c.Do("deals.create", bystander, id).Want("name", "Deal")
		c.Do("deals.list", `{}`).Want("*.contact_id", "null")
		c.Do("tasks.list", `{}`).Want("*.record_id", "null")
		c.Do("contacts.get", `{"id":%q}`, friend).Want("custom_fields", "{}")
		c.Do("contacts.list", `{"query":"zebulon","deleted":true}`).Want("", "[]")
		c.Fail(fault.ResourceNotFound, "contacts.restore", `{"id":%q}`, id)
		c.Fail(fault.Conflict, "requests.undo", `{"id":%q}`, create.RequestID)
	})
}

func TestPurgeEmptiesTheSQLiteIndex(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("contacts.create", `{"name":"Ana"}`)
	id := c.Do("contacts.create", `{"name":"Zebulon"}`).ID()
	c.Do("contacts.update", `{"id":%q,"name":"Quixano"}`, id)
	c.Do("contacts.purge", `{"id":%q}`, id)
	blocks, err := db.All(t.Context(), c.Server.DB.Global(), db.Column[string], `SELECT block FROM contacts_search_data`)
	if index := strings.Join(blocks, ""); err != nil || !strings.Contains(index, "ana") || strings.Contains(index, "ebulon") || strings.Contains(index, "uixano") {
		t.Errorf("the index holds %q: %v", index, err)
	}
}

func TestPurgeSparesReportsThatOnlyHaveTheLetters(t *testing.T) {
	c := apptest.Start(t).Owner()
	other := c.Import("contacts", "Name,Email\nFred,edited\n")
	for _, name := range []string{"Ed", "Created"} {
		c.Do("contacts.purge", `{"id":%q}`, c.Do("contacts.create", `{"name":%q}`, name).ID())
	}
	c.Do("jobs.get", `{"id":%q}`, other.ID()).Want("result.info", other.Get("result.info"))
}

func TestPurgeScrubsFailedImports(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		failed := c.Fail(fault.InvalidInput, "contacts.import", `{"input":%q}`, c.Upload("a.csv", strings.NewReader("Pia Secretson,Oslo\nBo,Rome\n")))
		err := c.Server.DB.Write(t.Context(), "ws_default", func(tx *db.Tx) error { // as if it could be retried
			return tx.Exec(t.Context(), `UPDATE jobs SET checkpoint = '{"rows":250,"problems":[{"value":"Pia Secretson"}]}' WHERE workspace_id = :workspace`)
		})
		if err != nil {
			t.Fatal(err)
		}
		c.Do("contacts.purge", `{"id":%q}`, c.Do("contacts.create", `{"name":"Pia Secretson"}`).ID())

		trace := c.Do("requests.get", `{"id":%q}`, failed.RequestID).Want("error.code", "invalid_input", "job.error.code", "invalid_input")
		if strings.Contains(string(trace.Data), "Secretson") {
			t.Errorf("the trace is %s", trace.Data)
		}
		var checkpoint string
		if err := c.Server.DB.Global().Row(t.Context(), `SELECT checkpoint FROM jobs`).Scan(&checkpoint); checkpoint != `{"purged":true,"rows":250}` {
			t.Errorf("the checkpoint is %s: %v", checkpoint, err)
		}
	})
}

func TestPurgeNamesMergedDuplicates(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		create := func() string { return c.Do("contacts.create", `{"name":"Ana"}`).ID() }
		id, duplicate, restored := create(), create(), create()
		undo(c, c.Do("contacts.merge", `{"id":%q,"duplicate_id":%q}`, id, restored))
		c.Do("contacts.merge", `{"id":%q,"duplicate_id":%q}`, id, duplicate)
		c.Do("contacts.purge", `{"id":%q}`, id).Want("duplicate_ids.*", duplicate)
		c.Do("audit.list", `{"type":"contact.merged"}`).Want("0.after.duplicate_id", duplicate)
	})
}
