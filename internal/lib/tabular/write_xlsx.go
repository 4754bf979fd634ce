package tabular

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/currency"
)

// What a sheet can hold, by Excel's limits.
const (
	// MaxSheetRows leaves one row for the header.
	MaxSheetRows = 1<<20 - 1
	// MaxSheetCell counts UTF-16 units.
	MaxSheetCell = 32767
)

// The styles of the cells written, by their place in stylesPart.
const (
	styleHeader = iota + 1
	styleText
	styleDate
	styleDateTime
	// styleUnits is the first of those that each show a unit.
	styleUnits
)

// maxUnits is within the number of formats that Excel takes.
const maxUnits = 200

const (
	schemas       = "http://schemas.openxmlformats.org/"
	sheetSchema   = schemas + "spreadsheetml/2006/main"
	relations     = schemas + "officeDocument/2006/relationships"
	relationsPart = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	partType      = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	// stylesPart takes the count and XML of more number formats, and then of more styles.
	stylesPart = `<styleSheet xmlns="` + sheetSchema + `">` +
		`<numFmts count="%d"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/><numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/>%s</numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="%d"><xf/>` +
		`<xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/><xf numFmtId="49" applyNumberFormat="1"/>` +
		`<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/>%s</cellXfs></styleSheet>`
)

// workbookParts ends with the start of the sheet, which the rows then follow.
var workbookParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relationsPart + `<Relationship Id="rId1" Type="` + relations + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns="` + sheetSchema + `" xmlns:r="` + relations + `">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relationsPart +
		`<Relationship Id="rId1" Type="` + relations + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relations + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/worksheets/sheet1.xml", `<worksheet xmlns="` + sheetSchema + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>`},
}

// A sheetWriter sends each row on as it comes, where excelize would gather the
// workbook first.
type sheetWriter struct {
	out     *bufio.Writer
	archive *zip.Writer
	sheet   io.Writer
	rows    int
	row     []byte
	units   []string
}

func newSheetWriter(out *bufio.Writer, header []Cell) (w *sheetWriter, err error) {
	w = &sheetWriter{out: out, archive: zip.NewWriter(out)}
	for _, part := range workbookParts {
		if w.sheet, err = w.archive.Create(part[0]); err != nil {
			return nil, err
		}
		if _, err = io.WriteString(w.sheet, xml.Header+part[1]); err != nil {
			return nil, err
		}
	}
	return w, w.Write(header)
}

func (w *sheetWriter) Write(cells []Cell) error {
	if w.rows++; w.rows > MaxSheetRows+1 {
		return notForSheets("A sheet holds at most %d rows.", MaxSheetRows)
	}
	w.row = fmt.Appendf(w.row[:0], `<row r="%d">`, w.rows)
	for i, cell := range cells {
		if len(cell.Text) > MaxSheetCell && len(utf16.Encode([]rune(cell.Text))) > MaxSheetCell {
			return notForSheets("A sheet's cell holds at most %d characters, and %s%d would have more.", MaxSheetCell, columnLetters(i), w.rows)
		}
		if cell.Text != "" {
			w.row = append(strconv.AppendInt(append(w.row, `<c r="`+columnLetters(i)...), int64(w.rows), 10), '"')
			w.appendValue(cell)
		}
	}
	_, err := w.sheet.Write(append(w.row, "</row>"...))
	return err
}

// appendValue completes a cell. What a sheet would change is written as text: a
// number of more than 15 digits, a time with a zone, a day before March 1900.
func (w *sheetWriter) appendValue(cell Cell) {
	switch cell.Type {
	case Boolean:
		w.row = fmt.Appendf(w.row, ` t="b"><v>%d</v></c>`, strings.Count(cell.Text, "true"))
		return
	case Number:
		if plain := readNumber(cell.Text, '.'); plain != "" && len(plain) < 100 && len(strings.Trim(strings.Replace(plain, ".", "", 1), "-0")) <= 15 {
			w.row = append(w.row, `><v>`+plain+`</v></c>`...)
			return
		}
	case Quantity:
		_, unit := cell.split()
		if !slices.Contains(w.units, unit) && len(w.units) < maxUnits {
			w.units = append(w.units, unit)
		}
		if i := slices.Index(w.units, unit); i >= 0 {
			w.row = fmt.Appendf(w.row, ` s="%d"><v>%s</v></c>`, styleUnits+i, cell.value())
			return
		}
	case Date, DateTime:
		m, err := new(Column).Moment(cell)
		if serial := float64(m.Time.UnixMilli()-epoch1900.UnixMilli()) / dayMillis; err == nil && !m.HasZone && serial > 60 {
			style := styleDate
			if m.HasTime {
				style = styleDateTime
			}
			w.row = fmt.Appendf(w.row, ` s="%d"><v>%s</v></c>`, style, strconv.FormatFloat(serial, 'f', -1, 64))
			return
		}
	}
	style := styleText // so that it stays text even when it is edited
	if w.rows == 1 {
		style = styleHeader
	}
	w.row = fmt.Appendf(w.row, ` s="%d" t="inlineStr"><is><t xml:space="preserve">`, style)
	for i, r := range cell.Text {
		switch {
		case r == '<' || r == '>' || r == '&' || r == '\r':
			w.row = fmt.Appendf(w.row, "&#%d;", r)
		case r < ' ' && r != '\n' && r != '\t', r == 0xfffe, r == 0xffff, r == '_' && isEscapeLike(cell.Text[i:]):
			w.row = fmt.Appendf(w.row, "_x%04X_", r)
		default:
			w.row = append(w.row, string(r)...)
		}
	}
	w.row = append(w.row, `</t></is></c>`...)
}

// isEscapeLike reports whether text starts as an escape does: _x000D.
func isEscapeLike(s string) bool {
	return len(s) > 6 && s[1] == 'x' && strings.Trim(s[2:6], digits+"abcdefABCDEF") == ""
}

func (w *sheetWriter) Close() error {
	_, err := io.WriteString(w.sheet, "</sheetData></worksheet>")
	return errors.Join(err, w.writeStyles(), w.archive.Close(), w.out.Flush())
}

func (w *sheetWriter) writeStyles() error {
	const firstID = 166
	var formats, styles strings.Builder
	for i, unit := range w.units { // a unit has only letters and signs
		code := "#,##0" + strings.TrimSuffix("."+strings.Repeat("0", currency.Decimals(currency.Code(unit))), ".") + `\ [$` + unit + "]"
		if unit == percent {
			code = "0.00%"
		}
		fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstID+i, code)
		fmt.Fprintf(&styles, `<xf numFmtId="%d" applyNumberFormat="1"/>`, firstID+i)
	}
	part, err := w.archive.Create("xl/styles.xml")
	if err == nil {
		_, err = fmt.Fprintf(part, xml.Header+stylesPart, 2+len(w.units), &formats, styleUnits+len(w.units), &styles)
	}
	return err
}

func notForSheets(format string, args ...any) error {
	return fault.Newf(fault.LimitExceeded, format, args...).WithRemediation("Choose the format csv or jsonl, which has no such limit.")
}

func columnLetters(index int) string {
	if index < 26 {
		return capitals[index : index+1]
	}
	return columnLetters(index/26-1) + capitals[index%26:index%26+1]
}
