package image

import (
	"bytes"
	"image"
	"image/color"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/gen2brain/webp"
	"github.com/rwcarlsen/goexif/exif"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestCrop(t *testing.T) {
	in := []string{tooltest.Write(t, "a.jpg", cameraJPEG(t, 6))}
	result := tooltest.Run(t, cropTool(), params{"input": in, "x": 56, "y": 0, "width": 40, "height": 24})
	wantCard(t, look(t, result.Files[0]), 40, 24, [4]color.NRGBA{green, green, green, green})
	if e := tooltest.Fail(t, cropTool(), params{"input": in, "x": 57, "width": 40, "height": 24}, fault.InvalidInput); e.Param != "x" {
		t.Errorf("got %v", e)
	}
}

func TestRotate(t *testing.T) {
	in := []string{tooltest.Write(t, "a.jpg", cameraJPEG(t, 8))}
	rotate := func(p params) image.Image {
		p["input"], p["format"] = in, "png"
		return look(t, tooltest.Run(t, rotateTool(), p).Files[0])
	}
	wantCard(t, rotate(params{"degrees": 90}), 64, 96, [4]color.NRGBA{blue, red, white, green})
	wantCard(t, rotate(params{"degrees": -90}), 64, 96, [4]color.NRGBA{green, white, red, blue})
	wantCard(t, rotate(params{"flip": "horizontal"}), 96, 64, [4]color.NRGBA{green, red, white, blue})
	slanted := rotate(params{"degrees": 45})
	wantSize(t, slanted, 113, 113)
	wantPixel(t, slanted, 0, 0, color.NRGBA{}, 0)
	wantPixel(t, slanted, 48, 20, red, 24)
}

func TestCompress(t *testing.T) {
	photo, lossless := tooltest.Write(t, "a.jpg", jpegOf(t, grain())), tooltest.Write(t, "a.png", pngOf(t, grain()))
	onBothPaths(t, func(t *testing.T) {
		inputs := []string{photo, lossless}
		for round := range 2 {
			result := tooltest.Run(t, compressTool(), params{"input": inputs, "quality": 60 + 30*round})
			for i, info := range tooltest.Infos[Compressed](t, result) {
				file := result.Files[i]
				if file.Size != info.OutputBytes || file.Size > info.InputBytes || round == 0 && file.Size > info.InputBytes/2 {
					t.Errorf("round %d made %d bytes: %+v", round, file.Size, info)
				}
				wantPixel(t, look(t, file), 100, 100, color.NRGBA{120, 120, 110, 255}, 36)
				inputs[i] = file.Path
			}
		}
		if size := tooltest.Run(t, compressTool(), params{"input": []string{photo}, "target_bytes": 6000}).Files[0].Size; size > 6000 || size < 5400 {
			t.Errorf("made %d bytes for a target of 6000", size)
		}
		tooltest.Fail(t, compressTool(), params{"input": []string{photo}, "target_bytes": 50}, fault.Failed)
	})
}

// inked returns the bounds of what is not white.
func inked(img image.Image) (bounds image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y < 230 {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

func TestWatermark(t *testing.T) {
	in := []string{tooltest.Write(t, "a.png", withChunk(pngOf(t, solid(200, 400, white)), "eXIf", exifOf(6)))}
	stamp := func(p params) image.Image {
		p["input"] = in
		return look(t, tooltest.Run(t, watermarkTool(), p).Files[0])
	}
	if got := inked(stamp(params{"text": "Привет", "color": "black"})); !got.In(image.Rect(270, 150, 396, 196)) || got.Dx() < 105 {
		t.Errorf("the text covers %v, want the bottom right corner", got)
	}
	if got := inked(stamp(params{"text": "draft", "position": "tile", "degrees": -30, "scale": 0.2})); got.Dx() < 360 || got.Dy() < 170 {
		t.Errorf("the tiles cover only %v", got)
	}
	logo := stamp(params{"image": tooltest.Write(t, "logo.png", pngOf(t, solid(10, 10, blue))), "position": "top_left", "opacity": 0.5})
	if got := inked(logo); got != image.Rect(5, 5, 65, 65) {
		t.Errorf("the logo covers %v", got)
	}
	wantPixel(t, logo, 30, 30, color.NRGBA{127, 127, 255, 255}, 2)

	for param, p := range map[string]params{"text": {"text": "a\U0010fffd"}, "image": {"image": tooltest.Write(t, "logo.png", []byte("no"))}} {
		p["input"] = in
		if e := tooltest.Fail(t, watermarkTool(), p, fault.InvalidInput); e.Param != param {
			t.Errorf("got %v, want it to name %s", e, param)
		}
	}
	tooltest.Fail(t, watermarkTool(), params{"input": in, "text": "مسودة"}, fault.Unsupported)
}

func TestInfo(t *testing.T) {
	inputs := []string{tooltest.Write(t, "a.jpg", cameraJPEG(t, 6)), tooltest.Write(t, "b.gif", animation(t, 3))}
	type facts struct {
		Written
		Camera              string
		Latitude, Longitude float64
	}
	got := tooltest.Infos[facts](t, tooltest.Run(t, infoTool(), params{"input": inputs}))
	if want := []facts{{Written{"a.jpg", "jpg", 96, 64, 1}, secret, 48, 2}, {Written: Written{"b.gif", "gif", 24, 32, 3}}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	t.Run("through vips", func(t *testing.T) {
		avif := filepath.Join(t.TempDir(), "a.avif")
		if text, err := exec.Command(testenv.Program(t, "vips"), "copy", tooltest.Write(t, "a.jpg", cameraJPEG(t, 1)), avif).CombinedOutput(); err != nil {
			testenv.Missing(t, "vips cannot write AVIF: %s", text)
		}
		got := tooltest.Infos[facts](t, tooltest.Run(t, infoTool(), params{"input": []string{avif}}))[0]
		if want := (facts{Written{"a.avif", "avif", 96, 64, 1}, secret, 48, 2}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestStripKeepsOnlyThePicture(t *testing.T) {
	var still bytes.Buffer
	must(t, webp.Encode(&still, turned(6)))
	moving := animation(t, 3)
	originals := map[string][]byte{
		"a.jpg": append(withSegment(cameraJPEG(t, 6), 0xfe, []byte(secret)), secret...),
		"a.png": withChunk(withChunk(pngOf(t, turned(6)), "tEXt", []byte("Author\x00"+secret)), "eXIf", exifOf(6)),
		"a.webp": joinWebP([]part{
			webpChunk("VP8X", []byte{webpExif | webpXMP, 0, 0, 0}, uint24(63), uint24(95)), {data: still.Bytes()[12:]},
			webpChunk("EXIF", exifOf(6)), webpChunk("XMP ", []byte(secret)),
		}),
		"a.gif": slices.Concat(moving[:len(moving)-1], []byte("\x21\xfe\x07"+secret+"\x00\x3b")),
	}
	for name, original := range originals {
		t.Run(name, func(t *testing.T) {
			in := tooltest.Write(t, name, original)
			file := tooltest.Run(t, stripTool(), params{"input": []string{in}}).Files[0]
			data := tooltest.Read(t, file.Path)
			if bytes.Contains(data, []byte(secret)) {
				t.Error("metadata is left")
			}
			if tags, err := exif.Decode(bytes.NewReader(data)); err == nil {
				if _, _, err := tags.LatLong(); err == nil {
					t.Error("the position is left")
				}
			}
			before := file
			if before.Path = in; !reflect.DeepEqual(look(t, before), look(t, file)) {
				t.Error("the pixels changed")
			}
			if name != "a.gif" {
				onBothPaths(t, func(t *testing.T) {
					shown := tooltest.Run(t, convertTool(), params{"input": []string{file.Path}, "format": "png"})
					wantCard(t, look(t, shown.Files[0]), 96, 64, corners)
				})
			}
		})
	}
	t.Run("profile", func(t *testing.T) {
		in := viaVips(t, solid(8, 8, red), "p3.png", "icc_transform", "IN", "OUT", "p3", "--input-profile", "srgb")
		stripped := tooltest.Run(t, stripTool(), params{"input": []string{in}}).Files[0]
		shown := tooltest.Run(t, convertTool(), params{"input": []string{stripped.Path}, "format": "png"})
		wantPixel(t, look(t, shown.Files[0]), 0, 0, red, 6)
	})
}

func TestFewColorsAreKeptExactly(t *testing.T) {
	img := card(4, 4, [4]color.NRGBA{{1, 2, 3, 255}, {1, 2, 4, 255}, {}, {255, 255, 255, 9}})
	reduced := quantize(img, 4)
	for i := range 16 {
		wantPixel(t, reduced, i%4, i/4, img.NRGBAAt(i%4, i/4), 0)
	}
}

func FuzzStrip(f *testing.F) {
	f.Add(cameraJPEG(f, 6))
	f.Add(pngOf(f, solid(2, 2, red)))
	f.Add(animation(f, 2))
	f.Add(joinWebP([]part{webpChunk("VP8X", make([]byte, 10)), webpChunk("EXIF", []byte{1})}))
	strippers := map[format]func([]part, []byte) []byte{
		formatJPEG: stripJPEG, formatPNG: stripPNG, formatWebP: stripWebP,
		formatGIF: func(parts []part, _ []byte) []byte { return stripGIF(parts) },
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for format, split := range splitters {
			if parts, err := split(slices.Clone(data)); err == nil {
				if _, err := split(strippers[format](parts, []byte("MM"))); err != nil {
					t.Errorf("a stripped %s cannot be read: %v", format, err)
				}
			}
		}
	})
}
