package image

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gen2brain/webp"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) {
	tooltest.Main(m, func() []*op.Operation { return append(Tools(), plainTool()) })
}

type params = tooltest.Params

var (
	red   = color.NRGBA{255, 0, 0, 255}
	green = color.NRGBA{0, 255, 0, 255}
	blue  = color.NRGBA{0, 0, 255, 255}
	white = color.NRGBA{255, 255, 255, 255}
	black = color.NRGBA{0, 0, 0, 255}

	// corners are the colors of the test card's quarters, in reading order.
	corners = [4]color.NRGBA{red, green, blue, white}
)

// onBothPaths runs a test with the built-in code and with vips.
func onBothPaths(t *testing.T, test func(*testing.T)) {
	t.Run("built in", func(t *testing.T) { tooltest.Hide(t, Engines()...); test(t) })
	t.Run("vips", func(t *testing.T) { tooltest.Need(t, Engines()...); test(t) })
}

func card(width, height int, quarters [4]color.NRGBA) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, quarters[2*(2*y/height)+2*x/width])
		}
	}
	return img
}

func solid(width, height int, c color.NRGBA) *image.NRGBA {
	return card(width, height, [4]color.NRGBA{c, c, c, c})
}

// grain is a gradient with noise, which compresses as a photo does.
func grain() *image.NRGBA {
	random := rand.New(rand.NewPCG(1, 2))
	img := image.NewNRGBA(image.Rect(0, 0, 200, 150))
	for y := range 150 {
		for x := range 200 {
			n := random.IntN(40)
			img.SetNRGBA(x, y, color.NRGBA{uint8(x + n), uint8(y + n), uint8(100 + random.IntN(20)), 255})
		}
	}
	return img
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pngOf(t testing.TB, img image.Image) []byte {
	var out bytes.Buffer
	must(t, png.Encode(&out, img))
	return out.Bytes()
}

func jpegOf(t testing.TB, img image.Image) []byte {
	var out bytes.Buffer
	must(t, jpeg.Encode(&out, img, &jpeg.Options{Quality: 98}))
	return out.Bytes()
}

// animation moves a red square over blue, in frames that are only patches.
func animation(t testing.TB, frames int) []byte {
	g := gif.GIF{LoopCount: 2}
	for i := range frames {
		area, c := image.Rect(8*i, 0, 8*i+8, 8), red
		if i == 0 {
			area, c = image.Rect(0, 0, 8*frames, 32), blue
		}
		patch := image.NewPaletted(area, palette.WebSafe)
		draw.Draw(patch, area, image.NewUniform(c), image.Point{}, draw.Src)
		g.Image, g.Delay = append(g.Image, patch), append(g.Delay, 7)
	}
	var out bytes.Buffer
	must(t, gif.EncodeAll(&out, &g))
	return out.Bytes()
}

// exifOf has an orientation, a camera and a position of 48°N 2°E.
func exifOf(orientation int) []byte {
	out := []byte("MM\x00\x2a\x00\x00\x00\x08")
	directory := func(entries ...[4]uint32) {
		out = binary.BigEndian.AppendUint16(out, uint16(len(entries)))
		for _, e := range entries {
			out, _ = binary.Append(out, binary.BigEndian, []uint32{e[0]<<16 | e[1], e[2], e[3]})
		}
		out = append(out, 0, 0, 0, 0)
	}
	const text, short, long, rational = 2, 3, 4, 5
	directory([4]uint32{0x110, text, 8, 152}, [4]uint32{0x112, short, 1, uint32(orientation) << 16}, [4]uint32{0x8825, long, 1, 50})
	directory([4]uint32{1, text, 2, 'N' << 24}, [4]uint32{2, rational, 3, 104}, [4]uint32{3, text, 2, 'E' << 24}, [4]uint32{4, rational, 3, 128})
	out, _ = binary.Append(out, binary.BigEndian, []uint32{48, 1, 0, 1, 0, 1, 2, 1, 0, 1, 0, 1})
	return append(out, secret+"\x00"...)
}

// secret marks metadata that must not survive.
const secret = "Leica M"

func withSegment(file []byte, marker byte, content []byte) []byte {
	return slices.Concat(file[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(2+len(content))), content, file[2:])
}

func pngChunk(kind string, content []byte) []byte {
	body := append([]byte(kind), content...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), body...), crc32.ChecksumIEEE(body))
}

func withChunk(file []byte, kind string, content []byte) []byte {
	const afterHeader = 33
	return slices.Concat(file[:afterHeader], pngChunk(kind, content), file[afterHeader:])
}

// turned returns the 96×64 card as a camera would store it under an orientation.
func turned(orientation int) image.Image {
	var stored [4]color.NRGBA
	for i, shown := range [][4]int{
		1: {0, 1, 2, 3}, 2: {1, 0, 3, 2}, 3: {3, 2, 1, 0}, 4: {2, 3, 0, 1},
		5: {0, 2, 1, 3}, 6: {1, 3, 0, 2}, 7: {3, 1, 2, 0}, 8: {2, 0, 3, 1},
	}[orientation] {
		stored[i] = corners[shown]
	}
	if orientation >= 5 {
		return card(64, 96, stored)
	}
	return card(96, 64, stored)
}

func cameraJPEG(t testing.TB, orientation int) []byte {
	return withSegment(jpegOf(t, turned(orientation)), 0xe1, append([]byte("Exif\x00\x00"), exifOf(orientation)...))
}

// viaVips makes a fixture that Go cannot write: args has IN and OUT in it.
func viaVips(t *testing.T, img image.Image, name string, args ...string) string {
	out := filepath.Join(t.TempDir(), name)
	args[slices.Index(args, "IN")], args[slices.Index(args, "OUT")] = tooltest.Write(t, "in.png", pngOf(t, img)), out
	if text, err := exec.Command(testenv.Program(t, "vips"), args...).CombinedOutput(); err != nil {
		testenv.Missing(t, "vips cannot make %s: %s", name, text)
	}
	return out
}

// look decodes an output's first frame, ignoring any metadata.
func look(t *testing.T, file op.FileInfo) image.Image {
	t.Helper()
	data := bytes.NewReader(tooltest.Read(t, file.Path))
	if file.MIME == "image/webp" {
		all, err := webp.DecodeAll(data)
		must(t, err)
		return all.Image[0]
	}
	img, _, err := image.Decode(data)
	must(t, err)
	return img
}

func wantSize(t *testing.T, img image.Image, width, height int) {
	t.Helper()
	if got := img.Bounds().Size(); got != image.Pt(width, height) {
		t.Fatalf("size %v, want %d×%d", got, width, height)
	}
}

func wantPixel(t *testing.T, img image.Image, x, y int, want color.NRGBA, tolerance int) {
	t.Helper()
	got := color.NRGBAModel.Convert(img.At(x, y)).(color.NRGBA)
	far := func(a, b uint8) bool { return int(max(a, b)-min(a, b)) > tolerance }
	if far(got.A, want.A) || want.A > 0 && (far(got.R, want.R) || far(got.G, want.G) || far(got.B, want.B)) {
		t.Errorf("pixel %d,%d is %v, want %v", x, y, got, want)
	}
}

func wantCard(t *testing.T, img image.Image, width, height int, quarters [4]color.NRGBA) {
	t.Helper()
	wantSize(t, img, width, height)
	for i, want := range quarters {
		wantPixel(t, img, width/8+i%2*width*3/4, height/8+i/2*height*3/4, want, 24)
	}
}
