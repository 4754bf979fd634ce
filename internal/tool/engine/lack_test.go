package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

func TestLacks(t *testing.T) {
	shell, ffmpeg := testenv.Program(t, "sh"), testenv.Program(t, "ffmpeg")
	for _, c := range []struct {
		engine       *Engine
		script, want string
	}{
		{Pandoc, "echo pandoc 2.9.2.1", "older than 2.17"},
		{Pandoc, "echo pandoc 3.1", "[]"},
		{FFmpeg, "echo ffmpeg version 4.4.2-0ubuntu0.22.04.1 Copyright", "older than 5.1"},
		{FFmpeg, ffmpeg + ` "$@" | grep -v zscale`, "convert HDR video"},
		{Vips, `case "$*" in --version) echo vips-8.15.1;; avg*heic) exit 1;; esac`, "[{read HEIC images " + VipsCure("heic", false) + "}]"},
	} {
		program := filepath.Join(t.TempDir(), c.engine.Name)
		if err := os.WriteFile(program, []byte("#!"+shell+"\n"+c.script), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv(c.engine.Variable(), program)
		version, _ := c.engine.Version(t.Context())
		if got := fmt.Sprint(c.engine.Lacks(t.Context(), version)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.script, got, c.want)
		}
	}
}
