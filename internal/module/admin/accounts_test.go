package admin_test

import (
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestOnlyAdminsAdminister(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	member, agent, admin := ana.Person("ben", op.Member), ana.Member(op.Agent), ana.Person("cy", op.Admin)
	for _, o := range s.Catalog.All() {
		if !o.Offered(op.REST) {
			continue
		}
		if o.Access >= op.Admins {
			member.Fail(fault.Forbidden, o.ID, `{}`)
			agent.Fail(fault.Forbidden, o.ID, `{}`)
		}
		if o.Access == op.Operators {
			admin.Fail(fault.Forbidden, o.ID, `{}`)
		}
	}
	admin.WithScopes("crm:write").Fail(fault.MissingRequiredScope, "accounts.list", `{}`)
}

func TestUsernames(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		other := ana.Elsewhere()
		robot := ana.Do("accounts.create", `{"username":"Robot"}`).Want("username", "robot", "kind", "agent", "role", "agent").ID()
		if e := ana.Fail(fault.Conflict, "accounts.create", newPerson, "ROBOT", op.Member); e.ExistingID != robot {
			t.Errorf("the conflict names %s, not %s", e.ExistingID, robot)
		}
		ana.Fail(fault.Conflict, "accounts.create", `{"username":"ana"}`)
		if e := other.Fail(fault.Conflict, "accounts.create", newPerson, "ana", op.Member); e.ExistingID != ana.Account {
			t.Errorf("the conflict names %s, not %s", e.ExistingID, ana.Account)
		}
		other.Do("accounts.create", `{"username":"robot"}`)
		for _, bad := range []string{"<b>", "system", "ｓystem", robot} {
			ana.Invalid("username", "accounts.create", `{"username":%q}`, bad)
		}
		ana.Do("accounts.delete", `{"id":"robot"}`)
		ana.Do("accounts.create", `{"username":"robot"}`)

		got := together(4, func(i int) op.Result {
			return []apptest.Client{ana, other}[i%2].Try("accounts.create", newPerson, "ben", op.Member)
		})
		if got != "conflict conflict conflict ok" {
			t.Errorf("four accounts of one name gave %s", got)
		}
	})
}

func TestTheLastOwnerStays(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		owners := []apptest.Client{s.Owner()}
		admin := owners[0].Member(op.Admin)
		admin.Fail(fault.Forbidden, "accounts.delete", `{"id":%q}`, owners[0].Account)
		admin.Fail(fault.Forbidden, "accounts.update", `{"id":%q,"role":"owner"}`, admin.Account)
		admin.Fail(fault.Forbidden, "accounts.create", newPerson, "ben", op.Owner)
		admin.Fail(fault.Forbidden, "tokens.create", `{"name":"x","account":%q,"scopes":["crm:read"]}`, owners[0].Account)
		admin.Fail(fault.Forbidden, "tokens.revoke", `{"id":%q}`, admin.Do("tokens.list", `{}`).Want("1.account_id", owners[0].Account).Get("1.id"))
		owners[0].Fail(fault.Conflict, "accounts.update", `{"id":%q,"role":"admin"}`, owners[0].Account)
		s.System().Fail(fault.Conflict, "accounts.delete", `{"id":%q}`, owners[0].Account)

		owners = append(owners, s.Owner(), s.Owner(), s.Owner())
		if got := together(4, func(i int) op.Result { return owners[i].Try("accounts.delete", `{"id":%q}`, owners[i].Account) }); got != "conflict ok ok ok" {
			t.Errorf("four owners leaving at once gave %s", got)
		}
	})
}

func TestOperators(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ben := ana.Person("ben", op.Owner)
		earlier, anasToken := ben.WithScopes(op.Scopes()...), ana.WithScopes(op.Scopes()...)
		ben.Fail(fault.Forbidden, "accounts.delete", `{"id":"ana"}`)
		ben.Fail(fault.Forbidden, "tokens.create", `{"name":"x","account":"ana","scopes":["crm:read"]}`)
		ana.Fail(fault.Conflict, "accounts.set_operator", `{"id":"ana","operator":false}`)
		ana.Fail(fault.NotFound, "accounts.set_operator", `{"id":%q}`, ana.Member(op.Agent).Account)
		ana.Fail(fault.NotFound, "accounts.reset_password", `{"id":"system","password":"the second one"}`)

		anasToken.Do("workspaces.create", `{"slug":"one"}`)
		for _, c := range []apptest.Client{ben, anasToken, s.System().Denying("*.purge")} {
			c.Fail(fault.Forbidden, "accounts.set_operator", `{"id":"ben"}`)
			c.Fail(fault.Forbidden, "accounts.reset_password", `{"id":"ana","password":"the second one"}`)
			c.Fail(fault.Forbidden, "accounts.create", `{"username":"cy","password":"the second one","operator":true}`)
		}

		ana.Do("accounts.set_operator", `{"id":"ben"}`).Want("operator", "true")
		ben.Do("workspaces.create", `{"slug":"two"}`)
		earlier.Fail(fault.Forbidden, "workspaces.create", `{"slug":"three"}`)

		got := together(2, func(i int) op.Result {
			return s.System().Try("accounts.set_operator", `{"id":%q,"operator":false}`, []string{"ana", "ben"}[i])
		})
		if got != "conflict ok" {
			t.Errorf("both operators stepping down at once gave %s", got)
		}
	})
}

