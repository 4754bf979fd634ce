package pdf

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// leaky has the name Zebulon wherever a PDF can: shown, split, off the page, in a layer that
// is off, in a form that only the shared resources of another page keep, in metadata, a
// bookmark, a link, a comment, a hidden field, an attachment, and an earlier revision.
func leaky(t *testing.T) string {
	t.Helper()
	const resources = "/Resources<<" + helvetica + "/XObject<</X 9 0 R>>/Properties<</L 10 0 R>>>>"
	path := build(t, "leaky.pdf",
		"<</Type/Catalog/Pages 2 0 R/Metadata 11 0 R/Outlines 12 0 R/OCProperties<</OCGs[10 0 R]/D<</OFF[10 0 R]>>>>/AcroForm<</Fields[14 0 R]>>"+
			"/Names<</EmbeddedFiles<</Names[(a.txt)<</F(a.txt)/EF<</F 11 0 R>>>>]>>>>>>",
		"<</Type/Pages/Count 3/Kids[3 0 R 4 0 R 5 0 R]/MediaBox[0 0 300 200]"+resources+">>",
		"<</Type/Page/Parent 2 0 R/Contents 6 0 R/CropBox[10 10 290 190]>>",
		"<</Type/Page/Parent 2 0 R/Contents 7 0 R/Annots[14 0 R<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(mailto:zebulon@example.com)>>>>"+
			"<</Subtype/Text/Rect[9 9 19 19]/Contents(Ask Zebulon)>>]>>",
		"<</Type/Page/Parent 2 0 R/Contents 8 0 R>>",
		stream("", "BT /F 14 Tf 20 150 Td [(Paid to Zeb)-20(ulon today)]TJ 0 -18 Td (by ZEBU-)Tj 0 -18 Td (LON from ana@example.com)Tj ET /X Do"),
		stream("", "BT /F 14 Tf 20 150 Td (Nothing here)Tj ET"),
		stream("", "BT /F 14 Tf 20 150 Td (Last page)Tj 900 0 Td (Zebulon)Tj ET /OC/L BDC BT /F 14 Tf 20 50 Td (Zebulon)Tj ET EMC"),
		stream("/Subtype/Form/BBox[0 0 300 200]/Resources<<"+helvetica+">>", "BT /F 14 Tf 20 40 Td (Z e b u l o n)Tj ET % Zebulon"),
		"<</Type/OCG/Name(Notes)>>", stream("/Type/Metadata/Subtype/XML", "<x>Zebulon</x>"),
		"<</First 13 0 R/Last 13 0 R/Count 1>>", "<</Title(About Zebulon)/Parent 12 0 R/Dest[4 0 R/Fit]>>",
		"<</Subtype/Widget/FT/Tx/F 2/T(who)/V(Zebulon)/Rect[0 0 0 0]>>", "<</Author(Zebulon)>>", "(An earlier revision said Zebulon)")
	source := strings.Replace(string(tooltest.Read(t, path)), "/Root 1 0 R", "/Root 1 0 R/Info 15 0 R", 1)
	return tooltest.Write(t, "leaky.pdf", []byte(source))
}

// seenIn returns what OCR reads on a PDF's first page.
func seenIn(t *testing.T, path string) string {
	t.Helper()
	picture := filepath.Join(t.TempDir(), "page")
	program(t, "pdftoppm", "-png", "-r", "200", "-singlefile", path, picture)
	return strings.Join(strings.Fields(program(t, "tesseract", picture+".png", "-", "--dpi", "200", "-c", "debug_file=/dev/null")), " ")
}

func TestRedactLeavesTheWordsNowhere(t *testing.T) {
	tooltest.Need(t, engine.Tesseract)
	result := tooltest.Run(t, redactTool(), params{"input": []string{leaky(t)}, "text": []string{"zebulon", "Nobody"}, "presets": []string{"email"}, "dpi": 200})
	out := result.Files[0].Path
	program(t, "qpdf", "--check", out)
	want(t, "the pages", tooltest.Infos[Redacted](t, result)[0].PagesRedacted, "1,3")
	contains(t, "the warnings", result.Warnings, "No page has the text 'Nobody'")
	want(t, "the text", strings.Join(strings.Fields(strings.ReplaceAll(textOf(t, out, "-raw"), gap, "")), " "), "Paid to today by from |Nothing here|Last page")
	want(t, "the bookmarks", structureOf(t, out).Outlines, "[{About *** 2}]")
	seen := seenIn(t, out)
	contains(t, "what is still shown", seen, "Paid to")
	everything := strings.ToLower(program(t, "qpdf", "--qdf", "--object-streams=disable", "--preserve-unreferenced", out, "-") + seen)
	for _, secret := range []string{"zebu", "bulon", "example.com", fmt.Sprintf("%x", "ebulon"), fmt.Sprintf("%x", "ZEBU")} {
		if at := strings.Index(everything, secret); at >= 0 {
			t.Errorf("%s is left in %q", secret, everything[max(0, at-60):at+len(secret)])
		}
	}
}

