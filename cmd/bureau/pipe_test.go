//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAClosedPipeLeavesNothingBehind(t *testing.T) {
	input, store := filepath.Join(t.TempDir(), "a.csv"), t.TempDir()
	if err := os.WriteFile(input, []byte("a,b\n1,2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"contacts", "export"},
		{"checksum", "compute", input},
		{"table", "convert", input, "--format", "json", "-o", "-"},
	} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		reader.Close()
		var complaint strings.Builder
		work, command := t.TempDir(), exec.CommandContext(t.Context(), "bureau", args...)
		command.Dir, command.Stdout, command.Stderr = work, writer, &complaint
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "BUREAU_DATA_DIR=" + store, "TMPDIR=" + work}
		err = command.Run()
		if writer.Close(); command.ProcessState.ExitCode() != 141 || complaint.Len() > 0 || names(work) != nil {
			t.Errorf("%v: %v, having said %q and left %v", args, err, &complaint, names(work))
		}
	}
}
