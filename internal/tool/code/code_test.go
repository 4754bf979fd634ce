package code

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

type params = tooltest.Params

func made(t *testing.T, kind, text string) string {
	return tooltest.Run(t, Tools()[0], params{"type": kind, "text": text}).Files[0].Path
}

func scanned(t *testing.T, path string) string {
	return strings.TrimSpace(tooltest.Run(t, Tools()[1], params{"input": []string{path}}).Text)
}

func TestEachTypeIsReadBack(t *testing.T) {
	for kind, text := range map[string]string{
		"qr": "https://example.com/ü?a=東京", "data_matrix": "Lot 42", "code128": "INV-0042", "code39": "ABC-1", "ean13": "4006381333931", "ean8": "96385074",
	} {
		t.Run(kind, func(t *testing.T) {
			path := made(t, kind, text)
			if got := scanned(t, path); got != text {
				t.Errorf("read %q, want %q", got, text)
			}
			if kind == "data_matrix" { // which ZBar does not know
				return
			}
			args := []string{"-q", "--raw", "--oneshot", "-Sbinary", path}
			if got, _ := exec.CommandContext(t.Context(), testenv.Program(t, "zbarimg"), args...).Output(); strings.TrimSpace(string(got)) != text {
				t.Errorf("ZBar reads %q, want %q", got, text)
			}
		})
	}
	tooltest.Fail(t, Tools()[0], params{"type": "ean13", "text": "4006381333932"}, fault.InvalidInput)
}

func TestReadFromATiltedPhoto(t *testing.T) {
	photo := filepath.Join(t.TempDir(), "photo.jpg")
	tilt := exec.CommandContext(t.Context(), testenv.Program(t, "vips"), "rotate", made(t, "qr", "tilted"), photo+"[Q=40]", "17", "--background", "180")
	if out, err := tilt.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if got := scanned(t, photo); got != "tilted" {
		t.Errorf("read %q", got)
	}
}
