package tabular

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/richardlehane/mscfb"
)

// An xlsReader turns the records of a workbook of Excel 97 to 2003 into sheets.
type xlsReader struct {
	*workbook
	recordReader
	formats map[int]numberFormat
	// listed has the worksheets that are still to come, by where they start.
	listed map[int64]sheet
}

func (t *Table) openXLS(file *io.SectionReader) error {
	stream, err := workbookStream(file)
	if err != nil {
		return err
	}
	w := &workbook{ctx: t.ctx}
	t.Format, t.closers = XLS, append(t.closers, w)
	r := &xlsReader{workbook: w, formats: map[int]numberFormat{}, listed: map[int64]sheet{}}
	r.in = bufio.NewReaderSize(io.LimitReader(stream, file.Size()), 64<<10)
	if err := r.readGlobals(); err != nil {
		return err
	}
	for len(r.listed) > 0 && r.next() {
		if s, ok := r.listed[r.start]; ok {
			delete(r.listed, r.start)
			if err := r.readSheet(s); err != nil {
				return err
			}
		}
	}
	if r.err != nil {
		return explainWorkbook(r.err)
	}
	return t.readSheet(w)
}

// workbookStream opens the compound file that holds an old workbook, or a locked new one.
func workbookStream(file *io.SectionReader) (io.Reader, error) {
	// The library allocates by the header's counts of sectors, which are at these offsets.
	var header [76]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, explainWorkbook(err)
	}
	for _, at := range []int{40, 44, 64, 72} {
		if int64(binary.LittleEndian.Uint32(header[at:]))*512 > file.Size() {
			return nil, explainWorkbook(zip.ErrFormat)
		}
	}
	streams, err := mscfb.New(&boundedReaderAt{file, 4*file.Size() + maxDirectoryBytes})
	if err != nil {
		return nil, explainWorkbook(err)
	}
	refusal := notWorkbook()
	for _, stream := range streams.File {
		switch {
		case len(stream.Path) > 0:
		case stream.Name == "Workbook":
			return stream, nil
		case stream.Name == "EncryptedPackage":
			refusal = locked()
		case stream.Name == "Book":
			refusal = unreadable("is in the format of Excel 95; save it as .xlsx")
		}
	}
	return nil, refusal
}

func (r *xlsReader) readGlobals() error {
	for r.next() && r.kind != recordEOF {
		switch r.kind {
		case recordFilePass:
			return locked()
		case recordDate1904:
			r.is1904 = r.int(2) == 1
		case recordFormat:
			id := r.int(2)
			r.formats[id] = parseNumberFormat(r.text(2))
		case recordXF:
			r.skip(2) // the font
			id := r.int(2)
			format, ok := r.formats[id]
			if !ok {
				format = builtInFormat(id)
			}
			if r.styles = append(r.styles, format); len(r.styles) > maxStyles {
				return overLimit("has more than %d styles", maxStyles)
			}
		case recordBoundSheet:
			start, hidden, isWorksheet := int64(r.int(4)), r.int(1)&3 != 0, r.int(1) == 0
			if len(r.listed) == maxSheets {
				return tooManySheets()
			} else if isWorksheet {
				r.listed[start] = sheet{name: r.text(1), hidden: hidden}
			}
		case recordSST:
			r.skip(4) // how often the texts are used
			for n := r.int(4); n > 0 && r.err == nil; n-- {
				if err := r.strings.add(r.text(2)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *xlsReader) readSheet(s sheet) error {
	copier := r.copySheet()
	for depth := 1; depth > 0 && r.next(); {
		switch {
		case r.kind == recordBOF: // of a chart
			depth++
		case r.kind == recordEOF:
			depth--
		case depth > 1:
		case r.kind == recordMergeCells:
			for n := r.int(2); n > 0 && copier.merged == ""; n-- {
				if top, bottom, left, right := r.int(2), r.int(2), r.int(2), r.int(2); bottom > top {
					copier.merged = fmt.Sprintf("%s%d:%s%d", columnLetters(left), top+1, columnLetters(right), bottom+1)
				}
			}
		default:
			if err := r.readCells(copier); err != nil {
				return err
			}
		}
	}
	return cmp.Or(copier.endRow(1), copier.finish(s.name, s.hidden))
}

// readCells copies what the open record holds, if that is cells.
func (r *xlsReader) readCells(copier *sheetCopier) error {
	kind := r.kind
	switch kind {
	case recordNumber, recordRk, recordMulRk, recordLabelSst, recordLabel, recordRString, recordBoolErr, recordFormula:
	default:
		return nil
	}
	line, column := r.int(2)+1, r.int(2)
	if line < copier.line {
		return unreadable("has its rows out of order; open it and save it as .xlsx")
	} else if line > copier.line {
		if err := copier.endRow(1); err != nil {
			return err
		}
		copier.line = line
	}
	for ; ; column++ {
		cell, err := r.cell(kind, r.int(2))
		if err = cmp.Or(err, copier.set(column, cell)); err != nil || kind != recordMulRk || len(r.data) <= 2 {
			return err
		}
	}
}

func (r *xlsReader) cell(kind, style int) (Cell, error) {
	number := func(n float64) Cell { return r.number(strconv.FormatFloat(n, 'f', -1, 64), style) }
	switch kind {
	case recordRk, recordMulRk:
		return number(unpackRk(uint32(r.uint(4)))), nil
	case recordLabelSst:
		index := r.int(4)
		if index >= r.strings.count {
			return Cell{}, explainWorkbook(zip.ErrFormat)
		}
		text, err := r.strings.at(index)
		return Cell{Text, text}, err
	case recordLabel, recordRString:
		return Cell{Text, r.text(2)}, nil
	case recordBoolErr:
		return truthOrError(byte(r.uint(1)), r.int(1) == 1), nil
	}
	bits := r.uint(8)
	if kind == recordNumber || bits>>48 != 0xffff {
		return number(math.Float64frombits(bits)), nil
	}
	const isText, isError, isBlank = 0, 2, 3 // a formula's result that is no number
	switch result := byte(bits); result {
	case isText:
		for r.next() {
			if r.kind == recordString {
				return Cell{Text, r.text(2)}, nil
			}
		}
		return Cell{}, nil
	case isBlank:
		return Cell{}, nil
	default:
		return truthOrError(byte(bits>>16), result == isError), nil
	}
}

// unpackRk reads a number of 30 bits, which may be whole, and may be in hundredths.
func unpackRk(rk uint32) float64 {
	n := math.Float64frombits(uint64(rk&^3) << 32)
	if rk&2 != 0 {
		n = float64(int32(rk) >> 2)
	}
	if rk&1 != 0 {
		n /= 100
	}
	return n
}

var xlsErrors = map[byte]string{0x00: "#NULL!", 0x07: "#DIV/0!", 0x0f: "#VALUE!", 0x17: "#REF!", 0x1d: "#NAME?", 0x24: "#NUM!"}

func truthOrError(value byte, isError bool) Cell {
	if isError {
		return Cell{Broken, cmp.Or(xlsErrors[value], "#N/A")}
	}
	return Cell{Boolean, strconv.FormatBool(value != 0)}
}
