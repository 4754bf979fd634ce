package pdf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

type params = tooltest.Params

// build writes a PDF by hand. Objects are numbered from 1, and the first is the catalog.
func build(t *testing.T, name string, objects ...string) string {
	t.Helper()
	out, table := []byte("%PDF-1.7\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return tooltest.Write(t, name, fmt.Appendf(out, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n",
		len(objects)+1, table, len(out)))
}

func stream(entries, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

const helvetica = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"

func says(text string) string { return stream("", "BT /F 24 Tf 50 200 Td ("+text+") Tj ET") }

// book makes three pages that say <name>1, <name>2 and <name>3, with a bookmark
// for each of the last two, and links on the first to both, by name. The pages
// inherit one list of resources, whose image only the second draws.
func book(t *testing.T, name string) string {
	t.Helper()
	link := func(dest string) string {
		return "<</Type/Annot/Subtype/Link/Rect[0 0 9 9]/A<</S/GoTo/D(" + dest + ")>>>>"
	}
	return build(t, name+".pdf",
		"<</Type/Catalog/Pages 2 0 R/Outlines 9 0 R/Names<</Dests<</Names[(three)[5 0 R/Fit](two)[4 0 R/Fit]]>>>>>>",
		"<</Type/Pages/Count 3/Kids[3 0 R 4 0 R 5 0 R]/MediaBox[0 0 300 400]/Resources<<"+helvetica+"/XObject<</I 12 0 R>>>>>>",
		"<</Type/Page/Parent 2 0 R/Contents 6 0 R/Annots["+link("two")+link("three")+"]>>",
		"<</Type/Page/Parent 2 0 R/Contents[7 0 R 13 0 R]>>",
		"<</Type/Page/Parent 2 0 R/Contents 8 0 R>>",
		says(name+"1"), says(name+"2"), says(name+"3"),
		"<</First 10 0 R/Last 11 0 R/Count 2>>",
		"<</Title(Two)/Parent 9 0 R/Next 11 0 R/Dest(two)>>",
		"<</Title(Three)/Parent 9 0 R/Prev 10 0 R/Dest[5 0 R/Fit]>>",
		stream("/Subtype/Image/Width 3/Height 2/BitsPerComponent 8/ColorSpace/DeviceGray", "SECRET"),
		stream("", "q 30 0 0 20 0 0 cm /I Do Q"))
}

// blankPages makes white pages at each rotation, cropped away from the origin, whose
// content leaves the coordinates flipped and a state unclosed.
func blankPages(t *testing.T) string {
	t.Helper()
	page := func(degrees int) string {
		return "<</Type/Page/Parent 2 0 R/Contents 7 0 R/Rotate " + strconv.Itoa(degrees) + ">>"
	}
	return build(t, "blank.pdf", "<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Count 4/Kids[3 0 R 4 0 R 5 0 R 6 0 R]/MediaBox[0 0 600 600]/CropBox[100 50 400 450]/Resources<<>>>>",
		page(0), page(90), page(180), page(-90), stream("", "0.5 0 0 -0.5 0 600 cm q % Q\n1 g"))
}

func form(t *testing.T) string {
	t.Helper()
	widget := func(y int, entries string) string {
		return fmt.Sprintf("<</Type/Annot/Subtype/Widget/F 4/P 3 0 R/Rect[20 %d 200 %d]%s>>", y, y+40, entries)
	}
	return build(t, "form.pdf",
		"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R 5 0 R 6 0 R 9 0 R 10 0 R]/DA(/F 12 Tf 0 g)/DR<<"+helvetica+">>>>>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 400]/Resources<<>>/Annots[4 0 R 5 0 R 7 0 R 8 0 R 9 0 R 11 0 R]>>",
		widget(350, "/FT/Tx/T(Name)/MaxLen 20/MK<</BC[1 0 0]>>"),
		widget(300, "/FT/Btn/T(Agree)/AS/Off/AP<</N<</Ja 12 0 R>>>>"),
		"<</FT/Btn/Ff 32768/T(Size)/Kids[7 0 R 8 0 R]>>",
		widget(250, "/Parent 6 0 R/AS/Off/AP<</N<</S 12 0 R>>>>"), widget(200, "/Parent 6 0 R/AS/Off/AP<</N<</L 12 0 R>>>>"),
		widget(150, "/FT/Ch/Ff 131072/T(Country)/Opt[[(no)(Norway)][(es)(Spain)]]"),
		"<</T(more)/Kids[11 0 R]>>", widget(100, "/Parent 10 0 R/FT/Tx/Ff 4096/T(notes)"),
		stream("/Subtype/Form/BBox[0 0 1 1]", "0 0 1 1 re f"))
}

// run returns the path of a tool's first output, which qpdf must find sound.
func run(t *testing.T, o *op.Operation, with params, inputs ...string) string {
	t.Helper()
	all := params{"input": inputs}
	maps.Copy(all, with)
	path := tooltest.Run(t, o, all).Files[0].Path
	if o.ID != "pdf.encrypt" {
		program(t, "qpdf", "--check", path)
	}
	return path
}

// program runs an independent reader, which must have no complaint.
func program(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, name), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s %v: %v\n%s", name, args, err, &stderr)
	}
	return string(out)
}

