package pdf

import (
	"bytes"
	"fmt"
	"image"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// onePage makes a PDF whose page has the content and further entries. More objects begin at 5.
func onePage(t *testing.T, catalog, entries, content string, more ...string) string {
	t.Helper()
	return build(t, "page.pdf", append([]string{
		"<</Type/Catalog/Pages 2 0 R" + catalog + ">>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 400]/Resources<<" + helvetica + ">>/Contents 4 0 R" + entries + ">>", stream("", content),
	}, more...)...)
}

func TestStampGoesToItsSpotAsDisplayed(t *testing.T) {
	seal := encodePNG(t, image.NewGray(image.Rect(0, 0, 20, 10)))
	out := run(t, stampTool(), params{"image": seal, "x": 30, "y": 50, "width": 80}, blankPages(t))
	for page := 1; page <= 4; page++ {
		if box := ink(shown(t, out, page)); !image.Rect(30, 50, 110, 90).In(box) || !box.In(image.Rect(29, 49, 111, 91)) {
			t.Errorf("on page %d it is at %v", page, box)
		}
	}
	want(t, "the text", textOf(t, run(t, stampTool(), params{"text": "Paid\nОплачено", "pages": "last"}, book(t, "a"))), "a1|a2|a3 Paid Оплачено")
	want(t, "the parameter", tooltest.Fail(t, stampTool(), params{"input": []string{book(t, "a")}, "text": "Paid", "x": 10, "y": 395}, fault.InvalidInput).Param, "y")
}

func TestReorderKeepsEveryPageWithItsLinks(t *testing.T) {
	out := run(t, reorderTool(), params{"pages": "3,1"}, book(t, "a"))
	want(t, "the text", textOf(t, out), "a3|a1|a2")
	want(t, "the bookmarks", structureOf(t, out).Outlines, "[{Two 3} {Three 1}]")
	tooltest.Fail(t, reorderTool(), params{"input": []string{book(t, "a")}, "pages": "1,1"}, fault.InvalidInput)
}

func TestFlattenFormsAndAnnotations(t *testing.T) {
	out := run(t, flattenTool(), nil, run(t, fillFormTool(), params{"values": params{"Name": "Ana"}}, form(t)))
	want(t, "the form", fmt.Sprint(textOf(t, out), structureOf(t, out).Acroform.Fields), "Ana[]")

	marked := onePage(t, "", "/Annots[<</Subtype/Square/Rect[10 370 40 390]/AP<</N 5 0 R>>>><</Subtype/Text/F 2/Rect[0 0 1 1]/Contents(Note)>>]", "",
		stream("/Subtype/Form/BBox[0 0 1 1]", "0 0 1 1 re f"))
	result := tooltest.Run(t, flattenTool(), params{"input": []string{marked}})
	contains(t, "the warnings", result.Warnings, "carry no drawing: Text")
	want(t, "the drawing", ink(shown(t, result.Files[0].Path, 1)), ink(shown(t, marked, 1)).String())
	if plain := program(t, "qpdf", "--qdf", result.Files[0].Path, "-"); strings.Contains(plain, "/Square") || !strings.Contains(plain, "(Note)") {
		t.Errorf("the annotations are %s", plain)
	}
}

func TestRepairSavesWhatIsLeft(t *testing.T) {
	sound := tooltest.Read(t, book(t, "a"))
	for name, c := range map[string]struct {
		data          []byte
		text, warning string
	}{
		"sound":      {sound, "a1|a2|a3", "Nothing is wrong"},
		"shifted":    {append([]byte("HTTP/1.1 200 OK\r\n\r\n"), bytes.ReplaceAll(sound, []byte("endobj\n"), []byte("endobj\r\n"))...), "a1|a2|a3", "[]"},
		"cut short":  {bytes.SplitN(sound, []byte("(a3)"), 2)[0], "a1|a2|", "pages are lost: 2-3"},
		"no catalog": {bytes.ReplaceAll(sound, []byte("/Root 1"), []byte("/Root 0")), "a1|a2|a3", ""},
	} {
		result := tooltest.Run(t, repairTool(), params{"input": []string{tooltest.Write(t, "a.pdf", c.data)}})
		program(t, "qpdf", "--check", result.Files[0].Path)
		contains(t, name, result.Warnings, c.warning)
		want(t, name, strings.Join(strings.Fields(strings.ReplaceAll(tooltest.Run(t, extractTextTool(), params{"input": []string{result.Files[0].Path}}).Text, "\f", " ")), "|"), strings.TrimSuffix(c.text, "|"))
	}
	tooltest.Fail(t, repairTool(), params{"input": []string{tooltest.Write(t, "a.pdf", sound[:150])}}, fault.InvalidInput)
}

func TestSetMetadataChangesXMPToo(t *testing.T) {
	path := onePage(t, "/Metadata 5 0 R", "", "", stream("/Type/Metadata/Subtype/XML", `<x:xmpmeta xmlns:x="adobe:ns:meta/">`+
		`<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" xmlns:d="http://purl.org/dc/elements/1.1/" `+
		`xmlns:pdf="http://ns.adobe.com/pdf/1.3/" pdf:Producer="Old" pdf:Keywords="kept"><d:title><rdf:Alt><rdf:li>Old</rdf:li></rdf:Alt></d:title></rdf:Description></rdf:RDF></x:xmpmeta>`))
	out := run(t, setMetadataTool(), params{"title": "Åse & <Co>", "remove": []string{"producer"}}, path)
	contains(t, "the info", program(t, "pdfinfo", out), "Åse & <Co>")
	want(t, "the XMP", strings.Fields(program(t, "exiftool", "-s3", "-XMP:Title", "-XMP:Producer", "-XMP:Keywords", out)), "[Åse & <Co> kept]")
	bare := run(t, setMetadataTool(), params{"remove": []string{"all"}}, out)
	want(t, "what is left", program(t, "exiftool", "-s3", "-XMP:all", "-Title", "-Producer", "-CreateDate", "-ModifyDate", bare), "")
}

func TestCompare(t *testing.T) {
	first := onePage(t, "", "", "BT /F 12 Tf 20 300 Td (Pay 100 within thirty days of delivery)Tj ET")
	compare := func(content string) (Comparison, op.JobResult) {
		result := tooltest.Run(t, compareTool(), params{"input": []string{first, onePage(t, "", "", content)}})
		return tooltest.Info[Comparison](t, result), result
	}
	info, result := compare("BT /F 12 Tf 20 300 Td (Pay 900 within thirty)Tj 0 -20 Td (days)Tj ET")
	want(t, "the changes", info.Changes, "[{1 1 100 900 Pay 0 0} {1 1 of delivery  Pay 900 within thirty days 0 0}]")
	contains(t, "the text", result.Text, "- 100\n+ 900")
	program(t, "qpdf", "--check", result.Files[0].Path)
	info, _ = compare("BT /F 12 Tf 20 300 Td (Pay 100 within thirty days of delivery)Tj ET 20 20 9 9 re f")
	want(t, "a drawing", fmt.Sprint(info.Identical, info.Changes, info.PagesRedrawn), "false []1")
	info, result = compare("q Q BT /F 12 Tf 20 300 Td (Pay 100 within thirty days of delivery)Tj ET")
	want(t, "the same", fmt.Sprint(info.Identical, len(result.Files)), "true 0")
}

func TestEditingToolsSurviveBadFiles(t *testing.T) {
	for o, with := range map[*op.Operation]params{
		redactTool(): {"text": []string{"a1"}, "ocr": "never", "dpi": 150}, stampTool(): {"text": "Paid"}, reorderTool(): {"pages": "1"},
		flattenTool(): nil, repairTool(): nil, setMetadataTool(): {"title": "A"}, compareTool(): nil,
	} {
		tooltest.BadFiles(t, o, book(t, "a"), with)
	}
}
