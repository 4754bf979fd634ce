package typescript

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

// The server calls itself 127.0.0.1, and the client calls it localhost.
func TestOfficialMCPClientWithOAuth(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ana.Do("workspaces.create", `{"slug":"acme","mcp_auth":"oauth_only"}`)

		id := node(t, []string{"BUREAU_SERVER=" + strings.Replace(s.URL, "127.0.0.1", "localhost", 1), "PASSWORD=" + apptest.Password}, "testdata/oauth.mjs")

		ana.In("acme").Do("contacts.list", `{}`).Want("*.id", id)
		ana.In("acme").Do("grants.list", `{}`).Want("", "[]")
	})
}
