package document

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// wordTemplate makes a DOCX. In its body, <p> is a paragraph, | parts runs and * makes the next run bold.
func wordTemplate(t *testing.T, body string) string {
	t.Helper()
	body = strings.NewReplacer("<p>", "<w:p><w:r><w:t xml:space='preserve'>", "</p>", "</w:t></w:r></w:p>",
		"|", "</w:t></w:r><w:proofErr w:type='spellStart'/><w:r><w:t xml:space='preserve'>", "*", "</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t xml:space='preserve'>",
		"<table>", "<w:tbl><w:tblGrid><w:gridCol w:w='3000'/><w:gridCol w:w='3000'/></w:tblGrid>", "</table>", "</w:tbl>",
		"<tr>", "<w:tr><w:tc>", "<td>", "</w:tc><w:tc>", "</tr>", "</w:tc></w:tr>").Replace(body)
	const rels = "http://schemas.openxmlformats.org/package/2006/"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"[Content_Types].xml": `<Types xmlns="` + rels + `content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
		"_rels/.rels": `<Relationships xmlns="` + rels + `relationships"><Relationship Id="r1" Target="word/document.xml" ` +
			`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>`,
		"word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>` + body + `</w:body></w:document>`,
	} {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(content))
	}
	_ = archive.Close()
	return tooltest.Write(t, "offer.docx", out.Bytes())
}

// readBy returns what another program prints, on one line.
func readBy(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, program), args...).Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// outline returns a DOCX as Pandoc reads it, with / after each paragraph and row.
func outline(t *testing.T, path string) string {
	t.Helper()
	page := strings.NewReplacer("</p>", "/", "</tr>", "/", "<strong>", "*", "</strong>", "*", "<br />", "~").Replace(readBy(t, "pandoc", "-f", "docx", "-t", "html", path))
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, "")), " ")
}

func TestFillTemplate(t *testing.T) {
	template := wordTemplate(t, `<p>Dear *{|{ first|_name }|} and {{company.name}}, {{ note }}</p>`+
		`<table><tr><p>What</p><td><p>Price</p></tr><tr><p>{{ items.@number }}. {{ items.title }}</p><td><p>{{ items.price }} {{ currency }}</p></tr></table>`+
		`<p>{{#items}}</p><p>{{ title }}{{#tags}} [{{.}}]{{/tags}}</p><p>{{/items}}</p>`+
		`<table><tr><p>{{#none}}{{ x }}</p><td><p>{{/none}}</p></tr></table><p>{{^paid}}Due{{/paid}}{{#paid}}Paid{{/paid}}: {{ items.0.tags }}</p>`)
	data := json.RawMessage(`{"First Name": "Åse <&>", "company": {"name": "{{ note }}"}, "note": "a\nb", "currency": "EUR", "paid": false, "none": [],
		"items": [{"title": "Audit", "price": 900.50, "tags": ["x", "y"]}, {"title": "Tea", "price": null, "tags": []}]}`)
	result := tooltest.Run(t, fillTemplateTool(), tooltest.Params{"input": []string{template}, "data": data})
	want := "Dear *Åse &lt;&amp;&gt;* and {{ note }}, a~ b/ What Price / 1. Audit 900.50 EUR / 2. Tea EUR / Audit [x] [y]/ Tea/ Due: x, y/"
	if got := outline(t, result.Files[0].Path); got != want || len(result.Warnings) > 0 {
		t.Errorf("got  %s %q\nwant %s", got, result.Warnings, want)
	}
	for body, problem := range map[string]string{
		"<p>{{ curency }} {{ other }}</p>": "{{ curency }} (did you mean 'currency'?), {{ other }}", "<p>{{ company }}</p>": "{{ company.name }}",
		"<p>{{#items}}</p>": "without {{/items}}", "<p>{{/items}}</p>": "without {{#items}}", "<p>a {{#items}}</p><p>{{/items}}</p>": "whole paragraphs",
	} {
		if e := tooltest.Fail(t, fillTemplateTool(), tooltest.Params{"input": []string{wordTemplate(t, body)}, "data": data}, fault.InvalidInput); !strings.Contains(e.Message, problem) {
			t.Errorf("%s: got %s", body, e.Message)
		}
	}
	tooltest.BadFiles(t, fillTemplateTool(), template, tooltest.Params{"data": data})
}

