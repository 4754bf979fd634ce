package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

// inProject returns the absolute form of a path in the repository.
func inProject(path string) string {
	absolute, _ := filepath.Abs("../../../" + path)
	return absolute
}

// program returns a command that knows the server, and imports the Python client of this checkout.
func program(t *testing.T, server, token, name string, args ...string) *exec.Cmd {
	cmd, source := exec.CommandContext(t.Context(), testenv.Program(t, name), args...), inProject("clients/python/src")
	cmd.Env = append(os.Environ(), "BUREAU_SERVER="+server, "BUREAU_TOKEN="+token, "NO_PROXY=127.0.0.1", "PYTHONPATH="+source, "MYPYPATH="+source)
	return cmd
}

func python(t *testing.T, server, token string, args ...string) *exec.Cmd {
	if program(t, "", "", "python3", "-c", "import httpx").Run() != nil {
		testenv.Missing(t, "needs 'pip install httpx'")
	}
	return program(t, server, token, "python3", args...)
}

// installed returns the path of a Node package that a folder of the repository depends on.
func installed(t *testing.T, folder, name string) string {
	path := inProject(folder + "/node_modules/" + name)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "needs 'npm ci' to have been run in %s", folder)
	}
	return path
}

func tsc(t *testing.T, project string) *exec.Cmd {
	return program(t, "", "", "node", installed(t, "clients/typescript", "typescript/bin/tsc"), "--project", project)
}

var built sync.Once

// buildTypeScript compiles the client, so that no test runs an older build.
func buildTypeScript(t *testing.T) {
	cmd := tsc(t, inProject("clients/typescript"))
	built.Do(func() { mustRun(t, "", cmd) })
}

// mustRun runs a command in a folder, and returns what it printed.
func mustRun(t *testing.T, folder string, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Dir = folder
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return string(printed)
}
