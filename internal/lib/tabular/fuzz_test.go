package tabular

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
)

// FuzzRead checks that any file is refused with an error of the catalogue, or
// is a well-formed table which can be written and read back unchanged.
func FuzzRead(f *testing.F) {
	f.Add("a.csv", "sep=;\nTitle\n\na;b\n\"1\n\";31.01.2025 3:04 pm\nTotal;(1.234,5 €)\n")
	f.Add("a.tsv", "\xff\xfea\x00\t\x00b\x00\r\x00=\x001\x00")
	f.Add("a.json", `{"data":[{"a":{"b":1e400}},[],{"":""}]}`)
	f.Add("a.jsonl", "{\"a\":\"1 Jan 25\"}\n[\n")
	f.Add("a.md", "|a|b\\||\n|-|-|\n|1<br>|-|\n")
	f.Add("a.vcf", androidCards)
	f.Add("sheet", `<row r="2"><c r="B2" t="s"><v>0</v></c><c s="1"><f>A1</f><v>1.5</v></c></row>`)
	f.Fuzz(func(t *testing.T, name, content string) {
		if name == "sheet" {
			content = rawWorkbook(t, content, "<si><t>a</t></si>")
		}
		table, err := inMemory(t, name, content, Options{})
		if err != nil {
			if !errors.Is(err, fault.InvalidInput) && !errors.Is(err, fault.LimitExceeded) {
				t.Fatalf("an error outside the catalogue: %v", err)
			}
			return
		}
		if names := table.Names(); len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Fatalf("two columns have one name: %q", names)
		}
		rows := rowsOf(t, table)
		checkValues(t, table, rows)
		checkRoundTrip(t, table, rows)
	})
}

func inMemory(t *testing.T, name, content string, options Options) (*Table, error) {
	table := &Table{name: name, options: options}
	t.Cleanup(func() { table.Close() })
	return table, table.load(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
}

func checkValues(t *testing.T, table *Table, rows []Row) {
	for i, column := range table.Columns {
		kind, _ := column.Type()
		for _, row := range rows {
			cell := column.Typed(row.Cells[i], kind)
			isJSON := cell.Type == Number || cell.Type == Boolean || cell.Type == Nested
			if !utf8.ValidString(cell.Text) || isJSON && !json.Valid([]byte(cell.Text)) {
				t.Fatalf("%q is not a valid %s", cell.Text, cell.Type)
			}
			if amount, err := column.Amount(row.Cells[i], 2); err == nil && !jsonNumber.MatchString(amount) {
				t.Fatalf("%q was read as the amount %q", row.Cells[i].Text, amount)
			}
			_, _ = column.Moment(row.Cells[i]) // it must not panic
		}
	}
}

// checkRoundTrip writes the rows as CSV, after a first column that keeps each
// from being empty.
func checkRoundTrip(t *testing.T, table *Table, rows []Row) {
	if len(table.Columns) == 0 || len(table.Columns) == MaxColumns {
		return
	}
	var saved strings.Builder
	w, err := NewWriter(&saved, CSV, append([]string{"#"}, table.Names()...))
	for _, row := range rows {
		err = errors.Join(err, w.Write(append([]Cell{{Text, "x"}}, row.Cells...)))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsFunc(saved.String(), func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }) {
		return // such a file may pass for binary
	}
	again, err := inMemory(t, "a.csv", saved.String(), Options{InputFormat: CSV, Delimiter: "comma", HeaderRow: 1, KeepFooter: true})
	if err != nil || again.Count != len(rows) {
		t.Fatalf("%q has %d of %d rows: %v", saved.String(), again.Count, len(rows), err)
	}
	for i, row := range rowsOf(t, again) {
		if !slices.EqualFunc(row.Cells[1:], rows[i].Cells, func(a, b Cell) bool { return a.Text == b.Text }) {
			t.Fatalf("%q came back as %q", rows[i].Cells, row.Cells[1:])
		}
	}
}
