package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

type everyKind struct {
	ID       string   `json:"id" is:"required" doc:"An id."`
	Zip      string   `json:"zip_code" doc:"Text."`
	Flat     bool     `json:"flat" doc:"A switch."`
	Quota    int64    `json:"quota" is:"format=bytes" doc:"A size."`
	Tags     []string `json:"tags" doc:"Words."`
	Filter   []string `json:"filter" doc:"Phrases."`
	Password string   `json:"password" is:"secret" doc:"A secret."`
	Format   string   `json:"format" is:"enum=jpeg|gz|tar.gz" doc:"A choice."`
	Box      struct {
		Width int    `json:"width"`
		Label string `json:"label"`
	} `json:"box" doc:"An object."`
	Steps []map[string]int `json:"steps" doc:"Objects."`
}

// parse returns the canonical arguments of a command line for everyKind.
func parse(t *testing.T, stdin string, args ...string) (string, error) {
	t.Helper()
	o := handler.Query(op.Spec{ID: "things.try", Route: "GET /v1/things/{id}"},
		func(context.Context, *handler.Request, everyKind) (*op.Stream, error) { return nil, nil })
	s := &Session{System: System{In: strings.NewReader(stdin), Getenv: func(name string) string { return map[string]string{"PW": "s3"}[name] }}}
	d := &derived{Session: s, o: o, command: &cobra.Command{}, wildcards: o.PathFields()}
	d.command.SetGlobalNormalizationFunc(normalize)
	d.declareFlags()
	s.declareUnknown(d.command, args)
	if err := d.command.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	a, err := d.arguments(t.Context(), append([]string{"x"}, d.command.Flags().Args()...))
	if err != nil {
		return "", err
	}
	if strings.Contains(a.text.Encode(), "s3") {
		t.Errorf("the secret is among the text arguments, which may go in a URL: %v", a.text)
	}
	bound, _, err := o.Bind(a.json.JSON(), a.text, schema.Strict)
	delete(bound, "id")
	return string(bound.JSON()), err
}

func TestArguments(t *testing.T) {
	for _, test := range []struct {
		line, stdin, want string
		code              fault.Code
	}{
		{line: "--zip-code 02134 --flat --quota 2MB", want: `{"flat":true,"quota":2000000,"zip_code":"02134"}`},
		{line: "--zip_code --other --flat=false", want: `{"flat":false,"zip_code":"--other"}`},
		{line: "--tags a,b, --tags c --filter a,b --filter c", want: `{"filter":["a,b","c"],"tags":["a","b","c"]}`},
		{line: "--tags=", want: `{"tags":[]}`},
		{line: `--tags ["a,b"]`, want: `{"tags":["a,b"]}`},
		{line: "--box width=5 --box label=5=5", want: `{"box":{"label":"5=5","width":5}}`},
		{line: `--box {"label":"a=b"} --box width=5`, want: `{"box":{"label":"a=b","width":5}}`},
		{line: `--steps {"a":1} --steps @-`, stdin: "\ufeff" + `[{"b":2}]`, want: `{"steps":[{"a":1},{"b":2}]}`},
		{line: `--params {"flat":true} --quota 1`, want: `{"flat":true,"quota":1}`},
		{line: "--password s3", want: `{"password":"s3"}`},
		{line: "--password -", stdin: "s3\r\n", want: `{"password":"s3"}`},
		{line: "--password-env PW", want: `{"password":"s3"}`},
		{line: "-o a.b.JPG", want: `{"format":"jpeg"}`},
		{line: "-o a.tar.gz", want: `{"format":"tar.gz"}`},
		{line: "-o a.jpg --format gz", want: `{"format":"gz"}`},
		{line: "-o a.jpg/", want: `{}`},
		{line: "-o a.bmp", code: fault.ValidationFailed},
		{line: "--pasword s3", code: fault.ValidationFailed},
		{line: "--box width=wide", code: fault.ValidationFailed},
		{line: "--zip-code 1 --zip-code 2", code: fault.ValidationFailed},
		{line: "--password-env UNSET", code: fault.BadRequest},
		{line: "--box width", code: fault.BadRequest},
		{line: "--params []", code: fault.BadRequest},
		{line: `--params {"flat":true} --flat=false`, code: fault.BadRequest},
		{line: "--flat false", code: fault.BadRequest},
	} {
		got, err := parse(t, test.stdin, strings.Fields(test.line)...)
		if e := fault.From(err); e != nil && e.Code != test.code || e == nil && got != test.want {
			t.Errorf("%s: got %s and %v", test.line, got, err)
		}
	}
}

func TestAGroupHoldsToolsAndOperationsAlike(t *testing.T) {
	type none struct{}
	query := func(id string) *op.Operation {
		return handler.Query(op.Spec{ID: id, Summary: "Summary of " + id, Example: "{}", Route: "GET /v1/" + id},
			func(context.Context, *handler.Request, none) (none, error) { return none{}, nil })
	}
	tool, hidden := query("notes.sort"), query("notes.login")
	tool.Kind, hidden.Only = op.KindTool, []op.Interface{op.REST}
	catalog, err := op.NewCatalog(query("notes.list"), tool, hidden, query("version.list"))
	if err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string {
		var out bytes.Buffer
		p := Program{Catalog: catalog, StoreFlags: func(*pflag.FlagSet) {}}
		if code := p.Run(t.Context(), args, System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}); code != 0 {
			t.Fatalf("%v exits %d: %s", args, code, &out)
		}
		return out.String()
	}
	if menu := run("notes"); !strings.Contains(menu, "notes.list") || !strings.Contains(menu, "notes.sort") || strings.Contains(menu, "login") {
		t.Errorf("the menu is\n%s", menu)
	}
	if !strings.Contains(run("version", "list", "--help"), "version.list") || !json.Valid([]byte(run("version", "--json"))) {
		t.Error("a hand-written command and a group cannot share a word")
	}
}
