package contract

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/printer"
	"go/token"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

// snapshot compares lines with those stored. Each line stands alone and holds no
// wording, so a line that a diff removes is something that a caller may miss.
func snapshot(t *testing.T, name string, lines []string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	got := []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n") + "\n")
	if os.Getenv("BUREAU_UPDATE") != "" {
		must(t, os.WriteFile(path, got, 0o666))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if changes := diff.Diff(path, want, "now", got); changes != nil {
		t.Errorf("if this change is meant, run the test with BUREAU_UPDATE=1:\n%s", changes)
	}
}

func TestSnapshotOfRoutes(t *testing.T) {
	var lines []string
	for _, o := range catalog(t).All() {
		method, path := o.Endpoint()
		lines = append(lines, fmt.Sprintf("%s: %s %s %d %s", o.ID, method, path, cmp.Or(o.Status, http.StatusOK), cmp.Or(o.Scope, "-")))
		if o.Output != nil && o.Kind != op.KindTool { // a tool answers as jobs.get does
			lines = append(lines, o.ID+" answers "+shape(o.Output))
		}
		if !o.Offered(op.MCP) { // which has no schema in that snapshot
			lines = append(lines, o.ID+" takes "+shape(o.Args))
		}
	}
	snapshot(t, "routes", lines)
}

// shape returns the names and types in a value.
func shape(f *schema.Field) string {
	var members []string
	for _, member := range f.Fields {
		members = append(members, member.Name+":"+shape(member))
	}
	switch {
	case f.Type == schema.Array:
		return "[" + shape(f.Items) + "]"
	case members != nil:
		return "{" + strings.Join(members, " ") + "}"
	}
	return string(cmp.Or(f.Type, "any"))
}

func TestSnapshotOfCodes(t *testing.T) {
	var lines []string
	for _, row := range fault.All() {
		lines = append(lines, fmt.Sprintf("%s: status %d, exit %d, retryable %t, tagged %t, fields %v",
			string(row.Code), row.HTTPStatus, row.ExitCode, row.Retryable, row.Tagged, row.Fields))
	}
	snapshot(t, "codes", lines)
}

var (
	helpUsage   = regexp.MustCompile(`Usage:\n  (.*)`)
	helpFlag    = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+)`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)  +[A-Z]`)
)

func TestSnapshotOfFlags(t *testing.T) {
	help := func(words ...string) string {
		var out strings.Builder
		if code := app.Run(t.Context(), append(words, "--help"), cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}); code != 0 {
			t.Fatalf("bureau %s --help: %s", words, &out)
		}
		return out.String()
	}
	commands := [][]string{nil}
	for _, match := range helpCommand.FindAllStringSubmatch(help(), -1) {
		commands = append(commands, match[1:])
	}
	for _, o := range catalog(t).All() {
		if group, verb := o.Command(); o.Offered(op.CLI) {
			commands = append(commands, []string{group, verb})
		}
	}
	var lines []string
	for _, words := range commands {
		text := help(words...)
		line := []string{strings.TrimSuffix(helpUsage.FindStringSubmatch(text)[1], " [flags]")}
		for _, match := range helpFlag.FindAllStringSubmatch(text[strings.Index(strings.ToLower(text), "flags:")+1:], -1) {
			line = append(line, strings.Replace(match[1], ", ", "|", 1))
		}
		lines = append(lines, strings.Join(line, " "))
	}
	snapshot(t, "flags", lines)
}

func TestSnapshotOfMCP(t *testing.T) {
	s := apptest.Start(t)
	operator := s.SetUp("ana").WithScopes(op.Scopes()...)
	over := &bearer{token: operator.Origin.Token, alter: func(r *http.Request) { r.URL.RawQuery = "toolsets=all" }}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "contract", Version: "1"}, nil).Connect(t.Context(), over.transport(s.URL), nil)
	must(t, err)
	defer session.Close()
	wording := regexp.MustCompile(`"description":"(\\.|[^"\\])*",?`)
	var lines []string
	for tool, err := range session.Tools(t.Context(), nil) {
		must(t, err)
		input := gjson.Parse(wording.ReplaceAllString(string(schema.Marshal(tool.InputSchema)), ""))
		lines = append(lines, fmt.Sprintf("%s requires %s, hints %s", tool.Name, cmp.Or(input.Get("required").Raw, "[]"), schema.Marshal(tool.Annotations)))
		for name, property := range input.Get("properties").ForEach {
			lines = append(lines, tool.Name+"."+name.Str+" "+property.Raw)
		}
	}
	snapshot(t, "mcp", lines)
}

func TestSnapshotOfTheGoAPI(t *testing.T) {
	var lines []string
	for _, name := range []string{"client", "fault"} {
		dir, files := filepath.Join("..", "..", "..", name), token.NewFileSet()
		add := func(prefix string, node any) {
			var text strings.Builder
			must(t, printer.Fprint(&text, files, node))
			lines = append(lines, name+": "+prefix+strings.Join(strings.Fields(text.String()), " "))
		}
		pkg, err := build.ImportDir(dir, 0)
		must(t, err)
		for _, source := range pkg.GoFiles {
			file, err := parser.ParseFile(files, filepath.Join(dir, source), nil, parser.SkipObjectResolution)
			must(t, err)
			ast.FileExports(file)
			ast.Inspect(file, func(node ast.Node) bool { return declare(node, add) })
		}
	}
	snapshot(t, "api", lines)
}

// declare adds what a node exports, and reports whether to look inside it.
func declare(node ast.Node, add func(prefix string, node any)) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		receiver := ast.Expr(node.Name)
		if node.Recv != nil {
			receiver = node.Recv.List[0].Type
		}
		if star, ok := receiver.(*ast.StarExpr); ok {
			receiver = star.X
		}
		if node.Body = nil; ast.IsExported(fmt.Sprint(receiver)) {
			add("", node)
		}
	case *ast.ValueSpec:
		add("value ", node)
	case *ast.TypeSpec:
		members, ok := node.Type.(*ast.StructType)
		if !ok {
			add("type ", node)
			break
		}
		for _, field := range members.Fields.List {
			add(fmt.Sprint("type ", node.Name, " has ", field.Names, " "), field.Type)
		}
	default:
		return true
	}
	return false
}
