package tabular

import (
	"strings"
	"testing"
)

// columnOf returns a column of the values, in a file with the given delimiter.
func columnOf(t *testing.T, delimiter, values string, options Options) (*Column, []Row) {
	t.Helper()
	content := "v" + delimiter + "other\n\"" + strings.ReplaceAll(values, "|", "\""+delimiter+"x\n\"") + "\"" + delimiter + "x\n"
	table := open(t, "a.csv", content, options)
	return table.Columns[0], rowsOf(t, table)
}

func TestColumnTypes(t *testing.T) {
	for _, c := range []struct {
		values  string
		options Options
		kind    Type
		want    string // the values, or the parameter asked for
	}{
		{"1|-2.50|1.2E+03|.5|１２", Options{}, Number, "1|-2.5|1200|0.5|12"},
		{"3,100|1,234.56|12,34,567", Options{}, Number, "3100|1234.56|1234567"},
		{"3.100|1.234,56|1\u00a0234,5", Options{}, Number, "3100|1234.56|1234.5"},
		{"3,100|0,125", Options{}, Number, "3.1|0.125"},
		{"100|3,100", Options{}, Text, "decimal_mark"},
		{"1.234", Options{}, Text, "decimal_mark"},
		{"1,5|1.5|1.500", Options{}, Text, "decimal_mark"},
		{"3,100", Options{DecimalMark: "comma"}, Number, "3.1"},
		{"02134|10115", Options{}, Text, "02134|10115"},
		{"+4755501234", Options{}, Text, "+4755501234"},
		{"555 123 456", Options{}, Text, "555 123 456"},
		{"192.168.100.200", Options{}, Text, "192.168.100.200"},
		{"4111111111111111", Options{}, Text, "4111111111111111"},
		{"2E10", Options{}, Text, "2E10"},
		{"$5|6 kg", Options{}, Text, "$5|6 kg"},
		{"1.2.10", Options{}, Text, "1.2.10"},
		{"TRUE|false", Options{}, Boolean, "true|false"},
		{"2025-05-01|2025/5/1|1 May 2025|May 1st, 2025|Thu, 01-MAY-2025|1. Mai 2025|2025年5月1日", Options{}, Date, strings.Repeat("2025-05-01|", 6) + "2025-05-01"},
		{"03/04/2025|31/01/2025", Options{}, Date, "2025-04-03|2025-01-31"},
		{"03/04/2025|1/31/2025", Options{}, Date, "2025-03-04|2025-01-31"},
		{"03/04/2025|2025-01-31", Options{}, Text, "date_order"},
		{"03.04.2025|31.01.2025|01.31.2025", Options{}, Text, "date_order"},
		{"03/04/2025", Options{DateOrder: "dmy"}, Date, "2025-04-03"},
		{"2025-02-30", Options{}, Text, "2025-02-30"},
		{"1/31/2025 12:05 AM|2025-05-01T09:30:00.5+02:00|2025-05-01 9:30 UTC", Options{}, DateTime, "2025-01-31T00:05:00|2025-05-01T09:30:00.5+02:00|2025-05-01T09:30:00Z"},
	} {
		column, rows := columnOf(t, ";", c.values, c.options)
		kind, question := column.Type()
		var got []string
		for _, row := range rows {
			got = append(got, column.Typed(row.Cells[0], kind).Text)
		}
		if question != nil {
			got = []string{question.Param}
		}
		if kind != c.kind || strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %s %q", c.values, kind, got)
		}
	}
}

func TestOtherColumnsSettleAReading(t *testing.T) {
	table := open(t, "a.csv", "a;b;c;d\n1.234;0,5;03/04/2025;1/31/2025\n", Options{})
	cells := rowsOf(t, table)[0].Cells
	if number, day := table.Columns[0].Typed(cells[0], Number), table.Columns[2].Typed(cells[2], Date); number.Text != "1234" || day.Text != "2025-03-04" {
		t.Errorf("got %v and %v", number, day)
	}
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		delimiter, values string
		decimals          int
		want              string
	}{
		{",", "100|3,100|oops", 2, "100|3100|?"},
		{",", "3.100", 2, "?"},
		{",", "3,100|3.100", 3, "?|3.1"},
		{",", "3,100|2,5", 2, "3.1|2.5"},
		{";", "3,100", 2, "?"},
		{";", "$1,200.50|-$3|(€4.5)|5 USD|1e9999", 2, "1200.5$|-3$|-4.5€|5USD|?"},
	} {
		column, rows := columnOf(t, c.delimiter, c.values, Options{})
		var got []string
		for _, row := range rows {
			number, err := column.Amount(row.Cells[0], c.decimals)
			if number += row.Cells[0].Unit(); err != nil {
				number = "?"
			}
			got = append(got, number)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q", c.values, got)
		}
	}
}
