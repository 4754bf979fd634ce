package pdf

import (
	"bytes"
	"compress/zlib"
	"iter"
	"strings"
	"time"
	"unicode"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// get follows a reference. It and the typed accessors below give the zero value
// for an object that is absent, unreadable or of another type.
func (d *document) get(o types.Object) types.Object {
	target, _ := d.pdf.Dereference(o)
	return target
}

// dict returns a dictionary, or that of a stream.
func (d *document) dict(o types.Object) types.Dict {
	switch o := d.get(o).(type) {
	case types.Dict:
		return o
	case types.StreamDict:
		return o.Dict
	}
	return nil
}

func (d *document) array(o types.Object) types.Array {
	array, _ := d.get(o).(types.Array)
	return array
}

func (d *document) name(o types.Object) string {
	name, _ := d.get(o).(types.Name)
	return string(name)
}

func (d *document) number(o types.Object) float64 {
	n, _ := d.pdf.DereferenceNumber(o)
	return n
}

func (d *document) flag(o types.Object) bool { return d.get(o) == types.Boolean(true) }

// text returns a string or a name.
func (d *document) text(o types.Object) string {
	if s, err := types.StringOrHexLiteral(d.get(o)); err == nil && s != nil {
		return strings.ToValidUTF8(strings.ReplaceAll(*s, "\x00", ""), "\uFFFD")
	}
	return strings.ToValidUTF8(d.name(o), "\uFFFD")
}

// date returns a date in UTC, unless JSON could not hold its year.
func (d *document) date(o types.Object) time.Time {
	if t, ok := types.DateTime(d.text(o), true); ok && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 {
		return t.UTC()
	}
	return time.Time{}
}

// decoded returns a stream's content, and whether it could be read.
func (d *document) decoded(o types.Object) ([]byte, bool) {
	stream, ok := d.get(o).(types.StreamDict)
	if !ok || catchPanic(func() error { return stream.DecodeWithLimit(d.pdf.DecodeLimit()) }) != nil {
		return nil, false
	}
	return stream.Content, true
}

// names yields the entries of one of the catalog's name trees.
func (d *document) names(tree string) iter.Seq2[string, types.Object] {
	return func(yield func(string, types.Object) bool) {
		seen := map[int]bool{}
		for queue := []types.Object{d.dict(d.catalog["Names"])[tree]}; len(queue) > 0; queue = queue[1:] {
			if id := idOf(queue[0]); id != 0 && seen[id] {
				continue
			}
			seen[idOf(queue[0])] = true
			node := d.dict(queue[0])
			queue = append(queue, d.array(node["Kids"])...)
			for pairs := d.array(node["Names"]); len(pairs) >= 2; pairs = pairs[2:] {
				if !yield(d.text(pairs[0]), pairs[1]) {
					return
				}
			}
		}
	}
}

// idOf returns the number of the object that o refers to, or 0.
func idOf(o types.Object) int {
	ref, _ := o.(types.IndirectRef)
	return int(ref.ObjectNumber)
}

func (d *document) add(o types.Object) types.IndirectRef {
	return *types.NewIndirectRef(d.pdf.InsertNew(*model.NewXRefTableEntryGen0(o)), 0)
}

// addStream adds a stream, compressed unless its entries name a filter already.
func (d *document) addStream(entries types.Dict, content []byte) types.IndirectRef {
	if entries["Filter"] == nil && len(content) > 200 {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(content) // a buffer takes all
		_ = w.Close()
		entries["Filter"], content = types.Name("FlateDecode"), packed.Bytes()
	}
	stream := rawStream(entries, content)
	if filter, ok := entries["Filter"].(types.Name); ok { // so that it can be read again
		stream.FilterPipeline = []types.PDFFilter{{Name: string(filter)}}
	}
	return d.add(stream)
}

func rawStream(entries types.Dict, raw []byte) types.StreamDict {
	entries["Length"] = types.Integer(len(raw))
	return types.StreamDict{Dict: entries, Raw: raw, StreamLength: new(int64(len(raw)))}
}

// addForm adds a form XObject: a drawing that pages can place.
func (d *document) addForm(size point, resources types.Object, content string) types.IndirectRef {
	return d.addStream(types.Dict{
		"Type": types.Name("XObject"), "Subtype": types.Name("Form"),
		"BBox": types.NewNumberArray(0, 0, size.x, size.y), "Resources": resources,
	}, []byte(content))
}

// addTranslucent adds a form whose content draws another, which it calls /Mark, with an opacity.
func (d *document) addTranslucent(size point, mark types.Object, opacity float64, content string) types.IndirectRef {
	return d.addForm(size, types.Dict{
		"XObject":   types.Dict{"Mark": mark},
		"ExtGState": types.Dict{"Opacity": types.Dict{"ca": types.Float(opacity), "CA": types.Float(opacity)}},
	}, "/Opacity gs "+content)
}

// textObject is the inverse of [document.text].
func textObject(s string) types.Object {
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		s = types.EncodeUTF16String(s)
	}
	return types.NewHexLiteral([]byte(s))
}
