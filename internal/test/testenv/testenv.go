// Package testenv finds what tests need from the machine: programs, servers
// and sample files. A test skips, with the reason, when its need is not met;
// with BUREAU_TEST_STRICT set, as it is in CI, it fails instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("BUREAU_TEST_STRICT") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Program returns the path of a program that the test needs.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "needs %s on PATH", name)
	}
	return path
}

// Sample returns the path of a file from public test sets, which are kept
// outside the project. They are optional even in CI.
func Sample(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("BUREAU_SAMPLES")
	if dir == "" {
		tb.Skip("needs BUREAU_SAMPLES, a folder of public test files")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
