package tabular

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func saved(t *testing.T, book *excelize.File, options ...excelize.Options) string {
	t.Helper()
	var out bytes.Buffer
	must(t, book.Write(&out, options...), book.Close())
	return out.String()
}

// rawWorkbook packs the XML of a sheet's rows, and that of its shared strings.
func rawWorkbook(tb testing.TB, rows, shared string, more ...[2]string) string {
	tb.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range append(more, [][2]string{
		{"xl/workbook.xml", `<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", `<r><Relationship Id="a" Target="/xl/s.xml"/><Relationship Type="x/sharedStrings" Target="t.xml"/></r>`},
		{"xl/s.xml", "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"},
		{"xl/t.xml", "<sst>" + shared + "</sst>"},
	}...) {
		header := &zip.FileHeader{Name: part[0]}
		if part[1] != "" {
			header.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(header)
		must(tb, err)
		_, err = io.WriteString(w, part[1])
		must(tb, err)
	}
	must(tb, archive.Close())
	return out.String()
}

func TestWorkbookCells(t *testing.T) {
	for is1904, day := range map[bool]float64{false: 45778, true: 44316} {
		book := excelize.NewFile()
		must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &is1904}),
			book.SetCellValue("Sheet1", "B1", "Report"),
			book.SetSheetRow("Sheet1", "B3", &[]string{"day", "time", "clock", "zip", "price", "yes", "text", "sum"}),
			book.SetSheetRow("Sheet1", "B5", &[]any{day, day + 0.395833333333, 0.75, 2134, 0.30000000000000004, true, "007"}),
			book.SetCellFormula("Sheet1", "I5", "1+1"))
		for cell, style := range map[string]excelize.Style{
			"B5": {NumFmt: 14}, "C5": {CustomNumFmt: new(`[$-409]d\ mmm\ yy h:mm AM/PM;@`)}, "D5": {CustomNumFmt: new("[h]:mm")},
			"E5": {CustomNumFmt: new("00000")}, "F5": {CustomNumFmt: new(`[Red]0.00 "days"`)},
		} {
			id, err := book.NewStyle(&style)
			must(t, err, book.SetCellStyle("Sheet1", cell, cell, id))
		}
		row := rowsOf(t, open(t, "a.xlsx", saved(t, book), Options{}))[0]
		const want = "5 [{date 2025-05-01} {datetime 2025-05-01T09:30:00} {text 18:00:00} {text 02134} {number 0.3} {boolean true} {text 007} {error =1+1}]"
		if got := fmt.Sprint(row.Line, row.Cells); got != want {
			t.Errorf("1904 %t: got %s", is1904, got)
		}
	}
}

func TestWorkbookSheets(t *testing.T) {
	book := excelize.NewFile()
	must(t, book.SetCellValue("Sheet1", "A1", "Read me first"))
	for _, name := range []string{"Hidden", "People", "More"} {
		_, err := book.NewSheet(name)
		must(t, err, book.SetSheetRow(name, "A1", &[]string{"a", "b"}), book.SetSheetRow(name, "A2", &[]string{name, "x"}))
	}
	must(t, book.SetSheetVisible("Hidden", false), book.MergeCell("More", "A2", "A3"))
	content := saved(t, book)
	if table := open(t, "a.xlsx", content, Options{}); shown(t, table) != "a|b / People|x" || len(table.Sheets) != 4 || len(table.Warnings) != 1 {
		t.Errorf("read %s of %q, with warnings %q", table.Sheet, table.Sheets, table.Warnings)
	}
	if table := open(t, "a.xlsx", content, Options{Sheet: "more"}); shown(t, table) != "a|b / More|x" || len(table.Warnings) != 1 {
		t.Errorf("read %s, with warnings %q; want one of merged cells", table.Sheet, table.Warnings)
	}
	if _, err := tryOpen(t, "a.xlsx", content, Options{Sheet: "Less"}); err == nil || fault.From(err).Param != "sheet" {
		t.Errorf("got %v", err)
	}
}

func TestSharedStringsSpillToDisk(t *testing.T) {
	var rows, shared strings.Builder
	filler := strings.Repeat("x", 10_000)
	const count = spoolMemory/10_000 + 50
	for i := range count {
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i)
		fmt.Fprintf(&shared, `<si><r><t>%d_x000D_</t></r><r><t>%s</t></r><rPh><t>guide</t></rPh></si>`, i, filler)
	}
	for i, row := range rowsOf(t, open(t, "a.xlsx", rawWorkbook(t, rows.String(), shared.String()), Options{NoHeader: true})) {
		if row.Cells[0].Text != fmt.Sprint(i, "\r", filler) {
			t.Fatalf("row %d holds %.20q", i, row.Cells[0].Text)
		}
	}
}

func TestBadWorkbooksAreRefused(t *testing.T) {
	good := rawWorkbook(t, `<row><c><v>1</v></c></row>`, "")
	big := strings.Repeat("x", MaxCellBytes)
	manyParts := make([][2]string, 40)
	for i := range manyParts {
		manyParts[i][0] = fmt.Sprint(i, big[:60_000])
	}
	for name, c := range map[string]struct {
		content string
		code    fault.Code
	}{
		"locked":         {saved(t, excelize.NewFile(), excelize.Options{Password: "secret"}), fault.InvalidInput},
		"cut short":      {good[:len(good)/2], fault.InvalidInput},
		"empty":          {saved(t, excelize.NewFile()), fault.InvalidInput},
		"unclosed":       {rawWorkbook(t, `<row><c><v>1</v></c>`, ""), fault.InvalidInput},
		"missing string": {rawWorkbook(t, `<row><c t="s"><v>9</v></c></row>`, ""), fault.InvalidInput},
		"bomb":           {rawWorkbook(t, strings.Repeat("<row/>", maxIndexBytes/5), ""), fault.LimitExceeded},
		"huge token":     {rawWorkbook(t, `<row a="`+big+big+big+`"/>`, ""), fault.LimitExceeded},
		"huge cell":      {rawWorkbook(t, "", `<si><t>`+big+`</t><t>x</t></si>`), fault.LimitExceeded},
		"string reused":  {rawWorkbook(t, "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 1000)+"</row>", `<si><t>`+big+`</t></si>`), fault.LimitExceeded},
		"far column":     {rawWorkbook(t, `<row><c r="XFD1"><v>1</v></c></row>`, ""), fault.LimitExceeded},
		"huge directory": {rawWorkbook(t, "", "", manyParts...), fault.LimitExceeded},
	} {
		if _, err := tryOpen(t, "a.xlsx", c.content, Options{}); !errors.Is(err, c.code) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSampleWorkbooks(t *testing.T) {
	sample := func(name string) string {
		content, err := os.ReadFile(testenv.Sample(t, "xlsx/"+name))
		must(t, err)
		return string(content)
	}
	for name, want := range map[string]string{
		"date.xlsx":       "column 1|column 2 / 2021-01-01|15 / 2021-01-02|16 / 255:10:10|17",
		"header-row.xlsx": "Columns|Column A|Column B|Column C / put data here|1|2|3",
	} {
		if got := shown(t, open(t, name, sample(name), Options{})); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if _, err := tryOpen(t, "a.xlsx", sample("pass_protected.xlsx"), Options{}); !errors.Is(err, fault.InvalidInput) {
		t.Errorf("the locked workbook: got %v", err)
	}
}
