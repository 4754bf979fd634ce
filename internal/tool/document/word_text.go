package document

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxPart bounds a part of an Office file that is read as a tree.
const maxPart = 256 << 20

// An officeFile is an open DOCX or OpenDocument file. After an error its parts are empty.
type officeFile struct {
	*zip.ReadCloser
	trees map[string]*etree.Document
	err   error
}

func (d document) openParts() (*officeFile, error) {
	archive, err := zip.OpenReader(d.Path)
	if err != nil {
		return nil, d.damaged(err)
	}
	return &officeFile{ReadCloser: archive, trees: map[string]*etree.Document{}}, nil
}

// part returns the root of a part's XML, which is empty if there is no such part.
func (f *officeFile) part(name string) *etree.Element {
	if tree := f.trees[name]; tree != nil {
		return tree.Root()
	}
	content, err := f.Open(name)
	if err != nil {
		return etree.NewElement("absent")
	}
	defer content.Close()
	if info, _ := content.Stat(); info.Size() > maxPart {
		f.err = fault.Newf(fault.LimitExceeded, "A part of the document unpacks to more than the limit of %d MiB.", maxPart>>20)
		return etree.NewElement("absent")
	}
	tree := etree.NewDocument()
	if _, err := tree.ReadFrom(content); err != nil || tree.Root() == nil {
		f.err = errors.Join(f.err, err, io.ErrUnexpectedEOF)
		return etree.NewElement("absent")
	}
	f.trees[name] = tree
	return tree.Root()
}

func (f *officeFile) failure(d document) error {
	if f.err == nil || errors.Is(f.err, fault.LimitExceeded) {
		return f.err
	}
	return d.damaged(f.err)
}

// related returns the name of the part that another refers to, by id or by the end of its type.
func (f *officeFile) related(from, key string) string {
	dir, base := path.Split(from)
	for _, link := range f.part(dir + "_rels/" + base + ".rels").ChildElements() {
		if link.SelectAttrValue("Id", "") == key || path.Base(link.SelectAttrValue("Type", "")) == key {
			if target := link.SelectAttrValue("Target", ""); path.IsAbs(target) {
				return target[1:]
			} else if target != "" {
				return path.Join(dir, target)
			}
		}
	}
	return ""
}