func TestAnAdminHasNoPowerOverAnotherWorkspace(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		host := s.System()
		ours, theirs := host.Person("ana", op.Owner), host.Elsewhere()
		there := theirs.Workspace()
		ours.Do("workspaces.list", `{}`).Want("*.slug", "default")
		ours.Fail(fault.WorkspaceNotFound, "workspaces.update", `{"slug":%q,"modules":[]}`, there)
		ours.In(there).Fail(fault.WorkspaceNotFound, "accounts.list", `{}`)
		ours.Fail(fault.ResourceNotFound, "tokens.revoke", `{"id":%q}`, theirs.Do("tokens.list", `{}`).Get("0.id"))
		ours.Fail(fault.NotFound, "accounts.delete", `{"id":%q}`, theirs.Account)
		ours.Fail(fault.NotFound, "accounts.add", `{"username":%q}`, theirs.Account)

		// Nor through a person who is in both.
		ben := theirs.System().Person("ben", op.Admin)
		ours.Do("accounts.add", `{"username":"ben","role":"admin"}`)
		ours.Fail(fault.Conflict, "accounts.add", `{"username":"ben"}`)
		ben.Do("workspace.get", `{}`).Want("slug", there)
		asBen := s.Stranger()
		asBen.Origin.Token = ours.Do("tokens.create", `{"name":"x","account":"ben","scopes":["all","settings:admin"]}`).Get("token")
		asBen.In(there).Fail(fault.WorkspaceNotFound, "contacts.list", `{}`)
		asBen.Fail(fault.Forbidden, "auth.session", `{}`)
		ours.Do("accounts.update", `{"id":"ben","role":"readonly","deny":["contacts.*"]}`)
		ours.Do("accounts.delete", `{"id":"ben"}`)
		ben.Do("contacts.create", `{"name":"A"}`)

		// Nor through a person whose password it chose.
		asCy := ours.Person("cy", op.Member)
		theirs.Fail(fault.Conflict, "accounts.add", `{"username":"cy"}`)
		asCy = s.Session(asCy.Do("auth.change_password", `{"current_password":%q,"new_password":"the second one"}`, apptest.Password))
		theirs.Fail(fault.Conflict, "accounts.add", `{"username":"cy"}`)
		host.Fail(fault.Conflict, "accounts.set_operator", `{"id":"cy"}`)
		host.Do("accounts.reset_password", `{"id":"cy","password":"the third one"}`)
		theirs.Do("accounts.add", `{"username":"cy"}`)
		asCy.In(there).Fail(fault.Unauthorized, "contacts.list", `{}`)
	})
}

func TestNoAccountIsWiderThanItsMaker(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	owner := s.Owner()
	reader := owner.Person("reader", op.ReadOnly).Account
	owner.Person("outside", op.Member)
	owner.Do("accounts.delete", `{"id":"outside"}`)

	narrow := owner.Member(op.Admin, op.SettingsAdmin, "crm:write")
	narrow.Fail(fault.MissingRequiredScope, "accounts.create", newPerson, "ben", op.Admin)
	narrow.Fail(fault.MissingRequiredScope, "accounts.create", newPerson, "ben", op.ReadOnly)
	narrow.Fail(fault.MissingRequiredScope, "accounts.add", `{"username":"outside"}`)
	narrow.Fail(fault.MissingRequiredScope, "accounts.update", `{"id":%q,"role":"member"}`, reader)
	narrow.Do("accounts.update", `{"id":%q,"deny":["tasks.*"]}`, reader)
	narrow.Fail(fault.MissingRequiredScope, "accounts.update", `{"id":%q,"deny":[]}`, reader)
	narrow.Do("workspaces.update", `{"slug":"default","modules":["crm"]}`)
	narrow.Fail(fault.MissingRequiredScope, "accounts.create", newPerson, "ben", op.Member)
	narrow.Do("accounts.create", `{"username":"ben","password":%q,"allow":["deals.get"]}`, apptest.Password).Want("role", "member")

	limited := owner.Member(op.Admin)
	owner.Do("accounts.update", `{"id":%q,"deny":["*.purge"]}`, limited.Account)
	limited.Fail(fault.PermissionDenied, "accounts.update", `{"id":%q,"deny":[]}`, limited.Account)
	limited.Fail(fault.PermissionDenied, "accounts.update", `{"id":%q,"deny":["deals.purge"]}`, limited.Account)
	limited.Fail(fault.PermissionDenied, "accounts.create", newPerson, "cy", op.Admin)
	limited.Do("accounts.create", `{"username":"cy","role":"admin","deny":["*.purge"]}`)
	limited.Do("accounts.get", `{"id":%q}`, limited.Account).Want("deny.*", "*.purge")

	brief := s.Stranger()
	brief.Origin.Token = owner.Do("tokens.create", `{"name":"x","account":%q,"scopes":["all","settings:admin"],"expires_at":%q}`,
		owner.Account, time.Now().Add(time.Hour).Format(time.RFC3339)).Get("token")
	brief.Fail(fault.Forbidden, "accounts.create", newPerson, "di", op.ReadOnly)
}

func TestPatternsFollowAnOperatorIntoANewWorkspace(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	s.System().Do("accounts.update", `{"id":"ana","deny":["accounts.reset_password"]}`)
	ana.Do("workspaces.create", `{"slug":"acme"}`)
	ana.In("acme").Fail(fault.PermissionDenied, "accounts.reset_password", `{}`)
}
