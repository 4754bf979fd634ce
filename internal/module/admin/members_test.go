package admin_test

import (
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestEveryMemberCanListTheOthers(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ben := ana.Person("ben", op.ReadOnly)
		ana.Do("accounts.create", `{"username":"robot","display_name":" The\tRobot "}`).Want("display_name", "The Robot")
		robot := bearer(s, ana.Do("tokens.create", `{"name":"robot","scopes":["tools:run"]}`)).Over(op.MCP)
		ben.Do("auth.set_display_name", `{"display_name":"Ben Okafor"}`)
		ana.Do("accounts.update", `{"id":"ben","role":"member"}`).Want("display_name", "Ben Okafor")

		first := robot.Do("members.list", `{"limit":2}`).Want("*.username", "robot|ben", "*.display_name", "The Robot|Ben Okafor", "1.id", ben.Account, "0.role", "")
		robot.Do("members.list", `{"cursor":%q}`, first.NextCursor).Want("*.username", "ana")
		ana.Elsewhere().Do("members.list", `{}`).Want("*.kind", "agent")

		ana.Do("workspaces.create", `{"slug":"acme"}`)
		ben.In("acme").Fail(fault.WorkspaceNotFound, "auth.set_display_name", `{}`)
		ana.In("acme").Do("accounts.add", `{"username":"ben","display_name":"Benjamin"}`)
		ana.In("acme").Do("accounts.update", `{"id":"ben","display_name":""}`).Want("display_name", "")
		ana.Do("accounts.get", `{"id":"ben"}`).Want("display_name", "Ben Okafor")
	})
}
