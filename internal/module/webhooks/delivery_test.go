package webhooks_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestEventIsSignedAndHoldsNoData(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["contact.created"]`)
		created := owner.Do("contacts.create", `{"name":"Ana Ruiz"}`)
		e := r.next(http.StatusNoContent, "contact.created", created.ID())
		if err := e.verify(webhook.Get("secret")); err != nil {
			t.Error(err)
		}
		if e.Get("data.request_id").Str != created.RequestID || strings.Contains(e.Raw, "Ruiz") {
			t.Errorf("the event is %s", e.Raw)
		}
		if e.Raw = strings.Replace(e.Raw, "created", "deleted", 1); e.verify(webhook.Get("secret")) == nil {
			t.Error("a changed event verifies")
		}
		logged(t, owner, webhook, "*.status", "succeeded").Want("0.id", e.id(), "0.attempts.*.http_status", "204", "0.next_attempt_at", "")
	})
}

func TestAFailedAttemptIsRetried(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["deal.*"]`)
		test := owner.Do("webhooks.test", `{"id":%q}`, webhook.ID())
		first := r.next(http.StatusInternalServerError, "webhook.test", webhook.ID())
		second := r.next(http.StatusOK, "webhook.test", webhook.ID())
		if first.id() != test.ID() || second.id() != test.ID() || first.Raw != second.Raw {
			t.Errorf("%s was retried as %s", first.Raw, second.Raw)
		}
		logged(t, owner, webhook, "*.status", "succeeded").Want("0.attempts.*.http_status", "500|200")

		owner.Do("webhooks.redeliver", `{"id":%q}`, webhook.ID()).Want("queued", "0")
		owner.Fail(fault.ResourceNotFound, "webhooks.redeliver", `{"id":%q,"delivery_id":"dlv_none"}`, webhook.ID())
		owner.Do("webhooks.redeliver", `{"id":%q,"delivery_id":%q}`, webhook.ID(), test.ID()).Want("queued", "1")
		if third := r.next(http.StatusAccepted, "webhook.test", webhook.ID()); third.id() != test.ID() {
			t.Errorf("it was redelivered as %s", third.id())
		}
		logged(t, owner, webhook, "0.attempts.*.http_status", "500|200|202")
	})
}

func TestGoneTurnsTheWebhookOff(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["task.created"]`)
		task := owner.Do("tasks.create", `{"title":"Call"}`).ID()
		r.next(http.StatusGone, "task.created", task)
		logged(t, owner, webhook, "*.status", "failed")
		owner.Do("webhooks.get", `{"id":%q}`, webhook.ID()).Want("enabled", "false", "secret", "")
		owner.Do("audit.list", `{"limit":1}`).Want("0.type", "webhook.disabled", "0.account", "system", "0.after.enabled", "false")
		owner.Fail(fault.Conflict, "webhooks.test", `{"id":%q}`, webhook.ID())
		owner.Do("tasks.create", `{"title":"Unheard"}`)

		owner.Do("webhooks.update", `{"id":%q,"enabled":true}`, webhook.ID())
		owner.Do("webhooks.redeliver", `{"id":%q}`, webhook.ID()).Want("queued", "1")
		r.next(http.StatusOK, "task.created", task)
		logged(t, owner, webhook, "*.status", "succeeded")
	})
}

func TestGoneFromAnEarlierURLIsAnOrdinaryFailure(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["task.created"]`)
		owner.Do("tasks.create", `{"title":"Call"}`)
		late := r.hold()
		owner.Do("webhooks.update", `{"id":%q,"url":%q}`, webhook.ID(), r.url+"/new")
		late.status <- http.StatusGone
		logged(t, owner, webhook, "0.attempts.0.http_status", "410").Want("0.status", "pending")
		owner.Do("webhooks.get", `{"id":%q}`, webhook.ID()).Want("enabled", "true")
	})
}

func TestRedirectIsNotFollowed(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["task.created"]`)
		owner.Do("webhooks.test", `{"id":%q}`, webhook.ID())
		r.next(http.StatusTemporaryRedirect, "webhook.test", webhook.ID())
		log := logged(t, owner, webhook, "0.attempts.0.http_status", "307").Want("0.status", "pending")
		if reason := log.Get("0.attempts.0.error"); !strings.Contains(reason, "not followed") {
			t.Errorf("the reason is %q", reason)
		}
	})
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	r, webhook := subscribe(t, owner, `["task.created"]`)
	owner.Do("webhooks.test", `{"id":%q}`, webhook.ID())
	logged(t, owner, webhook, "0.attempts.0.error", "The endpoint's address is not public. The operator can allow it with 'bureau serve --webhook-allow'.")
	if len(r.events) > 0 {
		t.Error("the endpoint was reached")
	}
}

func TestOldSecretSignsUntilTheOverlapEnds(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner, `["task.created"]`)
		secrets := []string{webhook.Get("secret")}
		for _, step := range []struct {
			overlap  int
			verifies []bool
		}{{3600, []bool{true, true}}, {0, []bool{false, false, true}}} {
			secrets = append(secrets, owner.Do("webhooks.rotate_secret", `{"id":%q,"overlap_seconds":%d}`, webhook.ID(), step.overlap).Get("secret"))
			owner.Do("webhooks.test", `{"id":%q}`, webhook.ID())
			e := r.next(http.StatusOK, "webhook.test", webhook.ID())
			for i, secret := range secrets {
				if err := e.verify(secret); (err == nil) != step.verifies[i] {
					t.Errorf("after an overlap of %d, secret %d gives %v", step.overlap, i, err)
				}
			}
		}
	})
}

func TestASlowEndpointHoldsUpNothingElse(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		slow, stuck := subscribe(t, owner, `["lead.created"]`)
		quick, _ := subscribe(t, owner, `["lead.created"]`)
		owner.Do("webhooks.test", `{"id":%q}`, stuck.ID())
		first := slow.hold()

		const leads = 230 // more than there are workers, and than a round takes
		rows := []string{"name"}
		for i := range leads {
			rows = append(rows, strings.Repeat("a", i+1))
		}
		owner.Do("leads.import", `{"input":%q}`, owner.Upload("leads.csv", strings.NewReader(strings.Join(rows, "\n")))).Want("status", "succeeded")
		hearAll := func(r *receiver) {
			for heard := map[string]bool{}; len(heard) < leads; {
				e := r.hold()
				if e.status <- http.StatusOK; e.Get("type").Str == "lead.created" {
					heard[e.Get("data.id").Str] = true
				}
			}
		}
		hearAll(quick)
		first.status <- http.StatusOK
		hearAll(slow)
	})
}

func TestEventCommittedBeforeACrashIsDelivered(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		host, r := apptest.NewHost(t, "BUREAU_DATABASE="+location, "BUREAU_WEBHOOK_ALLOW=127.0.0.1"), newReceiver(t)
		secret := host.Run("webhooks", "create", "--url", r.url, "--events", "contact.created").Get("secret")
		token, node := host.Token("all"), host.Serve()
		create := func() string {
			return host.Run("--server", node.URL, "--token", token, "contacts", "create", "--name", "Ana").ID()
		}
		// At the crash one event is on its way, and one has not been tried.
		owed := map[string]bool{create(): true}
		r.hold()
		owed[create()] = true
		node.Kill()

		host.Serve()
		for len(owed) > 0 {
			e := r.hold()
			if e.status <- http.StatusOK; e.verify(secret) != nil {
				t.Errorf("%s does not verify", e.Raw)
			}
			delete(owed, e.Get("data.id").Str)
		}
	})
}
