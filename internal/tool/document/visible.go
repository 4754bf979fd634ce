package document

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/beevik/etree"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// pandoc converts a document with Pandoc, which by itself reads only the flowing
// text of a word processor's file. What a reader sees besides is moved into that
// flow first, and whatever is still missing afterwards is named in a warning.
func (d document) pandoc(ctx context.Context, r *tool.Run, to format) (document, error) {
	var (
		pieces []string
		err    error
	)
	if d.format == odt {
		var outsideFlow bool
		if pieces, outsideFlow, err = d.openDocumentPieces(); err == nil && outsideFlow && r.Has(engine.LibreOffice) {
			d, err = d.office(ctx, r, docx)
		}
	}
	if err == nil && d.format == docx {
		d, pieces, err = d.inPlainParagraphs(r, to)
	}
	if err != nil {
		return d, err
	}
	out, err := d.runPandoc(ctx, r, to)
	if err != nil || pieces == nil || !to.is(txt, markdown, html) {
		return out, err
	}
	text, err := os.ReadFile(out.Path)
	if missing := missingFrom(string(text), pieces); missing != nil {
		r.Warnf("Some text could not be converted and was left out, such as '%.100s'. Convert the file to PDF to see all of it.", missing[0])
	}
	return out, err
}

// missingFrom returns the first few pieces that have a word which the text lacks.
func missingFrom(text string, pieces []string) (missing []string) {
	const mostSearches = 2000
	wordsOf := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
	}
	text = strings.ToUpper(text)
	present, searches := map[string]bool{}, 0
	for _, word := range wordsOf(text) {
		present[word] = true
	}
	for _, piece := range pieces {
		lacks := slices.ContainsFunc(wordsOf(strings.ToUpper(piece)), func(word string) bool {
			if present[word] || utf8.RuneCountInString(word) < 3 || searches > mostSearches {
				return false
			}
			searches++ // a piece may end within a word
			present[word] = strings.Contains(text, word)
			return !present[word]
		})
		if lacks {
			missing = append(missing, strings.TrimSpace(piece))
		}
	}
	return missing
}

// openDocumentPieces returns the text of an ODT, and whether any of it is outside
// the flow of its paragraphs.
func (d document) openDocumentPieces() (pieces []string, outsideFlow bool, _ error) {
	parts, err := d.openParts()
	if err != nil {
		return nil, false, err
	}
	defer parts.Close()
	gather := func(root *etree.Element) {
		descend(root, func(e *etree.Element) bool {
			outsideFlow = outsideFlow || e.Tag == "object" || e.Tag == "annotation" || e.Tag == "p" && e.Parent().Space == "draw"
			if hidden[e.Tag] {
				return false
			}
			for _, child := range e.Child {
				if text, ok := child.(*etree.CharData); ok && e.Space == "text" && !text.IsWhitespace() && !strings.HasSuffix(e.Tag, "-template") {
					pieces = append(pieces, text.Data)
				}
			}
			return true
		})
	}
	for _, page := range parts.part("styles.xml").FindElements("master-styles") {
		gather(page)
	}
	outsideFlow = pieces != nil
	gather(parts.part("content.xml"))
	return pieces, outsideFlow, parts.failure(d)
}
