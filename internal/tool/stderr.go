package tool

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

const (
	tailSize   = 16 << 10
	stderrSize = 2 << 10
)

// A tail is a writer that keeps the last 16 KB written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string { return string(t.data) }

// Lines returns a writer that calls fn with each line that is not empty. A line
// ends at a line feed or, as in progress displays, a carriage return.
func Lines(fn func(line string)) io.Writer { return &lineWriter{fn: fn} }

type lineWriter struct {
	fn      func(string)
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; ; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			w.pending = append(w.pending, rest...)
			return len(p), nil
		}
		if line := append(w.pending, rest[:end]...); len(line) > 0 {
			w.fn(string(line))
		}
		w.pending, rest = w.pending[:0], rest[end+1:]
	}
}

// Stopped returns the error for a process that did not fail by itself: it ran out
// of memory or space, or was told to end, as by a service manager. For any other
// it returns nil.
func Stopped(exit *exec.ExitError, stderr string) *fault.Error {
	switch exitCode(exit) {
	case exitTerminated:
		return fault.New(fault.InternalError).WithCause(exit)
	case exitFileSize:
		return OutOfSpace()
	case exitKilled: // by the kernel, since our own kills are known for what they are
		return OutOfMemory()
	}
	lower := strings.ToLower(stderr)
	if strings.Contains(lower, "no space left on device") { // the machine's fault, and worth a retry
		return fault.New(fault.InternalError).WithCause(errors.New(stderr))
	}
	if outOfMemory.MatchString(lower) {
		return OutOfMemory().WithCause(errors.New(stderr))
	}
	return nil
}

// outOfMemory matches, in lower case, what a process says when the kernel refuses
// it memory. At the limit any allocation may be the one that fails, so there are
// many ways to say it.
var outOfMemory = regexp.MustCompile(strings.Join([]string{
	`out of memory|(insufficient|not enough) memory|(cannot|failed to|unable to|could not) allocate`,
	`bad_alloc|malloc (of size|failed)|memory allocation (failed|error)|\bmemoryerror\b|\bvmerror\b|heap exhausted`,
	// There is no room for a new thread's stack, for a library, or for a deeper stack.
	`pthread_create(\(\))? failed|failed to create new os thread|error creating thread|thread creation failed`,
	`failed to map segment|goroutine stack exceeds`,
	// Go's collector uses some of its own allocations unchecked, and so faults on the system stack.
	`sigsegv: segmentation violation\npc=.*\n\ngoroutine 0 .*\n(internal/)?runtime[./]`,
}, "|"))

// publicStderr returns the end of an engine's error output, with each absolute
// path cut down to its last element.
func publicStderr(stderr, scratch string) string {
	// The run's own folder goes first, since it may have spaces in it.
	stderr = strings.ReplaceAll(stderr, filepath.Dir(scratch), "/run")
	folders := regexp.MustCompile(`(^|[\s"'(\[<=:,` + "`" + `])(?:[A-Z]:)?[/\\]+(?:[^\s"'/\\]+[/\\])+`)
	stderr = strings.TrimSpace(folders.ReplaceAllString(stderr, "$1"))
	return strings.ToValidUTF8(strings.ReplaceAll(stderr[max(0, len(stderr)-stderrSize):], "\x00", ""), "")
}
