package content_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const posts = `{"name":"posts","publishing":true,"fields":[{"name":"title","type":"text"},{"name":"body","type":"long_text"},
	{"name":"company_id","type":"reference","refers_to":"companies"},{"name":"cover_id","type":"file"}]}`

type response struct {
	*testing.T
	status int
	header http.Header
	body   string
}

// visit makes a request with no credential. The rest are pairs of a header and its value.
func visit(t *testing.T, method, address, body string, header ...string) response {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	content, _ := io.ReadAll(reply.Body)
	return response{t, reply.StatusCode, reply.Header, string(content)}
}

func (r response) want(status int, texts ...string) response {
	r.Helper()
	if r.status != status || slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(r.body, strings.TrimPrefix(text, "!")) == strings.HasPrefix(text, "!")
	}) {
		r.Errorf("want %d with %q, got %d: %s", status, texts, r.status, r.body)
	}
	return r
}

func TestOnlyWhatIsPublishedIsPublic(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		get := func(path string, header ...string) response {
			t.Helper()
			return visit(t, "GET", c.Server.URL+"/public/default/"+path, "", header...)
		}
		c.Do("kinds.create", posts)
		agent, cover, private := c.Member(op.Agent, "custom:write"), c.Upload("a.txt", strings.NewReader("cover")), c.Upload("b.txt", strings.NewReader("private"))
		id := agent.Do("posts.create", `{"title":"Hello, Wörld!","body":"**Hi** <script>"}`).Want("slug", "hello-world", "status", "draft").ID()
		c.Do("posts.update", `{"id":%q,"cover_id":%q,"company_id":%q}`, id, cover, c.Do("companies.create", `{"name":"Acme"}`).ID())
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, private, id)
		for _, refused := range []string{`"status":"published"`, `"publish_at":"2020-01-01T00:00:00Z"`} {
			if e := agent.Try("posts.update", `{"id":%q,%s}`, id, refused).Err; e == nil || e.RequiredScope != "content:write" {
				t.Errorf("%s: got %v", refused, e)
			}
		}
		get("posts").want(200, `"data":[]`)
		get("posts/hello-world").want(404)
		get("contacts").want(404)

		visit(t, "POST", c.Server.URL+"/v1/kinds/posts/records/"+id+"/publish", "", "Authorization", "Bearer "+c.Origin.Token).want(200, `"status":"published"`)
		agent.Do("posts.update", `{"id":%q,"title":"Secret","slug":"other"}`, id)
		page := get("posts/hello-world").want(200, "Hello, Wörld!", "!Secret", "!company", "/public/default/posts/hello-world/files/"+cover)
		if html := gjson.Get(page.body, "data.body_html").Str; html != "<p><strong>Hi</strong> &lt;script&gt;</p>\n" || page.header.Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("got %q with %v", html, page.header)
		}
		get("posts/hello-world", "If-None-Match", page.header.Get("ETag")).want(304)
		get("posts/hello-world/files/"+cover).want(200, "cover")
		get("posts/hello-world/files/" + private).want(404)
		get("posts?where=title").want(422)
		c.Fail(fault.Conflict, "posts.create", `{"title":"Hello world","status":"published"}`)

		c.Do("posts.delete", `{"id":%q}`, id)
		get("posts/hello-world").want(404)
		c.Do("posts.restore", `{"id":%q}`, id)
		get("posts").want(200, "Hello", "!Secret")
		c.Do("posts.publish", `{"id":%q}`, id)
		get("posts/other", "If-None-Match", page.header.Get("ETag")).want(200, "Secret")
		c.Do("posts.revisions", `{"id":%q}`, id).Want("*.status", "live|past")
		agent.Do("posts.revert", `{"id":%q,"revision":1}`, id).Want("title", "Hello, Wörld!", "status", "published")
		get("posts").want(200, "Secret")

		c.Do("posts.publish", `{"id":%q}`, c.Do("posts.create", `{"title":"Newer"}`).ID())
		first := get("posts?limit=1").want(200, "Newer", "!Secret")
		get("posts?limit=1&cursor="+gjson.Get(first.body, "next_cursor").Str).want(200, "Secret")
		c.Do("posts.unpublish", `{"id":%q}`, id).Want("status", "draft")
		get("posts").want(200, "!Secret")
		c.Do("workspaces.update", `{"slug":"default","modules":["custom"]}`)
		get("posts/newer").want(404)
	})
}

