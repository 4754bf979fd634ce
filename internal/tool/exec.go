package tool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Command is one run of an engine. No shell is involved. Other users of the
// machine can see Args, so secrets go through Stdin or a scratch file.
type Command struct {
	Engine *engine.Engine
	Args   []string
	// Env adds to the environment, as NAME=value.
	Env []string
	// Dir is the working folder, if not the scratch folder.
	Dir string

	Stdin io.Reader
	// Stdout and Stderr may be nil. [Lines] makes one from a function.
	Stdout, Stderr io.Writer
	// Tolerate lists exit codes besides 0 that mean success.
	Tolerate []int
}

// Has reports whether an engine that the tool declared is installed.
func (r *Run) Has(e *engine.Engine) bool { return r.host.Engines[e.Name] != "" }

// Program returns the path of such an engine, or "" if it is not installed.
func (r *Run) Program(e *engine.Engine) string { return r.host.Engines[e.Name] }

// Exec runs an engine and returns its standard output. Its errors are those of
// [Run.Command].
func (r *Run) Exec(ctx context.Context, e *engine.Engine, args ...string) ([]byte, error) {
	var out bytes.Buffer
	err := r.Command(ctx, Command{Engine: e, Args: args, Stdout: &out})
	return out.Bytes(), err
}

// Command runs an engine and waits for it. The error is missing_dependency if
// it is not installed, limit_exceeded if it ran out of memory or space, and
// otherwise external_failure, with the end of its error output.
func (r *Run) Command(ctx context.Context, c Command) error {
	if !r.Has(c.Engine) {
		return c.Engine.Missing()
	}
	var stderr tail
	cmd := exec.CommandContext(ctx, r.host.Engines[c.Engine.Name], c.Args...)
	cmd.Env = slices.Concat(os.Environ(), c.Engine.Env, c.Env)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, &stderr
	if c.Stderr != nil {
		cmd.Stderr = io.MultiWriter(&stderr, c.Stderr)
	}
	cmd.WaitDelay = 5 * time.Second // for a helper process that keeps the pipes open
	dieWithParent(cmd)

	if err := cmd.Start(); err != nil {
		return fault.Newf(fault.Unsupported, "%s is installed but cannot be started.", c.Engine.Name).WithCause(err)
	}
	err := cmd.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrWaitDelay), exited && slices.Contains(c.Tolerate, exit.ExitCode()):
		return nil
	case !exited:
		return err
	}
	if reason := Stopped(exit, stderr.String()); reason != nil {
		return reason
	}
	return fault.EngineFailed(c.Engine.Name, exitCode(exit), publicStderr(stderr.String(), r.host.Scratch))
}
