package typescript

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// node runs Node with further variables in its environment, and returns what
// it printed. The test fails if Node does.
func node(t *testing.T, env []string, args ...string) string {
	t.Helper()
	program := testenv.Program(t, "node")
	if _, err := os.Stat("node_modules"); err != nil {
		testenv.Missing(t, "needs 'npm ci' to have been run in internal/test/typescript")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("node %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// as returns the variables that tell a script where to call, and as whom.
func as(c apptest.Client) []string {
	return []string{"BUREAU_SERVER=" + c.Server.URL, "BUREAU_TOKEN=" + c.Origin.Token}
}
