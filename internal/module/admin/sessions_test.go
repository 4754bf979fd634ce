package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	login     = `{"username":%q,"password":%q}`
	setup     = `{"setup_token":%q,"username":%q,"password":"` + apptest.Password + `"}`
	newPerson = `{"username":%q,"role":%q,"password":"` + apptest.Password + `"}`
)

// together makes n calls at once, and returns their codes in order, "ok" for success.
func together(n int, call func(i int) op.Result) string {
	codes := make([]string, n)
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() {
			codes[i] = "ok"
			if e := call(i).Err; e != nil {
				codes[i] = string(e.Code)
			}
		})
	}
	callers.Wait()
	slices.Sort(codes)
	return strings.Join(codes, " ")
}

// alter changes the store as the passing of time would.
func alter(t *testing.T, s *apptest.Server, statement string) {
	t.Helper()
	if err := s.DB.Write(t.Context(), "", func(tx *db.Tx) error { return tx.Global().Exec(t.Context(), statement) }); err != nil {
		t.Fatal(err)
	}
	s.Auth.Forget()
}

func TestSetupWorksOnceOnAnyNode(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		token, stranger := s.SetupToken(), s.Stranger()
		stranger.Fail(fault.Unauthorized, "auth.setup", setup, "", "ana")
		stranger.Fail(fault.Unauthorized, "auth.setup", setup, apptest.Start(t).SetupToken(), "ana")
		stranger.Invalid("username", "auth.setup", setup, token, "System")
		stranger.Invalid("password", "auth.setup", `{"setup_token":%q,"username":"ana","password":"short"}`, token)
		s.System().Do("accounts.create", `{"username":"taken"}`)
		refused := stranger.Fail(fault.Conflict, "auth.setup", setup, token, "taken")
		s.System().Do("requests.get", `{"id":%q}`, refused.RequestID).Want("status", "409", "account_id", "")

		other := apptest.StartWith(t, s.Config).Stranger()
		if got := together(4, func(i int) op.Result { return other.Try("auth.setup", setup, token, fmt.Sprint("ana", i)) }); got != "conflict conflict conflict ok" {
			t.Errorf("four setups at once gave %s", got)
		}
		s.System().Do("accounts.list", `{}`).Want("*.role", "owner|agent", "*.operator", "true|false")
		stranger.Fail(fault.Conflict, "auth.setup", setup, token, "ben")
	})
}

func TestAnOperatorFromTheHostEndsSetup(t *testing.T) {
	t.Parallel()
	for _, name := range []func(apptest.Client){
		func(host apptest.Client) {
			host.Do("accounts.create", `{"username":"ben","password":%q,"operator":true}`, apptest.Password).Want("role", "owner", "kind", "person")
		},
		func(host apptest.Client) { host.Do("accounts.set_operator", `{"id":"ana"}`) },
	} {
		s := apptest.Start(t)
		s.System().Person("ana", op.Owner)
		token := s.SetupToken()
		if name(s.System()); token == "" || s.SetupToken() != "" {
			t.Errorf("the token went from %q to %q", token, s.SetupToken())
		}
		s.Stranger().Fail(fault.Conflict, "auth.setup", setup, token, "cy")
	}
}

func TestSignInSaysNothingOfNames(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.SetUp("Zoë").Do("accounts.create", `{"username":"robot"}`)
	want := s.Stranger().Fail(fault.Unauthorized, "auth.login", login, "zoë", "wrong").Message
	for _, name := range []string{"nobody", "robot", "system"} {
		if got := s.Stranger().Fail(fault.Unauthorized, "auth.login", login, name, apptest.Password).Message; got != want {
			t.Errorf("%s is told %q, not %q", name, got, want)
		}
	}
	s.SignIn(" ZOE\u0308")
}

func TestGuessesAreLimited(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	from := func(address string) apptest.Client {
		c := s.Stranger()
		c.Origin.Address = address
		return c
	}
	for i := range 30 {
		from(fmt.Sprintf("2001:db8::%x", i)).Fail(fault.Unauthorized, "auth.setup", setup, "wrong", fmt.Sprint("n", i))
	}
	from("2001:db8::ffff").Fail(fault.RateLimited, "auth.setup", setup, s.SetupToken(), "ana")
	s.SetUp("ana").Person("ben", op.Member)
	from("2001:db8::ffff").Fail(fault.RateLimited, "auth.login", login, "ana", apptest.Password)
	from("2001:db8:0:1::1").Do("auth.login", login, "ana", apptest.Password)

	// The sign-ins above were right, and so do not count.
	got := together(12, func(i int) op.Result { return from(fmt.Sprint("192.0.2.", i)).Try("auth.login", login, "ana", "wrong") })
	if want := "rate_limited rate_limited" + strings.Repeat(" unauthorized", 10); got != want {
		t.Errorf("twelve guesses at once gave %s", got)
	}
	if e := s.Stranger().Fail(fault.RateLimited, "auth.login", login, "ANA", apptest.Password); e.RetryAfterSeconds == 0 {
		t.Error("the refusal does not say how long to wait")
	}
	s.SignIn("ben")
}