func TestADocumentForEachRow(t *testing.T) {
	result := tooltest.Run(t, fillTemplateTool(), tooltest.Params{
		"input": []string{wordTemplate(t, "<p>{{ name }} {{ zip }} {{ year }} {{ other }}</p>")}, "data": tooltest.Params{"year": 2027}, "missing": "keep",
		"table": tooltest.Write(t, "people.csv", []byte("Name;Zip\nA/B;02134\nÅse;\n")), "file_name": "For {{ name }}",
	})
	var got []string
	for _, f := range result.Files {
		got = append(got, f.Name+": "+outline(t, f.Path))
	}
	if want := "[For A-B.docx: A/B 02134 2027 {{ other }}/ For Åse.docx: Åse 2027 {{ other }}/]"; fmt.Sprint(got) != want || len(result.Warnings) != 1 {
		t.Errorf("got %s, with %q", got, result.Warnings)
	}
}

func TestAmountsOfARecordsLines(t *testing.T) {
	got := withAmounts(gjson.Parse(`{"currency": "KWD", "tags": ["a", null], "lines": [{"price_cents": 1500}, {"currency": "JPY", "price_cents": 7}]}`), "")
	if prices, tags := gjson.GetBytes(got, "lines.#.price").Raw, gjson.GetBytes(got, "tags").Raw; prices != `["1.500","7"]` || tags != `["a",null]` {
		t.Errorf("got %s", got)
	}
}

func TestASheetsAmountsHaveAllTheirDecimals(t *testing.T) {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "rows.xlsx")
	must(0, book.SetSheetRow("Sheet1", "A1", &[]any{"Euros", "Dinars", "Yen", "Rate"}))
	must(0, book.SetSheetRow("Sheet1", "A2", &[]any{1200.5, 1.25, 5000, 0.125}))
	for cell, format := range map[string]string{"A2": `0.00 "€"`, "B2": `0.000 [$KWD]`, "C2": `"¥"0`, "D2": `0.0%`} {
		must(0, book.SetCellStyle("Sheet1", cell, cell, must(book.NewStyle(&excelize.Style{CustomNumFmt: &format}))))
	}
	must(0, book.SaveAs(path))
	result := tooltest.Run(t, fillTemplateTool(), tooltest.Params{"input": []string{wordTemplate(t, "<p>{{euros}}, {{dinars}}, {{yen}}, {{rate}}</p>")}, "table": path})
	if got, want := outline(t, result.Files[0].Path), "€1200.50, 1.250 KWD, ¥5000, 12.5%/"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHTMLKeepsItsCSSAndLoadsNothing(t *testing.T) {
	tooltest.Need(t, engine.WeasyPrint)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	private := tooltest.Write(t, "private.css", []byte(`p::before { content: "PRIVATE" }`))
	page := tooltest.Write(t, "page.html", []byte(`<link rel=stylesheet href="css/print%20me.css"><link rel=stylesheet href="file://`+private+`">`+
		`<style>@page { size: 200pt 100pt; margin: 0 } .gone { display: none }</style><p>Åse</p><p class=gone>Hidden</p><img src="`+server.URL+`/a.png">`))
	result := tooltest.Run(t, convertTool(), tooltest.Params{
		"input": []string{page}, "format": "pdf", "assets": []string{tooltest.Write(t, "print me.css", []byte(`p::after { content: " Nør" }`))},
	})
	out := result.Files[0].Path
	if text, info := readBy(t, "pdftotext", out, "-"), readBy(t, "pdfinfo", out); text != "Åse Nør" || !strings.Contains(info, "200 x 100 pts") {
		t.Errorf("got %q: %s", text, info)
	}
	if warnings := fmt.Sprint(result.Warnings); !strings.Contains(warnings, "left out: 2, starting with 'private.css'") {
		t.Errorf("the warnings are %s", warnings)
	}
}
