// Package tabular reads and writes tables as people really save them: CSV and
// TSV, XLSX, XLS, ODS, JSON, JSON Lines, Markdown, and vCards as a table of contacts.
//
// [Open] goes through the whole file once before any row is used. A file that
// is damaged or over a limit is therefore refused before work on it begins,
// and one value can settle how the rest of its column is read: 31/01/2025
// shows that 03/04/2025 is in April. What nothing settles is never guessed,
// and whatever is left out is named in [Table.Warnings].
//
// Memory does not grow with the number of rows, in reading or in writing.
package tabular

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
)

// The limits on what is read. A file past one gives [fault.LimitExceeded].
const (
	MaxCellBytes = 1 << 20
	MaxRowBytes  = 4 << 20
	MaxColumns   = 2000
	// MaxUnpackedBytes bounds a workbook's sheet, and also its shared text.
	MaxUnpackedBytes = 2 << 30
)

// A Format is a way of saving a table.
type Format string

// The formats. All but XLS, ODS and VCard can be written too.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	XLSX      Format = "xlsx"
	XLS       Format = "xls"
	ODS       Format = "ods"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	Markdown  Format = "md"
	VCard     Format = "vcf"
)

func (f Format) isWorkbook() bool { return f == XLSX || f == XLS || f == ODS }

// Options say what a file leaves open. The zero value suits most files.
type Options struct {
	InputFormat Format `json:"input_format" is:"enum=csv|tsv|xlsx|xls|ods|json|jsonl|md|vcf" doc:"The input's format, if its name and content do not show it."`
	Encoding    string `json:"encoding" is:"max=40" doc:"The text encoding, such as utf-8, windows-1252 or shift_jis. Detected if not given."`
	Delimiter   string `json:"delimiter" is:"enum=comma|semicolon|tab|pipe" doc:"What separates the cells of a CSV file. Detected if not given."`
	Sheet       string `json:"sheet" is:"max=100" doc:"The name of the workbook's sheet to read. By default, the first that holds a table."`
	HeaderRow   int    `json:"header_row" is:"min=1" doc:"The number of the line or row that names the columns. Detected if not given."`
	NoHeader    bool   `json:"no_header" doc:"The first row is data. Columns are then named 'column 1', 'column 2' and so on."`
	KeepFooter  bool   `json:"keep_footer" doc:"Read totals and notes below the table as rows too."`
	DateOrder   string `json:"date_order" is:"enum=dmy|mdy|ymd" doc:"How to read dates such as 03/04/2025: dmy for 3 April, mdy for March 4. Needed only where the file does not show it."`
	DecimalMark string `json:"decimal_mark" is:"enum=point|comma" doc:"How to read numbers such as 1,234: point if the comma groups thousands, comma if it starts the fraction. Needed only where the file does not show it."`

	// Flatten gives each member of a nested JSON object a column of its own,
	// named with a path: address.city.
	Flatten bool `json:"-"`
}

// A Type says what a cell or a column holds.
type Type uint8

// The types, each with the form of its [Cell.Text].
const (
	Untyped  Type = iota // anything, from a format that has no types
	Text                 // text, whatever it looks like
	Number               // as in JSON: -1234.5
	Boolean              // true or false
	Date                 // 2025-05-01
	DateTime             // 2025-05-01T09:30:00, with its zone if it has one
	Nested               // a JSON array or object
	Broken               // a spreadsheet's error, or a formula never worked out
	Quantity             // a sheet's number with the currency or percent sign that it shows: $12.5, 12.5 EUR, 15%
)

// String returns the name by which users know the type.
func (t Type) String() string {
	return [...]string{"empty", "text", "number", "boolean", "date", "datetime", "json", "error", "quantity"}[t]
}

// A Cell is one value. The zero Cell is an empty one.
type Cell struct {
	Type Type
	Text string
}

// Blank reports whether the cell shows nothing.
func (c Cell) Blank() bool { return Trim(c.Text) == "" }

// A Row holds one cell for each of the table's columns.
type Row struct {
	// Line is where a person finds the row: its first line in a text file, or
	// its number in a sheet.
	Line  int
	Cells []Cell
	// Problem, if set, says why the cells are not to be trusted. It reads on
	// from "line 7": "has more cells than the header".
	Problem string

	// afterGap is set if an empty row came just before.
	afterGap bool
}

// A source goes through a file's raw rows from the start, until yield returns
// false. It can be run any number of times.
type source func(yield func(Row) bool) error

// Trim removes what cannot be seen from both ends of a text.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff'
	})
}

// Excerpt shortens a value for a message or a report.
func Excerpt(s string) string {
	characters := 0
	for i := range s {
		if characters++; characters > 100 {
			return s[:i] + "…"
		}
	}
	return s
}

// unreadable returns the error for a file that is not a table. The format reads
// on from the file's name, which [Open] puts before it.
func unreadable(format string, args ...any) *fault.Error {
	return fault.InvalidParam("input", format, args...)
}

// overLimit is [unreadable] for a file that passes a limit.
func overLimit(format string, args ...any) *fault.Error {
	return fault.Newf(fault.LimitExceeded, format+".", args...).
		WithRemediation("Split the table into smaller files, or remove what is too large.")
}

func rowTooLong(line int) error {
	return overLimit("has a row of more than %d bytes at line %d", MaxRowBytes, line)
}

func tooManyColumns(line int) error {
	return overLimit("has more than %d columns at line %d", MaxColumns, line)
}

func unnamed(position int) string { return "column " + strconv.Itoa(position+1) }
