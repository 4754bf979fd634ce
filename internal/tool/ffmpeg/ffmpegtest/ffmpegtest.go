// Package ffmpegtest makes tiny recordings for tests, and reads outputs without
// the code under test.
package ffmpegtest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

func run(tb testing.TB, program string, args ...string) []byte {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), testenv.Program(tb, program), append([]string{"-v", "error"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s %q: %v: %s", program, args, err, &stderr)
	}
	return out
}

// Make writes a file from FFmpeg's arguments, which are separated by spaces, and
// any that follow as they are.
func Make(tb testing.TB, name, args string, more ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	run(tb, "ffmpeg", append(append(strings.Fields(args), more...), path)...)
	return path
}

// Show returns entries of a file, such as stream=width,height, separated by spaces.
func Show(tb testing.TB, path, entries string) string {
	tb.Helper()
	return strings.Join(strings.Fields(string(run(tb, "ffprobe", "-show_entries", entries, "-of", "default=nw=1:nk=1", path))), " ")
}

// Decode returns a file's content as the arguments, separated by spaces, write it.
func Decode(tb testing.TB, path, args string) []byte {
	tb.Helper()
	return run(tb, "ffmpeg", append(append([]string{"-i", path}, strings.Fields(args)...), "-")...)
}
