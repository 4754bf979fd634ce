package webhooks_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestOnlyCommittedChangesThatAreWantedAreQueued(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		owner.Do("contacts.create", `{"name":"Earlier"}`)
		_, webhook := subscribe(t, owner, `["contact.*","task.deleted"]`)
		const ana = `{"name":"Ana","email":"ana@example.com","idempotency_key":"k"}`
		id := owner.Do("contacts.create", ana).ID()
		owner.Do("contacts.create", ana)
		owner.Do("contacts.create", `{"name":"Bo","dry_run":true}`)
		owner.Fail(fault.Conflict, "contacts.create", `{"name":"Ana","email":"ana@example.com"}`)
		owner.Do("tasks.create", `{"title":"Call"}`)
		owner.Elsewhere().Do("contacts.create", `{"name":"Cy"}`)
		owner.Do("contacts.delete", `{"id":%q}`, id)

		owner.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID()).Want("*.type", "contact.deleted|contact.created", "*.subject_id", id+"|"+id)
		owner.Do("webhooks.update", `{"id":%q,"events":["contact.deleted"]}`, webhook.ID())
		owner.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID()).Want("*.type", "contact.deleted")
	})
}

func TestAWebhookIsNoSideDoor(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["contact.created"]`)
		owner.Do("contacts.create", `{"name":"Ana"}`)
		blind := owner.Member(op.Agent, op.Webhooks.Write())
		if e := blind.Fail(fault.MissingRequiredScope, "webhooks.create", `{"url":%q,"events":["contact.created"]}`, r.url); e.RequiredScope != "crm:read" {
			t.Errorf("it needs %s", e.RequiredScope)
		}
		blind.Fail(fault.MissingRequiredScope, "webhooks.update", `{"id":%q,"url":%q}`, webhook.ID(), r.url+"/mine")
		blind.Fail(fault.MissingRequiredScope, "webhooks.rotate_secret", `{"id":%q}`, webhook.ID())
		blind.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID()).Want("", "[]")
		owner.Elsewhere().Fail(fault.ResourceNotFound, "webhooks.get", `{"id":%q}`, webhook.ID())
	})
}

func TestDeletingTakesTheRightToReadOrAnAdmin(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		_, webhook := subscribe(t, owner, `["contact.*"]`)
		owner.Member(op.Agent, op.Webhooks.Write()).Fail(fault.MissingRequiredScope, "webhooks.delete", `{"id":%q}`, webhook.ID())
		owner.Do("workspaces.update", `{"slug":%q,"modules":["webhooks"]}`, owner.Workspace())
		owner.Do("webhooks.delete", `{"id":%q}`, webhook.ID())
	})
}

func TestJobsAreHeardOfByTheirOwnersAndAdmins(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		ana, bo := owner.Member(op.Agent), owner.Member(op.Agent)
		admins, _ := subscribe(t, owner, `["job.failed"]`)
		anas, _ := subscribe(t, ana, `["job.failed"]`)
		_, bos := subscribe(t, bo, `["job.failed"]`)
		job := ana.Fail(fault.InvalidInput, "image.info", `{"input":[%q]}`, ana.Upload("a.png", strings.NewReader("text"))).JobID
		admins.next(http.StatusOK, "job.failed", job)
		anas.next(http.StatusOK, "job.failed", job)
		bo.Do("webhooks.deliveries", `{"id":%q}`, bos.ID()).Want("", "[]")
	})
}

func TestWebhooksAreCheckedLimitedAndDeleted(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		url := newReceiver(t).url
		owner.Invalid("events[0] url", "webhooks.create", `{"url":"ftp://127.0.0.1","events":["contacts.created"]}`)
		owner.Invalid("url", "webhooks.create", `{"url":%q,"events":["task.*"]}`, strings.Replace(url, "//", "//ana:word@", 1))

		const create = `{"url":%q,"events":["task.*"],"idempotency_key":"%d"}`
		first := owner.Do("webhooks.create", create, url, 0)
		owner.Do("webhooks.create", create, url, 0).Want("id", first.ID(), "secret", "null")
		for i := 1; i < 20; i++ {
			owner.Do("webhooks.create", create, url, i)
		}
		owner.Fail(fault.Conflict, "webhooks.create", create, url, 20)

		owner.Do("webhooks.test", `{"id":%q}`, first.ID())
		owner.Do("webhooks.delete", `{"id":%q}`, first.ID())
		owner.Fail(fault.ResourceNotFound, "webhooks.deliveries", `{"id":%q}`, first.ID())
		owner.Do("webhooks.create", create, url, 20)
	})
}

func TestAConditionChoosesTheEvents(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		create := `{"url":"` + newReceiver(t).url + `","events":%s,"if":%q}`
		e := owner.Invalid("if", "webhooks.create", create, `["deal.*"]`, `after.stgae = "won"`)
		if got := e.FieldErrors[0].Suggestion; got != `after.stage == "won"` {
			t.Errorf("it suggests %s", got)
		}
		owner.Invalid("if", "webhooks.create", create, `["deal.*","task.*"]`, `after.stage == "won"`)
		owner.Invalid("if", "webhooks.create", create, `["job.*"]`, `after.tool == "x"`)

		_, webhook := subscribe(t, owner, `["deal.*"]`)
		owner.Do("webhooks.update", `{"id":%q,"if":%q}`, webhook.ID(), `after.stage == "won" and before.stage != "won" and account_id == me()`)
		owner.Invalid("if if", "webhooks.update", `{"id":%q,"events":["task.created"]}`, webhook.ID())
		deal := owner.Do("deals.create", `{"name":"Renewal"}`).ID()
		won := owner.Do("deals.update", `{"id":%q,"stage":"won"}`, deal)
		owner.Do("deals.update", `{"id":%q,"notes":"Signed"}`, deal)
		owner.System().Do("deals.create", `{"name":"Another's","stage":"won"}`)
		owner.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID()).Want("*.request_id", won.RequestID)

		owner.Do("webhooks.update", `{"id":%q,"clear":["if"]}`, webhook.ID()).Want("if", "")
		owner.Do("deals.delete", `{"id":%q}`, deal)
		owner.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID()).Want("*.type", "deal.deleted|deal.updated")
	})
}
