package transfer_test

import (
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestAmountsTakeTheCurrencyOfTheirFormat(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{
		{"name", "amount", "currency", "General"},
		{"Euro", 1200.5, "", `#,##0.00\ "€"`},
		{"Yen", 5000, "", `[$¥-411]#,##0`},
		{"Pound", 70, "", `[$£-809]#,##0.00`},
		{"Canadian", 3, "CAD", `[$$-409]#,##0.00`},
		{"Yen or yuan", 5000, "", `"¥"#,##0`},
		{"At odds", 1, "USD", `0\ "€"`},
		{"Share", 0.15, "", `0%`},
	} {
		style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new(row[3].(string))})
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), new(row[:3]))
		_ = book.SetCellStyle("Sheet1", fmt.Sprint("B", i+1), fmt.Sprint("B", i+1), style)
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	o := newOffice(t)
	expect(t, counts(o.load("deals", "deals.xlsx", content.String(), nil)), [4]int{4, 0, 0, 3})
	expect(t, o.show("deals", "name amount_cents currency"), []string{"Euro|120050|EUR", "Yen|5000|JPY", "Pound|7000|GBP", "Canadian|300|CAD"})
}
