// Package docs_test holds the manual to the product.
package docs_test

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

var (
	transcript = regexp.MustCompile("(?s)```console\n(.*?)```")
	// A step is a command after its prompt, and the lines that it prints. A command
	// goes on past a line's end after a backslash, or within single quotes.
	step = regexp.MustCompile(`(?m)^\$ ((?:[^'\n\\]|\\[\s\S]|'[^']*')*)\n((?:[^$\n].*\n)*)`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestTranscripts types each page's commands into one shell, beside a server.
// In what a page shows as output, … stands for any text, and an indented line
// continues the one before.
func TestTranscripts(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		if !transcript.MatchString(read(t, page)) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"bash", "curl", "jq"} {
				testenv.Program(t, program)
			}
			host := apptest.NewHost(t, "PATH="+filepath.Dir(apptest.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
				"BUREAU_SMTP="+mailtest.Start(t).URL, "BUREAU_MAIL_FROM=office@example.com")
			text := strings.ReplaceAll(read(t, page), "http://127.0.0.1:8484", host.Serve().URL)
			steps := step.FindAllStringSubmatch(strings.Join(transcript.FindAllString(text, -1), "\n\n"), -1)
			if len(steps) == 0 {
				t.Fatal("the page has no transcript")
			}
			outputs := typeIn(t, host.Command().Env, steps)
			for i, s := range steps {
				shown := strings.ReplaceAll(strings.TrimSuffix(s[2], "```\n"), "\n  ", "")
				if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + `$`).MatchString(outputs[i]) {
					t.Errorf("$ %s\nprints\n%s\nand the page shows\n%s", s[1], outputs[i], shown)
				}
			}
		})
	}
}

// typeIn runs the steps in a folder that holds a photo, and returns what each printed.
func typeIn(t *testing.T, environment []string, steps [][]string) []string {
	t.Helper()
	var script strings.Builder
	for _, s := range steps {
		script.WriteString(s[1] + "\nprintf '\\0'\n")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // a page may wait in a loop
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", script.String())
	shell.Dir, shell.Env = t.TempDir(), environment
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 800, 600)), nil); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(shell.Dir, "photo.jpg"), photo.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	printed, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return strings.Split(string(printed), "\x00")
}

var (
	code    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	references, _ := filepath.Glob("reference/*.md")
	for _, page := range append(append(pages, references...), "../README.md") {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !hasAnchor(read(t, target), found[2]) {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
	for _, page := range pages {
		if !strings.Contains(read(t, "../README.md"), "(docs/"+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

func hasAnchor(text, anchor string) bool {
	for _, found := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
