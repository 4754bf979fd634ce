package document

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	return string(must(exec.CommandContext(t.Context(), testenv.Program(t, program), args...).Output()))
}

// content returns a file, or all the files in it if it is a zip.
func content(t *testing.T, path string) string {
	t.Helper()
	parts, err := zip.OpenReader(path)
	if err != nil {
		return string(tooltest.Read(t, path))
	}
	defer parts.Close()
	var all strings.Builder
	for _, part := range parts.File {
		must(io.Copy(&all, must(part.Open())))
	}
	return all.String()
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.2000q", want, text)
		}
	}
}

func workbook(t *testing.T, options excelize.Options) string {
	t.Helper()
	book := excelize.NewFile()
	must(book.NewSheet("Costs"))
	path := filepath.Join(t.TempDir(), "book.xlsx")
	must(0, book.SetSheetRow("Sheet1", "A1", &[]any{"Åse", nil, 7, 7}))
	must(0, book.SetCellValue("Costs", "A3", "Rent"))
	return must(path, book.SaveAs(path, options))
}

func slides(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "deck.pptx")
	output(t, "pandoc", "-o", path, tooltest.Write(t, "deck.md", []byte("# Plan\n\nShip it\n\n::: notes\nSmile\n:::\n")))
	return path
}

func TestMarkupKeepsStructureAndPictures(t *testing.T) {
	tooltest.Need(t, engine.Pandoc)
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	url := "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Bytes())
	path := tooltest.Write(t, "-Résumé 50%.md", []byte("# Привет\n\nIt is **bold**: $5 or $6. ![dot]("+url+")\n"))
	for _, step := range []struct {
		format string
		want   []string
	}{
		{"docx", []string{`"Heading1"`, "<w:b />", picture.String()}},
		{"epub", []string{"<strong>bold</strong>", "-Résumé 50%</dc:title>", picture.String()}},
		{"html", []string{"Привет</h1>", "<strong>bold</strong>", url}},
		{"md", []string{"# Привет", "**bold**", "5 or ", url}},
		{"odt", []string{"Привет<", picture.String()}},
		{"txt", []string{"Привет\n", "It is bold: $5 or $6."}},
	} {
		result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{path}, "format": step.format})
		file := result.Files[0]
		if file.Name != "-Résumé 50%."+step.format || len(result.Warnings) > 0 {
			t.Errorf("got %q with warnings %q", file.Name, result.Warnings)
		}
		contains(t, content(t, file.Path), step.want...)
		path = tooltest.Write(t, file.Name, tooltest.Read(t, file.Path))
	}
}

func TestMarkdownTakesPicturesFromAssets(t *testing.T) {
	tooltest.Need(t, engine.Pandoc)
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	result := tooltest.Run(t, convertTool(), tooltest.Params{
		"input": []string{tooltest.Write(t, "a.md", []byte("![given](img/my%20logo.png?v=2) ![absent](other.png)"))}, "format": "docx",
		"assets": []string{tooltest.Write(t, "my logo.png", picture.Bytes())},
	})
	contains(t, content(t, result.Files[0].Path), picture.String())
	contains(t, strings.Join(result.Warnings, "\n"), "left out: 1, starting with 'other.png'. Give such files in 'assets'.")
}

func TestNothingLinkedIsFetched(t *testing.T) {
	tooltest.Need(t, engine.Pandoc)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	// An input of the same run is a file that the sandbox would let Pandoc read.
	other := tooltest.Write(t, "other.md", []byte("private words"))
	linking := tooltest.Write(t, "a.md", []byte("---\ncss: "+other+"\n---\n![one]("+other+") ![two]("+server.URL+`/a.png) <img src="`+other+`">`))
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": []string{linking, other}, "format": "epub"})
	if strings.Contains(content(t, result.Files[0].Path), "private words") {
		t.Error("the book holds a file that it only linked to")
	}
	contains(t, strings.Join(result.Warnings, "\n"), "a.md: Pictures that are not inside the document were left out: 3")
}

