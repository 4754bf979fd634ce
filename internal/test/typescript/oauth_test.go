package typescript

import (
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestOfficialMCPClientWithOAuth(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ana.Do("workspaces.create", `{"slug":"acme","mcp_auth":"oauth_only"}`)

		id := node(t, []string{"BUREAU_SERVER=" + s.URL, "PASSWORD=" + apptest.Password}, "testdata/oauth.mjs")

		ana.In("acme").Do("contacts.list", `{}`).Want("*.id", id)
		ana.In("acme").Do("grants.list", `{}`).Want("", "[]")
	})
}
