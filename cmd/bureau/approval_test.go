package main

import (
	"os"
	"path/filepath"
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
			decide(host, decision)
			if err := waiting.Wait(); !strings.Contains(out.String(), want) || (err == nil) != (decision == "approve") {
				t.Errorf("%v, %s: %v, with %s", where, decision, err, &out)
			}
		}
	}
}

func TestWaitDeliversWhatAnApprovedToolMade(t *testing.T) {
	host, work := apptest.NewHost(t), t.TempDir()
	token := host.Run("tokens", "create", "--name", "clerk", "--scopes", "tools:run", "--approve", "image.*").Get("token")
	for name, content := range map[string][]byte{"a.png": picture(4, 4), "bad.png": []byte("not a picture")} {
		if err := os.WriteFile(filepath.Join(work, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	waiting := host.Command("--server", host.Serve().URL, "--token", token, "--json", "image", "convert", "a.png", "bad.png", "--format", "gif", "--wait")
	waiting.Dir, waiting.Stdout = work, &out
	if err := waiting.Start(); err != nil {
		t.Fatal(err)
	}
	decide(host, "approve")
	if err := waiting.Wait(); !strings.Contains(out.String(), "invalid_input") || strings.Join(names(work), " ") != "a.gif a.png bad.png" {
		t.Errorf("%v, with %s, and the folder holds %v", err, &out, names(work))
	}
}

// decide approves or rejects the next call that waits.
func decide(host *apptest.Host, decision string) {
	id := ""
	for tries := 0; id == "" && tries < 1000; tries++ {
		id = host.Run("approvals", "list", "--status", "pending").Get("0.id")
	}
	host.Run("approvals", decision, id)
}