func TestWhatWasScheduledGoesLiveWithoutLaterEdits(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Do("kinds.create", posts)
		c.Invalid("fields[1]", "forms.create", `{"name":"A","kind":"posts","fields":["title","status"]}`)
		id := c.Do("posts.create", `{"title":"Launch"}`).ID()
		c.Do("posts.publish", `{"id":%q,"publish_at":"2999-01-01T00:00:00Z"}`, id).Want("status", "draft")
		c.Do("posts.update", `{"id":%q,"title":"Unreviewed"}`, id)
		visit(t, "GET", c.Server.URL+"/public/default/posts/launch", "").want(404)
		err := c.Server.DB.Write(t.Context(), "ws_default", func(tx *db.Tx) error {
			return tx.Exec(t.Context(), `UPDATE queued_tasks SET run_at = 1 WHERE workspace_id = :workspace AND key = ?`, id)
		})
		if err != nil {
			t.Fatal(err)
		}
		c.Await("status", "published", "posts.get", `{"id":%q}`, id).Want("publish_at", "null")
		visit(t, "GET", c.Server.URL+"/public/default/posts/launch", "").want(200, "Launch", "!Unreviewed")
		c.Fail(fault.Conflict, "custom_fields.delete", `{"id":%q}`, gjson.GetBytes(c.Do("kinds.get", `{"name":"posts"}`).Data, `fields.#(name=="slug").id`).Str)
	})
}

func TestAFormMakesOneRecordAndTellsNothing(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Invalid("fields fields[0] fixed.nope", "forms.create", `{"name":"A","kind":"contacts","fields":["company_id"],"fixed":{"nope":1}}`)
		maker := c.Agent("maker", "")
		form := maker.Do("forms.create", `{"name":"<Write>","kind":"contacts","fields":["name","email"],"fixed":{"tags":["web"]},"rate_limit":9}`)
		address := form.Get("url")
		send := func(body string) response {
			t.Helper()
			if body[0] == '{' {
				return visit(t, "POST", address, body, "Content-Type", "application/json")
			}
			return visit(t, "POST", address, body, "Content-Type", "application/x-www-form-urlencoded")
		}
		visit(t, "GET", address, "").want(200, "&lt;Write&gt;", `type="email"`, "!web\"")
		send("name=Bo&email=nope").want(422, "Email must be an email address", `value="Bo"`)
		send(`{"name":"Bo","tags":["vip"]}`).want(422, "tags")
		send("name=Spam&_website=x").want(200, "Thank you")
		var clicks sync.WaitGroup
		for range 2 {
			clicks.Go(func() { send("name=Bo").want(200, "Thank you") })
		}
		clicks.Wait()
		fresh, known := send(`{"name":"Ana","email":"ana@example.com"}`), send(`{"name":"Not Ana","email":"ana@example.com"}`)
		if gjson.Get(fresh.want(200).body, "data").Raw != gjson.Get(known.want(200).body, "data").Raw {
			t.Errorf("a known email gets %s, and another %s", known.body, fresh.body)
		}
		c.Do("contacts.list", `{}`).Want("*.name", "Ana|Bo", "*.tags.*", "web|web")
		c.Do("activity.list", `{}`).Want("*.notes", "name: Not Ana\nemail: ana@example.com")

		maker.Do("forms.update", `{"id":%q,"redirect_url":"https://example.com/thanks"}`, form.ID())
		if to := send("name=Cy").want(303).header.Get("Location"); to != "https://example.com/thanks" {
			t.Errorf("it leads to %q", to)
		}
		send("{").want(400)
		send("name=Di").want(303)
		send("name=Ed").want(429)
		c.Do("accounts.update", `{"id":"maker","deny":["contacts.create"]}`)
		visit(t, "GET", address, "").want(404)
	})
}

func TestAFormsFixedValuesAreCheckedWhenSaved(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("custom_fields.create", `{"kind":"deals","name":"tier","type":"choice","choices":["gold","silver"]}`)
	c.Invalid("fixed.custom_fields.tier fixed.stage", "forms.create", `{"name":"A","kind":"deals","fields":["name"],"fixed":{"stage":"wonn","custom_fields.tier":"tin"}}`)
	form := c.Do("forms.create", `{"name":"A","kind":"deals","fields":["name","custom_fields.tier"],"fixed":{"stage":"won","custom_fields":null}}`)
	c.Invalid("fields", "forms.update", `{"id":%q,"fields":[]}`, form.ID())
	visit(t, "POST", form.Get("url"), `{"name":"Big","custom_fields":{"tier":"gold"}}`).want(200)
	c.Do("deals.list", `{}`).Want("*.stage", "won", "*.custom_fields.tier", "gold")
}

func TestAFormSaysWhenItsSpentBudgetResets(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		maker := c.Agent("maker", `"daily_changes":1`)
		address := maker.Do("forms.create", `{"name":"A","kind":"contacts","fields":["name","email"]}`).Get("url")
		visit(t, "POST", address, `{"name":"Ana","email":"ana@example.com"}`).want(200)
		resets := maker.Do("workspace.get", `{}`).Get("budgets.0.resets_at")
		// A known email is refused like any other, since what was sent could not be kept either.
		for _, email := range []string{"bo@example.com", "ana@example.com"} {
			refused := visit(t, "POST", address, `{"name":"Bo","email":"`+email+`"}`).want(429, "budget_exceeded", `"resets_at":"`+resets+`"`, `"retryable":false`, "!workspace.get")
			if wait := refused.header.Get("Retry-After"); wait != "" {
				t.Errorf("it says to retry after %s seconds", wait)
			}
		}
		visit(t, "POST", address, "name=Bo", "Content-Type", "application/x-www-form-urlencoded").want(429, "opens again on", "00:00 UTC", `value="Bo"`)
	})
}
