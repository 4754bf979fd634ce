package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// busyLetter is a DOCX with a word in capitals in each place where Word shows text.
// Its drawings are too bare for LibreOffice to open.
func busyLetter(t *testing.T, withDrawings bool) string {
	t.Helper()
	const (
		schemas = "http://schemas.openxmlformats.org/"
		links   = schemas + "officeDocument/2006/relationships"
		spaces  = ` xmlns:w="` + schemas + `wordprocessingml/2006/main" xmlns:r="` + links + `" xmlns:mc="` + schemas + `markup-compatibility/2006"` +
			` xmlns:a="` + schemas + `drawingml/2006/main" xmlns:c="` + schemas + `drawingml/2006/chart" xmlns:d="` + schemas + `drawingml/2006/diagram"` +
			` xmlns:v="urn:schemas-microsoft-com:vml"`
	)
	run := func(text string) string { return `<w:r><w:t>` + text + `</w:t></w:r>` }
	p := func(content string) string { return `<w:p>` + content + `</w:p>` }
	root := func(tag, content string) string { return "<" + tag + spaces + ">" + content + "</" + tag + ">" }
	box := func(content string) string {
		return `<w:pict><v:shape type="#_x0000_t202" style="width:200pt;height:50pt"><v:textbox><w:txbxContent>` + content + `</w:txbxContent></v:textbox></v:shape></w:pict>`
	}
	related := func(pairs ...string) (all string) {
		for i := 0; i < len(pairs); i += 2 {
			all += fmt.Sprintf(`<Relationship Id="id%s" Type="%s/%[1]s" Target="%[3]s"/>`, pairs[i], links, pairs[i+1])
		}
		return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + all + `</Relationships>`
	}
	var drawings string
	if withDrawings {
		drawings = p(`<w:r><w:drawing><c:chart r:id="idchart"/></w:drawing><w:drawing><d:relIds r:dm="iddiagramData"/></w:drawing></w:r>`) +
			p(`<w:r><w:commentReference w:id="1"/></w:r>`)
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
		"_rels/.rels": related("officeDocument", "word/document.xml"),
		"word/_rels/document.xml.rels": related("header", "header1.xml", "footer", "footer1.xml", "footnotes", "footnotes.xml",
			"chart", "charts/chart1.xml", "diagramData", "data1.xml", "styles", "styles.xml"),
		"word/styles.xml":    root("w:styles", `<w:style w:type="paragraph" w:styleId="Sub"><w:name w:val="Subtitle"/></w:style>`),
		"word/header1.xml":   root("w:hdr", p(run("HEADER"))),
		"word/footer1.xml":   root("w:ftr", p(run("FOOTER"))),
		"word/footnotes.xml": root("w:footnotes", `<w:footnote w:id="2">`+p(run("FOOTNOTE"))+`</w:footnote>`),
		"word/data1.xml":     root("d:dataModel", `<d:t><a:p><a:r><a:t>DIAGRAM</a:t></a:r></a:p></d:t>`),
		"word/charts/chart1.xml": root("c:chartSpace", `<c:title><a:p><a:r><a:t>CHART</a:t></a:r></a:p></c:title><c:ser><c:tx><c:v>SERIES</c:v></c:tx>`+
			`<c:cat><c:pt idx="0"><c:v>May</c:v></c:pt></c:cat><c:val><c:pt idx="0"><c:v>4.4000000000000004</c:v></c:pt></c:val></c:ser>`),
		"word/document.xml": root("w:document", `<w:body>`+p(`<w:pPr><w:pStyle w:val="Sub"/></w:pPr>`+run("SUBTITLE"))+
			p(run("BODY")+`<w:r><w:footnoteReference w:id="2"/></w:r><w:del><w:r><w:delText>DELETED</w:delText></w:r></w:del>`)+
			p(`<w:r><mc:AlternateContent><mc:Choice Requires="d">`+box(p(run("BOXTEXT")))+`</mc:Choice><mc:Fallback>`+box(p(run("BOXTEXT")))+`</mc:Fallback></mc:AlternateContent></w:r>`)+
			p(`<w:fldSimple w:instr="AUTHOR">`+run("FIELD")+`</w:fldSimple><w:customXml w:element="x">`+run(" TAGGED")+`</w:customXml>`)+
			p(`<w:r><w:pict><v:shape><v:textpath string="WORDART"/></v:shape></w:pict></w:r>`)+
			drawings+
			`<w:sectPr><w:headerReference w:type="default" r:id="idheader"/><w:footerReference w:type="default" r:id="idfooter"/></w:sectPr></w:body>`),
	} {
		must(io.WriteString(must(archive.Create(name)), content))
	}
	must(0, archive.Close())
	return tooltest.Write(t, "letter.docx", out.Bytes())
}

func TestAllThatAReaderSeesIsRead(t *testing.T) {
	tooltest.Need(t, engine.Pandoc, engine.LibreOffice)
	check := func(path string, words ...string) (warnings string) {
		extracted := tooltest.Run(t, extractTextTool(), tooltest.Params{"input": []string{path}})
		converted := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{path}, "format": "md"})
		for _, text := range []string{extracted.Text, content(t, converted.Files[0].Path)} {
			for _, word := range words {
				if strings.Count(text, word) != 1 {
					t.Errorf("%s is not once in %q", word, text)
				}
			}
		}
		return fmt.Sprint(extracted.Warnings, converted.Warnings)
	}
	letter, everywhere := busyLetter(t, true), []string{"HEADER", "FOOTER", "SUBTITLE", "BODY", "FOOTNOTE", "BOXTEXT", "TAGGED"}
	const comments = "[letter.docx: The text of its comments was left out.]"
	if got := check(letter, append(everywhere, "FIELD", "WORDART", "DIAGRAM", "CHART", "SERIES: May 4.4")...); got != comments+" "+comments {
		t.Errorf("got the warnings %s", got)
	}
	converted := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{busyLetter(t, false)}, "format": "odt"}).Files[0].Path
	check(converted, everywhere...)

	tooltest.Hide(t, engine.LibreOffice)
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{converted}, "format": "md"})
	contains(t, fmt.Sprint(result.Warnings), "was left out, such as 'HEADER'")
}