func TestRedactAScanThatLiesUpsideDown(t *testing.T) {
	tooltest.Need(t, engine.Tesseract)
	scanned := filepath.Join(t.TempDir(), "scan.pdf")
	program(t, "gs", "-q", "-r200", "-sDEVICE=pdfimage8", "-o", scanned, "-c", "<</PageSize[300 120]>>setpagedevice 300 120 translate 180 rotate /Helvetica 14 selectfont "+
		"20 80 moveto (Please pay Zebulon the whole sum) show 20 60 moveto (before the end of this month) show showpage")
	out := run(t, redactTool(), params{"text": []string{"Zebulon"}, "dpi": 200}, scanned)
	if seen := seenIn(t, run(t, rotateTool(), params{"degrees": 180}, out)); strings.Contains(seen, "ebul") || !strings.Contains(seen, "whole sum") {
		t.Errorf("OCR reads %q", seen)
	}
	tooltest.Hide(t, engine.Tesseract)
	tooltest.Fail(t, redactTool(), params{"input": []string{scanned}, "text": []string{"Zebulon"}}, fault.MissingDependency)
}

func TestRedactAreasAsDisplayed(t *testing.T) {
	out := run(t, redactTool(), params{"areas": []params{{"x": 10, "y": 20, "width": 30, "height": 40}}, "dpi": 150}, blankPages(t))
	for page := 1; page <= 4; page++ {
		if box := ink(shown(t, out, page)); max(box.Min.X-10, box.Min.Y-20, 40-box.Max.X, 60-box.Max.Y) > 0 || box.Dx() > 33 || box.Dy() > 43 {
			t.Errorf("page %d is painted at %v", page, box)
		}
	}
	// The image under the area was in the resources that all the pages share.
	out = run(t, redactTool(), params{"areas": []params{{"page": 2, "y": 170, "width": 300, "height": 230}}, "dpi": 150}, book(t, "a"))
	if want(t, "the text", textOf(t, out), "a1|***|a3"); strings.Contains(program(t, "qpdf", "--qdf", out, "-"), "SECRET") {
		t.Error("the image is still in the file")
	}
	for _, bad := range []params{{}, {"patterns": []string{"(?=a)"}}, {"patterns": []string{"a*"}}, {"areas": []params{{"page": 9, "width": 1, "height": 1}}},
		{"areas": []params{{"page": 1, "x": 900, "width": 1, "height": 1}}}} {
		bad["input"] = []string{book(t, "a")}
		tooltest.Fail(t, redactTool(), bad, fault.InvalidInput)
	}
}

func TestRedactFindsTermsAsLinksSpellThem(t *testing.T) {
	var links strings.Builder
	for _, path := range []string{"people/ana-ruiz", "Ana%20Ruiz.html", "?q=ana+ruiz", "?to=bo%40example.org", "2027-03-01/prices"} {
		links.WriteString("<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://example.com/" + path + ")>>>>")
	}
	path := build(t, "links.pdf", "<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Resources<<"+helvetica+">>/Contents 4 0 R/Annots["+links.String()+"]>>", says("Hello"))
	out := run(t, redactTool(), params{"text": []string{"Ana Ruiz"}, "presets": []string{"email", "phone"}, "ocr": "never"}, path)
	want(t, "the links left", regexp.MustCompile(`https://[^)]*`).FindAllString(program(t, "qpdf", "--qdf", out, "-"), -1), "[https://example.com/2027-03-01/prices]")
}

func TestOneBoxHidesTheLengthsOfWords(t *testing.T) {
	words := []word{{"Ana", rectangle{point{10, 10}, point{30, 20}}}, {"Ruiz", rectangle{point{33, 10}, point{60, 20}}}, {"Diaz", rectangle{point{10, 22}, point{40, 32}}}}
	for range 4 {
		var page redactedPage
		page.cover(words, 0)
		want(t, fmt.Sprint("the boxes over ", words), len(page.boxes), "2")
		for i := range words {
			words[i].box = turn(90).bounds(words[i].box)
		}
	}
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		in         redactInput
		text, left string
	}{
		{redactInput{Text: []string{"Ann"}}, "Ann, planning a nn", "*** *** *** ***"},
		{redactInput{Text: []string{"Ann"}, WholeWords: true}, "Ann, planning A N N a nnual", "*** planning *** *** *** a nnual"},
		{redactInput{Text: []string{"O'Neil-Muñoz", "office", "山田"}}, "O’NEIL– Munoz oﬃce 山田さん stay", "*** *** *** *** stay"},
		{redactInput{Patterns: []string{`No\. \d{1,3}`}}, "No. 12 no. 13", "*** *** no. 13"},
		{redactInput{Presets: []string{"phone"}}, "+44 20 7946 0111 or (202) 555-0199 on 2027-03-01 01.03.2027", "*** *** *** *** or *** *** on 2027-03-01 01.03.2027"},
		{redactInput{Presets: []string{"iban", "card", "ssn"}}, "DE89 3704 0044 0532 0130 00, 4111111111111111 078-05-1120 1,200.50", "*** *** *** *** *** *** *** *** 1,200.50"},
	} {
		m, err := c.in.matcher()
		if err != nil {
			t.Fatal(err)
		}
		left, _ := m.scrub(c.text)
		want(t, c.text, left, c.left)
	}
}
