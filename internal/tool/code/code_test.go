package code

import (
	"image"
	"image/color"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boombuler/barcode"
	"github.com/boombuler/barcode/aztec"
	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

type params = tooltest.Params

func made(t *testing.T, kind, text string) string {
	return tooltest.Run(t, Tools()[0], params{"type": kind, "text": text}).Files[0].Path
}

func scanned(t *testing.T, path string) string {
	return strings.TrimSpace(tooltest.Run(t, Tools()[1], params{"input": []string{path}}).Text)
}

func TestEachTypeIsReadBack(t *testing.T) {
	for kind, text := range map[string]string{
		"qr": "https://example.com/ü?a=東京", "data_matrix": "Lot 42", "code128": "INV-0042", "code39": "ABC-1", "ean13": "4006381333931", "ean8": "96385074",
	} {
		t.Run(kind, func(t *testing.T) {
			path := made(t, kind, text)
			if got := scanned(t, path); got != text {
				t.Errorf("read %q, want %q", got, text)
			}
			if kind == "data_matrix" { // which ZBar does not know
				return
			}
			args := []string{"-q", "--raw", "--oneshot", "-Sbinary", path}
			if got, _ := exec.CommandContext(t.Context(), testenv.Program(t, "zbarimg"), args...).Output(); strings.TrimSpace(string(got)) != text {
				t.Errorf("ZBar reads %q, want %q", got, text)
			}
		})
	}
	tooltest.Fail(t, Tools()[0], params{"type": "ean13", "text": "4006381333932"}, fault.InvalidInput)
}

func TestReadFromATiltedPhoto(t *testing.T) {
	photo := filepath.Join(t.TempDir(), "photo.jpg")
	tilt := exec.CommandContext(t.Context(), testenv.Program(t, "vips"), "rotate", made(t, "qr", "tilted"), photo+"[Q=40]", "17", "--background", "180")
	if out, err := tilt.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if got := scanned(t, photo); got != "tilted" {
		t.Errorf("read %q", got)
	}
}

func TestEveryCodeOnAPage(t *testing.T) {
	page := imaging.New(2400, 2800, color.White)
	paste := func(picture image.Image, err error) func(x, y int) {
		if err != nil {
			t.Fatal(err)
		}
		return func(x, y int) { page = imaging.Paste(page, picture, image.Pt(x, y)) }
	}
	paste(imaging.Open(made(t, "data_matrix", "corner")))(1800, 60)
	for i, text := range []string{"left", "middle", "right"} {
		paste(imaging.Open(made(t, "code128", text)))(100+800*i, 900)
	}
	ticket, err := aztec.Encode([]byte("ticket"), 33, 0)
	if err != nil {
		t.Fatal(err)
	}
	paste(barcode.Scale(ticket, 300, 300))(150, 2300)
	path := filepath.Join(t.TempDir(), "page.png")
	if err := imaging.Save(page, path); err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(strings.FieldsSeq(scanned(t, path))); strings.Join(got, " ") != "corner left middle right ticket" {
		t.Errorf("read %q", got)
	}
}

func TestLightOnDark(t *testing.T) {
	path := made(t, "qr", "dark mode")
	picture, err := imaging.Open(path)
	if err == nil {
		err = imaging.Save(imaging.Invert(picture), path)
	}
	if got := scanned(t, path); err != nil || got != "dark mode" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestOneLineOfPixelsIsNoBarcode(t *testing.T) {
	bars, err := imaging.Open(made(t, "ean13", "4006381333931"))
	if err != nil {
		t.Fatal(err)
	}
	size := bars.Bounds().Size()
	line := imaging.PasteCenter(imaging.New(size.X, size.Y, color.White), imaging.CropCenter(bars, size.X, 4))
	if codes := codesIn(line, 0); codes != nil {
		t.Errorf("a line reads as %v", codes)
	}
	for turns, turned := range []image.Image{bars, imaging.Rotate90(bars), imaging.Rotate180(bars), imaging.Rotate270(bars), imaging.Rotate(bars, 10, color.White)} {
		if codes := codesIn(turned, 0); len(codes) != 1 {
			t.Errorf("turn %d reads as %v", turns, codes)
		}
	}
}

func TestAScanOfTextHasNoCode(t *testing.T) {
	if got := scanned(t, testenv.Sample(t, "ocr/phototest.tif")); got != "" {
		t.Errorf("read %q", got)
	}
}
