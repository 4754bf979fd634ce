package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestConfinement(t *testing.T) {
	given := tooltest.Write(t, "given", []byte("mine"))
	beside := filepath.Join(filepath.Dir(given), "beside")
	if err := os.WriteFile(beside, []byte("not mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	tcp, udp := must(net.Listen("tcp", "127.0.0.1:0")), must(net.ListenPacket("udp", "127.0.0.1:0"))
	local := must(net.Listen("unix", filepath.Join(t.TempDir(), "s")))
	for _, listener := range []io.Closer{tcp, udp, local} {
		defer listener.Close()
	}
	for _, c := range []struct{ protection, do, with string }{
		{"files", "read", beside},
		{"files", "write", beside + "-new"},
		{"files", "overwrite", ""},
		{"tcp", "dial", "tcp " + tcp.Addr().String()},
		{"udp", "dial", "udp " + udp.LocalAddr().String()},
		{"unix_sockets", "dial", "unix " + local.Addr().String()},
	} {
		t.Run(c.protection+" "+c.do, func(t *testing.T) {
			if !slices.ContainsFunc(sandbox.Protections(), func(p sandbox.Protection) bool { return p.Name == c.protection && p.Enforced }) {
				t.Skip("this kernel does not enforce it")
			}
			for _, s := range []sandbox.Sandbox{{}, sandbox.Restarting()} {
				_, err := tooltest.Runner{Sandbox: s}.Try(t, probe(), params{"input": []string{given}, "do": c.do, "with": c.with})
				if !errors.Is(err, fault.PermissionDenied) {
					t.Errorf("%+v: got %v (%v)", s, err, errors.Unwrap(err))
				}
			}
		})
	}
	t.Run("what is granted", func(t *testing.T) {
		tooltest.Need(t, shell)
		restarting := tooltest.Runner{Sandbox: sandbox.Restarting()}
		text := restarting.Run(t, probe(), params{"input": []string{given}, "do": "script", "with": "mkdir d; cp ../input1 d/a; mv d/a b; cat b"}).Text
		if text != "mine" {
			t.Errorf("read %q", text)
		}
	})
}

func TestAnEnginesSocketsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	live := must(net.Listen("unix", filepath.Join(dir, "pipe_live")))
	defer live.Close()
	office := &engine.Engine{Name: "sh", Sockets: filepath.Join(dir, "pipe_*")}
	tooltest.Run(t, probe().Needs(office), params{"do": "listen", "with": filepath.Join(dir, "pipe_run")})
	if left := must(os.ReadDir(dir)); len(left) != 1 || left[0].Name() != "pipe_live" {
		t.Errorf("left %v, want only the socket that is still open", left)
	}
}

// TestMemoryLimit runs often, since which allocation fails first is a matter of chance.
func TestMemoryLimit(t *testing.T) {
	for range 20 {
		_, err := tooltest.Runner{Sandbox: sandbox.Sandbox{MemoryLimit: 512 << 20}}.Try(t, probe(), params{"do": "hoard"})
		if !errors.Is(err, fault.LimitExceeded) {
			t.Errorf("got %v (%v)", err, errors.Unwrap(err))
		}
	}
}

func TestLastWordsOfAProcess(t *testing.T) {
	const segfault = "SIGSEGV: segmentation violation\nPC=0x42d35d m=0 sigcode=1 addr=0x0\n"
	for words, want := range map[string]fault.Code{
		"runtime/cgo: pthread_create failed: Resource temporarily unavailable":                 fault.LimitExceeded,
		"runtime: failed to create new OS thread (have 5 already; errno=12)":                   fault.LimitExceeded,
		segfault + "\ngoroutine 0 gp=0x570420 m=0 [idle]:\nruntime.(*spanQueue).tryDrain(0x1)": fault.LimitExceeded,
		"libvips.so.42: failed to map segment from shared object":                              fault.LimitExceeded,
		"pandoc: Heap exhausted;": fault.LimitExceeded,
		segfault + "signal arrived during cgo execution\n\ngoroutine 1 [syscall]:\nruntime.cgocall(0x1)": fault.ExternalFailure,
		"Segmentation fault": fault.ExternalFailure,
	} {
		_, err := tooltest.Runner{}.Try(t, probe(), params{"do": "script", "with": "echo '" + words + "' >&2; exit 2"})
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %s", words, err, want)
		}
	}
}

// watch finds the processes that work below a folder, and returns a function
// that waits for all of them to end.
func watch(t *testing.T, scratch string) (wait func()) {
	var handles []int
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, scratch) {
			handles = append(handles, must(unix.PidfdOpen(must(strconv.Atoi(filepath.Base(filepath.Dir(link)))), 0)))
		}
	}
	if len(handles) != 3 {
		t.Errorf("found %d processes, want the sandbox, its engine and the engine's helper", len(handles))
	}
	return func() {
		for _, fd := range handles {
			ended, err := 0, error(unix.EINTR)
			for errors.Is(err, unix.EINTR) {
				ended, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 30_000)
			}
			if ended != 1 {
				t.Error("a process outlived its run")
				_ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
			}
			unix.Close(fd)
		}
	}
}

func TestCancelLeavesNothing(t *testing.T) {
	tooltest.Need(t, shell)
	scratch, out := t.TempDir(), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var wait func()
	_, err := sandbox.Sandbox{Scratch: scratch}.Run(ctx, sandbox.Request{
		Operation: probe(), Args: schema.Args{"do": schema.Marshal("hang")}, Out: out,
		Progress: func(float64) { wait = watch(t, scratch); cancel() },
	})
	if !errors.Is(err, fault.Cancelled) {
		t.Fatalf("got %v", err)
	}
	wait()
	if left := append(must(os.ReadDir(scratch)), must(os.ReadDir(out))...); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestTimeout(t *testing.T) {
	tooltest.Need(t, shell)
	_, err := tooltest.Runner{Timeout: 200 * time.Millisecond}.Try(t, probe(), params{"do": "hang"})
	if e := fault.From(err); e == nil || e.Code != fault.Timeout || e.Seconds != 1 {
		t.Errorf("got %+v", e)
	}
}

func TestRunDiesWithItsParent(t *testing.T) {
	tooltest.Need(t, shell)
	s := sandbox.Sandbox{Scratch: t.TempDir()}
	parent := exec.CommandContext(t.Context(), must(os.Executable()))
	parent.Env = append(os.Environ(), parentVariable+"="+s.Scratch)
	stdout := must(parent.StdoutPipe())
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	must(bufio.NewReader(stdout).ReadString('\n'))
	wait := watch(t, s.Scratch)
	sweep := func(want int) {
		if err := s.Sweep(); err != nil || len(must(os.ReadDir(s.Scratch))) != want {
			t.Errorf("the sweep did not leave %d folders: %v", want, err)
		}
	}
	sweep(1)

	_ = parent.Process.Kill()
	_ = parent.Wait()
	wait()
	sweep(0)
}