func TestSessionWritesNeedTheCSRFToken(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ana.Do("auth.session", `{}`).Want("username", "ana", "operator", "true", "workspaces.*.role", "owner", "csrf_token", ana.Origin.CSRF)
		other := s.SignIn("Ana")
		for _, wrong := range []string{"", "x", other.Origin.CSRF} {
			forged := ana
			forged.Origin.CSRF = wrong
			forged.Do("contacts.list", `{}`)
			for _, write := range []string{"contacts.create", "contacts.import", "image.resize", "auth.logout"} {
				forged.Fail(fault.Forbidden, write, `{}`)
			}
		}
		ana.Do("contacts.create", `{"name":"A"}`)
		ana.Over(op.MCP).Fail(fault.Unauthorized, "contacts.list", `{}`)

		ana.Do("auth.logout", `{}`)
		ana.Fail(fault.Unauthorized, "contacts.list", `{}`)
		other.Do("contacts.list", `{}`)
		alter(t, s, `UPDATE sessions SET expires_at = expires_at - 14 * 86400000`)
		other.Fail(fault.Unauthorized, "auth.session", `{}`)
	})
}

func TestANewPasswordEndsEverySession(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		elsewhere, ben := s.SignIn("ana"), ana.Person("ben", op.Member)
		const change = `{"current_password":%q,"new_password":"the second one"}`
		ana.Fail(fault.Unauthorized, "auth.change_password", change, "wrong")
		ana.WithScopes(op.Scopes()...).Fail(fault.Forbidden, "auth.change_password", change, apptest.Password)

		renewed := s.Session(ana.Do("auth.change_password", change, apptest.Password))
		ana.Fail(fault.Unauthorized, "auth.session", `{}`)
		elsewhere.Fail(fault.Unauthorized, "auth.session", `{}`)
		s.Stranger().Fail(fault.Unauthorized, "auth.login", login, "ana", apptest.Password)
		s.Stranger().Do("auth.login", login, "ana", "the second one")

		ben.Do("auth.session", `{}`)
		renewed.Do("accounts.reset_password", `{"id":"ben","password":"the third one"}`)
		ben.Fail(fault.Unauthorized, "auth.session", `{}`)
		s.Stranger().Do("auth.login", login, "ben", "the third one")
		if log := string(renewed.Do("audit.list", `{}`).Data); strings.Contains(log, "argon2") || strings.Count(log, "account.password_changed") != 2 {
			t.Errorf("the audit log is %s", log)
		}
	})
}

func TestNoSignInOutlastsAReset(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		s.SetUp("ana")
		cookies := make([]*op.Cookie, 8)
		together(len(cookies), func(i int) op.Result {
			if i == 2 {
				return s.System().Do("accounts.reset_password", `{"id":"ana","password":"the second one"}`).Result
			}
			result := s.Stranger().Try("auth.login", login, "ana", apptest.Password)
			cookies[i] = result.Cookie
			return result
		})
		for _, cookie := range cookies {
			if c := s.Stranger(); cookie != nil {
				c.Origin.Session = cookie.Secret
				c.Fail(fault.Unauthorized, "auth.session", `{}`)
			}
		}
	})
}

func TestASessionPicksAmongItsWorkspaces(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ben := ana.Person("ben", op.Member)
		ana.Do("workspaces.create", `{"slug":"acme"}`)
		ana.Do("workspace.get", `{}`).Want("slug", "default")
		ana.In("acme").Do("workspace.get", `{}`).Want("slug", "acme", "role", "owner")
		ben.In("acme").Fail(fault.WorkspaceNotFound, "workspace.get", `{}`)
		ben.In("acme").Do("auth.session", `{}`).Want("workspace", "", "workspaces.*.slug", "default")

		ana.Do("workspaces.archive", `{"slug":"default"}`)
		ana.Do("workspace.get", `{}`).Want("slug", "acme")
		ben.Fail(fault.WorkspaceNotFound, "workspace.get", `{}`)
		ben.Fail(fault.WorkspaceNotFound, "workspaces.restore", `{"slug":"default"}`)
		ana.Do("workspaces.archive", `{"slug":"acme"}`)
		ana.Do("workspaces.restore", `{"slug":"default"}`)

		ana.Do("accounts.delete", `{"id":"ben"}`)
		ben = s.SignIn("ben")
		ben.Fail(fault.WorkspaceNotFound, "contacts.list", `{}`)
		ben.Do("auth.logout", `{}`)
	})
}

func TestLeavingTheLastWorkspaceEndsASession(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ben := ana.Person("ben", op.Member)
		ana.Do("workspaces.create", `{"slug":"acme"}`)
		ana.In("acme").Do("accounts.add", `{"username":"ben"}`)
		ana.Do("accounts.delete", `{"id":"ben"}`)
		ben.Do("workspace.get", `{}`).Want("slug", "acme")
		ana.In("acme").Do("accounts.delete", `{"id":"ben"}`)
		ana.Do("accounts.add", `{"username":"ben"}`)
		ben.Fail(fault.Unauthorized, "auth.session", `{}`)
	})
}
