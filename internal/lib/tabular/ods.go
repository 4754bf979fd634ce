package tabular

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/lib/currency"
)

// maxRepeats is past the last row of LibreOffice's largest sheets.
const maxRepeats = 1 << 25

// An odsReader turns the content of an OpenDocument spreadsheet into sheets.
type odsReader struct {
	*workbook
	isSpreadsheet bool
	odsStyles
	// skipped is the depth within a comment or a drawing.
	skipped int

	sheet            *sheetCopier
	table, row, cell xml.StartElement
	column           int
	columnStyles     []string
	// shown is the open cell's text, of which so many paragraphs have begun.
	shown       []byte
	paragraphs  int
	inParagraph bool
}

func (w *workbook) loadODS() error {
	err := w.scan("meta-inf/manifest.xml", maxIndexBytes, func(token xml.Token) error {
		if e, _ := token.(xml.StartElement); e.Name.Local == "encryption-data" {
			return locked()
		}
		return nil
	})
	if err != nil {
		return err
	}
	r := &odsReader{workbook: w, odsStyles: odsStyles{byName: map[string]*odsStyle{}}}
	if w.parts["styles.xml"] != nil {
		if err := w.scan("styles.xml", maxIndexBytes, r.odsStyles.visit); err != nil {
			return err
		}
	}
	if err = w.scan("content.xml", MaxUnpackedBytes, r.visit); err == nil && !r.isSpreadsheet {
		return notWorkbook()
	}
	return err
}

func (r *odsReader) visit(token xml.Token) error {
	if !r.isSpreadsheet {
		e, _ := token.(xml.StartElement)
		r.isSpreadsheet = e.Name.Local == "spreadsheet"
		return r.odsStyles.visit(token)
	}
	switch e := token.(type) {
	case xml.StartElement:
		if r.skipped > 0 || e.Name.Space == "draw" || slices.Contains([]string{"annotation", "tracked-changes", "dde-links"}, e.Name.Local) {
			r.skipped++
		} else {
			r.start(e)
		}
	case xml.EndElement:
		if r.skipped > 0 {
			r.skipped--
		} else if r.sheet != nil {
			return r.end(e.Name.Local)
		}
	case xml.CharData:
		if r.inParagraph && r.skipped == 0 {
			r.shown = append(r.shown, e...)
		}
	}
	if len(r.shown) > MaxCellBytes {
		return explainWorkbook(errOverBudget)
	}
	return nil
}

func (r *odsReader) start(e xml.StartElement) {
	switch e.Name.Local {
	case "table":
		r.table, r.sheet, r.columnStyles = e, r.copySheet(), nil
		r.sheet.line = 1
	case "table-column":
		for range min(repeats(e, "number-columns-repeated"), MaxColumns-len(r.columnStyles)) {
			r.columnStyles = append(r.columnStyles, Excerpt(attribute(e, "default-cell-style-name")))
		}
	case "table-row":
		r.row, r.column = e, 0
	case "table-cell", "covered-table-cell":
		r.cell, r.shown, r.paragraphs = e, r.shown[:0], 0
	case "p":
		if r.paragraphs++; r.paragraphs > 1 {
			r.shown = append(r.shown, '\n')
		}
		r.inParagraph = r.sheet != nil
	case "s":
		r.shown = append(r.shown, strings.Repeat(" ", min(repeats(e, "c"), MaxCellBytes))...)
	case "tab":
		r.shown = append(r.shown, '\t')
	case "line-break":
		r.shown = append(r.shown, '\n')
	}
}

func (r *odsReader) end(name string) error {
	switch name {
	case "p":
		r.inParagraph = false
	case "table-cell", "covered-table-cell":
		return r.endCell()
	case "table-row":
		return r.sheet.endRow(repeats(r.row, "number-rows-repeated"))
	case "table":
		sheet := r.sheet
		r.sheet = nil
		return sheet.finish(attribute(r.table, "name"), r.named(attribute(r.table, "style-name")).hides)
	}
	return nil
}

func (r *odsReader) endCell() error {
	if rows := repeats(r.cell, "number-rows-spanned"); rows > 1 && r.sheet.merged == "" && r.column < MaxColumns {
		last := min(r.column+repeats(r.cell, "number-columns-spanned"), MaxColumns) - 1
		r.sheet.merged = fmt.Sprintf("%s%d:%s%d", columnLetters(r.column), r.sheet.line, columnLetters(last), r.sheet.line+rows-1)
	}
	style := cmp.Or(attribute(r.cell, "style-name"), attribute(r.row, "default-cell-style-name"))
	if style == "" && r.column < len(r.columnStyles) {
		style = r.columnStyles[r.column]
	}
	cell, times := odsCell(r.cell, string(r.shown), r.named(r.named(style).numbers).currency), repeats(r.cell, "number-columns-repeated")
	for i := 0; i < times && cell.Text != ""; i++ {
		if err := r.sheet.set(r.column+i, cell); err != nil {
			return err
		}
	}
	r.column += times
	return nil
}

