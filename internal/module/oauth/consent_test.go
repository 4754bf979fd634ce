package oauth_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestConsent(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, a := s.SetUp("ana"), newApp(t, s)
		ana.Do("workspaces.create", `{"slug":"acme"}`)
		ana.Do("workspaces.create", `{"slug":"closed","mcp_auth":"token_only"}`)
		ben := ana.Person("ben", op.ReadOnly)
		ana.In("acme").Do("accounts.add", `{"username":"ben"}`)
		ana.In("closed").Do("accounts.add", `{"username":"ben"}`)

		request := a.ask("scope", "crm:write offline_access")
		ben.Do("oauth.describe", `{"request":%q}`, request).Want(
			"client_name", "Assistant", "redirect_host", "assistant.example", "local", "false", "scopes.*", "crm:write",
			"workspaces.*.slug", "default|acme", "workspaces.*.scopes", `["crm:read"]|["crm:read","crm:write"]`)
		const approve = `{"request":%q,"scopes":[%q]}`
		ben.Invalid("scopes", "oauth.approve", approve, a.ask(), "tools:run")
		ben.Do("oauth.approve", approve, request, "crm:write")
		ben.Do("grants.list", `{}`).Want("*.scopes.*", "crm:read")
		ben.In("acme").Invalid("scopes[0]", "oauth.approve", approve, request, "tasks:read")
		ben.In("closed").Fail(fault.MCPAuthMethodNotAllowed, "oauth.approve", approve, request, "crm:read")
		ben.In("nowhere").Fail(fault.WorkspaceNotFound, "oauth.approve", approve, request, "crm:read")
		ben.Fail(fault.BadRequest, "oauth.approve", approve, request[1:], "crm:read")
		ben.WithScopes("crm:read").Fail(fault.Forbidden, "oauth.approve", approve, request, "crm:read")
		forged := ben
		forged.Origin.CSRF = ""
		forged.Fail(fault.Forbidden, "oauth.approve", approve, request, "crm:read")

		denied := ben.Do("oauth.deny", `{"request":%q}`, a.ask())
		if q := query(t, denied); q.Get("error") != "access_denied" || q.Has("code") || q.Get("state") != "a&b=c" || q.Get("iss") != s.URL {
			t.Errorf("a denial leads to %s", denied.Data)
		}
		ben.In("acme").Fail(fault.Conflict, "oauth.approve", approve, request, "crm:write")
		ben.Fail(fault.Conflict, "oauth.deny", `{"request":%q}`, request)
		approved := ben.In("acme").Do("oauth.approve", approve, a.ask("scope", "crm:write"), "crm:write")
		if q := query(t, approved); !strings.HasPrefix(approved.Get("redirect"), callback+"&") || q.Get("state") != "a&b=c" || q.Get("iss") != s.URL {
			t.Errorf("an approval leads to %s", approved.Data)
		}
		client := s.Stranger().Over(op.MCP)
		client.Origin.Token = a.redeem(query(t, approved).Get("code")).want(200).get("access_token")
		client.Do("workspace.get", `{}`).Want("slug", "acme", "username", "ben", "scopes.*", "crm:read|crm:write")
		client.In("default").Fail(fault.WorkspaceNotFound, "contacts.list", `{}`)
		client.Fail(fault.MissingRequiredScope, "tasks.list", `{}`)

		ana.In("acme").Do("accounts.update", `{"id":"ben","role":"readonly","deny":["deals.*"]}`)
		client.Fail(fault.Forbidden, "contacts.create", `{"name":"A"}`)
		client.Fail(fault.PermissionDenied, "deals.list", `{}`)
	})
}

