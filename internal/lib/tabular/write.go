package tabular

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// BOM tells Excel that the CSV file which starts with it is UTF-8.
const BOM = "\ufeff"

// A Writer writes a table row by row. No spreadsheet runs a formula from what it
// writes, and [Open] reads the same values back.
type Writer interface {
	// Write takes a cell for each column.
	Write(cells []Cell) error
	// Close completes the table. It does not close what the table is written to.
	Close() error
}

// MIME returns the format's media type.
func (f Format) MIME() string {
	return map[Format]string{
		CSV:       "text/csv; charset=utf-8",
		TSV:       "text/tab-separated-values; charset=utf-8",
		XLSX:      "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		JSON:      "application/json",
		JSONLines: "application/jsonl",
		Markdown:  "text/markdown; charset=utf-8",
	}[f]
}

// HasTypes reports whether the format tells numbers from text.
func (f Format) HasTypes() bool { return f == XLSX || f == JSON || f == JSONLines }

// NewWriter starts a table with the given columns, in a format that can be written.
func NewWriter(w io.Writer, format Format, columns []string) (Writer, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	header := make([]Cell, len(columns))
	for i, name := range columns {
		header[i] = Cell{Text, name}
	}
	var writer Writer
	switch format {
	case JSON, JSONLines:
		return newJSONWriter(out, columns, format == JSON), nil
	case XLSX:
		return newSheetWriter(out, header)
	case Markdown:
		writer = &markdownWriter{out: out}
	case TSV:
		writer = &csvWriter{out, '\t'}
	default:
		writer = &csvWriter{out, ','}
	}
	return writer, writer.Write(header)
}

// The writers check only each row's last write: a bufio.Writer keeps its error.

type csvWriter struct {
	out       *bufio.Writer
	delimiter byte
}

func (w *csvWriter) Write(cells []Cell) error {
	for i, cell := range cells {
		if i > 0 {
			_ = w.out.WriteByte(w.delimiter)
		}
		// Every delimiter is quoted, since a spreadsheet may split at another than ours.
		text := guard(cell.Text)
		if strings.ContainsAny(text, "\",;|\t\r\n") || Trim(text) != text {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		_, _ = w.out.WriteString(text)
	}
	return w.out.WriteByte('\n')
}

func (w *csvWriter) Close() error { return w.out.Flush() }

type markdownWriter struct {
	out   *bufio.Writer
	ruled bool
}

func (w *markdownWriter) Write(cells []Cell) error {
	for _, cell := range cells {
		_, _ = w.out.WriteString("| " + escapeMarkdown(cell.Text) + " ")
	}
	if !w.ruled {
		w.ruled = true
		_, _ = w.out.WriteString("|\n" + strings.Repeat("| --- ", len(cells)))
	}
	_, err := w.out.WriteString("|\n")
	return err
}

func (w *markdownWriter) Close() error { return w.out.Flush() }

type jsonWriter struct {
	out     *bufio.Writer
	columns []string
	asList  bool
	rows    int
	line    bytes.Buffer
	encoder *json.Encoder
}

func newJSONWriter(out *bufio.Writer, columns []string, asList bool) *jsonWriter {
	w := &jsonWriter{out: out, columns: columns, asList: asList}
	w.encoder = json.NewEncoder(&w.line)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *jsonWriter) Write(cells []Cell) error {
	w.line.Reset()
	if w.rows++; w.asList && w.rows == 1 {
		w.line.WriteString("[\n  ")
	} else if w.asList {
		w.line.WriteString(",\n  ")
	}
	w.line.WriteByte('{')
	for i, cell := range cells {
		if i > 0 {
			w.line.WriteByte(',')
		}
		w.quote(w.columns[i])
		w.line.WriteByte(':')
		switch {
		case cell == Cell{}:
			w.line.WriteString("null")
		case cell.Type == Number || cell.Type == Boolean || cell.Type == Nested:
			w.line.WriteString(cell.Text)
		default:
			w.quote(cell.Text)
		}
	}
	if w.line.WriteByte('}'); !w.asList {
		w.line.WriteByte('\n')
	}
	_, err := w.out.Write(w.line.Bytes())
	return err
}

func (w *jsonWriter) quote(s string) {
	_ = w.encoder.Encode(s) // text always encodes
	w.line.Truncate(w.line.Len() - 1)
}

func (w *jsonWriter) Close() error {
	if w.asList && w.rows == 0 {
		_, _ = w.out.WriteString("[]\n")
	} else if w.asList {
		_, _ = w.out.WriteString("\n]\n")
	}
	return w.out.Flush()
}
