package tabular

import (
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func written(tb testing.TB, format Format, columns []string, rows ...[]Cell) string {
	tb.Helper()
	var out strings.Builder
	w, err := NewWriter(&out, format, columns)
	must(tb, err)
	for _, row := range rows {
		must(tb, w.Write(row))
	}
	must(tb, w.Close())
	return out.String()
}

func TestRoundTripChangesNoText(t *testing.T) {
	pieces := []string{"a", "Å", "山", "😀", " ", "\n", "\r", "\t", "\x01", `"`, "'", ",", ";", "|", `\`, "=", "+", "-", "@", "0", "7", "<br>", "&", "_x000D", "_"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(p []string) string { return strings.Join(p, "") })
	testenv.Property(t, func(rt *rapid.T) {
		format := rapid.SampledFrom([]Format{CSV, TSV, XLSX, JSON, JSONLines, Markdown}).Draw(rt, "format")
		a, b := text.Draw(rt, "a"), text.Draw(rt, "b")
		if format == Markdown { // it has one kind of line end, and no space around a cell
			a, b = Trim(strings.ReplaceAll(a, "\r", "")), Trim(strings.ReplaceAll(b, "\r", ""))
		}
		content := written(t, format, []string{"key", "a", "b"}, []Cell{{Text, "k"}, {Text, a}, {Text, b}})
		if got, want := shown(t, open(t, "a."+string(format), content, Options{})), "key|a|b / k|"+a+"|"+b; got != want {
			rt.Fatalf("wrote %q, read %q", want, got)
		}
	})
}

func TestTypesSurviveAWorkbook(t *testing.T) {
	row := []Cell{
		{Number, "-1234.5"}, {Boolean, "true"}, {Boolean, "false"}, {Date, "2025-05-01"}, {DateTime, "2025-05-01T09:30:01"},
		{Number, "9007199254740991"}, {Date, "1850-01-01"}, {DateTime, "2025-05-01T09:30:00Z"},
	}
	got := rowsOf(t, open(t, "a.xlsx", written(t, XLSX, strings.Split("abcdefgh", ""), row), Options{}))[0].Cells
	for i := 5; i < len(row); i++ {
		row[i].Type = Text // a sheet would have changed these
	}
	if !reflect.DeepEqual(got, row) {
		t.Errorf("got %v", got)
	}
}

func TestCSVRunsNoFormula(t *testing.T) {
	content := written(t, CSV, []string{"=a", "b", "c", "d", "e", "f"},
		[]Cell{{Text, "=1+1"}, {Text, "+47 555 01 234"}, {Text, "@SUM(A1)"}, {Text, "-1+1"}, {Text, "\t=1"}, {Number, "-1"}})
	got, err := csv.NewReader(strings.NewReader(content)).ReadAll()
	want := [][]string{{"'=a", "b", "c", "d", "e", "f"}, {"'=1+1", "'+47 555 01 234", "'@SUM(A1)", "'-1+1", "'\t=1", "-1"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASheetNeverCutsACell(t *testing.T) {
	w, err := NewWriter(io.Discard, XLSX, []string{"a"})
	must(t, err)
	if err := w.Write([]Cell{{Text, strings.Repeat("x", MaxSheetCell+1)}}); !errors.Is(err, fault.LimitExceeded) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRead reads b.N rows, and reports the live heap at the last of them.
func BenchmarkRead(b *testing.B) {
	for _, format := range []Format{CSV, XLSX, JSON, JSONLines} {
		b.Run(string(format), func(b *testing.B) {
			rows := make([][]Cell, min(b.N, MaxSheetRows))
			for i := range rows {
				n := strconv.Itoa(i)
				rows[i] = []Cell{{Text, "Person " + n}, {Text, "p" + n + "@example.com"}, {Number, n + ".5"}, {Date, "2025-05-01"}}
			}
			content := written(b, format, []string{"name", "email", "amount", "day"}, rows...)
			b.ResetTimer()
			table, read := open(b, "a."+string(format), content, Options{}), 0
			for _, err := range table.Rows() {
				if read++; err != nil || read == table.Count {
					must(b, err)
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					b.ReportMetric(float64(stats.HeapAlloc)/(1<<20), "live-MiB")
				}
			}
		})
	}
}
