package table

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

func TestDeclarations(t *testing.T) { tooltest.Declarations(t, Tools()) }

const orders = "Orders 2025;;;;\n\nName;Zip;Amount;Day;Note\nÅse;02134;1.234,56;31.01.2025;=1+1\nBo;10115;7;03.04.2025;\n"

func TestConvertToJSONTypesWholeColumns(t *testing.T) {
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{tooltest.Write(t, "orders.csv", []byte(orders))}, "format": "jsonl"})
	want := `{"Name":"Åse","Zip":"02134","Amount":1234.56,"Day":"2025-01-31","Note":"=1+1"}` + "\n" +
		`{"Name":"Bo","Zip":"10115","Amount":7,"Day":"2025-04-03","Note":null}` + "\n"
	if got := string(tooltest.Read(t, result.Files[0].Path)); got != want || result.Files[0].Name != "orders.jsonl" {
		t.Errorf("%s holds\n%s", result.Files[0].Name, got)
	}
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "Orders 2025") {
		t.Errorf("the title is not accounted for: %q", result.Warnings)
	}
}

func TestConvertToXLSX(t *testing.T) {
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{tooltest.Write(t, "orders.csv", []byte(orders))}, "format": "xlsx"})
	book, err := excelize.OpenFile(result.Files[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	rows, _ := book.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	if want := []string{"Åse", "02134", "1234.56", "45688", "=1+1"}; len(rows) != 3 || !reflect.DeepEqual(rows[1], want) {
		t.Errorf("rows = %q", rows)
	}
	if formula, _ := book.GetCellFormula("Sheet1", "E2"); formula != "" {
		t.Errorf("E2 has the formula %q", formula)
	}
}

func TestConvertAsksRatherThanGuesses(t *testing.T) {
	input := []string{tooltest.Write(t, "a.csv", []byte("Day;Weight\n03/04/2025;3,100\n"))}
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": input, "format": "jsonl"})
	warnings := strings.Join(result.Warnings, " ")
	if got := string(tooltest.Read(t, result.Files[0].Path)); got != `{"Day":"03/04/2025","Weight":"3,100"}`+"\n" ||
		!strings.Contains(warnings, "date_order") || !strings.Contains(warnings, "decimal_mark") {
		t.Errorf("got %s with warnings %q", got, warnings)
	}
	result = tooltest.Run(t, convertTool(), tooltest.Params{"input": input, "format": "jsonl", "date_order": "mdy", "decimal_mark": "point"})
	if got := string(tooltest.Read(t, result.Files[0].Path)); got != `{"Day":"2025-03-04","Weight":3100}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestConvertRefusesToDropALine(t *testing.T) {
	input := []string{tooltest.Write(t, "a.jsonl", []byte("{\"a\":1}\n{\"a\":\n"))}
	if e := tooltest.Fail(t, convertTool(), tooltest.Params{"input": input, "format": "csv"}, fault.InvalidInput); !strings.Contains(e.Message, "line 2") {
		t.Errorf("the error does not name the line: %v", e)
	}
}

func TestConvertCSVSpectrum(t *testing.T) {
	for _, name := range []string{"comma_in_quotes", "empty", "escaped_quotes", "quotes_and_newlines", "utf8"} {
		result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{testenv.Sample(t, "csv/"+name+".csv")}, "format": "json", "keep_text": true})
		var got, want []map[string]any
		if err := json.Unmarshal(tooltest.Read(t, result.Files[0].Path), &got); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(tooltest.Read(t, testenv.Sample(t, "csv/"+name+".json")), &want); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestInfo(t *testing.T) {
	result := tooltest.Run(t, infoTool(), tooltest.Params{"input": []string{tooltest.Write(t, "orders.csv", []byte(orders))}, "rows": 1})
	want := tableInfo{
		Name: "orders.csv", Format: "csv", Encoding: "utf-8", Delimiter: "semicolon", HeaderRow: 3, Rows: 2,
		Columns:   []columnInfo{{"Name", "text", 2, ""}, {"Zip", "text", 2, ""}, {"Amount", "number", 2, ""}, {"Day", "date", 2, ""}, {"Note", "text", 1, ""}},
		FirstRows: [][]string{{"Åse", "02134", "1.234,56", "31.01.2025", "=1+1"}},
	}
	if got := tooltest.Infos[tableInfo](t, result)[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestBadFiles(t *testing.T) {
	csv := tooltest.Write(t, "orders.csv", []byte(orders))
	book := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{csv}, "format": "xlsx"}).Files[0].Path
	for _, path := range []string{csv, book} {
		tooltest.BadFiles(t, convertTool(), path, tooltest.Params{"format": "json"})
		tooltest.BadFiles(t, infoTool(), path, nil)
	}
}
