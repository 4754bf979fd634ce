//go:build unix

package dbtest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

// nobody is who a server runs as when the test runs as root, which it refuses.
const nobody = 65534

// A Postgres is a PostgreSQL server that one test has to itself, and so may crash.
type Postgres struct {
	// Location names an empty database, as --database takes it.
	Location string

	tb             testing.TB
	bin, dir, port string
	process        *exec.Cmd
}

// StartPostgres starts a server on loopback, for the rest of the test.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	initdb, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off the PATH
	if initdb == nil {
		initdb = []string{testenv.Program(tb, "initdb")}
	}
	dir, err := os.MkdirTemp("", "postgres-") //nolint:usetesting // the test's own folder is closed to other users
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			tb.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Postgres{tb: tb, bin: filepath.Dir(initdb[len(initdb)-1]), dir: dir, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	p.Location = "postgres://postgres@127.0.0.1:" + p.port + "/postgres?sslmode=disable"
	output, err := p.command("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if listener.Close(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	tb.Cleanup(p.Stop)
	p.Resume()
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	if cmd.Dir = p.dir; os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Stop ends the server without a checkpoint, so that it must recover from its log.
func (p *Postgres) Stop() {
	if p.process != nil {
		_ = p.process.Process.Signal(syscall.SIGQUIT)
		_ = p.process.Wait()
		p.process = nil
	}
}

// Resume starts a stopped server on the same address and data, and returns once
// it takes connections.
func (p *Postgres) Resume() {
	p.tb.Helper()
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		p.tb.Fatal(err)
	}
	defer log.Close()
	// The kernel outlives the server, so nothing needs to reach the disk.
	cmd := p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "", "-c", "fsync=off")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		p.tb.Fatal(err)
	}
	p.process = cmd
	ctx, cancel := context.WithTimeout(p.tb.Context(), time.Minute)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		conn, err := pgx.Connect(ctx, p.Location)
		if err == nil {
			_ = conn.Close(ctx)
			return
		}
		if ctx.Err() != nil {
			output, _ := os.ReadFile(log.Name())
			p.tb.Fatalf("PostgreSQL did not start: %v\n%s", err, output)
		}
	}
}
