package release

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// TestPin writes a release's folder in testdata. It drives that release's binary
// from outside, so nothing in the folder is made by this checkout's product.
func TestPin(t *testing.T) {
	version, binary, source := os.Getenv("BUREAU_PIN"), os.Getenv("BUREAU_PIN_BINARY"), os.Getenv("BUREAU_PIN_SOURCE")
	if version == "" || binary == "" || source == "" {
		t.Skip("needs BUREAU_PIN, BUREAU_PIN_BINARY and BUREAU_PIN_SOURCE: the version, binary and source of a release to pin")
	}
	pinned, folder := filepath.Join("testdata", version), t.TempDir()
	if _, err := os.Stat(pinned); err == nil {
		t.Fatalf("%s is pinned already, and a pin is never written again", version)
	}
	writeJSON(t, filepath.Join(folder, migrationsName), hashMigrations(t, source))
	writeSurface(t, folder, pinSurface(&program{T: t, binary: binary, dataDir: t.TempDir()}, source))
	for _, dialect := range dialects {
		p := &program{T: t, binary: binary, dataDir: t.TempDir()}
		if p.database = filepath.Join(p.dataDir, "bureau.db"); dialect == db.PostgreSQL {
			p.database = dbtest.New(t, dialect)
		}
		pinData(p, dialect)
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		must(t, archive.AddFS(os.DirFS(p.dataDir)))
		must(t, archive.Close())
		must(t, os.WriteFile(filepath.Join(folder, string(dialect)+".zip"), packed.Bytes(), 0o666))
	}
	must(t, os.CopyFS(pinned, os.DirFS(folder)))
}

func pinSurface(p *program, source string) surface {
	p.serve()
	defer p.stop()
	s := askServer(p.T, p.url, p.setUp())
	s.API = goAPI(p.T, source)
	for _, command := range commandsIn(p.run("--help")) {
		s.Help[command] = strings.ReplaceAll(p.run(strings.Fields(command+" --help")...), os.Getenv("HOME"), "~")
	}
	return s
}

// pinData leaves in the program's data folder all that [TestReleasedDataOpensWhole] needs.
func pinData(p *program, dialect db.Dialect) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer endpoint.Close()
	p.serve()
	o := &office{program: p, transcript: transcript{Token: p.setUp(), Password: password}}
	o.furnish(endpoint.URL)
	p.stop()

	p.extendCredentials()
	p.serve("--workers", "0")
	o.leaveWorkUndone()
	o.record()
	p.stop()

	writeJSON(p.T, filepath.Join(p.dataDir, transcriptName), o.transcript)
	p.run("backup", filepath.Join(p.dataDir, backupName), "--with-key")
	if dialect == db.PostgreSQL {
		dump, err := exec.CommandContext(p.Context(), testenv.Program(p, "pg_dump"), "--inserts", "--no-owner", "--no-privileges", p.database).Output()
		must(p.T, err)
		must(p.T, os.WriteFile(filepath.Join(p.dataDir, dumpName), unportable.ReplaceAll(dump, nil), 0o600))
	}
}

// unportable matches the lines of a dump that only psql, or only a recent server, understands.
var unportable = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|SET transaction_timeout.*)\n`)

// A program is a release's binary, with one store.
type program struct {
	*testing.T
	binary, dataDir, database string

	// url and stop belong to the latest server, and setupToken reads the token that it printed.
	url        string
	stop       func()
	setupToken func() string
}

func (p *program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), p.binary, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BUREAU_") }),
		"BUREAU_DATA_DIR="+p.dataDir, "BUREAU_DATABASE="+p.database)
	return cmd
}

func (p *program) run(args ...string) string {
	p.Helper()
	output, err := p.command(args...).CombinedOutput()
	if err != nil {
		p.Fatalf("bureau %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func (p *program) serve(flags ...string) {
	cmd := p.command(append([]string{"serve", "--listen", "127.0.0.1:0", "--webhook-allow", "127.0.0.1/32", "--output-ttl", century.String()}, flags...)...)
	out, err := cmd.StdoutPipe()
	must(p.T, err)
	must(p.T, cmd.Start())
	p.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait reports on one that has ended
		_, _ = io.Copy(io.Discard, out)
		must(p.T, cmd.Wait())
	})
	lines := bufio.NewScanner(out)
	await := func(pattern string) string {
		for lines.Scan() {
			if match := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); match != nil {
				return match[1]
			}
		}
		p.Fatalf("the server ended without printing %s", pattern)
		return ""
	}
	p.url = await(`(http://127\.0\.0\.1:\d+)`)
	p.setupToken = func() string { return await(`setup\?token=(\w+)`) }
}

const password = "the password of the pinned operator"

// setUp makes the first operator, and returns a token of theirs with every scope.
func (p *program) setUp() string {
	p.post("/v1/setup", `{"setup_token":"`+p.setupToken()+`","username":"ana","password":"`+password+`"}`)
	return gjson.Get(p.run("--json", "tokens", "create", "--name", "operator", "--account", "ana", "--scopes", "all,audit:read,settings:admin"), "data.token").Str
}

// post sends JSON, or whatever the headers say, and requires a success.
func (p *program) post(path, body string, headers ...string) httpReply {
	p.Helper()
	reply := send(p.T, http.MethodPost, p.url+path, strings.NewReader(body), append([]string{"Content-Type", "application/json"}, headers...)...)
	if reply.status >= http.StatusBadRequest {
		p.Fatalf("%s %s: %s", path, body, reply.body)
	}
	return reply
}

// extendCredentials adds a century to the lifetimes that no setting controls.
// It is the only change to the store that the release does not make itself.
func (p *program) extendCredentials() {
	store := db.New(p.database)
	must(p.T, store.OpenAt(p.Context(), 0)) // which migrates nothing
	defer store.Close()
	for _, table := range []string{"sessions", "grants", "access_tokens"} {
		must(p.T, store.Write(p.Context(), "", func(tx *db.Tx) error {
			return tx.Global().Exec(p.Context(), `UPDATE `+table+` SET expires_at = expires_at + ?`, century.Milliseconds())
		}))
	}
}