func TestPolicyOverMCP(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	byOAuth, byToken := ana.Connect("crm:read"), ana.WithScopes("crm:read")
	for policy, refused := range map[string]string{"any": "", "token_only": byOAuth.Origin.Token, "oauth_only": byToken.Origin.Token} {
		ana.Do("workspaces.update", `{"slug":"default","mcp_auth":%q}`, policy)
		byToken.Do("contacts.list", `{}`)
		for _, c := range []apptest.Client{byOAuth, byToken.Over(op.MCP)} {
			if c.Origin.Token != refused {
				c.Do("contacts.list", `{}`)
			} else if e := c.Fail(fault.MCPAuthMethodNotAllowed, "contacts.list", `{}`); e.AllowedMethods[0]+"_only" != policy {
				t.Errorf("%s allows %v", policy, e.AllowedMethods)
			}
		}
	}
}

func TestGrantsAreListedAndRevoked(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ben := ana.Person("ben", op.Member)
		anas, bens := ana.Connect("crm:read"), ben.Connect("tasks:read")
		all := ana.Do("grants.list", `{}`).Want("*.account", "ben|ana", "*.scopes.*", "tasks:read|crm:read", "0.redirect_host", "assistant.example")
		ben.Do("grants.list", `{}`).Want("*.account", "ben")
		ben.Fail(fault.ResourceNotFound, "grants.revoke", `{"id":%q}`, all.Get("1.id"))
		ben.WithScopes("crm:write").Fail(fault.MissingRequiredScope, "grants.revoke", `{"id":%q}`, all.Get("0.id"))
		ana.Member(op.Admin).Fail(fault.Forbidden, "grants.revoke", `{"id":%q}`, all.Get("1.id"))
		outsider := ana.Elsewhere()
		outsider.Do("grants.list", `{}`).Want("", "[]")
		outsider.Fail(fault.ResourceNotFound, "grants.revoke", `{"id":%q}`, all.Get("0.id"))

		ben.Do("grants.revoke", `{"id":%q}`, all.Get("0.id"))
		bens.Fail(fault.Unauthorized, "tasks.list", `{}`)

		bens = ben.Connect("tasks:read")
		ana.Do("accounts.delete", `{"id":"ben"}`)
		ana.Do("accounts.add", `{"username":"ben"}`)
		bens.Fail(fault.Unauthorized, "tasks.list", `{}`)

		anas.Do("contacts.list", `{}`)
		grant := ana.Do("grants.list", `{}`).Get("0.id")
		s.System().Do("accounts.reset_password", `{"id":"ana","password":"something else"}`)
		s.System().Do("audit.list", `{"limit":1}`).Want("0.type", "grant.revoked", "0.subject_id", grant)
		anas.Fail(fault.Unauthorized, "contacts.list", `{}`)
	})
}

func TestAClientCannotLeaveItsGrant(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	var everything []string
	for _, scope := range op.Scopes() {
		everything = append(everything, string(scope))
	}
	client := s.SetUp("ana").Connect(everything...)
	client.Do("accounts.list", `{}`)
	client.Fail(fault.Forbidden, "tokens.create", `{"name":"out","scopes":["crm:read"]}`)
	client.Fail(fault.Forbidden, "accounts.create", `{"username":"out","password":%q}`, apptest.Password)
	client.Fail(fault.Forbidden, "workspaces.create", `{"slug":"out"}`)
}

func TestJobsAndSignedURLsFollowTheirCredential(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ana.Do("workspaces.create", `{"slug":"acme"}`)
		ana = ana.In("acme")
		var uploads []string
		for _, c := range []apptest.Client{ana.Connect("files:write", "crm:write"), ana} {
			table := c.Upload("people.csv", strings.NewReader("name\nBen\n"))
			c.Do("contacts.import", `{"input":%q}`, table).Want("status", "succeeded")
			uploads = append(uploads, c.Do("files.upload_url", `{"name":"a.txt"}`).Get("url"))
			send(t, "PUT", uploads[len(uploads)-1], "text").want(201)
		}
		ana.Do("files.list", `{}`).Want("0.name", "a.txt")
		ana.Do("grants.revoke", `{"id":%q}`, ana.Do("grants.list", `{}`).Get("0.id"))
		ana.Do("auth.logout", `{}`)
		for _, address := range uploads {
			send(t, "PUT", address, "text").want(401)
		}
	})
}
