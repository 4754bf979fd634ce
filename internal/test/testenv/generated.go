package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// Generated fails the test unless a committed file holds what it is generated
// from. With BUREAU_UPDATE set, it rewrites the file instead.
func Generated(tb testing.TB, path string, want []byte) {
	tb.Helper()
	if os.Getenv("BUREAU_UPDATE") != "" {
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil {
			err = os.WriteFile(path, want, 0o644)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		tb.Errorf("%s is out of date; rewrite it with: BUREAU_UPDATE=1 go test ./internal/...", path)
	}
}