// save writes the file with its parts as they now are.
func (f *officeFile) save(to string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	out := zip.NewWriter(file)
	for _, part := range f.File {
		var w io.Writer
		if tree := f.trees[part.Name]; tree == nil {
			err = out.Copy(part)
		} else if w, err = out.CreateHeader(&zip.FileHeader{Name: part.Name}); err == nil {
			_, err = tree.WriteTo(w)
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, out.Close(), file.Close())
}

// descend visits the elements below e in order, and those below each for which visit returns true.
func descend(e *etree.Element, visit func(*etree.Element) bool) {
	for _, child := range e.ChildElements() {
		if visit(child) {
			descend(child, visit)
		}
	}
}

// A wordFile is a DOCX whose text is being moved to where Pandoc looks for it:
// into plain paragraphs of the body and the notes.
type wordFile struct {
	*officeFile
	main string
	// prefix is that of WordprocessingML's elements, with its colon.
	prefix string
	// unread names the kinds of content whose text cannot be had.
	unread []string
}

// inPlainParagraphs returns a copy of a DOCX in which Pandoc finds all that a
// reader sees, and the pieces of that text.
func (d document) inPlainParagraphs(r *tool.Run, to format) (_ document, pieces []string, _ error) {
	parts, err := d.openParts()
	if err != nil {
		return d, nil, err
	}
	defer parts.Close()
	w := &wordFile{officeFile: parts, main: parts.related("", "officeDocument")}
	body := w.part(w.main).SelectElement("body")
	if body == nil {
		return d, nil, parts.failure(d)
	}
	w.prefix = strings.TrimSuffix(body.FullTag(), "body")
	headers, footers := w.margins(body)
	for _, name := range []string{w.main, w.related(w.main, "footnotes"), w.related(w.main, "endnotes")} {
		w.simplify(name, w.part(name))
	}
	at := w.afterTitle(body, to)
	for i, line := range headers {
		body.InsertChildAt(at+i, w.paragraph(line))
	}
	for _, line := range footers {
		body.AddChild(w.paragraph(line))
	}
	if body.FindElement(".//commentReference") != nil {
		w.unread = append(w.unread, "comments")
	}
	if w.unread != nil {
		r.Warnf("The text of its %s was left out.", strings.Join(slices.Compact(slices.Sorted(slices.Values(w.unread))), " and "))
	}
	descend(body, func(e *etree.Element) bool {
		if e.Tag == "t" && e.Space == body.Space {
			pieces = append(pieces, e.Text())
		}
		return e.Tag != "del" && e.Tag != "moveFrom"
	})
	if err := parts.failure(d); err != nil {
		return d, nil, err
	}
	d.Path = r.Temp(".docx")
	return d, pieces, parts.save(d.Path)
}

func (w *wordFile) paragraph(text string) *etree.Element {
	p := etree.NewElement(w.prefix + "p")
	p.AddChild(w.run(text))
	return p
}

func (w *wordFile) run(text string) *etree.Element {
	run := etree.NewElement(w.prefix + "r")
	t := run.CreateElement(w.prefix + "t")
	t.CreateAttr("xml:space", "preserve")
	t.SetText(text)
	return run
}

// afterTitle returns the place in the body that follows the paragraphs which
// Pandoc takes for the title, the author and so on, if they come first.
func (w *wordFile) afterTitle(body *etree.Element, to format) (at int) {
	var titles []string
	for _, name := range w.part(w.related(w.main, "styles")).FindElements("style/name") {
		switch value := strings.ToLower(name.SelectAttrValue("val", "")); {
		case to == txt && (value == "subtitle" || value == "abstract"): // its plain text has no place for these
			name.SelectAttr("val").Value = "Plain " + value
		case slices.Contains([]string{"title", "subtitle", "author", "date", "abstract"}, value):
			titles = append(titles, name.Parent().SelectAttrValue("styleId", ""))
		}
	}
	for _, p := range body.ChildElements() {
		if style := p.FindElement("pPr/pStyle"); style == nil || !slices.Contains(titles, style.SelectAttrValue("val", "")) {
			break
		}
		at = p.Index() + 1
	}
	return at
}

// margins returns the lines of the headers and footers that are shown, each once.
func (w *wordFile) margins(body *etree.Element) (headers, footers []string) {
	isOn := func(e *etree.Element) bool {
		return e != nil && !slices.Contains([]string{"0", "false", "off"}, e.SelectAttrValue("val", ""))
	}
	shown := map[string]bool{
		"default": true,
		"even":    isOn(w.part(w.related(w.main, "settings")).SelectElement("evenAndOddHeaders")),
		"first":   slices.ContainsFunc(body.FindElements(".//titlePg"), isOn),
	}
	seen := map[string]bool{}
	lines := func(tag string) (lines []string) {
		for _, reference := range body.FindElements(".//" + tag) {
			name := w.related(w.main, reference.SelectAttrValue("id", ""))
			if !shown[reference.SelectAttrValue("type", "default")] {
				continue
			}
			w.simplify(name, w.part(name))
			for _, line := range paragraphTexts(w.part(name)) {
				if !seen[line] {
					seen[line], lines = true, append(lines, line)
				}
			}
		}
		return lines
	}
	return lines("headerReference"), lines("footerReference")
}

// paragraphTexts returns the text of each paragraph, of Word's or of a drawing's, that has any.
func paragraphTexts(root *etree.Element) (lines []string) {
	descend(root, func(p *etree.Element) bool {
		if p.Tag != "p" {
			return true
		}
		var line strings.Builder
		descend(p, func(e *etree.Element) bool {
			switch e.Tag {
			case "t":
				line.WriteString(e.Text())
			case "tab", "ptab", "br", "cr":
				line.WriteByte(' ')
			case "noBreakHyphen":
				line.WriteByte('-')
			}
			return e.Tag != "del" && e.Tag != "moveFrom"
		})
		if text := strings.TrimSpace(line.String()); text != "" {
			lines = append(lines, text)
		}
		return false
	})
	return lines
}