func TestEveryKindBecomesPDF(t *testing.T) {
	tooltest.Need(t, engine.Pandoc, engine.LibreOffice)
	input := []string{
		tooltest.Write(t, "a.md", []byte("# Привет\n\n| Item | Price |\n|-|-|\n| Tea | 3 |\n")), workbook(t, excelize.Options{}), slides(t),
		tooltest.Write(t, "rec 13:19.doc", []byte(`{\rtf1\ansi Dear Ana\par}`)), tooltest.Write(t, "a.txt", []byte("Grüße *all*")),
	}
	result := tooltest.Run(t, convertTool(), tooltest.Params{"input": input, "format": "pdf"})
	for i, want := range [][]string{{"Привет", "Price", "Tea"}, {"Åse", "Rent"}, {"Ship it"}, {"Dear Ana"}, {"Grüße *all*"}} {
		contains(t, output(t, "pdftotext", result.Files[i].Path, "-"), want...)
	}
	if a, b := result.Files[3].Name, result.Files[4].Name; a != "rec 13:19.pdf" || b != "a-2.pdf" {
		t.Errorf("names: %q, %q", a, b)
	}
}

func TestExtractText(t *testing.T) {
	tooltest.Need(t, engine.Pandoc, engine.LibreOffice)
	input := []string{
		workbook(t, excelize.Options{}), slides(t),
		tooltest.Write(t, "a.html", []byte("<meta charset=windows-1251><script>code()</script><p>\xc4\xe0 <b>yes</b>")),
	}
	result := tooltest.Run(t, extractTextTool(), tooltest.Params{"input": input})
	contains(t, result.Text, "Sheet1\nÅse\t\t7\t7\n\nCosts\nRent", "Plan\nShip it\n", "Smile", "\n\nДа yes")
	if strings.Contains(result.Text, "code()") {
		t.Errorf("a script is in %q", result.Text)
	}
}

func TestBinaryOfficeFiles(t *testing.T) {
	tooltest.Need(t, engine.Pandoc, engine.LibreOffice)
	dir := t.TempDir()
	var input []string
	for _, c := range [][2]string{{"doc", tooltest.Write(t, "a.rtf", []byte(`{\rtf1\ansi Dear Ana\par}`))}, {"xls", workbook(t, excelize.Options{})}, {"ppt", slides(t)}} {
		output(t, "soffice", "-env:UserInstallation=file://"+dir+"/profile", "--headless", "--convert-to", c[0], "--outdir", dir, c[1])
		input = append(input, filepath.Join(dir, tool.Stem(filepath.Base(c[1]))+"."+c[0]))
	}
	result := tooltest.Run(t, extractTextTool(), tooltest.Params{"input": input})
	contains(t, result.Text, "Dear Ana", "Åse\t\t7\t7", "Ship it")
	for i, info := range tooltest.Infos[Extracted](t, result) {
		if "."+info.Format != filepath.Ext(input[i]) {
			t.Errorf("%s was read as %s", info.Name, info.Format)
		}
	}
}

func TestRefusals(t *testing.T) {
	tooltest.Hide(t, engine.Pandoc, engine.LibreOffice)
	text := tooltest.Write(t, "a.md", []byte("Hello"))
	for _, c := range []struct {
		path, format string
		code         fault.Code
		says         string
	}{
		{workbook(t, excelize.Options{Password: "secret"}), "pdf", fault.InvalidInput, "password"},
		{workbook(t, excelize.Options{}), "epub", fault.InvalidInput, "must be xlsx, ods, pdf or txt"},
		{tooltest.Write(t, "a.docx", []byte("just words")), "pdf", fault.InvalidInput, "'a.docx' is not a Word"},
		{tooltest.Write(t, "a.pdf", []byte("%PDF-1.4")), "docx", fault.InvalidInput, "is a PDF"},
		{text, "html", fault.MissingDependency, "pandoc"},
		{workbook(t, excelize.Options{}), "pdf", fault.MissingDependency, "soffice"},
	} {
		contains(t, tooltest.Fail(t, convertTool(), tooltest.Params{"input": []string{c.path}, "format": c.format}, c.code).Message, c.says)
	}
}
