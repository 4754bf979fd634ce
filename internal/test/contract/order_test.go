package contract

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// TestOrderOfChecks sends a call that is wrong in every way, and mends only what
// each answer names.
func TestOrderOfChecks(t *testing.T) {
	tesseract := testenv.Program(t, "tesseract")
	t.Setenv("BUREAU_ENGINE_TESSERACT", t.TempDir()+"/absent")
	s := apptest.Start(t)
	system := s.System()
	member := system.Member(op.Member)
	token := func(scope, denied string) string {
		return system.Do("tokens.create", `{"name":"n","account":%q,"scopes":[%q],"deny":[%q]}`, member.Account, scope, denied).Get("token")
	}
	unscoped, denied, good := token("crm:read", "image.*"), token("tools:run", "image.*"), token("tools:run", "*.delete")
	file := member.Upload("a.png", strings.NewReader("not a picture"))
	member.Do("contacts.create", `{"name":"Ana","idempotency_key":"used"}`)
	language := gjson.GetBytes(member.Do("models.list", `{}`).Data, `#(status=="available").language`).Str
	configure := func(settings string) { system.Do("workspaces.update", `{"slug":"default",%s}`, settings) }
	configure(`"mcp_auth":"oauth_only","rate_limit":1,"modules":["crm"]`)
	member.Do("workspace.get", `{}`)
	system.Do("accounts.update", `{"id":%q,"role":"readonly"}`, member.Account)

	credential, workspace, name := "bur_wrong", "absent", "image_orc"
	body := `{"input":["file_absent"],"language":"` + language + `","bogus":1,"idempotency_key":"used"`
	replace := func(old, by string) func() { return func() { body = strings.Replace(body, old, by, 1) } }
	for _, step := range []struct {
		check, code, about string
		mend               func()
	}{
		{"credential", "unauthorized", "", func() { credential = unscoped }},
		{"workspace", "workspace_not_found", "", func() { workspace = "default" }},
		{"MCP auth method", "mcp_auth_method_not_allowed", "", func() { configure(`"mcp_auth":"any"`) }},
		{"rate limit", "rate_limited", "", func() { configure(`"rate_limit":0`) }},
		{"operation exists", "tool_not_found", "", func() { name = "image_ocr" }},
		{"role", "permission_denied", "role", func() { system.Do("accounts.update", `{"id":%q,"role":"member"}`, member.Account) }},
		{"module", "module_not_enabled", "", func() { configure(`"modules":["crm","tools"]`) }},
		{"scope", "missing_required_scope", "", func() { credential = denied }},
		{"patterns", "permission_denied", "pattern", func() { credential = good }},
		{"parse", "bad_request", "", func() { body += "}" }},
		{"schema", "invalid_input", "'bogus'", replace(`"bogus":1,`, "")},
		{"idempotency key", "idempotency_conflict", "", replace("used", "fresh")},
		{"stored data", "invalid_input", "file_absent", replace("file_absent", file)},
		{"engine", "missing_dependency", "", func() { t.Setenv("BUREAU_ENGINE_TESSERACT", tesseract) }},
		{"model", "missing_model", "", replace(`"`+language+`"`, `"eng"`)},
		{"run", "invalid_input", "a.png", func() {}},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/operations/"+name, strings.NewReader(body))
		must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + credential}, "X-Workspace": {workspace}, "Bureau-Interface": {"mcp"}}
		_, reply := exchange(t, s.Catalog, request) //nolint:bodyclose // it is closed
		if e := gjson.GetBytes(reply, "error"); e.Get("code").Str != step.code || !strings.Contains(e.Get("message").Str, step.about) {
			t.Fatalf("at the check of the %s: got %s, want %s", step.check, reply, step.code)
		}
		step.mend()
	}
}

func TestThePublishedTableKeepsThePromises(t *testing.T) {
	s := apptest.Start(t)
	rows := caller{t, s.Catalog, s.URL, ""}.send("errors.list", `{}`).Get("data").Array()
	for _, row := range rows {
		p := promises[row.Get("code").Str]
		if int(row.Get("http_status").Int()) != p.status || int(row.Get("exit_code").Int()) != p.exit || row.Get("retryable").Value() != p.retryable ||
			row.Get("@keys").Raw != `["code","http_status","exit_code","retryable","message","remediation"]` {
			t.Errorf("got %s, want %+v", row.Raw, p)
		}
	}
	if len(rows) != len(promises) {
		t.Errorf("%d codes are published, want %d", len(rows), len(promises))
	}
}
