// Package docx fills in Word templates. It changes only the placeholders, so all else
// in a document, which it does not understand, comes through as it was.
//
//	{{ name }}, {{ company.name }}   a value
//	{{ items.price }}                repeats its table row, or else its paragraph, for each of a list
//	{{#name}} … {{/name}}            repeats what it encloses, or leaves that out if name is empty or false
//	{{^name}} … {{/name}}            is shown only if name is empty or false
//
// A value is only ever text: nothing in it is read as markup or as a placeholder.
package docx

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// maxPartBytes bounds the XML of one part, which is held in memory.
const maxPartBytes = 64 << 20

// The errors of a template that cannot be used. Each reads on from its name.
var (
	ErrNotDOCX  = errors.New("is not a Word document (.docx), or is damaged or locked with a password")
	ErrTooLarge = errors.New("is over the limits on a template: 64 MiB of text, and 100,000 repeats")
)

// A Mistake is something wrong in a template, or in the values for it. It reads on from
// the template's name.
type Mistake string

func (m Mistake) Error() string { return string(m) }

// A Template is a document that is ready to be filled, any number of times at once.
type Template struct {
	// Placeholders holds each that the template has, once, without its braces.
	Placeholders []string
	// Leftovers holds text that looks like part of a placeholder, but is none.
	Leftovers []string

	archive *zip.Reader
	parts   map[string]*etree.Document
}

// Parse reads a template. The reader must stay open for as long as that is used.
func Parse(r io.ReaderAt, size int64) (*Template, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, ErrNotDOCX
	}
	t := &Template{archive: archive, parts: map[string]*etree.Document{}, Placeholders: []string{}}
	hasBody := false
	for _, f := range archive.File {
		folder, name := path.Split(f.Name)
		kind := strings.TrimRight(strings.TrimSuffix(name, ".xml"), "0123456789")
		if folder != "word/" || !slices.Contains([]string{"document", "header", "footer", "footnotes", "endnotes"}, kind) {
			continue
		}
		if t.parts[f.Name], err = readPart(f); err != nil {
			return nil, err
		}
		hasBody = hasBody || kind == "document"
		for _, p := range descendants(t.parts[f.Name].Root(), "p") {
			t.isolate(p)
		}
	}
	if !hasBody {
		return nil, ErrNotDOCX
	}
	return t, nil
}

func readPart(f *zip.File) (*etree.Document, error) {
	if f.UncompressedSize64 > maxPartBytes { // which the reader holds the part to
		return nil, ErrTooLarge
	}
	content, err := f.Open()
	if err != nil {
		return nil, ErrNotDOCX
	}
	defer content.Close()
	part := etree.NewDocument()
	if _, err := part.ReadFrom(content); err != nil || part.Root() == nil {
		return nil, ErrNotDOCX
	}
	return part, nil
}

// Fill writes the document, and returns the placeholders for which there was no value.
// They are left as they are if keepMissing is set, and are otherwise blank.
func (t *Template) Fill(w io.Writer, values Values, keepMissing bool) (missing []string, _ error) {
	out, f := zip.NewWriter(w), &filler{keepMissing: keepMissing}
	for _, file := range t.archive.File {
		part := t.parts[file.Name]
		if part == nil {
			if err := copyPart(out, file); err != nil {
				return nil, err
			}
			continue
		}
		part = part.Copy()
		if err := f.fill(part.Root(), &scope{item: values.object}); err != nil {
			return nil, err
		}
		f.tidy(part.Root())
		entry, err := out.CreateHeader(&zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: file.Modified})
		if err == nil {
			_, err = part.WriteTo(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return f.missing, out.Close()
}

// copyPart makes a document of a .dotx too, which Word would refuse under the name .docx.
func copyPart(out *zip.Writer, file *zip.File) error {
	if file.Name != "[Content_Types].xml" {
		return out.Copy(file)
	}
	types, err := readPart(file)
	if err != nil {
		return err
	}
	for _, e := range types.Root().ChildElements() {
		if kind := e.SelectAttr("ContentType"); kind != nil {
			kind.Value = strings.Replace(kind.Value, "wordprocessingml.template.main", "wordprocessingml.document.main", 1)
		}
	}
	entry, err := out.CreateHeader(&zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: file.Modified})
	if err == nil {
		_, err = types.WriteTo(entry)
	}
	return err
}

// tidy mends what repeating and leaving out can break, and Word would call damage.
func (f *filler) tidy(root *etree.Element) {
	for _, table := range descendants(root, "tbl") {
		if len(descendants(table, "tr")) == 0 {
			table.Parent().RemoveChild(table)
		}
	}
	for _, holder := range append(slices.Concat(descendants(root, "tc"), descendants(root, "txbxContent")), root) {
		children := holder.ChildElements()
		isStory := holder != root || holder.Tag == "hdr" || holder.Tag == "ftr"
		if isStory && (len(children) == 0 || slices.Contains([]string{"tbl", "tcPr"}, children[len(children)-1].Tag)) {
			holder.CreateElement(holder.Space + ":p")
		}
	}
	seen := map[string]bool{}
	for _, e := range descendants(root, "") {
		key := e.Tag + " " + e.SelectAttrValue("id", e.SelectAttrValue("paraId", ""))
		switch repeated := seen[key]; {
		case !repeated:
			seen[key] = true
		case e.Tag == "bookmarkStart" || e.Tag == "bookmarkEnd":
			e.Parent().RemoveChild(e)
		case e.Tag == "docPr":
			f.drawings++
			e.CreateAttr("id", strconv.Itoa(1<<30+f.drawings))
		case e.Tag == "p" || e.Tag == "tr":
			e.RemoveAttr("w14:paraId")
		}
	}
}

// descendants returns the elements within e that have a tag, or all for "", in the
// order of the document.
func descendants(e *etree.Element, tag string) (found []*etree.Element) {
	var walk func(*etree.Element)
	walk = func(parent *etree.Element) {
		for _, token := range parent.Child {
			if child, ok := token.(*etree.Element); ok {
				if tag == "" || child.Tag == tag && (child.Space == e.Space || tag == placeholderTag) {
					found = append(found, child)
				}
				walk(child)
			}
		}
	}
	walk(e)
	return found
}

// ancestor returns the nearest element around e that has a tag, or nil.
func ancestor(e *etree.Element, tag string) *etree.Element {
	for e = e.Parent(); e != nil && e.Tag != tag; {
		e = e.Parent()
	}
	return e
}

func mistakef(format string, args ...any) error { return Mistake(fmt.Sprintf(format, args...)) }
