package support_test

import (
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestTickets(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		c.Do("tickets.create", `{"subject":"Fire","priority":"urgent"}`)
		c.Do("tickets.create", `{"subject":"Typo","priority":"low"}`)
		id := c.Do("tickets.create", `{"subject":"Cannot sign in"}`).Want("status", "open", "priority", "normal").ID()
		c.Do("tickets.list", `{"sort":"-priority"}`).Want("*.priority", "urgent|normal|low")

		drafter := c.Denying("tickets.reply")
		drafter.Do("tickets.note", `{"id":%q,"body":"Looks locked"}`, id).Want("type", "note", "ticket_id", id)
		drafter.Fail(fault.PermissionDenied, "tickets.reply", `{"id":%q,"body":"Hi"}`, id)
		drafter.Fail(fault.PermissionDenied, "batch.run", `{"steps":[{"operation":"tickets.reply","arguments":{"id":%q,"body":"Hi"}}]}`, id)
		c.Do("tickets.reply", `{"id":%q,"body":"Unlocked"}`, id).Want("account_id", c.Account)

		c.Do("tickets.messages", `{"id":%q}`, id).Want("*.body", "Unlocked|Looks locked")
		c.Do("tickets.messages", `{"id":%q,"type":"reply"}`, id).Want("*.body", "Unlocked")
		c.Denying("tickets.get").Fail(fault.PermissionDenied, "tickets.messages", `{"id":%q}`, id)
		c.Denying("tickets.messages").Do("activity.timeline", `{"record_id":%q}`, id).Want("*.change.after.body", "|||")
		stranger := c.Elsewhere()
		stranger.Fail(fault.ResourceNotFound, "tickets.reply", `{"id":%q,"body":"Hi"}`, id)
		stranger.Fail(fault.ResourceNotFound, "tickets.messages", `{"id":%q}`, id)
	})
}
