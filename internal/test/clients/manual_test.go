package clients

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/transport/openapi"
	"github.com/bureauhq/bureau/internal/transport/typegen"
)

// A project is a user's folder with a photo in it, beside a server that has a kind of its own.
type project struct {
	*testing.T
	owner  apptest.Client
	folder string
	// document describes the workspace's operations.
	document []byte
}

func newProject(t *testing.T) project {
	t.Parallel()
	s := apptest.Start(t)
	p := project{T: t, owner: s.Owner(), folder: t.TempDir()}
	p.owner.Do("kinds.create", `{"preset":"projects"}`)
	p.owner.Do("deals.create", `{"name":"Relaunch","stage":"won"}`)
	catalog, failure := s.CatalogOf(t.Context(), p.owner.Origin)
	if failure != nil {
		t.Fatal(failure)
	}
	p.document = openapi.Document(catalog, "", "")
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 800, 600)), nil); err != nil {
		t.Fatal(err)
	}
	p.write("photo.jpg", photo.String())
	return p
}

func (p project) write(name, content string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.folder, name), []byte(content), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p project) read(path string) string {
	p.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		p.Fatal(err)
	}
	return string(content)
}

// examples returns the blocks of one language on a page of the manual, aimed at the project's server.
func (p project) examples(page, language string) (blocks []string) {
	text := strings.ReplaceAll(p.read(inProject("docs/"+page)), "http://localhost:8484", p.owner.Server.URL)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// wantResized checks the width of the picture that an example has saved.
func (p project) wantResized(width int) {
	p.Helper()
	if got, err := jpeg.DecodeConfig(strings.NewReader(p.read(filepath.Join(p.folder, "small.jpg")))); err != nil || got.Width != width {
		p.Errorf("small.jpg is %d wide, want %d: %v", got.Width, width, err)
	}
}

func TestTheTypeScriptExamplesAreWellTypedAndRun(t *testing.T) {
	p := newProject(t)
	buildTypeScript(t)
	if err := os.Mkdir(filepath.Join(p.folder, "node_modules"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"bureau-client": inProject("clients/typescript"), "@types": installed(t, "internal/test/typescript", "@types")} {
		if err := os.Symlink(target, filepath.Join(p.folder, "node_modules", name)); err != nil {
			t.Fatal(err)
		}
	}
	p.write("package.json", `{"type":"module"}`)
	p.write("tsconfig.json", `{"compilerOptions":{"strict":true,"target":"es2022","module":"nodenext","lib":["es2023"],"types":["node"]}}`) // no DOM, as on a server
	p.write("operations.ts", string(typegen.TypeScript(p.document)))
	p.write("typed.ts", p.read("testdata/typed.ts"))
	p.write("examples.ts", strings.Join(p.examples("clients.md", "ts"), "\n"))
	mustRun(t, "", tsc(t, p.folder))

	printed := mustRun(t, p.folder, program(t, "", p.owner.Origin.Token, "node", "examples.js"))
	if want := p.owner.Do("contacts.list", `{}`).Get("0.id") + "\nRelaunch\n"; printed != want {
		t.Errorf("the examples print %q, want %q", printed, want)
	}
	p.wantResized(400)
}

func TestThePythonExamplesAreWellTypedAndRun(t *testing.T) {
	p := newProject(t)
	p.write("operations.py", string(typegen.Python(p.document)))
	p.write("typed.py", p.read("testdata/typed.py"))
	p.write("examples.py", strings.Join(p.examples("clients.md", "python"), "\n"))
	if printed := mustRun(t, p.folder, python(t, "", p.owner.Origin.Token, "examples.py")); printed != "Relaunch\n" {
		t.Errorf("the examples print %q", printed)
	}
	p.wantResized(400)
	mustRun(t, p.folder, program(t, "", "", "mypy", "--strict", "."))
}

// goProgram runs each of the page's examples in turn, with the names that they take for granted.
const goProgram = `package main

import ("context"; "errors"; "log"; "os"; "github.com/bureauhq/bureau/client"; "github.com/bureauhq/bureau/fault")

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	file, _ := os.Open("photo.jpg")
	out, _ := os.Create("small.jpg")
	%s
	return nil
}`

func TestTheGoExamplesRun(t *testing.T) {
	p := newProject(t)
	p.write("main.go", fmt.Sprintf(goProgram, strings.Join(p.examples("go-client.md", "go"), "\n")))
	p.write("go.mod", fmt.Sprintf("module studio\ngo 1.26\nrequire github.com/bureauhq/bureau v0.0.0\nreplace github.com/bureauhq/bureau => %q\n", inProject("")))
	p.write("go.sum", p.read(inProject("go.sum")))
	printed := mustRun(t, p.folder, program(t, "", p.owner.Origin.Token, "go", "run", "-mod=mod", "."))
	if want := "already there as " + p.owner.Do("contacts.list", `{}`).Get("0.id"); !strings.Contains(printed, want) {
		t.Errorf("the examples print %q, want %q", printed, want)
	}
	p.wantResized(400)
}
