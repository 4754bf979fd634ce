package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
)

// TestWebhooksOfferWhatRecordsEmit does all that can be done to each kind, and
// compares the audit log's types with those that a webhook can subscribe to.
func TestWebhooksOfferWhatRecordsEmit(t *testing.T) {
	c := apptest.Start(t).Owner()
	create := func(kind string) string { return c.Do(kind+".create", `{"name":"A"}`).ID() }
	survivor, duplicate := create("contacts"), create("contacts")
	entry := c.Do("activity.create", `{"subject":"A","record_id":%q}`, duplicate).ID()
	c.Do("contacts.merge", `{"id":%q,"duplicate_id":%q}`, survivor, duplicate)
	c.Do("companies.merge", `{"id":%q,"duplicate_id":%q}`, create("companies"), create("companies"))
	for kind, name := range map[string]string{"contacts": "name", "companies": "name", "leads": "name", "deals": "name", "tasks": "title", "tickets": "subject"} {
		id := c.Do(kind+".create", `{%q:"A"}`, name).ID()
		c.Do(kind+".update", `{"id":%q,%q:"B"}`, id, name)
		if kind == "tickets" {
			c.Do("tickets.reply", `{"id":%q,"body":"A"}`, id)
			c.Do("tickets.note", `{"id":%q,"body":"A"}`, id)
			c.Do("tickets.receive", `{"from":"ana@example.com","subject":"A","body":"A"}`)
		}
		for _, verb := range []string{"delete", "restore", "purge"} {
			c.Do(kind+"."+verb, `{"id":%q}`, id)
		}
	}
	undo(c, undo(c, c.Do("activity.create", `{"subject":"B","record_id":%q}`, survivor)))
	c.Do("activity.purge", `{"id":%q}`, entry)

	emitted, err := db.All(t.Context(), c.Server.DB.Read("ws_default"), db.Column[string],
		`SELECT DISTINCT type FROM audit_events WHERE workspace_id = :workspace`)
	if err != nil {
		t.Fatal(err)
	}
	ofRecords := func(types []string) []string {
		return slices.DeleteFunc(slices.Sorted(slices.Values(types)), func(event string) bool {
			noun, verb, _ := strings.Cut(event, ".")
			return verb == "*" || !slices.Contains([]string{"contact", "company", "lead", "deal", "task", "activity", "ticket"}, noun)
		})
	}
	offered := c.Server.Catalog.ByID("webhooks.create").Input.Lookup("events").Items.Enum
	if got, want := ofRecords(offered), ofRecords(emitted); !slices.Equal(got, want) {
		t.Errorf("offered %v\nemitted %v", got, want)
	}
}
