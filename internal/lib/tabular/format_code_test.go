package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

var formatted = []struct {
	code  string
	value any
	want  string
}{
	{`#,##0.00\ "€"`, 1200.5, "{quantity €1200.5}"},
	{`[$¥-411]#,##0`, 5000, "{quantity 5000 JPY}"},
	{`[$¥-804]#,##0.00`, 5000, "{quantity 5000 CNY}"},
	{`[$£-809]#,##0.00;[Red]\-[$£-809]#,##0.00`, -70, "{quantity £-70}"},
	{`[$$-1009]#,##0.00`, 9.99, "{quantity 9.99 CAD}"},
	{`#,##0.00\ [$kr.-406]`, 12, "{quantity 12 DKK}"},
	{`#,##0.00\ [$CHF]`, 12, "{quantity 12 CHF}"},
	{`#,##0\ "zł"`, 12, "{quantity 12 zł}"},
	{`0.0%`, 0.155, "{quantity 15.5%}"},
	{`00000`, 2134, "{text 02134}"},
	{`00000\-0000`, 21340001, "{text 02134-0001}"},
	{`[<=9999999]###\-####;\(###\)\ ###\-####`, 2025550199, "{text (202) 555-0199}"},
	{`[<=9999999]###\-####;\(###\)\ ###\-####`, 5550199, "{text 555-0199}"},
	{`0#" "##" "##" "##" "##`, 612345678, "{text 06 12 34 56 78}"},
	{`"INV-"0000`, 42, "{text INV-0042}"},
	{`\+0`, 4755501234, "{text +4755501234}"},
	{`\+0;\-0`, 4, "{number 4}"},
	{`#\ ##0`, 12345, "{number 12345}"},
	{`#,##0`, 12345, "{number 12345}"},
	{`0\ "kg"`, 7, "{number 7}"},
	{`0.00E+00`, 12345, "{number 12345}"},
	{`#\ ?/?`, 1.5, "{number 1.5}"},
	{`dd\.mm\.yyyy`, 45778, "{date 2025-05-01}"},
	{`yyyy\-mm\-dd\ hh:mm`, 45778.5, "{datetime 2025-05-01T12:00:00}"},
	{`hh:mm`, 0.75, "{text 18:00:00}"},
	{`General`, 0.1, "{number 0.1}"},
	{`"TRUE";"TRUE";"FALSE"`, true, "{boolean true}"},
	{`General`, "Åse  山田\nline", "{text Åse  山田\nline}"},
	{`General`, strings.Repeat("x", 9000) + "é山", "{text " + strings.Repeat("x", 9000) + "é山}"},
}

func formattedWorkbook(t *testing.T) string {
	book := excelize.NewFile()
	must(t, book.SetSheetRow("Sheet1", "A1", &[]string{"code", "value"}))
	for i, c := range formatted {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.code})
		cell := fmt.Sprint("B", i+2)
		must(t, err, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{c.code, c.value}), book.SetCellStyle("Sheet1", cell, cell, style))
	}
	_, err := book.NewSheet("Sums")
	must(t, err, book.SetSheetRow("Sums", "A1", &[]string{"a", "b", "c", "d"}), book.SetSheetRow("Sums", "A2", &[]int{2, 2, 2, 2}),
		book.SetCellFormula("Sums", "A4", "A2*3"), book.SetCellFormula("Sums", "B4", `"x"&A2`), book.SetCellFormula("Sums", "C4", "1/0"),
		book.MergeCell("Sums", "D2", "D3"))
	return saved(t, book)
}

func checkFormatted(t *testing.T, table *Table) {
	t.Helper()
	rows := rowsOf(t, table)
	if len(rows) != len(formatted) {
		t.Fatalf("%s: got %d rows", table.Format, len(rows))
	}
	for i, c := range formatted {
		if got := fmt.Sprint(rows[i].Cells[1]); got != c.want || rows[i].Line != i+2 {
			t.Errorf("%s: %s at line %d: got %.80s, want %.80s", table.Format, c.code, rows[i].Line, got, c.want)
		}
	}
}

func TestCellsMeanWhatTheirFormatShows(t *testing.T) {
	table := open(t, "a.xlsx", formattedWorkbook(t), Options{})
	checkFormatted(t, table)

	var copied bytes.Buffer
	w, err := NewWriter(&copied, XLSX, table.Names())
	must(t, err)
	for _, row := range rowsOf(t, table) {
		must(t, w.Write(row.Cells))
	}
	must(t, w.Close())
	checkFormatted(t, open(t, "b.xlsx", copied.String(), Options{}))

	for code, want := range map[string]string{`_("$"* #,##0.00_);_("$"* \(#,##0.00\)`: "$", `0.0,," M€"`: "€", `[$€-x-euro2]\ 0`: "€", `[$$-en-AU]0`: "AUD", `[$-409]0`: ""} {
		if got := parseNumberFormat(code).unit; got != want {
			t.Errorf("%s: got the unit %q, want %q", code, got, want)
		}
	}
}

func TestXLSAndODSReadAsXLSXDoes(t *testing.T) {
	office, dir := testenv.Program(t, "soffice"), t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.xlsx"), []byte(formattedWorkbook(t)), 0o600))
	for _, format := range []Format{XLS, ODS} {
		cmd := exec.CommandContext(t.Context(), office, "-env:UserInstallation=file://"+dir+"/profile", "--headless", "--convert-to", string(format), "a.xlsx")
		cmd.Dir = dir
		must(t, cmd.Run())
		content, err := os.ReadFile(filepath.Join(dir, "a."+string(format)))
		must(t, err)
		table := open(t, "a", string(content), Options{})
		if checkFormatted(t, table); table.Format != format {
			t.Errorf("read %s as %s", format, table.Format)
		}
		sums := open(t, "a", string(content), Options{Sheet: "sums"})
		if got := shown(t, sums); got != "a|b|c|d / 2|2|2|2 / 6|x2|#DIV/0!|" || !strings.Contains(fmt.Sprint(sums.Warnings), "D2:D3") {
			t.Errorf("%s: got %s, with warnings %q", format, got, sums.Warnings)
		}
		if _, err := tryOpen(t, "a", string(content[:len(content)/2]), Options{}); !errors.Is(err, fault.InvalidInput) {
			t.Errorf("half of the %s file: got %v", format, err)
		}
		for at := 8; at < len(content); at += 97 {
			damaged := bytes.Clone(content)
			damaged[at] ^= 0xff
			if _, err := tryOpen(t, "a", string(damaged), Options{}); err != nil && !errors.Is(err, fault.InvalidInput) && !errors.Is(err, fault.LimitExceeded) {
				t.Errorf("%s damaged at %d: got %v", format, at, err)
			}
		}
	}
}
