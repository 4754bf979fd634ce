package record_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestHistoryKeepsALongTextOnce(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		stored := func() (size int) {
			err := c.Server.DB.Global().Row(t.Context(), `SELECT (SELECT coalesce(sum(length(value)), 0) FROM audit_texts) + (SELECT coalesce(sum(length(data)), 0) FROM idempotency_keys)
				+ (SELECT sum(coalesce(length(before_state), 0) + coalesce(length(after_state), 0)) FROM audit_events)`).Scan(&size)
			if err != nil {
				t.Fatal(err)
			}
			return size
		}
		notes, memo := strings.Repeat(`"Long" é `, 5000)+".", strings.Repeat("memo", 2000)
		defineFields(c, "contacts")
		id := c.Do("contacts.create", `{"name":"Ana","notes":%q,"custom_fields":{"memo":%q}}`, notes, memo).ID()
		c.Do("automations.create", `{"name":"Copy","on":"contact.updated","if":"after.city != before.city",
			"steps":[{"operation":"contacts.list","arguments":{"fields":["name"]},"if":"after.notes startsWith '\"Long' and before.custom_fields.memo endsWith 'memo'"}]}`)
		before := stored()
		const move = `{"id":%q,"city":"Oslo","idempotency_key":"k"}`
		moved := c.Do("contacts.update", move, id)
		if added := stored() - before; added > 4000 {
			t.Errorf("a change of one short field added %d characters", added)
		}
		c.Do("contacts.update", move, id).Want("", string(moved.Data))
		c.Do("requests.get", `{"id":%q}`, moved.RequestID).Want("audit_events.0.before.notes", notes, "audit_events.0.after.custom_fields.memo", memo)
		c.Await("*.steps.0.status", "succeeded", "automations.runs", `{"id":%q}`, c.Do("automations.list", `{}`).Get("0.id"))

		edit := c.Do("contacts.update", `{"id":%q,"notes":"Short"}`, id)
		c.Do("audit.list", `{"subject_id":%q}`, id).Want("0.before.notes", notes)
		c.Do("activity.timeline", `{"record_id":%q}`, id).Want("0.change.before.notes", notes)
		undo(c, edit)
		c.Do("contacts.get", `{"id":%q}`, id).Want("notes", notes)
		if c.Do("contacts.purge", `{"id":%q}`, id); stored() > 5000 {
			t.Errorf("a purge leaves %d characters", stored())
		}
	})
}

func TestUndoingAReplayUndoesItsWrite(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		const create = `{"name":"Ana","idempotency_key":"k"}`
		c.Do("contacts.create", create)
		undo(c, c.Do("contacts.create", create)).Want("result.info.deleted", "1")
	})
}