func repeats(e xml.StartElement, name string) int {
	n, _ := strconv.Atoi(attribute(e, name))
	return min(max(n, 1), maxRepeats)
}

// odsCell reads a cell's value in the light of the text that it shows, and of
// the currency that its style names.
func odsCell(e xml.StartElement, shown, styled string) Cell {
	if slices.ContainsFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == "value-type" && a.Value == "error" }) {
		return Cell{Broken, shown}
	}
	value := attribute(e, "value")
	switch attribute(e, "value-type") {
	case "percentage":
		return numberFormat{unit: percent, hundredths: true}.cell(value, false)
	case "currency":
		unit, code := cmp.Or(styled, unitIn(shown)), attribute(e, "currency")
		if currency.Code(unit) == "" && currency.Valid(code) && (currency.HasSign(code, unit) || !strings.ContainsAny(unit, "$¥")) {
			unit = strings.ToUpper(code)
		}
		return numberFormat{unit: unit}.cell(value, false)
	case "float":
		cell := numberFormat{unit: cmp.Or(styled, unitIn(shown))}.cell(value, false)
		if cell.Type == Number && showsCode(cell.Text, shown) {
			return Cell{Text, shown}
		}
		return cell
	case "boolean":
		return Cell{Boolean, strconv.FormatBool(attribute(e, "boolean-value") == "true")}
	case "date":
		value = attribute(e, "date-value")
		if !strings.Contains(shown, ":") {
			value = strings.TrimSuffix(value, "T00:00:00")
		}
		if moment, err := new(Column).Moment(Cell{Text: value}); err == nil {
			return moment.cell()
		}
	case "time":
		if span, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(attribute(e, "time-value"), "PT"))); err == nil {
			return numberFormat{clock: true}.cell(strconv.FormatFloat(span.Hours()/24, 'f', -1, 64), false)
		}
	case "":
		if formula := attribute(e, "formula"); formula != "" && shown == "" && !strings.Contains(formula, `""`) {
			return Cell{Broken, strings.TrimPrefix(formula, "of:")}
		}
	}
	return Cell{Text, cmp.Or(shown, attribute(e, "string-value"))}
}

// showsCode reports whether a whole number is shown as a postal code, a phone
// number or a serial number: with its own digits, but not as an amount.
func showsCode(number, shown string) bool {
	shownDigits := strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, shown)
	if !allDigits(number) || number == "0" || strings.TrimLeft(shownDigits, "0") != number {
		return false
	}
	amount := strings.TrimPrefix(strings.TrimRightFunc(Trim(shown), func(r rune) bool { return !isDigit(r) }), "+")
	return shownDigits != number || readNumber(amount, '.') == "" && readNumber(amount, ',') == "" || shown[0] == '+' && len(number) > 8
}

// odsStyles holds what the styles of sheets, cells and numbers say about values.
type odsStyles struct {
	byName map[string]*odsStyle
	open   *odsStyle
	// symbol is the element of a currency's sign, while that is open.
	symbol *xml.StartElement
}

type odsStyle struct {
	hides bool
	// numbers names a cell style's number style, which may have a currency.
	numbers, currency string
}

func (s *odsStyles) named(name string) odsStyle {
	if style := s.byName[name]; style != nil {
		return *style
	}
	return odsStyle{}
}

func (s *odsStyles) visit(token xml.Token) error {
	symbol := s.symbol
	s.symbol = nil
	switch e := token.(type) {
	case xml.CharData:
		if symbol != nil {
			s.open.currency = bracketCurrency(Excerpt(string(e)) + "-" + attribute(*symbol, "country"))
		}
	case xml.StartElement:
		switch name := attribute(e, "name"); {
		case len(s.byName) > maxStyles:
			return overLimit("has more than %d styles", maxStyles)
		case strings.HasSuffix(e.Name.Local, "style") && name != "":
			s.open = &odsStyle{numbers: Excerpt(attribute(e, "data-style-name"))}
			s.byName[Excerpt(name)] = s.open
		case s.open == nil:
		case e.Name.Local == "table-properties":
			s.open.hides = attribute(e, "display") == "false"
		case e.Name.Local == "currency-symbol":
			s.symbol = &e
		}
	}
	return nil
}
