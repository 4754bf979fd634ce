package sandbox

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// A process is a child that waits for its order, or works on it.
type process struct {
	cmd *exec.Cmd
	// stdin stays open for as long as the parent lives.
	stdin  io.Writer
	stdout io.Reader
	stderr crashLog
	// killing happens once, and before the wait, while the child's id cannot have been reused.
	killing sync.Once
}

func startProcess() (p *process, err error) {
	if isChild() { // or a test binary would run its tests again, without end
		panic("sandbox: this program must call Serve first, in main or TestMain")
	}
	self := "/proc/self/exe" // still this version after the file has been replaced
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	p = &process{cmd: exec.Command(self, childArgument)}
	p.cmd.Args[0] = "bureau"
	p.cmd.Env, p.cmd.SysProcAttr, p.cmd.Stderr, p.cmd.WaitDelay = environment(os.TempDir()), ownGroup(), &p.stderr, time.Second
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return p, p.cmd.Start()
}

func (p *process) kill() { p.killing.Do(func() { _ = killGroup(p.cmd.Process) }) }

// end kills whatever is left of the child and its engines, and returns how it ended.
func (p *process) end() error {
	p.kill()
	return p.cmd.Wait()
}

// A crashLog keeps the start of a child's error output, where the Go runtime
// says why it died.
type crashLog []byte

func (l *crashLog) Write(p []byte) (int, error) {
	*l = append(*l, p[:min(len(p), 16<<10-len(*l))]...)
	return len(p), nil
}
