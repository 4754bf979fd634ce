package own

import (
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const manifest = `
id = "text.find"
summary = "Find."
program = "grep"
args = ["{count}", "--label={label}", "{word}", "{input}"]
stdout = "text"
[params.word]
type = "string"
[params.label]
type = "string"
[params.count]
type = "boolean"
flag = "-c"
`

func TestAValueIsOneArgumentAndNoOption(t *testing.T) {
	m, err := Parse([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	command := func(word string) ([]string, error) {
		args := schema.Args{"word": schema.Marshal(word), "label": schema.Marshal("-x {input}"), "count": schema.Marshal(true)}
		return call{Manifest: m, args: args, input: op.File{Path: "/in/1"}}.command()
	}
	if got, err := command("a b; $(c)"); err != nil || !slices.Equal(got, []string{"-c", "--label=-x {input}", "a b; $(c)", "/in/1"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, word := range []string{"-f", "--file=x", "@list", "+1"} {
		if got, err := command(word); err == nil {
			t.Errorf("%q gave %q", word, got)
		}
	}
}

func TestABadManifestIsExplained(t *testing.T) {
	for _, c := range [][3]string{
		{"summary", "summry", "summry"}, {`"grep"`, `"bash"`, "program"}, {"{word}", "{wrod}", "args[2]"}, {`"text.find"`, `"Find"`, "id"},
		{`flag = "-c"`, "", "params.count.flag"}, {`"string"`, `"text"`, "params.word.type"}, {`"Find."`, "Find.", "manifest"},
	} {
		_, err := Parse([]byte(strings.Replace(manifest, c[0], c[1], 1)))
		if err == nil || !slices.ContainsFunc(fault.From(err).FieldErrors, func(e fault.FieldError) bool { return e.Field == c[2] }) {
			t.Errorf("%s for %s gave %v, want an error on %s", c[1], c[0], err, c[2])
		}
	}
}