// textOf returns a PDF's words, with | between pages.
func textOf(t *testing.T, path string, options ...string) string {
	t.Helper()
	pages := strings.Split(strings.TrimSuffix(program(t, "pdftotext", append(options, path, "-")...), "\f"), "\f")
	for i, text := range pages {
		pages[i] = strings.Join(strings.Fields(text), " ")
	}
	return strings.Join(pages, "|")
}

// structure is what qpdf sees of a PDF.
type structure struct {
	Pages    []struct{ Object string }
	Outlines []struct {
		Title string
		Page  int `json:"destpageposfrom1"`
	}
	Acroform struct {
		Fields []struct {
			Fullname string
			Value    any
		}
	}
}

func structureOf(t *testing.T, path string) (s structure) {
	t.Helper()
	if err := json.Unmarshal([]byte(program(t, "qpdf", "--json", path)), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// linksOf returns the pages that links lead to.
func linksOf(t *testing.T, path string) (pages []string) {
	t.Helper()
	plain := program(t, "qpdf", "--qdf", "--object-streams=disable", "--no-original-object-ids", path, "-")
	numbers := map[string]string{}
	for _, match := range regexp.MustCompile(`%% Page (\d+)\n(\d+) 0 obj`).FindAllStringSubmatch(plain, -1) {
		numbers[match[2]] = match[1]
	}
	for _, match := range regexp.MustCompile(`/D \[\s+(\d+) 0 R`).FindAllStringSubmatch(plain, -1) {
		pages = append(pages, numbers[match[1]])
	}
	return pages
}

func decodePNG(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func encodePNG(t *testing.T, img image.Image) string {
	t.Helper()
	var out bytes.Buffer
	if err := png.Encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return tooltest.Write(t, "picture.png", out.Bytes())
}

// shown renders a page at one pixel to the point.
func shown(t *testing.T, path string, number int) image.Image {
	t.Helper()
	n := strconv.Itoa(number)
	return decodePNG(t, []byte(program(t, "pdftoppm", "-png", "-r", "72", "-cropbox", "-f", n, "-l", n, path)))
}

// ink returns the bounds of what is not white.
func ink(img image.Image) (bounds image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if _, g, _, _ := img.At(x, y).RGBA(); g < 0xf000 {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

// want compares a value as it prints.
func want(t *testing.T, what string, got any, expected string) {
	t.Helper()
	if fmt.Sprint(got) != expected {
		t.Errorf("%s: got %v, want %s", what, got, expected)
	}
}

func contains(t *testing.T, what string, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("%s: got %v, want it to contain %s", what, got, part)
	}
}
