package main

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestWaitEndsAsTheApprovalDoes(t *testing.T) {
	host := apptest.NewHost(t)
	token := host.Run("tokens", "create", "--name", "clerk", "--scopes", "crm:write", "--allow", "contacts.*", "--approve", "*.delete").Get("token")
	for _, where := range [][]string{nil, {"--server", host.Serve().URL}} {
		for decision, want := range map[string]string{"approve": `"deleted_at":"20`, "reject": "approval_rejected"} {
			var out strings.Builder
			waiting := host.Command(append(where, "--token", token, "--json", "contacts", "delete", host.Run("contacts", "create", "--name", "Ana").ID(), "--wait")...)
			waiting.Stdout = &out
			if err := waiting.Start(); err != nil {
				t.Fatal(err)
			}
			id := ""
			for tries := 0; id == "" && tries < 1000; tries++ {
				id = host.Run("approvals", "list", "--status", "pending").Get("0.id")
			}
			host.Run("approvals", decision, id)
			if err := waiting.Wait(); !strings.Contains(out.String(), want) || (err == nil) != (decision == "approve") {
				t.Errorf("%v, %s: %v, with %s", where, decision, err, &out)
			}
		}
	}
}
