package webhooks_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestAWebhookIsPausedWithItsMakersAccess(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		ben := owner.Person("ben", op.Member)
		_, bySession := subscribe(t, ben, `["contact.created"]`)
		r, byToken := subscribe(t, ben.WithScopes("crm:read", "webhooks:write"), `["contact.created"]`)
		_, byGrant := subscribe(t, ben.Connect("crm:read", "webhooks:write"), `["contact.created"]`)
		wantPaused := func(webhook apptest.Reply, reason string) {
			t.Helper()
			owner.Do("webhooks.get", `{"id":%q}`, webhook.ID()).Want("enabled", "false", "disabled_reason", reason, "made_by", "ben", "account_id", ben.Account)
		}
		owner.Do("tokens.revoke", `{"id":%q}`, byToken.Get("credential_id"))
		wantPaused(byToken, "The token with which ben set it up was revoked.")
		owner.Do("grants.revoke", `{"id":%q}`, byGrant.Get("credential_id"))
		wantPaused(byGrant, "The OAuth grant with which ben set it up was revoked.")
		ben.Do("auth.logout", `{}`)
		owner.Do("webhooks.get", `{"id":%q}`, bySession.ID()).Want("enabled", "true")
		owner.Do("accounts.delete", `{"id":"ben"}`)
		wantPaused(bySession, "Its maker, ben, was removed from the workspace.")

		owner.Do("contacts.create", `{"name":"Unheard"}`)
		owner.Do("webhooks.update", `{"id":%q,"enabled":true}`, byToken.ID()).Want("disabled_reason", "", "account_id", owner.Account)
		r.next(http.StatusOK, "contact.created", owner.Do("contacts.create", `{"name":"Heard"}`).ID())
	})
}

func TestNothingIsSentForATokenThatHasExpired(t *testing.T) {
	each(t, func(t *testing.T, owner apptest.Client) {
		r, webhook := subscribe(t, owner.Member(op.Agent), `["contact.created"]`)
		if err := owner.Server.DB.Write(t.Context(), "", func(tx *db.Tx) error {
			return tx.Global().Exec(t.Context(), `UPDATE tokens SET expires_at = 1 WHERE id = ?`, webhook.Get("credential_id"))
		}); err != nil {
			t.Fatal(err)
		}
		owner.Do("contacts.create", `{"name":"Unheard"}`)
		for ticks := time.Tick(10 * time.Millisecond); owner.Do("webhooks.get", `{"id":%q}`, webhook.ID()).Get("disabled_reason") == ""; <-ticks {
			if len(r.events) > 0 {
				t.Fatal("the event was sent")
			}
		}
	})
}
