package pdf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// An update is a revision that is appended to a PDF. The bytes before it stay as
// they are, and so the signatures over them hold.
type update struct {
	*document
	// firstNew is the number of the first object added, and changed has the older ones to write again.
	firstNew int
	changed  map[int]bool
}

func (d *document) update() *update {
	return &update{document: d, firstNew: *d.pdf.Size, changed: map[int]bool{}}
}

// markChanged notes that the objects have changed, of those that are references.
func (u *update) markChanged(objects ...types.Object) {
	for _, o := range objects {
		if id := idOf(o); id != 0 {
			u.changed[id] = true
		}
	}
}

// appendTo returns the document's bytes with the revision after them.
func (u *update) appendTo(original []byte) ([]byte, error) {
	marks := regexp.MustCompile(`startxref\s+(\d+)`).FindAllSubmatch(original[max(0, len(original)-4096):], -1)
	if marks == nil {
		return nil, errors.New("there is no startxref")
	}
	previous, err := strconv.Atoi(string(marks[len(marks)-1][1]))
	if err != nil || previous >= len(original) {
		return nil, errors.New("startxref leads out of the file")
	}
	for id := u.firstNew; id < *u.pdf.Size; id++ {
		u.changed[id] = true
	}
	out, ids, offsets := append(slices.Clip(original), '\n'), slices.Sorted(maps.Keys(u.changed)), map[int]int{}
	generation := func(id int) int { return *u.pdf.Table[id].Generation }
	for _, id := range ids {
		offsets[id] = len(out)
		out = appendObject(out, id, generation(id), u.get(*types.NewIndirectRef(id, generation(id))))
	}
	trailer := types.Dict{"Root": *u.pdf.Root, "Prev": types.Integer(previous), "Size": types.Integer(*u.pdf.Size)}
	if u.pdf.Info != nil {
		trailer["Info"] = *u.pdf.Info
	}
	if u.pdf.ID != nil {
		trailer["ID"] = u.pdf.ID
	}
	// Acrobat wants the same kind of cross-reference as the revision before has.
	start := len(out)
	if bytes.HasPrefix(bytes.TrimLeft(original[previous:], blanks), []byte("xref")) {
		out = append(out, "xref\n"...)
		for _, id := range ids {
			out = fmt.Appendf(out, "%d 1\n%010d %05d n \n", id, offsets[id], generation(id))
		}
		out = append(out, "trailer\n"+trailer.PDFString()+"\n"...)
	} else {
		var index types.Array
		var rows []byte
		row := func(id, offset, generation int) {
			index = append(index, types.Integer(id), types.Integer(1))
			rows = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(append(rows, 1), uint64(offset)), uint16(generation))
		}
		for _, id := range ids {
			row(id, offsets[id], generation(id))
		}
		own := *u.pdf.Size
		row(own, start, 0)
		maps.Copy(trailer, types.Dict{"Type": types.Name("XRef"), "Size": types.Integer(own + 1), "W": types.NewIntegerArray(1, 8, 2), "Index": index})
		out = appendObject(out, own, 0, rawStream(trailer, rows))
	}
	return fmt.Appendf(out, "startxref\n%d\n%%%%EOF\n", start), nil
}

func appendObject(out []byte, id, generation int, o types.Object) []byte {
	out = fmt.Appendf(out, "%d %d obj\n", id, generation)
	if stream, ok := o.(types.StreamDict); ok {
		out = fmt.Appendf(out, "%s\nstream\n%s\nendstream", stream.PDFString(), stream.Raw)
	} else {
		out = append(out, o.PDFString()...)
	}
	return append(out, "\nendobj\n"...)
}
