package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/rivo/uniseg"
)

func TestRender(t *testing.T) {
	const people = `[{"name":"山田太郎","id":"con_1","tags":["a","b"],"phone":null,"version":1,"title":"Head of everything there is"},
		{"name":"Bo\tb","id":"con_2","tags":[],"phone":"","version":1,"title":""}]`
	for name, test := range map[string]struct {
		data  string
		width int
		want  string
	}{
		"nothing": {data: `[]`},
		"sentences": {data: `{"warnings":["A, or B.","C."]}`, want: `
warnings  A, or B.
          C.
`},
		"an aggregate": {data: `[{"group":{"stage":null},"values":{"count":1},"labels":{}},{"group":{"stage":"won"},"values":{"count":20},"labels":{}}]`, want: `
GROUP.STAGE  VALUES.COUNT
             1
won          20
`},
		"a table": {data: people, want: `
ID     NAME      TAGS  TITLE
con_1  山田太郎  a, b  Head of everything there is
con_2  Bo\tb
`},
		"a table cut to fit": {data: people, width: 40, want: `
ID     NAME      TAGS  TITLE
con_1  山田太郎  a, b  Head of everythi…
con_2  Bo\tb
`},
		"a table without its last columns": {data: people, width: 20, want: `
ID     NAME
con_1  山田太郎
con_2  Bo\tb
`},
		"a record": {data: `{"id":"x","amount":9007199254740991,"email":null,"notes":"one\r\ntwo \u202e","custom":{"tier":"gold"},"rows":[{"n":1},{"n":2}]}`, want: `
id      x
amount  9007199254740991
notes   one
        two \u202e
custom
  tier  gold
rows
  N
  1
  2
`},
	} {
		if got := render(json.RawMessage(test.data), test.width); got != strings.TrimPrefix(test.want, "\n") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add("\x1b]0;title\a", "\u009b2J\r")
	f.Add("👩‍👩‍👧‍👦", strings.Repeat("語", 100))
	f.Fuzz(func(t *testing.T, name, value string) {
		item := map[string]any{"id": "x", "_" + name: value, "list": []string{value}, "nested": map[string]string{name: value}}
		record, _ := json.Marshal(item)
		list, _ := json.Marshal([]any{item, item})
		table := render(list, 60)
		if text := render(record, 0) + table; strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("a control character is in %q", text)
		}
		for line := range strings.Lines(table) {
			if strings.Count(table, "\n") != 3 || uniseg.StringWidth(line) > 60 {
				t.Errorf("the table is out of shape: %q", table)
			}
		}
	})
}
