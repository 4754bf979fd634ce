package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxReport bounds what a child may say, which is mostly the text that it read.
const maxReport = 64 << 20

// supervise runs a child until it has answered, died or been stopped, and then
// kills whatever is left of it.
func (s Sandbox) supervise(ctx context.Context, work order, progress func(float64)) (*tool.Report, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if ctx.Err() != nil {
		return nil, whyEnded(ctx)
	}
	p, err := s.Spares.take()
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	defer context.AfterFunc(ctx, p.kill)()
	go watchDisk(ctx, work.Host, stop)
	_, _ = p.stdin.Write(schema.Marshal(work)) // if the child has died, end says why

	last, readErr := listen(p.stdout, progress)
	waitErr := p.end()
	removeSockets(work.Sockets)
	switch {
	case ctx.Err() != nil:
		return nil, whyEnded(ctx)
	case last.Report != nil:
		return last.Report, nil
	case last.Failure != nil:
		return nil, restore(*last.Failure)
	case errors.Is(readErr, fault.LimitExceeded):
		return nil, readErr
	}
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok && (errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)) {
		if reason := tool.Stopped(exit, string(p.stderr)); reason != nil {
			return nil, reason
		}
	}
	return nil, fault.New(fault.Internal).WithCause(fmt.Errorf("the sandbox crashed: %w\n%s", errors.Join(readErr, waitErr), p.stderr))
}

// listen passes on a child's progress, and returns its last message.
func listen(stdout io.Reader, progress func(float64)) (message, error) {
	limited := &io.LimitedReader{R: stdout, N: maxReport}
	decoder := json.NewDecoder(limited)
	var done float64
	for {
		var m message
		err := decoder.Decode(&m)
		switch {
		case err != nil && limited.N == 0:
			return message{}, fault.Newf(fault.LimitExceeded, "The job's text and info are over the limit of %d MiB.", maxReport>>20)
		case err != nil:
			return message{}, err
		case m.Report != nil || m.Failure != nil:
			return m, nil
		case progress != nil && m.Progress > done:
			done = min(m.Progress, 1)
			progress(done)
		}
	}
}

// watchDisk stops a run whose files together pass the output limit. The kernel
// bounds only each single file.
func watchDisk(ctx context.Context, host tool.Host, stop context.CancelCauseFunc) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if diskUse(host.Scratch) > host.OutputLimit {
				stop(tool.OutOfSpace())
			}
		}
	}
}

// whyEnded returns the reason for which a context ended.
func whyEnded(ctx context.Context) error {
	if e, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok {
		return e
	}
	return fault.New(fault.Cancelled).WithCause(context.Cause(ctx))
}

// restore rebuilds an error that a child sent. A tool can end only in a tool
// error, a bug or a failing disk; only the last is worth a retry.
func restore(f tool.Failure) *fault.Error {
	e := f.Error
	if e == nil || !e.Code.Info().Tagged && e.Code != fault.InternalError {
		e = fault.New(fault.Internal)
	}
	e.Retryable = e.Code.Info().Retryable
	if f.Cause != "" {
		return e.WithCause(errors.New(f.Cause))
	}
	return e
}
