package record_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestLifeOfARecord(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		made := c.Do("contacts.create", `{"name":"Åse \"Q\" <b>\\","email":"Ase@Example.com","postal_code":"02134","notes":"=1+1\nx","tags":["a<","b"]}`).
			Want("name", `Åse "Q" <b>\`, "email", "Ase@Example.com", "phone", "null", "other_emails", "[]", "custom_fields", "{}", "version", "1")
		id := made.ID()
		c.Do("contacts.get", `{"id":%q}`, id).Want("", string(made.Data))

		c.Do("contacts.update", `{"id":%q,"phone":"+47 555 01 234","if_version":1}`, id).Want("version", "2", "email", "Ase@Example.com")
		c.Do("contacts.update", `{"id":%q,"phone":"+47 555 01 234"}`, id).Want("version", "2")
		c.Do("contacts.update", `{"id":%q,"title":"Chief","dry_run":true}`, id).Want("title", "Chief", "version", "3")
		for _, verb := range []string{"update", "delete"} {
			if e := c.Fail(fault.VersionConflict, "contacts."+verb, `{"id":%q,"if_version":1}`, id); e.CurrentVersion != 2 {
				t.Errorf("%s: current_version is %d, want 2", verb, e.CurrentVersion)
			}
		}
		c.Over(op.MCP).Do("contacts.update", `{"id":%q,"name":"Z","email":"","company_id":null}`, id).Want("name", "Z", "email", "Ase@Example.com", "title", "null")
		c.Do("contacts.update", `{"id":%q,"email":null,"notes":"","clear":["tags"]}`, id).Want("email", "null", "notes", "null", "tags", "[]", "postal_code", "02134")

		c.Invalid("name", "contacts.create", `{"email":"jane@example.com"}`)
		c.Invalid("other_emails[0] tags[1]", "contacts.create", `{"name":"A","other_emails":[""],"tags":["a"," "]}`)
		for _, input := range []string{`"name":null`, `"name":" "`, `"clear":["name"]`} {
			c.Invalid("name", "contacts.update", `{"id":%q,%s}`, id, input)
		}
		c.Invalid("clear clear phone", "contacts.update", `{"id":%q,"phone":"1","clear":["phone","version","fone"]}`, id)

		c.Fail(fault.Conflict, "contacts.restore", `{"id":%q}`, id)
		c.Do("contacts.delete", `{"id":%q}`, id)
		for _, verb := range []string{"get", "update", "delete"} {
			c.Fail(fault.ResourceNotFound, "contacts."+verb, `{"id":%q}`, id)
		}
		c.Do("contacts.list", `{}`).Want("", "[]")
		c.Do("contacts.list", `{"deleted":true,"query":"z"}`).Want("*.id", id)
		c.Do("contacts.restore", `{"id":%q}`, id).Want("deleted_at", "null", "version", "6", "created_at", made.Get("created_at"))
	})
}

func TestNaturalKey(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		taken := func(holder, operation, format string, args ...any) {
			t.Helper()
			if e := c.Fail(fault.Conflict, operation, format, args...); e.ExistingID != holder {
				t.Errorf("%s: existing_id is %q, want %q", operation, e.ExistingID, holder)
			}
		}
		first := c.Do("contacts.create", `{"name":"A","email":"åse@example.com"}`).ID()
		other := c.Do("contacts.create", `{"name":"No email"}`).ID()
		c.Do("contacts.create", `{"name":"None either"}`)
		taken(first, "contacts.create", `{"name":"B","email":"ÅSE@example.COM"}`)
		taken(first, "contacts.update", `{"id":%q,"email":"Åse@example.com"}`, other)
		c.Do("contacts.update", `{"id":%q,"email":"ÅSE@example.com"}`, first).Want("version", "2")
		c.Elsewhere().Do("contacts.create", `{"name":"A","email":"åse@example.com"}`)

		c.Do("contacts.delete", `{"id":%q}`, first)
		second := c.Do("contacts.upsert", `{"name":"A again","email":"åse@example.com"}`).Want("version", "1").ID()
		taken(second, "contacts.restore", `{"id":%q}`, first)
		c.Do("contacts.upsert", `{"email":"Åse@example.com","title":"Chief"}`).Want("id", second, "name", "A again", "title", "Chief")
		c.Invalid("name", "contacts.upsert", `{"email":"new@example.com"}`)
		c.Invalid("email", "contacts.upsert", `{"name":"Keyless"}`)

		acme := c.Do("companies.create", `{"name":"Acme","domain":"https://www.Acme.com/about"}`).Want("domain", "acme.com").ID()
		taken(acme, "companies.create", `{"name":"Acme 2","domain":"ACME.com."}`)
		c.Do("companies.upsert", `{"domain":"www.acme.com","industry":"Anvils"}`).Want("id", acme, "industry", "Anvils")
		for _, domain := range []string{"acme", "a b.com", "ana@acme.com", "a..com"} {
			c.Invalid("domain", "companies.create", `{"name":"X","domain":%q}`, domain)
		}
	})
}

func TestReferences(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		company := c.Do("companies.create", `{"name":"Acme"}`).ID()
		contact := c.Do("contacts.create", `{"name":"Ana","company_id":%q}`, company).ID()
		stranger := c.Elsewhere()
		foreign := stranger.Do("companies.create", `{"name":"Foreign"}`).ID()
		for _, id := range []string{foreign, contact, "com_missing", "nonsense"} {
			c.Invalid("company_id", "contacts.create", `{"name":"B","company_id":%q}`, id)
		}
		c.Fail(fault.ResourceNotFound, "companies.get", `{"id":%q}`, foreign)
		c.Invalid("assignee_id record_id", "tasks.create", `{"title":"T","record_id":%q,"assignee_id":%q}`, foreign, stranger.Account)
		c.Do("tasks.create", `{"title":"T","record_id":%q,"assignee_id":%q,"due_at":"2025-05-01T09:30:00.5+02:00"}`, contact, c.Account).
			Want("status", "open", "due_at", "2025-05-01T07:30:00.5Z")

		c.Do("companies.delete", `{"id":%q}`, company)
		c.Invalid("company_id", "contacts.create", `{"name":"B","company_id":%q}`, company)
		c.Do("contacts.update", `{"id":%q,"title":"Chief","company_id":%q}`, contact, company).Want("company_id", company)
	})
}

func TestNoSideDoors(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		ana := c.Do("contacts.create", `{"name":"Ana","email":"ana@example.com"}`).ID()
		c.Denying("contacts.update").Fail(fault.PermissionDenied, "contacts.upsert", `{"email":"ana@example.com"}`)
		c.Denying("contacts.create").Fail(fault.PermissionDenied, "contacts.upsert", `{"name":"B","email":"b@example.com"}`)
		c.Denying("contacts.delete").Fail(fault.PermissionDenied, "contacts.purge", `{"id":%q}`, ana)

		blind := c.Denying("contacts.get")
		blind.Fail(fault.PermissionDenied, "contacts.duplicates", `{}`)
		blind.Do("contacts.upsert", `{"email":"ana@example.com"}`).Want("", `{"id":"`+ana+`","version":1}`)
		for _, verb := range []string{"update", "delete", "restore"} {
			blind.Do("contacts."+verb, `{"id":%q}`, ana).Want("id", ana, "name", "")
		}
	})
}

// race makes n calls at once, and returns their codes in order, "ok" for success.
func race(n int, call func(i int) op.Result) string {
	codes := make([]string, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			codes[i] = "ok"
			if err := call(i).Err; err != nil {
				codes[i] = string(err.Code)
			}
		})
	}
	calls.Wait()
	slices.Sort(codes)
	return strings.Join(codes, " ")
}

func TestRaces(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		const n = 12
		want := func(got string, codes ...[]string) {
			t.Helper()
			if want := strings.Join(slices.Concat(codes...), " "); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		times := func(count int, code string) []string { return slices.Repeat([]string{code}, count) }

		want(race(n, func(int) op.Result { return c.Try("contacts.create", `{"name":"A","email":"a@example.com"}`) }),
			times(n-1, "conflict"), times(1, "ok"))
		want(race(n, func(i int) op.Result { return c.Try("contacts.upsert", `{"name":"B%d","email":"b@example.com"}`, i) }), times(n, "ok"))
		id := c.Do("contacts.list", `{"filter":["email:eq:b@example.com"]}`).Want("*.version", "12").Get("0.id")
		want(race(n, func(i int) op.Result {
			return c.Try("contacts.update", `{"id":%q,"title":"%d","if_version":12}`, id, i)
		}),
			times(1, "ok"), times(n-1, "version_conflict"))

		ids := make([]string, n)
		for i := range ids {
			ids[i] = c.Do("companies.create", `{"name":"C"}`).ID()
		}
		want(race(n, func(i int) op.Result { return c.Try("companies.update", `{"id":%q,"domain":"c.example"}`, ids[i]) }),
			times(n-1, "conflict"), times(1, "ok"))

		// However a merge and new references interleave, none is left on the duplicate.
		for _, duplicate := range ids[1:] {
			race(4, func(i int) op.Result {
				if i == 1 {
					return c.Do("companies.merge", `{"id":%q,"duplicate_id":%q}`, ids[0], duplicate).Result
				}
				return c.Try("deals.create", `{"name":"D","company_id":%q}`, duplicate)
			})
		}
		c.Do("deals.list", `{"filter":["company_id:ne:%s"]}`, ids[0]).Want("", "[]")
	})
}

func TestAnItemIsRemovedByTheNameThatAddedIt(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Do("kinds.create", `{"name":"shifts","fields":[{"name":"name","type":"text"},
			{"name":"watcher_ids","type":"account","many":true},{"name":"starts","type":"time","many":true}]}`)
		const lists = `"watcher_ids":["me"],"starts":["2027-01-01T10:00:00+02:00"]`
		made := c.Do("shifts.create", `{"name":"A",%s}`, lists).Want("starts", `["2027-01-01T08:00:00Z"]`)
		if made.Get("watcher_ids.0") == "" {
			t.Error("nobody watches")
		}
		c.Do("shifts.update", `{"id":%q,"remove":{%s}}`, made.ID(), lists).Want("watcher_ids", "[]", "starts", "[]")
	})
}

func TestChangesOfDefinitionsTakeTurns(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		var definers sync.WaitGroup
		for i := range 16 {
			definers.Go(func() {
				if err := c.Try("custom_fields.create", `{"kind":"contacts","name":"f%d","type":"text"}`, i).Err; err != nil {
					t.Error(err)
				}
			})
		}
		definers.Wait()
	})
}
