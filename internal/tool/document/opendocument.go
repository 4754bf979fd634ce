package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
)

// openDocumentText reads the paragraphs of an ODT, ODS or ODP file, with those of
// its charts, and of an ODT's headers and footers.
func (d document) openDocumentText(r *tool.Run) (string, error) {
	parts, err := zip.OpenReader(d.Path)
	if err != nil {
		return "", d.damaged(err)
	}
	defer parts.Close()
	w := textWriter{sheets: d.format == ods}
	marginsBut := func(kind string) error {
		if _, err := fs.Stat(parts, "styles.xml"); err != nil || d.format != odt {
			return nil //nolint:nilerr // the part is optional
		}
		return w.read(parts, "styles.xml", func(name string) bool {
			return name == "styles" || name == "automatic-styles" || strings.HasPrefix(name, kind)
		})
	}
	if err := cmp.Or(marginsBut("footer"), w.read(parts, "content.xml", func(string) bool { return false }), marginsBut("header")); err != nil {
		return "", d.damaged(err)
	}
	if w.full {
		return "", fault.Newf(fault.LimitExceeded, "The text of '%s' is over the limit of %d MiB.", d.Name, maxText>>20)
	}
	if w.comments {
		r.Warnf("The text of its comments was left out.")
	}
	if w.objects {
		r.Warnf("The text of its embedded objects was left out.")
	}
	return strings.TrimSpace(string(w.text)), nil
}

// read adds the text of a part, but for the elements to skip.
func (w *textWriter) read(parts fs.FS, name string, skip func(element string) bool) error {
	content, err := parts.Open(name)
	if err != nil {
		return err
	}
	defer content.Close()
	for decoder := xml.NewDecoder(content); !w.full; {
		token, err := decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			w.comments, w.objects = w.comments || t.Name.Local == "annotation", w.objects || t.Name.Local == "object-ole"
			switch {
			case hidden[t.Name.Local] || skip(t.Name.Local) || attribute(t, "display") == "false":
				err = decoder.Skip()
			case t.Name.Local == "object" && name == "content.xml" && !w.sheets: // a sheet's chart repeats its cells
				w.objects = w.read(parts, path.Join(attribute(t, "href"), name), skip) != nil || w.objects
			default:
				w.open(t)
			}
		case xml.EndElement:
			w.close(t.Name.Local)
		case xml.CharData:
			if w.paragraphs > 0 {
				w.write(t, 1)
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// hidden lists the elements whose text is not the document's.
var hidden = map[string]bool{"tracked-changes": true, "annotation": true, "binary-data": true, "page-number": true}

// A textWriter lays out text with a line for each paragraph or row.
type textWriter struct {
	sheets, full bool
	// comments and objects are set once any of those has been passed over.
	comments, objects bool
	text              []byte
	paragraphs        int
	// spans are the rows and cells that are open, innermost last.
	spans []span
}

// A span is a row or cell, which stands for several when they are alike.
type span struct{ start, times int }

func (w *textWriter) open(e xml.StartElement) {
	switch e.Name.Local {
	case "p", "h":
		if w.paragraphs > 0 && len(w.text) > 0 && w.text[len(w.text)-1] > ' ' { // in a box or a shape
			w.write([]byte(" "), 1)
		}
		w.paragraphs++
	case "s":
		w.write([]byte(" "), count(e, "c"))
	case "tab":
		w.write([]byte("\t"), 1)
	case "line-break", "note-body", "note-citation":
		w.write([]byte(" "), 1)
	case "table":
		if w.sheets {
			w.write([]byte(attribute(e, "name")+"\n"), 1)
		}
	case "table-row":
		w.spans = append(w.spans, span{len(w.text), count(e, "number-rows-repeated")})
	case "table-cell", "covered-table-cell":
		w.spans = append(w.spans, span{len(w.text), count(e, "number-columns-repeated")})
	}
}

func (w *textWriter) close(name string) {
	switch name {
	case "p", "h":
		if w.paragraphs--; len(w.spans) > 0 || w.paragraphs > 0 {
			w.write([]byte(" "), 1)
		} else {
			w.write([]byte("\n"), 1)
		}
	case "table", "page":
		w.write([]byte("\n"), 1)
	case "table-row":
		if row, times := w.take("\t"); len(row) > 0 {
			w.write(append(row, '\n'), times)
		}
	case "table-cell", "covered-table-cell":
		cell, times := w.take(" ")
		w.write(append(cell, '\t'), times)
	}
}

// take removes the innermost span's text and returns it without its padding.
func (w *textWriter) take(padding string) ([]byte, int) {
	last := w.spans[len(w.spans)-1]
	text := bytes.Clone(bytes.TrimRight(w.text[last.start:], padding))
	w.spans, w.text = w.spans[:len(w.spans)-1], w.text[:last.start]
	return text, last.times
}

func (w *textWriter) write(text []byte, times int) {
	if w.full = w.full || len(text) > (maxText-len(w.text))/times; !w.full {
		w.text = append(w.text, bytes.Repeat(text, times)...)
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func count(e xml.StartElement, name string) int {
	n, _ := strconv.Atoi(attribute(e, name))
	return max(n, 1)
}
