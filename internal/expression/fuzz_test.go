package expression_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// things is a table of two rows, the second of them empty and the first's parent.
const things = `WITH things (id, parent_id, name, stage, amount, signed, close_date, due_at, tags) AS (
	SELECT 'a', 'b', 'Åse Acme', 'won', 12, 1, '2027-03-31', 1806445800000, '["VIP","emea"]'
	UNION ALL SELECT 'b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) `

var rows = map[string]string{
	"a": `{"id": "a", "name": "Åse Acme", "stage": "won", "amount": 12, "signed": true, "close_date": "2027-03-31",
		"due_at": "2027-03-30T22:30:00Z", "tags": ["VIP", "emea"]}`,
	"b": `{"id": "b"}`,
}

func thingFields() *expression.Fields {
	fields := &expression.Fields{
		{Name: "name", Type: expression.Text}, {Name: "stage", Type: expression.Text, Choices: []string{"new", "won"}},
		{Name: "amount", Type: expression.Number}, {Name: "signed", Type: expression.Boolean}, {Name: "close_date", Type: expression.Date},
		{Name: "due_at", Type: expression.Time}, {Name: "tags", Type: expression.Text, Many: true},
	}
	for _, f := range *fields {
		f.Column = func(row string) string { return row + "." + f.Name }
	}
	load := func(of, related string) func(json.RawMessage) (json.RawMessage, error) {
		return func(row json.RawMessage) (json.RawMessage, error) {
			if string(row) != rows[of] {
				return nil, nil
			}
			return json.RawMessage(related), nil
		}
	}
	*fields = append(*fields,
		&expression.Field{Name: "parent", Type: expression.Object, Members: fields, Load: load("a", rows["b"]),
			Join: func(row, alias string) string {
				return "things " + alias + " WHERE " + alias + ".id = " + row + ".parent_id"
			}},
		&expression.Field{Name: "children", Type: expression.Object, Many: true, Members: fields, Load: load("b", "["+rows["a"]+"]"),
			Join: func(row, alias string) string {
				return "things " + alias + " WHERE " + alias + ".parent_id = " + row + ".id"
			}})
	return fields
}

// FuzzCompile holds that any text is either refused with field errors, whose
// mended expression compiles, or means the same to SQLite as in memory.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		`stage == "won" and (amount > 10.5 or "vip" in tags)`, `not (name contains "acme") || name endsWith name`, `parent.parent == nil`,
		`any(children, .due_at == .close_date and .name in tags)`, `none(parent.children, .due_at > ago("30d"))`, `count(tags, # < "f") == 1`,
		`stage = 'won' AND naem IS NULL`, `amount in [1, 12, nil, amount]`, `signed == (amount < 3)`, `all(children, .signed)`, `tags == nil`,
		`due_at in ["2027-03-31", now()]`, `stage >= "new"`, `"xåse acme" startsWith name`, `tags[0] ?? 1 + 2`, `{{ name }} {{ '}}' }}`,
	} {
		f.Add(seed)
	}
	env := environment(f)
	env.Scope = thingFields()
	store := dbtest.Open(f, dbtest.New(f, db.SQLite)).Global()
	f.Fuzz(func(t *testing.T, source string) {
		if template, err := env.Template("t", schema.Marshal(source)); err == nil {
			if out, err := template.Render(json.RawMessage(rows["a"])); err == nil && !json.Valid(out) {
				t.Fatalf("rendered %s", out)
			}
		}
		if value, err := env.Template("v", schema.Marshal("{{"+source+"}}")); err == nil {
			_, _ = value.Render(json.RawMessage(rows["a"])) // it may fail, but not panic
		}
		x, err := env.Where("where", source)
		if err != nil {
			e, ok := errors.AsType[*fault.Error](err)
			if !ok || len(e.FieldErrors) == 0 {
				t.Fatalf("refused with %v", err)
			}
			if mended := e.FieldErrors[0].Suggestion; mended != "" {
				if _, err := env.Where("where", mended); err != nil {
					t.Fatalf("suggested %s: %v", mended, err)
				}
			}
			return
		}
		where, args := x.SQL(db.SQLite, "things")
		found, err := db.All(t.Context(), store, db.Column[string], things+`SELECT id FROM things WHERE `+where, args...)
		if err != nil {
			t.Fatalf("%s: %v", where, err)
		}
		for id, row := range rows {
			if holds, err := x.Holds(json.RawMessage(row)); err != nil || holds != strings.Contains(strings.Join(found, ""), id) {
				t.Fatalf("memory says %v, %v of %s, and SQLite found %v by %s", holds, err, id, found, where)
			}
		}
	})
}
