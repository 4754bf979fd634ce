package contract

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/transport/web"
)

func (x *trial) createBo() { x.call("contacts.create", `{"name":"Bo"}`) }

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

var requestScenarios = []scenario{
	{"bad_request", "damaged cursor", everywhere, func(x *trial) { x.call("contacts.list", `{"cursor":"damaged"}`) }},
	{"bad_request", "broken JSON", viaREST, func(x *trial) {
		x.createBo()
		x.alter = func(r *http.Request) { setBody(r, `{"name":`) }
	}},
	{"bad_request", "two keys", viaREST, func(x *trial) {
		x.call("contacts.create", `{"name":"Bo","idempotency_key":"one"}`)
		x.alter = header("Idempotency-Key", "another")
	}},
	{"bad_request", "usage", commands, func(x *trial) {
		x.createBo()
		x.flags, x.unheard = []string{"-x"}, true
	}},

	{"unauthorized", "no token", viaREST | viaMCP | onServer | clients, func(x *trial) {
		x.createBo()
		x.token = ""
	}},
	{"unauthorized", "wrong password", viaREST | inConsole, func(x *trial) {
		x.call("auth.login", `{"username":%q,"password":"not the password"}`, ids.New("ana"))
		x.token, x.person, x.page = "", op.Origin{}, "login"
	}},
	{"unauthorized", "revoked token", programs, func(x *trial) {
		token := x.owner.Do("tokens.create", `{"name":"old","account":%q,"scopes":["all"]}`, x.owner.Account)
		x.owner.Do("tokens.revoke", `{"id":%q}`, token.ID())
		x.createBo()
		x.token = token.Get("token")
	}},

	{"forbidden", "not an admin", everywhere, func(x *trial) {
		x.call("tokens.list", `{}`)
		x.as(x.member(op.Member))
	}},
	{"forbidden", "no CSRF token", viaREST, func(x *trial) {
		session := x.owner.Person(ids.New("ana"), op.Member).Origin.Session
		x.createBo()
		x.token, x.alter = "", header("Cookie", web.SessionCookie+"="+session)
	}},
	{"forbidden", "a form without its CSRF token", inConsole, func(x *trial) {
		x.createBo()
		x.person.CSRF = ""
	}},
	{"forbidden", "foreign origin", viaREST | viaMCP | inConsole, func(x *trial) {
		x.createBo()
		x.alter = header("Origin", "https://elsewhere.example")
	}},

	{"missing_required_scope", "a reader writes", programs, func(x *trial) {
		x.createBo()
		x.token, x.want = x.owner.WithScopes("crm:read").Origin.Token, patterns{"required_scope": "crm:write"}
	}},
	{"missing_required_scope", "a reader runs a tool", programs, func(x *trial) {
		x.call("checksum.compute", `{"input":[%q]}`, x.file("a.txt", "a"))
		x.token, x.want = x.owner.WithScopes("crm:read").Origin.Token, patterns{"required_scope": "tools:run"}
	}},

	{"module_not_enabled", "turned off", everywhere, func(x *trial) {
		x.configure("modules", []string{"crm", "files"})
		x.call("tasks.create", `{"title":"Call"}`)
		x.want = patterns{"module": "tasks"}
	}},

	{"mcp_auth_method_not_allowed", "OAuth only", viaMCP | viaStdio | viaBridge, func(x *trial) {
		x.configure("mcp_auth", "oauth_only")
		x.createBo()
		x.want = patterns{"allowed_methods": `\["oauth"\]`}
	}},

	{"mcp_auth_method_not_allowed", "tokens only", viaMCP, func(x *trial) {
		x.token = x.owner.Person(ids.New("ana"), op.Member).Connect("crm:write").Origin.Token
		x.configure("mcp_auth", "token_only")
		x.createBo()
		x.want = patterns{"allowed_methods": `\["token"\]`}
	}},

	{"approval_required", "a delete", everywhere, func(x *trial) {
		x.call("contacts.delete", `{"id":%q}`, x.ana)
		x.as(x.narrowed(`"approve":["*.delete"]`))
		x.want = patterns{"approval_url": `http.*/console/approvals/apr_\w+`}
	}},
	{"approval_rejected", "sent again with its key", everywhere, func(x *trial) {
		agent := x.narrowed(`"approve":["*.delete"]`)
		x.call("contacts.delete", `{"id":%q,"idempotency_key":"k1"}`, x.ana)
		x.owner.System().Do("approvals.reject", `{"id":%q,"reason":"She is a customer."}`, agent.Held(x.operation, x.args))
		x.as(agent)
		x.want = patterns{"reason": `She is a customer\.`}
	}},
	{"budget_exceeded", "the day is spent", everywhere, func(x *trial) {
		x.createBo()
		x.as(x.narrowed(`"daily_changes":0`))
		x.want = patterns{"budget": "daily_changes"}
	}},
	{"workspace_not_found", "archived", programs, func(x *trial) {
		x.server.System().Do("workspaces.archive", `{"slug":%q}`, x.owner.Workspace())
		x.createBo()
	}},
	{"workspace_not_found", "not a member", everywhere, func(x *trial) {
		x.createBo()
		x.alter, x.flags, x.workspace = header("X-Workspace", "default"), []string{"--workspace", "default"}, "default"
	}},

	{"resource_not_found", "another workspace's record", everywhere, func(x *trial) {
		id := x.owner.Elsewhere().Do("contacts.create", `{"name":"Cy"}`).ID()
		x.call("contacts.delete", `{"id":%q}`, id)
		x.want = patterns{"id": id}
	}},

	{"tool_not_found", "called", viaMCP | viaStdio | viaBridge | clients, func(x *trial) {
		x.call("contacts.craete", `{"name":"Bo"}`)
		x.want, x.unheard = patterns{"suggestions.0": "contacts_create"}, x.way == viaBridge
	}},
	{"tool_not_found", "wrapped", viaMCP | viaStdio, func(x *trial) {
		x.call("", `{"name":"contacts_craete","arguments":{"name":"Bo"}}`)
		x.name, x.want = "call_write", patterns{"suggestions.0": "contacts_create"}
	}},
	{"tool_not_found", "looked up", everywhere, func(x *trial) {
		x.call("operations.get", `{"name":"contacts_craete"}`)
		x.want = patterns{"suggestions.0": "contacts_create"}
	}},

	{"method_not_allowed", "PUT", viaREST | viaMCP, func(x *trial) {
		x.createBo()
		x.alter, x.headers = func(r *http.Request) { r.Method = http.MethodPut }, patterns{"Allow": `^(GET, )?POST$`}
		x.astray = true
	}},

	{"conflict", "a taken email", everywhere, func(x *trial) {
		x.call("contacts.create", `{"name":"Bo","email":"ANA@example.com"}`)
		x.want = patterns{"existing_id": x.ana}
	}},
	{"conflict", "a step of a batch", programs, func(x *trial) {
		x.call("batch.run", `{"steps":[{"operation":"companies.create","arguments":{"name":"Acme"}},
			{"operation":"contacts.create","arguments":{"name":"Bo","email":"ana@example.com"}}]}`)
		x.want, x.also = patterns{"existing_id": x.ana, "index": "1"}, "index"
	}},
	{"conflict", "an output exists", commands, func(x *trial) {
		x.call("table.convert", `{"input":[%q]}`, x.file("a.csv", "a\n1\n"))
		x.flags, x.want, x.unheard = []string{"-o", x.file("a.json", "mine")}, patterns{"existing_id": ".*a.json"}, true
		x.astray = true
	}},

	{"idempotency_conflict", "a changed body", everywhere, func(x *trial) {
		x.owner.Do("contacts.create", `{"name":"Bo","idempotency_key":"k1"}`)
		x.call("contacts.create", `{"name":"Bob","idempotency_key":"k1"}`)
		x.want = patterns{"idempotency_key": "k1"}
	}},

	{"version_conflict", "a stale version", everywhere, func(x *trial) {
		x.owner.Do("contacts.update", `{"id":%q,"title":"Chef"}`, x.ana)
		x.call("contacts.update", `{"id":%q,"title":"Cook","if_version":1}`, x.ana)
		x.want = patterns{"current_version": "2"}
	}},

	{"too_large", "over the quota", everywhere, func(x *trial) {
		x.configure("quota", 10)
		x.call("files.create", `{"name":"a.txt","text":"eleven byte"}`)
		x.want = patterns{"limit_bytes": "10"}
	}},
	{"too_large", "a large body", viaREST | viaMCP, func(x *trial) {
		x.call("contacts.create", `{"name":"Bo","notes":%q}`, strings.Repeat("a", 4<<20))
		x.alter, x.want = header("Expect", "100-continue"), patterns{"limit_bytes": "4194304"}
	}},

	{"validation_failed", "a missing field", everywhere, func(x *trial) {
		x.call("contacts.create", `{"email":"jane@example.com","idempotency_key":"k1"}`)
		x.want = patterns{"field_errors.#": "1", "field_errors.0.field": "name", "field_errors.0.message": `This field is required\.`}
	}},
	{"validation_failed", "several fields", programs, func(x *trial) {
		x.call("tickets.create", `{"tags":["a","b",%q],"subjetc":"Help","priority":"dire"}`, strings.Repeat("c", 1000))
		x.want = patterns{
			"field_errors.#.field":            `\["priority","subject","subjetc","tags\[2\]"\]`,
			"field_errors.0.allowed_values.3": "urgent", "field_errors.2.suggestion": "subject",
		}
	}},
	{"validation_failed", "an empty key", viaREST | commands, func(x *trial) {
		x.createBo()
		x.alter, x.flags, x.want = header("Idempotency-Key", `""`), []string{"--idempotency-key", ""}, patterns{"field_errors.0.field": "idempotency_key"}
	}},
	{"validation_failed", "an unknown query parameter", programs, func(x *trial) {
		x.call("contacts.list", `{"limt":5}`)
		x.want = patterns{"field_errors.0.field": "limt", "field_errors.0.suggestion": "limit"}
	}},

	{"rate_limited", "the minute is spent", viaREST | viaMCP | bridged | clients, func(x *trial) {
		x.configure("rate_limit", 1)
		x.owner.Do("workspace.get", `{}`)
		x.createBo()
		x.want = patterns{"retry_after_seconds": `[1-9]\d?`}
		x.headers = patterns{"RateLimit-Policy": `^"workspace";q=1;w=60$`, "RateLimit": `^"workspace";r=0;t=\d+$`}
	}},
	{"rate_limited", "a full queue", direct | local, func(x *trial) {
		x.fillQueue()
		x.call("checksum.compute", `{"input":[%q],"attach_to":%q}`, x.file("a.txt", "a"), x.ana)
		x.want = patterns{"retry_after_seconds": "5"}
	}},

	{"internal_error", "the disk lost a file", everywhere, func(x *trial) {
		id := x.owner.Upload("a.txt", strings.NewReader("a"))
		must(x.T, filepath.WalkDir(filepath.Join(x.server.Config.DataDir, "blobs"), func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == id {
				return os.Remove(path)
			}
			return nil
		}))
		x.call("files.download", `{"id":%q}`, id)
	}},

	{"internal", "a panic", everywhere, func(x *trial) { x.call("bugs.create", `{}`) }},

	{"unavailable", "no server", bridged | clients, func(x *trial) {
		// The port stays taken, so that no other server can come to answer on it.
		gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		x.Cleanup(gone.Close)
		x.createBo()
		x.url, x.unheard = gone.URL, true
	}},
	{"unavailable", "shutting down", direct | onServer, func(x *trial) {
		other := apptest.Start(x.T)
		first := x.owner
		x.moveTo(other)
		x.owner, x.unheard = first, true // whose state can still be read
		// An upload in flight keeps the server from ending. It is in flight once the
		// server has asked for its body.
		body, sender := io.Pipe()
		x.Cleanup(func() { sender.Close() })
		upload := restRequest(x.T, x.url, other.Catalog.ByID("files.upload"), `{"name":"slow"}`)
		upload.Body, upload.Header = body, http.Header{"Authorization": {"Bearer " + other.Owner().Origin.Token}, "Expect": {"100-continue"}}
		go (&http.Transport{ExpectContinueTimeout: time.Hour}).RoundTrip(upload) //nolint:errcheck,bodyclose // it is cut off
		_, err := io.WriteString(sender, "the start")
		must(x.T, err)
		go other.Stop()
		x.eventually("the server is shutting down", other.Queue.Draining)
		x.createBo()
	}},
}

// fillQueue gives the workspace as many unfinished jobs as it may have, each of them in
// the hands of some other node.
func (x *trial) fillQueue() {
	ctx, workspace := context.WithoutCancel(x.Context()), x.owner.System().Do("workspace.get", `{}`).ID()
	change := func(query string, args ...any) {
		must(x.T, x.server.DB.Write(ctx, workspace, func(tx *db.Tx) error { return tx.Exec(ctx, query, args...) }))
	}
	change(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
		INSERT INTO jobs (workspace_id, id, account_id, request_id, tool, params, status, progress, attempt, losses, created_at, lease_until)
		SELECT :workspace, CAST(? AS TEXT) || n, ?, '', 'checksum.compute', '{}', 'running', 0, 1, 0, ?, ? FROM numbers`,
		job.DefaultBacklog, ids.New("job"), x.owner.Account, db.Now(), db.Now().Add(time.Hour))
	x.Cleanup(func() { change(`DELETE FROM jobs WHERE workspace_id = :workspace`) })
}
