package console_test

import (
	"net/http"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestTheSettingsAreChangedThroughTheirForms(t *testing.T) {
	_, ana, v := start(t)
	settings := v.open("/console/settings")

	general := settings.form(do + "workspaces.update")
	general.values["modules"] = []string{"crm", "webhooks"}
	general.send("quota", "2GB").want(http.StatusOK, "Workspace saved.")
	ana.Do("workspace.get", `{}`).Want("modules.*", "crm|webhooks", "quota", "2000000000", "rate_limit", "null")

	bo := settings.follow("Accounts").follow("New account").form(do).send("username", "bo", "role", "member", "password", apptest.Password, "password#again", apptest.Password)
	bo = bo.follow("Edit").form(do).send("deny", "*.delete\r\n*.purge\r\n").follow("Set operator").form(do).send("operator", "true")
	ana.Do("accounts.get", `{"id":"bo"}`).Want("kind", "person", "role", "member", "deny.*", "*.delete|*.purge", "operator", "true")
	bo.follow("Set operator").form(do).send("operator", "false").follow("Edit").form(do).send("deny", "").want(http.StatusOK, "Account saved.")
	ana.Do("accounts.get", `{"id":"bo"}`).Want("deny.*", "", "operator", "false")

	fields := settings.follow("Custom fields").follow("New custom field").form(do).send("kind", "deals", "name", "tier", "type", "choice", "choices", "gold")
	choices := fields.follow("Edit").form(do)
	choices.send("choices."+choices.values["choices"][1]+".name", "silver").want(http.StatusOK, "gold silver")

	secret := settings.follow("Webhooks").follow("New webhook").form(do).send("url", "https://hooks.example.com/in", "events", "lead.purged")
	secret.want(http.StatusOK, "whsec_").follow("Done").follow("https://hooks.example.com/in").follow("Edit").form(do).send("enabled", "false")
	ana.Do("webhooks.list", `{}`).Want("*.enabled", "false", "*.events.*", "lead.purged")

	ana.Do("tokens.create", `{"name":"clerk","scopes":["crm:read"]}`)
	settings.follow("Tokens").follow("Revoke").want(http.StatusOK, "clerk").form(do).send().want(http.StatusOK, "Token revoked.", "Revoked")
}

func TestRecordsAreMergedDeletedAndRestored(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("contacts.create", `{"name":"Bo Chen","phone":"+1 202 555 0100"}`)
	ana.Do("contacts.create", `{"name":"Bo Chen","phone":"+1 202 555 0100","city":"Oslo"}`)
	merged := v.open("/console/contacts").follow("Duplicates").follow("Merge").form(do).send().want(http.StatusOK, "Contact merged.", "Oslo")
	merged.follow("Log activity").form(do).send("subject", "Rang back").want(http.StatusOK, "Timeline", "Rang back")
	merged.follow("Delete").form(do).send().want(http.StatusOK, "No contacts yet")
	v.open("/console/contacts?deleted=true").follow("Bo Chen").want(http.StatusOK, "deleted", "Purge")
	v.open(merged.path).follow("Restore").want(http.StatusOK, "Bo Chen").form(do).send().want(http.StatusOK, "Contact restored.")
	ana.Do("contacts.list", `{}`).Want("*.city", "Oslo")
}

func TestAMergeIsComparedAndChosenFieldByField(t *testing.T) {
	_, ana, v := start(t)
	bo := ana.Do("contacts.create", `{"name":"Bo","title":"Chef","phone":"1"}`).ID()
	merge := v.open("/console/contacts/" + ana.Do("contacts.create", `{"name":"Cy","title":"Cook"}`).ID()).follow("Merge")
	compared := merge.form(do).send("duplicate_id", "bo").want(http.StatusOK, "First", "Chef", "Cook")
	compared.form(do).send("survivor", "second", "keep_name", "second", "keep_title", "first")
	ana.Do("contacts.list", `{}`).Want("*.id", bo, "*.name", "Bo", "*.title", "Cook")
}

func TestAReferenceIsTypedByName(t *testing.T) {
	_, ana, v := start(t)
	id := ana.Do("companies.create", `{"name":"Zenith"}`).ID()
	for _, city := range []string{"Oslo", "Lima"} {
		ana.Do("companies.create", `{"name":"Acme","city":%q}`, city)
	}
	v.open(do+"contacts.create").form(do).send("name", "Bo", "company_id", "acme").want(http.StatusUnprocessableEntity, "Oslo", "Lima")
	v.open(do+"contacts.create").form(do).send("name", "Bo", "company_id", "zenith").want(http.StatusOK, "Contact created.")
	ana.Do("contacts.list", `{}`).Want("*.company_id", id)
}
