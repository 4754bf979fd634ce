package ocr

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/model"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

// printed makes a PNG with black lines of text on the background.
func printed(t *testing.T, background image.Image, lines ...string) string {
	t.Helper()
	parsed, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 40, DPI: 72})
	img := image.NewNRGBA(image.Rect(0, 0, 500, 100*len(lines)))
	draw.Draw(img, img.Rect, background, image.Point{}, draw.Src)
	for i, line := range lines {
		(&font.Drawer{Dst: img, Src: image.Black, Face: face, Dot: fixed.P(20, 60+100*i)}).DrawString(line)
	}
	var out bytes.Buffer
	if err := png.Encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return tooltest.Write(t, "note.png", out.Bytes())
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestDeclarations(t *testing.T) { tooltest.Declarations(t, Tools()) }

func TestBadFiles(t *testing.T) {
	tooltest.BadFiles(t, imageTool(), printed(t, image.White, "Total due"), nil)
}

func TestTextOnATransparentImage(t *testing.T) {
	result := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{printed(t, image.Transparent, "Total due 48")}})
	if file := result.Files[0]; result.Text != "Total due 48" || file.Name != "note.txt" || string(tooltest.Read(t, file.Path)) != "Total due 48\n" {
		t.Errorf("got %q in %s", result.Text, file.Name)
	}
}

func TestASidewaysPhotoIsReadUpright(t *testing.T) {
	upright, _ := png.Decode(bytes.NewReader(tooltest.Read(t, printed(t, image.White, "Total due 48"))))
	var stored bytes.Buffer
	if err := jpeg.Encode(&stored, imaging.Rotate90(upright), nil); err != nil {
		t.Fatal(err)
	}
	const orientation6 = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	photo := tooltest.Write(t, "a.jpg", slices.Insert(stored.Bytes(), 2, []byte(orientation6)...))
	// As one line, Tesseract does not turn the text by itself.
	if got := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{photo}, "layout": "line"}).Text; got != "Total due 48" {
		t.Errorf("got %q", got)
	}
}

func TestEveryPageOfATIFF(t *testing.T) {
	fax := filepath.Join(t.TempDir(), "fax.tif")
	strip := printed(t, image.White, "First page", "Second page", "Third page")
	if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "vips"), "tiffsave", strip, fax, "--page-height", "100").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if text := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{fax}}).Text; words(text) != "First page Second page Third page" {
		t.Errorf("got %q", text)
	}
}

func TestLanguages(t *testing.T) {
	program := testenv.Program(t, engine.Tesseract.Name)
	installed := model.Store{Program: program}.Installed()
	input := []string{printed(t, image.White, "Total due")}
	if installed["tel"].Path == "" {
		e := tooltest.Fail(t, imageTool(), tooltest.Params{"input": input, "language": "eng+tel"}, fault.MissingModel)
		if !strings.Contains(e.Message, "bureau models download tel") {
			t.Errorf("got %q", e.Message)
		}
	}
	for language, hint := range map[string]string{"de": `"deu"`, "German": `"deu"`, "zh-CN": `"chi_sim"`, "../eng": "neither", "eng+": "neither"} {
		_, err := tooltest.Try(t, imageTool(), tooltest.Params{"input": input, "language": language})
		if !errors.Is(err, fault.InvalidInput) || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: got %v", language, err)
		}
	}
	// A model in Bureau's folder works alone, and beside one of the system's.
	own := tooltest.Write(t, "own.traineddata", tooltest.Read(t, installed["eng"].Path))
	runner := tooltest.Runner{Sandbox: sandbox.Sandbox{Models: filepath.Dir(own)}}
	for _, language := range []string{"own", "own+eng"} {
		if text := runner.Run(t, imageTool(), tooltest.Params{"input": input, "language": language}).Text; text != "Total due" {
			t.Errorf("%s: got %q", language, text)
		}
	}
}

func TestSample(t *testing.T) {
	text := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{testenv.Sample(t, "ocr/phototest.tif")}}).Text
	if gold := tooltest.Read(t, testenv.Sample(t, "ocr/phototest.gold.txt")); words(text) != words(string(gold)) {
		t.Errorf("got %q", text)
	}
}

func TestScansAreTurnedAndStraightened(t *testing.T) {
	lines := []string{"The invoice for March is", "payable within 45 days", "of the day of delivery."}
	upright, _ := png.Decode(bytes.NewReader(tooltest.Read(t, printed(t, image.White, lines...))))
	for _, degrees := range []float64{90, 180, 270, 6, -12, 184, 85} {
		var scan bytes.Buffer
		_ = png.Encode(&scan, imaging.Rotate(upright, degrees, color.White))
		result := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{tooltest.Write(t, "a.png", scan.Bytes())}})
		if words(result.Text) != strings.Join(lines, " ") || len(result.Warnings) > 0 {
			t.Errorf("%g degrees: got %q, with warnings %q", degrees, result.Text, result.Warnings)
		}
	}
}

func TestGibberishIsNoPlainSuccess(t *testing.T) {
	result := tooltest.Run(t, imageTool(), tooltest.Params{"input": []string{printed(t, image.White, "Щедрый жилец любил", "дождь и шумный юг")}})
	if !strings.Contains(strings.Join(result.Warnings, " "), "low confidence") {
		t.Errorf("got %q, with warnings %q and %s", result.Text, result.Warnings, result.Info)
	}
}
