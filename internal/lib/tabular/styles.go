package tabular

import (
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A numberFormat is what a cell's style says about the meaning of its number.
type numberFormat struct {
	date, clock, truth bool
	// unit is a currency's code or sign, or %.
	unit string
	// hundredths means that 0.15 shows as 15.
	hundredths bool
	// masks lay out the digits of what is no amount, such as a postal code.
	masks []mask
}

// number returns what a number stands for in a cell of the style.
func (w *workbook) number(value string, style int) Cell {
	var format numberFormat
	if style >= 0 && style < len(w.styles) {
		format = w.styles[style]
	}
	return format.cell(value, w.is1904)
}

// maxStyles is Excel's own limit, rounded up.
const maxStyles = 1 << 16

func (w *workbook) loadStyles(part string) error {
	custom, inCellStyles := map[int]numberFormat{}, false
	return w.scan(part, maxIndexBytes, func(token xml.Token) error {
		if e, ok := token.(xml.EndElement); ok && e.Name.Local == "cellXfs" {
			return errStop
		}
		e, _ := token.(xml.StartElement)
		id, _ := strconv.Atoi(attribute(e, "numFmtId"))
		switch {
		case len(custom) > maxStyles || len(w.styles) > maxStyles:
			return overLimit("has more than %d styles", maxStyles)
		case e.Name.Local == "numFmt":
			custom[id] = parseNumberFormat(attribute(e, "formatCode"))
		case e.Name.Local == "cellXfs":
			inCellStyles = true
		case e.Name.Local == "xf" && inCellStyles:
			format, ok := custom[id]
			if !ok {
				format = builtInFormat(id)
			}
			w.styles = append(w.styles, format)
		}
		return nil
	})
}

// builtInFormat follows ECMA-376 part 1, 18.8.30, with its East Asian dates.
func builtInFormat(id int) numberFormat {
	within := func(from, to int) bool { return id >= from && id <= to }
	if within(9, 10) {
		return numberFormat{unit: percent, hundredths: true}
	}
	return numberFormat{
		date:  within(14, 17) || id == 22 || within(27, 31) || within(34, 36) || within(50, 58),
		clock: within(18, 22) || within(32, 33) || within(45, 47),
	}
}

// literals matches the parts of a format that are shown as they are, or that
// choose a colour or locale. It spares the elapsed time of [h]:mm.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm`)

// maxFormatCode is past Excel's limit of 255 characters.
const maxFormatCode = 1024

func parseNumberFormat(code string) numberFormat {
	if len(code) > maxFormatCode {
		return numberFormat{}
	}
	if code == `"TRUE";"TRUE";"FALSE"` { // how LibreOffice saves a boolean for Excel
		return numberFormat{truth: true}
	}
	bare, _, _ := strings.Cut(literals.ReplaceAllString(strings.ToLower(code), ""), ";")
	clock := strings.ContainsAny(bare, "hs")
	if date := strings.ContainsAny(bare, "yd") || !clock && strings.Contains(bare, "m"); date || clock {
		return numberFormat{date: date, clock: clock}
	}
	return parseSections(code)
}

// The days before the first of each date system. That of 1900 holds from March
// of that year, as Excel counts a 29 February that never was.
var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

const (
	dayMillis = 24 * 60 * 60 * 1000
	lastDay   = 2957003 // the end of the year 9999, in the later system
)

// cell returns what a stored number stands for.
func (f numberFormat) cell(value string, is1904 bool) Cell {
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
		return Cell{Broken, value}
	case f.truth:
		return Cell{Boolean, strconv.FormatBool(n != 0)}
	case f.date && n > -600000 && n < lastDay+1463 && (!is1904 || n <= lastDay):
		return f.dateCell(n, is1904)
	case f.clock && n >= 0 && n < lastDay:
		seconds := int64(math.Round(n * dayMillis / 1000))
		return Cell{Text, fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)}
	case !allDigits(strings.TrimPrefix(value, "-")):
		// Spreadsheets show 15 digits. What they store beyond is noise: 0.30000000000000004.
		value = strconv.FormatFloat(n, 'e', 14, 64)
	}
	value = readNumber(value, '.')
	if f.hundredths {
		value = shift(value, 2)
	}
	if f.unit != "" {
		return quantity(value, f.unit)
	}
	for _, m := range f.masks {
		if allDigits(value) && m.takes(n) {
			if shown := m.show(value); shown != value {
				return Cell{Text, shown}
			}
			break
		}
	}
	return Cell{Number, value}
}

func (f numberFormat) dateCell(serial float64, is1904 bool) Cell {
	epoch := epoch1900
	if is1904 {
		epoch = epoch1904
	} else if serial >= 1 && serial < 60 {
		serial++
	}
	millis := int64(math.Round(serial * dayMillis))
	return Moment{Time: time.UnixMilli(epoch.UnixMilli() + millis).UTC(), HasTime: f.clock || millis%dayMillis != 0}.cell()
}
