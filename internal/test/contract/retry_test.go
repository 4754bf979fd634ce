package contract

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A caller makes REST calls at their own routes.
type caller struct {
	*testing.T
	catalog    *op.Catalog
	url, token string
}

// An answer is a response, with its body read.
type answer struct {
	status int
	header http.Header
	gjson.Result
}

// send makes a call, with pairs of a header's name and value.
func (c caller) send(operation, args string, headers ...string) answer {
	c.Helper()
	request := restRequest(c.T, c.url, c.catalog.ByID(operation), args)
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, body := exchange(c.T, c.catalog, request) //nolint:bodyclose // it is closed
	return answer{reply.StatusCode, reply.Header, gjson.ParseBytes(body)}
}

func TestOneKeyMakesOneContact(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		host := apptest.NewHost(t, "BUREAU_DATABASE="+location)
		token, node := host.Token("all"), host.Serve()
		c := caller{t, catalog(t), node.URL, token}

		answers := make([]answer, 50)
		var sending sync.WaitGroup
		for i := range answers {
			sending.Go(func() { answers[i] = c.send("contacts.create", `{"name":"Ana","title":"Chef","idempotency_key":"k1"}`) })
		}
		sending.Wait()
		contact, originals := answers[0].Get("data").Raw, 0
		for _, a := range answers {
			if a.status != http.StatusCreated || a.Get("data").Raw != contact || a.Get("replayed").Raw != a.header.Get("Idempotent-Replayed") {
				t.Fatalf("got %d %s with the headers %v, want the contact %s", a.status, a.Raw, a.header, contact)
			}
			if !a.Get("replayed").Bool() {
				originals++
			}
		}
		if originals != 1 {
			t.Errorf("%d of the answers were not replays", originals)
		}

		replays := func(how string, body gjson.Result) {
			t.Helper()
			if !body.Get("replayed").Bool() || !sameJSON([]byte(body.Get("data").Raw), []byte(contact)) {
				t.Errorf("%s: got %s, want a replay of %s", how, body.Raw, contact)
			}
		}
		result, err := callTool(t, (&bearer{token: token}).transport(c.url), "contacts_create", `{"idempotency_key":"k1", "title":"Chef", "name":"Ana"}`)
		must(t, err)
		replays("over MCP", gjson.ParseBytes(schema.Marshal(result.StructuredContent)))

		node.Kill()
		c.url, c.token = host.Serve().URL, host.Token("crm:write")
		replays("after a crash, with a new token", c.send("contacts.create", `{"name":"Ana","title":"Chef"}`, "Idempotency-Key", `"k1"`).Result)

		if a := c.send("contacts.create", `{"name":"Ana","title":"Cook"}`, "Idempotency-Key", "k1"); a.status != http.StatusConflict || a.Get("error.code").Str != "idempotency_conflict" {
			t.Errorf("a changed body: got %d %s", a.status, a.Raw)
		}
		host.Run("contacts", "list").Want("*.title", "Chef")
		host.Run("audit", "list", "--type", "contact.created").Want("*.operation", "contacts.create")
	})
}

func TestWhatAKeyStandsFor(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		owner := s.Owner()
		c := caller{t, s.Catalog, s.URL, owner.Origin.Token}
		for _, step := range []struct {
			why, token, args, outcome string
		}{
			{"a refused write", c.token, `{"name":""}`, "validation_failed"},
			{"a failed write", c.token, `{"name":"Bo","company_id":"com_absent"}`, "validation_failed"},
			{"a dry run", c.token, `{"name":"Cy","dry_run":true}`, ""},
			{"the first change", c.token, `{"name":"Ana"}`, ""},
			{"its replay", c.token, `{"name":"Ana"}`, "true"},
			{"a replay that has lost the scope", owner.WithScopes("crm:read").Origin.Token, `{"name":"Ana"}`, "missing_required_scope"},
			{"another account", owner.Member(op.Member).Origin.Token, `{"name":"Di"}`, ""},
			{"another workspace", owner.Elsewhere().Origin.Token, `{"name":"Ed"}`, ""},
		} {
			c.token = step.token
			if a := c.send("contacts.create", step.args, "Idempotency-Key", "k"); a.Get("error.code").Str+a.Get("replayed").Raw != step.outcome {
				t.Errorf("%s: got %s, want %q", step.why, a.Raw, step.outcome)
			}
		}
		owner.Do("contacts.list", `{}`).Want("*.name", "Di|Ana")
		owner.Do("contacts.create", `{"name":"Flo","idempotency_key":%q}`, strings.Repeat("é", 255))
		owner.Invalid("idempotency_key", "contacts.create", `{"name":"Flo","idempotency_key":%q}`, strings.Repeat("k", 256))
	})
}

func TestAJobThatFailsAfterA202(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		config := apptest.Config(t, location)
		config.Workers = 0
		s := apptest.StartWith(t, config)
		owner := s.Owner()
		c := caller{t, s.Catalog, s.URL, owner.Origin.Token}
		run := `{"input":["` + owner.Upload("a.png", strings.NewReader(bomb())) + `"],"format":"jpeg","idempotency_key":"k","wait_seconds":0}`
		accepted := c.send("image.convert", run)
		if accepted.status != http.StatusAccepted || accepted.Get("data.status").Str != "queued" {
			t.Fatalf("got %d %s", accepted.status, accepted.Raw)
		}

		config.Workers = 1
		apptest.StartWith(t, config)
		id := accepted.Get("data.id").Str
		ended := c.send("jobs.get", `{"id":"`+id+`","wait_seconds":60}`)
		x := &trial{T: t, scenario: scenario{code: "limit_exceeded"}, server: s, owner: owner}
		x.equal("the status", ended.status, http.StatusOK)
		x.equal("the job's status", ended.Get("data.status").Str, "failed")
		x.checkMembers(ended.Get("data"), "id tool status progress params result error request_id created_at finished_at")
		x.checkFlat(ended.Get("data.error"), "")
		x.equal("the error's request", x.request, accepted.Get("request_id").Str)

		// The key now gives the job's error, and does not start it again.
		again := c.send("image.convert", run)
		x.equal("the replay's status", again.status, http.StatusRequestEntityTooLarge)
		x.equal("the replay's job", again.Get("error.job_id").Str, id)
		owner.Do("audit.list", `{"subject_id":%q}`, id).Want("*.type", "job.failed|job.queued")
	})
}
