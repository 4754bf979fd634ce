package apptest

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

// Binary returns the path of the real program, built from this checkout.
func Binary(tb testing.TB) string {
	tb.Helper()
	testenv.Program(tb, "go")
	path, err := build()
	if err != nil {
		tb.Fatalf("build bureau: %v", err)
	}
	return path
}

// build keeps one binary for each checkout in the user's cache, where the
// toolchain links it again only after a change.
var build = sync.OnceValues(func() (string, error) {
	source, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "bureau-test", fmt.Sprintf("%.6x", sha256.Sum256(source)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "github.com/bureauhq/bureau/cmd/bureau")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(dir, "bureau"))
})

// A Host runs the real program on one store, with none of the user's own
// BUREAU_ variables.
type Host struct {
	DataDir string
	// Env holds further variables, such as BUREAU_DATABASE=postgres://….
	Env []string

	t testing.TB
}

// NewHost returns a host with a new data folder.
func NewHost(tb testing.TB, env ...string) *Host {
	return &Host{DataDir: tb.TempDir(), Env: env, t: tb}
}

// Command returns a run of the program that has not been started.
func (h *Host) Command(args ...string) *exec.Cmd {
	h.t.Helper()
	cmd := exec.Command(Binary(h.t), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BUREAU_") })
	cmd.Env = slices.Concat(inherited, []string{"BUREAU_DATA_DIR=" + h.DataDir}, h.Env)
	return cmd
}

// Run runs a command that must succeed, with --json, and returns its data.
func (h *Host) Run(args ...string) Reply {
	h.t.Helper()
	var notes strings.Builder
	cmd := h.Command(append([]string{"--json"}, args...)...)
	cmd.Stderr = &notes
	output, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("bureau %s: %v\n%s%s", strings.Join(args, " "), err, output, &notes)
	}
	reply := Reply{t: h.t}
	reply.Data, reply.RequestID = []byte(at(output, "data")), at(output, "request_id")
	return reply
}

// Token returns a new token with the scopes given, such as "all".
func (h *Host) Token(scopes string) string {
	h.t.Helper()
	return h.Run("tokens", "create", "--name", "test", "--scopes", scopes).Get("token")
}

// A Node is a process of 'bureau serve'.
type Node struct {
	// URL is where it listens, without a final slash.
	URL     string
	Process *os.Process

	log  string
	wait func() error
}

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// Serve starts a server on a free port, and returns once it answers. The test's
// end kills it.
func (h *Host) Serve(flags ...string) *Node {
	h.t.Helper()
	n, err := h.TryServe(flags...)
	if err != nil {
		h.t.Fatal(err)
	}
	return n
}

// TryServe is [Host.Serve] for a server that may refuse to start.
func (h *Host) TryServe(flags ...string) (*Node, error) {
	h.t.Helper()
	log, err := os.Create(filepath.Join(h.t.TempDir(), "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := h.Command(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	n := &Node{Process: cmd.Process, log: log.Name(), wait: sync.OnceValue(cmd.Wait)}
	h.t.Cleanup(n.Kill)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if n.URL = listening.FindString(lines.Text()); n.URL != "" {
			go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the process
			return n, nil
		}
	}
	return nil, fmt.Errorf("bureau serve: %w\n%s", n.wait(), n.Log())
}

// Kill ends the process as a crash would, and waits for that.
func (n *Node) Kill() {
	_ = n.Process.Kill() // it may have ended already
	_ = n.wait()
}

// Stop sends SIGTERM, and returns how the process ended.
func (n *Node) Stop() error {
	if err := n.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return n.wait()
}

// Log returns what the process has written to standard error.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.log) // it is gone only after the test
	return string(text)
}
