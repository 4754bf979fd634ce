package tabular

import (
	"archive/zip"
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A sheetReader turns the tokens of a sheet into rows.
type sheetReader struct {
	*workbook
	yield  func(Row) bool
	merged func(area string)

	row      Row
	rowBytes int
	// The rest describe the open cell.
	column               int
	kind                 string
	style                int
	value, formula       richText
	hasValue, hasFormula bool
}

// rows is [sheet.rows] for a part of an XLSX file.
func (w *workbook) rows(part string, merged func(area string)) source {
	return func(yield func(Row) bool) error {
		r := &sheetReader{workbook: w, yield: yield, merged: merged}
		return w.scan(part, MaxUnpackedBytes, r.visit)
	}
}

func (r *sheetReader) visit(token xml.Token) error {
	if err := r.value.take(token, "v", "t"); err != nil {
		return err
	}
	if err := r.formula.take(token, "f", "f"); err != nil {
		return err
	}
	switch e := token.(type) {
	case xml.StartElement:
		r.start(e)
	case xml.EndElement:
		if e.Name.Local == "c" {
			return r.endCell()
		}
		if e.Name.Local == "row" && !r.yield(r.row) {
			return errStop
		}
	}
	return nil
}

func (r *sheetReader) start(e xml.StartElement) {
	switch e.Name.Local {
	case "row":
		next := r.row.Line + 1
		line, _ := strconv.Atoi(attribute(e, "r"))
		r.row = Row{Line: max(line, next), Cells: make([]Cell, 0, len(r.row.Cells)), afterGap: line > next}
		r.column, r.rowBytes = -1, 0
	case "c":
		r.column++
		if letters := strings.TrimRight(attribute(e, "r"), digits); letters != "" {
			r.column = columnIndex(letters)
		}
		r.kind, r.hasValue, r.hasFormula = attribute(e, "t"), false, false
		r.style, _ = strconv.Atoi(attribute(e, "s"))
		r.value.reset()
		r.formula.reset()
	case "v":
		r.hasValue = true
	case "f":
		r.hasFormula = true
	case "mergeCell":
		area := attribute(e, "ref")
		if from, to, _ := strings.Cut(area, ":"); strings.TrimLeft(from, capitals) != strings.TrimLeft(to, capitals) {
			r.merged(area)
		}
	}
}

func (r *sheetReader) endCell() error {
	cell, err := r.cell()
	switch r.rowBytes += len(cell.Text); {
	case err != nil || cell.Text == "":
		return err
	case r.column >= MaxColumns || r.column < 0:
		return tooManyColumns(r.row.Line)
	case r.rowBytes > MaxRowBytes:
		return rowTooLong(r.row.Line)
	}
	for len(r.row.Cells) <= r.column {
		r.row.Cells = append(r.row.Cells, Cell{})
	}
	r.row.Cells[r.column] = cell
	return nil
}

func (r *sheetReader) cell() (Cell, error) {
	value := r.value.String()
	if value == "" && r.hasFormula && (r.kind != "str" || !r.hasValue) {
		return Cell{Broken, "=" + r.formula.String()}, nil
	} else if value == "" {
		return Cell{}, nil
	}
	switch r.kind {
	case "s":
		index, err := strconv.Atoi(Trim(value))
		if err != nil || index < 0 || index >= r.strings.count {
			return Cell{}, explainWorkbook(zip.ErrFormat)
		}
		text, err := r.strings.at(index)
		return Cell{Text, text}, err
	case "b":
		return Cell{Boolean, strconv.FormatBool(value == "1" || value == "true")}, nil
	case "e":
		return Cell{Broken, value}, nil
	case "d":
		if moment, err := new(Column).Moment(Cell{Text: strings.TrimSuffix(value, "T00:00:00")}); err == nil {
			return moment.cell(), nil
		}
	case "", "n":
		return r.number(Trim(value), r.style), nil
	}
	return Cell{Text, value}, nil
}

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// columnIndex turns A into 0 and AA into 26, and nonsense into MaxColumns.
func columnIndex(letters string) int {
	index := 0
	for _, letter := range strings.ToUpper(letters) {
		if index = index*26 + int(letter-'A') + 1; letter < 'A' || letter > 'Z' || index > MaxColumns {
			return MaxColumns
		}
	}
	return index - 1
}

// richText gathers the text of elements, without their phonetic guides.
type richText struct {
	text             []byte
	inText, phonetic bool
}

func (r *richText) reset() { *r = richText{text: r.text[:0]} }

func (r *richText) take(token xml.Token, element, other string) error {
	switch e := token.(type) {
	case xml.StartElement:
		r.inText, r.phonetic = e.Name.Local == element || e.Name.Local == other, r.phonetic || e.Name.Local == "rPh"
	case xml.EndElement:
		r.inText, r.phonetic = false, r.phonetic && e.Name.Local != "rPh"
	case xml.CharData:
		if r.inText && !r.phonetic {
			r.text = append(r.text, e...)
		}
	}
	if len(r.text) > MaxCellBytes {
		return explainWorkbook(errOverBudget)
	}
	return nil
}

// escapedUnits matches what stands for characters that XML cannot hold: _x000D_.
var escapedUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

func (r *richText) String() string {
	text := string(r.text)
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedUnits.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[7:] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
