package table

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func salesTables(t *testing.T) []string {
	t.Helper()
	book := excelize.NewFile()
	_, _ = book.NewSheet("Sales Targets")
	for sheet, rows := range map[string][][]any{"Sheet1": {{"region", "manager"}, {"Nord", "Åse"}, {"Süd", "=1+1"}}, "Sales Targets": {{"region", "target"}, {"Nord", 4}}} {
		for i, row := range rows {
			_ = book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row)
		}
	}
	workbook, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		tooltest.Write(t, "Q1 Sales.csv", []byte("\ufeffregion;Net amount;zip;day;paid;fee\nNord;0,1;02134;31.01.2027;true;$5\nNord;0,2;01000;01.02.2027;false;n/a\nSüd;1.201;;03.02.2027;true;$7\n")),
		tooltest.Write(t, "regions.xlsx", workbook.Bytes()),
	}
}

func TestQuery(t *testing.T) {
	tables := salesTables(t)
	for sql, want := range map[string]string{
		`SELECT manager, SUM("Net amount") AS net FROM q1_sales JOIN regions USING (region) GROUP BY 1 ORDER BY 2`: `{"manager":"Åse","net":0.3}{"manager":"=1+1","net":1201}`,
		`SELECT zip, day, paid FROM "Q1 Sales" WHERE day < '2027-02-01'; -- one; statement`:                        `{"zip":"02134","day":"2027-01-31","paid":true}`,
		`SELECT "Net amount" / 2 AS half, zip FROM q1_sales WHERE zip IS NULL`:                                     `{"half":600.5,"zip":null}`,
		`WITH t AS (SELECT * FROM regions_sales_targets) SELECT target, target FROM t`:                             `{"target":4,"target-2":4}`,
	} {
		result := tooltest.Run(t, queryTool(), tooltest.Params{"input": tables, "sql": sql, "format": "jsonl"})
		if got := strings.ReplaceAll(string(tooltest.Read(t, result.Files[0].Path)), "\n", ""); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
		}
	}
	tooltest.BadFiles(t, queryTool(), tables[1], tooltest.Params{"sql": "SELECT * FROM regions"})
}

func TestASumOfTextIsNotPassedOffAsRight(t *testing.T) {
	with := tooltest.Params{"input": salesTables(t)[:1], "sql": "SELECT SUM(fee) FROM q1_sales"}
	if warnings := fmt.Sprint(tooltest.Run(t, queryTool(), with).Warnings); !strings.Contains(warnings, "'fee' is text") {
		t.Errorf("the warnings are %s", warnings)
	}
	with["numbers"] = []string{"fee"}
	result := tooltest.Run(t, queryTool(), with)
	if got := tooltest.Info[Answer](t, result).FirstRows[0][0]; got != "12" || !strings.Contains(fmt.Sprint(result.Warnings), "Line 3") {
		t.Errorf("got %s, with %q", got, result.Warnings)
	}
}

func TestAQueryOnlyReads(t *testing.T) {
	tables := salesTables(t)[:1]
	for sql, want := range map[string]string{
		"DELETE FROM q1_sales": "one SELECT", "SELECT 1; SELECT 2": "one SELECT", "ATTACH 'other.db' AS other": "one SELECT",
		`WITH t AS (SELECT 1) DELETE FROM "rows of q1_sales"`: "one SELECT", "SELECT zeroblob(1e9)": "16 MiB", "SELECT ?": "parameter",
		`SELECT "regoin" FROM q1_sales`: "'region'", "SELECT * FROM q1_sale": "'q1_sales'", "SELECT FROM": "syntax error",
	} {
		if e := tooltest.Fail(t, queryTool(), tooltest.Params{"input": tables, "sql": sql}, fault.InvalidInput); e.Param != "sql" || !strings.Contains(e.Message, want) {
			t.Errorf("%s: got %s", sql, e.Message)
		}
	}
}

// BenchmarkQueryAMillionRows runs in a sandbox that would end it at 300 MiB.
func BenchmarkQueryAMillionRows(b *testing.B) {
	table := bytes.NewBufferString("id,region,customer,day,amount\n")
	for i := range 1_000_000 {
		fmt.Fprintf(table, "%d,region %d,customer %d,2027-%02d-%02d,%d.%02d\n", i+1, i%50, i*7919%200_000, i%12+1, i%28+1, i%900, i%100)
	}
	with := tooltest.Params{
		"input": []string{tooltest.Write(b, "sales.csv", table.Bytes())},
		"sql":   "SELECT customer, COUNT(*), SUM(amount) FROM sales GROUP BY customer ORDER BY 3 DESC",
	}
	var runner tooltest.Runner
	runner.Sandbox.MemoryLimit = 300 << 20
	for b.Loop() {
		if rows := tooltest.Info[Answer](b, runner.Run(b, queryTool(), with)).Rows; rows != 200_000 {
			b.Fatalf("got %d rows", rows)
		}
	}
}

func TestPercentagesAndTruthsAreNotComparedAsTextUnsaid(t *testing.T) {
	input := []string{tooltest.Write(t, "t.csv", []byte("pct,active\n1.5%,TRUE\n20%,FALSE\n9%,TRUE\n"))}
	for sql, want := range map[string]string{`SELECT max(pct) FROM t`: "is text", `SELECT 1 FROM t WHERE active = 'TRUE'`: "without quotes"} {
		if result := tooltest.Run(t, queryTool(), tooltest.Params{"input": input, "sql": sql}); !strings.Contains(strings.Join(result.Warnings, " "), want) {
			t.Errorf("%s warns of %q", sql, result.Warnings)
		}
	}
	result := tooltest.Run(t, queryTool(), tooltest.Params{"input": input, "sql": `SELECT max(pct) AS most FROM t WHERE active`, "numbers": []string{"pct"}, "format": "jsonl"})
	if got := string(tooltest.Read(t, result.Files[0].Path)); got != `{"most":9}`+"\n" || len(result.Warnings) > 0 {
		t.Errorf("got %s, with %q", got, result.Warnings)
	}
}
