package tabular

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
)

// The kinds of record that are read, named as in [MS-XLS] 2.3.
const (
	recordFormula    = 0x0006
	recordEOF        = 0x000a
	recordDate1904   = 0x0022
	recordFilePass   = 0x002f
	recordContinue   = 0x003c
	recordBoundSheet = 0x0085
	recordMulRk      = 0x00bd
	recordRString    = 0x00d6
	recordXF         = 0x00e0
	recordMergeCells = 0x00e5
	recordSST        = 0x00fc
	recordLabelSst   = 0x00fd
	recordNumber     = 0x0203
	recordLabel      = 0x0204
	recordBoolErr    = 0x0205
	recordString     = 0x0207
	recordRk         = 0x027e
	recordFormat     = 0x041e
	recordBOF        = 0x0809
)

// A recordReader reads the stream of an XLS workbook. After an error it gives zeros.
type recordReader struct {
	in *bufio.Reader
	// start and end are the open record's offsets in the stream.
	start, end int64
	kind       int
	// data is what is still unread of it.
	data   []byte
	buffer [1 << 16]byte
	err    error
}

// next opens the next record, and reports whether there is one.
func (r *recordReader) next() bool {
	var header [4]byte
	if r.data = nil; r.err == nil {
		_, r.err = io.ReadFull(r.in, header[:])
	}
	if r.err == nil {
		r.kind, r.data = int(binary.LittleEndian.Uint16(header[:])), r.buffer[:binary.LittleEndian.Uint16(header[2:])]
		r.start, r.end = r.end, r.end+int64(len(header)+len(r.data))
		_, r.err = io.ReadFull(r.in, r.data)
	}
	return r.err == nil
}

// resume goes on into the record that continues the open one.
func (r *recordReader) resume() {
	if r.next() && r.kind != recordContinue {
		r.data, r.err = nil, errors.New("table: a record is cut short")
	}
}

// uint reads a number of so many bytes.
func (r *recordReader) uint(size int) (n uint64) {
	for i := 0; i < size && r.err == nil; {
		if len(r.data) == 0 {
			r.resume()
			continue
		}
		n, r.data = n|uint64(r.data[0])<<(8*i), r.data[1:]
		i++
	}
	return n
}

func (r *recordReader) int(size int) int { return int(r.uint(size)) }

func (r *recordReader) skip(n int) {
	for n > len(r.data) && r.err == nil {
		n -= len(r.data)
		r.resume()
	}
	r.data = r.data[min(n, len(r.data)):]
}

// text reads a string whose length takes so many bytes. Each record that it
// continues into says anew whether its characters take one byte or two.
func (r *recordReader) text(lengthSize int) string {
	const wide, phonetic, rich = 1, 4, 8
	length, flags, trailer := r.int(lengthSize), r.int(1), 0
	if flags&rich != 0 {
		trailer = 4 * r.int(2)
	}
	if flags&phonetic != 0 {
		trailer += r.int(4)
	}
	units := make([]uint16, 0, length)
	for len(units) < length && r.err == nil {
		if len(r.data) == 0 {
			flags = r.int(1)
		}
		units = append(units, uint16(r.uint(1+flags&wide)))
	}
	r.skip(trailer)
	return string(utf16.Decode(units))
}
