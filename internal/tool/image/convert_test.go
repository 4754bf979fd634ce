package image

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"testing"
	"time"

	"github.com/gen2brain/webp"
	"golang.org/x/image/tiff"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func plainTool() *op.Operation {
	return op.Tool(op.Spec{ID: "test.plain"}, func(ctx context.Context, r *tool.Run, in Images) (tool.Infos[int], error) {
		return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (int, error) {
			plain, err := Plain(ctx, r, file)
			if err != nil {
				return 0, err
			}
			return len(plain), r.Keep(plain[0].Path, file.Name)
		})
	}).MayUse(Engines()...)
}

func TestDeclarations(t *testing.T) { tooltest.Declarations(t, Tools()) }

func TestEveryFormatIsWrittenAndRead(t *testing.T) {
	in := tooltest.Write(t, "card.png", pngOf(t, card(96, 64, corners)))
	onBothPaths(t, func(t *testing.T) {
		var made []string
		for ext, mime := range map[string]string{"jpeg": "image/jpeg", "png": "image/png", "webp": "image/webp", "gif": "image/gif", "tif": "image/tiff"} {
			file := tooltest.Run(t, convertTool(), params{"input": []string{in}, "format": ext}).Files[0]
			if file.Name != "card."+ext || file.MIME != mime {
				t.Errorf("got %s of type %s for %s", file.Name, file.MIME, ext)
			}
			wantCard(t, look(t, file), 96, 64, corners)
			made = append(made, file.Path)
		}
		for _, file := range tooltest.Run(t, resizeTool(), params{"input": made, "width": 48, "format": "png"}).Files {
			wantCard(t, look(t, file), 48, 32, corners)
		}
	})
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	var inputs []string
	for orientation := 1; orientation <= 8; orientation++ {
		inputs = append(inputs, tooltest.Write(t, "a.jpg", cameraJPEG(t, orientation)))
	}
	var scan bytes.Buffer
	must(t, tiff.Encode(&scan, turned(1), nil))
	inputs = append(inputs, tooltest.Write(t, "a.tif", scan.Bytes()))
	inputs = append(inputs, tooltest.Write(t, "a.png", withChunk(pngOf(t, turned(6)), "eXIf", exifOf(6))))
	onBothPaths(t, func(t *testing.T) {
		for _, c := range []struct {
			tool          *op.Operation
			params        params
			width, height int
		}{
			{convertTool(), params{"format": "png"}, 96, 64},
			{resizeTool(), params{"width": 48}, 48, 32},
			{resizeTool(), params{"width": 40, "height": 56, "fit": "cover"}, 40, 56},
			{cropTool(), params{"width": 80, "height": 48}, 80, 48},
			{plainTool(), params{}, 96, 64},
		} {
			c.params["input"] = inputs
			for _, file := range tooltest.Run(t, c.tool, c.params).Files {
				wantCard(t, look(t, file), c.width, c.height, corners)
				if bytes.Contains(tooltest.Read(t, file.Path), []byte(secret)) {
					t.Errorf("%s kept the metadata of %s", c.tool.ID, file.Name)
				}
			}
		}
	})
}

func TestResizeSizes(t *testing.T) {
	for _, c := range []struct {
		in   resizeInput
		want image.Point
	}{
		{resizeInput{Height: 100, Fit: "cover"}, image.Pt(200, 100)},
		{resizeInput{Width: 100, Height: 100, Fit: "contain"}, image.Pt(100, 50)},
		{resizeInput{Width: 100, Height: 100, Fit: "stretch"}, image.Pt(100, 100)},
		{resizeInput{Width: 800, Fit: "contain"}, image.Pt(800, 400)},
		{resizeInput{Width: 800, Fit: "contain", ShrinkOnly: true}, image.Pt(400, 200)},
		{resizeInput{Width: 800, Height: 800, Fit: "cover", ShrinkOnly: true}, image.Pt(200, 200)},
		{resizeInput{Width: 1, Fit: "contain"}, image.Pt(1, 1)},
	} {
		if got := c.in.edit(image.Pt(400, 200)).size; got != c.want {
			t.Errorf("%+v gives %v, want %v", c.in, got, c.want)
		}
	}
}

func TestColorsSurvive(t *testing.T) {
	orange := color.NRGBA{230, 120, 40, 255}
	for name, c := range map[string]struct {
		make      []string
		want      color.NRGBA
		tolerance int
	}{
		"p3.png":   {[]string{"icc_transform", "IN", "OUT", "p3", "--input-profile", "srgb"}, red, 6},
		"p3.jpg":   {[]string{"icc_transform", "IN", "OUT", "p3", "--input-profile", "srgb"}, red, 8},
		"p3.webp":  {[]string{"icc_transform", "IN", "OUT", "p3", "--input-profile", "srgb"}, red, 12},
		"cmyk.jpg": {[]string{"icc_transform", "IN", "OUT", "cmyk", "--input-profile", "srgb"}, orange, 30},
		"deep.png": {[]string{"colourspace", "IN", "OUT", "rgb16"}, orange, 1}, //nolint:misspell // vips's spelling
	} {
		t.Run(name, func(t *testing.T) {
			in := viaVips(t, solid(32, 32, c.want), name, c.make...)
			onBothPaths(t, func(t *testing.T) {
				result := tooltest.Run(t, resizeTool(), params{"input": []string{in}, "width": 16, "format": "png"})
				wantPixel(t, look(t, result.Files[0]), 0, 0, c.want, c.tolerance)
			})
		})
	}
}

func TestColorsOutsideSRGBAreClipped(t *testing.T) {
	in := viaVips(t, solid(8, 8, red), "vivid.png", "pngsave", "IN", "OUT", "--profile", "p3")
	onBothPaths(t, func(t *testing.T) {
		wantPixel(t, look(t, tooltest.Run(t, convertTool(), params{"input": []string{in}, "format": "png"}).Files[0]), 0, 0, red, 3)
	})
}

func TestTransparency(t *testing.T) {
	half := color.NRGBA{255, 0, 0, 128}
	quarters := [4]color.NRGBA{{}, green, half, black}
	in := []string{tooltest.Write(t, "a.png", pngOf(t, card(64, 64, quarters)))}
	onBothPaths(t, func(t *testing.T) {
		convert := func(in []string, format, background string) op.FileInfo {
			return tooltest.Run(t, convertTool(), params{"input": in, "format": format, "background": background}).Files[0]
		}
		onWhite := [4]color.NRGBA{white, green, {255, 127, 127, 255}, black}
		wantCard(t, look(t, convert(in, "jpg", "white")), 64, 64, onWhite)
		wantCard(t, look(t, tooltest.Run(t, plainTool(), params{"input": in}).Files[0]), 64, 64, onWhite)
		wantCard(t, look(t, convert(in, "jpg", "#00f")), 64, 64, [4]color.NRGBA{blue, green, {128, 0, 127, 255}, black})
		wantCard(t, look(t, convert([]string{convert(in, "webp", "white").Path}, "png", "white")), 64, 64, quarters)
		wantPixel(t, look(t, convert(in, "gif", "white")), 8, 8, color.NRGBA{}, 0)
	})
	t.Run("gray", func(t *testing.T) {
		in := viaVips(t, solid(16, 16, color.NRGBA{}), "gray.png", "colourspace", "IN", "OUT", "b-w") //nolint:misspell // vips's spelling
		onBothPaths(t, func(t *testing.T) {
			for name, want := range map[string]color.NRGBA{"white": white, "red": red} {
				result := tooltest.Run(t, convertTool(), params{"input": []string{in}, "format": "jpg", "background": name})
				wantPixel(t, look(t, result.Files[0]), 8, 8, want, 8)
			}
		})
	})
}

func TestAnimations(t *testing.T) {
	in := []string{tooltest.Write(t, "a.gif", animation(t, 6))}
	onBothPaths(t, func(t *testing.T) {
		asWebP := tooltest.Run(t, convertTool(), params{"input": in, "format": "webp", "quality": 100}).Files[0]
		all, err := webp.DecodeAll(bytes.NewReader(tooltest.Read(t, asWebP.Path)))
		must(t, err)
		if len(all.Image) != 6 || all.Delay[3] != 70 {
			t.Fatalf("the WebP has frames of %v ms", all.Delay)
		}
		wantPixel(t, all.Image[5], 12, 4, red, 4)
		wantPixel(t, all.Image[5], 12, 20, blue, 4)

		for _, file := range tooltest.Run(t, resizeTool(), params{"input": append(in, asWebP.Path), "width": 24, "format": "gif"}).Files {
			g, err := gif.DecodeAll(bytes.NewReader(tooltest.Read(t, file.Path)))
			must(t, err)
			if len(g.Image) != 6 || g.Delay[3] != 7 || g.LoopCount < 1 || g.Config.Width != 24 || g.Config.Height != 16 {
				t.Errorf("%s has delays %v, %d loops and %+v", file.Name, g.Delay, g.LoopCount, g.Config)
			}
		}

		result := tooltest.Run(t, convertTool(), params{"input": in, "format": "jpg"})
		wantSize(t, look(t, result.Files[0]), 48, 32)
		if len(result.Warnings) != 1 {
			t.Errorf("warnings %q, want one about the lost frames", result.Warnings)
		}
	})
}

func TestFormatsThatNeedVips(t *testing.T) {
	svg := tooltest.Write(t, "a.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><rect width="30" height="20" fill="red"/></svg>`))
	in := []string{tooltest.Write(t, "card.png", pngOf(t, card(96, 64, corners)))}
	t.Run("without", func(t *testing.T) {
		tooltest.Hide(t, Engines()...)
		heic := tooltest.Write(t, "a.heic", []byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic"))
		for _, p := range []params{{"input": []string{heic}, "format": "jpg"}, {"input": []string{svg}, "format": "png"}, {"input": in, "format": "avif"}} {
			if e := tooltest.Fail(t, convertTool(), p, fault.MissingDependency); e.Dependency != "vips" || e.Hint == "" {
				t.Errorf("got %+v", e)
			}
		}
	})
	t.Run("with", func(t *testing.T) {
		tooltest.Need(t, Engines()...)
		for _, format := range []string{"heic", "avif"} {
			made, err := tooltest.Try(t, convertTool(), params{"input": in, "format": format})
			if errors.Is(err, fault.Unsupported) {
				t.Log(err)
				continue
			}
			must(t, err)
			cropped := tooltest.Run(t, cropTool(), params{"input": []string{made.Files[0].Path}, "width": 80, "height": 48, "format": "png"})
			wantCard(t, look(t, cropped.Files[0]), 80, 48, corners)
			tooltest.BadFiles(t, convertTool(), made.Files[0].Path, params{"format": "png"})
		}
		drawn := tooltest.Run(t, resizeTool(), params{"input": []string{svg}, "width": 300})
		wantCard(t, look(t, drawn.Files[0]), 300, 200, [4]color.NRGBA{red, red, red, red})
	})
}

func TestTIFFThatOnlyVipsReads(t *testing.T) {
	orange := color.NRGBA{230, 120, 40, 255}
	in := []string{viaVips(t, solid(32, 32, orange), "cmyk.tif", "icc_transform", "IN", "OUT", "cmyk", "--input-profile", "srgb")}
	wantPixel(t, look(t, tooltest.Run(t, rotateTool(), params{"input": in, "degrees": 90, "format": "png"}).Files[0]), 0, 0, orange, 30)
	tooltest.Hide(t, Engines()...)
	tooltest.Fail(t, rotateTool(), params{"input": in}, fault.MissingDependency)
}

func TestAnimatedPNGStaysOne(t *testing.T) {
	var file bytes.Buffer
	moving := picture{frames: []image.Image{solid(16, 16, red), solid(16, 16, blue)}, delays: []time.Duration{time.Second, time.Second}}
	must(t, moving.encodeAPNG(&file))
	in := []string{tooltest.Write(t, "a.png", file.Bytes())}
	onBothPaths(t, func(t *testing.T) {
		small := tooltest.Run(t, resizeTool(), params{"input": in, "width": 8}).Files[0]
		asGIF := tooltest.Run(t, convertTool(), params{"input": []string{small.Path}, "format": "gif"}).Files[0]
		g, err := gif.DecodeAll(bytes.NewReader(tooltest.Read(t, asGIF.Path)))
		if err != nil || !slices.Equal(g.Delay, []int{100, 100}) {
			t.Fatal(g, err)
		}
		wantCard(t, g.Image[1], 8, 8, [4]color.NRGBA{blue, blue, blue, blue})
	})
}

func TestNamesComeBack(t *testing.T) {
	var inputs []string
	for _, name := range []string{"-a.png", "rec 13:19.png", "50%[1].png", "Résumé.PNG", "same.png", "Same.gif", "no extension"} {
		inputs = append(inputs, tooltest.Write(t, name, pngOf(t, card(32, 32, corners))))
	}
	onBothPaths(t, func(t *testing.T) {
		var names []string
		for _, file := range tooltest.Run(t, convertTool(), params{"input": inputs, "format": "jpg"}).Files {
			wantCard(t, look(t, file), 32, 32, corners)
			names = append(names, file.Name)
		}
		if want := []string{"-a.jpg", "rec 13:19.jpg", "50%[1].jpg", "Résumé.jpg", "same.jpg", "Same-2.jpg", "no extension.jpg"}; !slices.Equal(names, want) {
			t.Errorf("got %q, want %q", names, want)
		}
	})
}

func TestRefusals(t *testing.T) {
	small := pngOf(t, solid(4, 4, red))
	bomb := slices.Concat(small[:8], pngChunk("IHDR", []byte{0, 1, 0x86, 0xa0, 0, 1, 0x86, 0xa0, 8, 2, 0, 0, 0}), small[33:])
	photo, lossless := jpegOf(t, grain()), pngOf(t, grain())
	onBothPaths(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			data   []byte
			params params
			code   fault.Code
			param  string
		}{
			"100,000 pixels a side": {bomb, params{"width": 10}, fault.LimitExceeded, ""},
			"a huge result":         {small, params{"width": 60000}, fault.LimitExceeded, ""},
			"too wide for WebP":     {small, params{"width": 17000, "height": 1, "fit": "stretch", "format": "webp"}, fault.LimitExceeded, ""},
			"no size":               {small, params{}, fault.InvalidInput, "width"},
			"quality":               {small, params{"quality": 101}, fault.InvalidInput, "quality"},
			"color":                 {small, params{"width": 1, "background": "reddish"}, fault.InvalidInput, "background"},
			"text":                  {[]byte("hello"), params{"width": 1}, fault.InvalidInput, "input"},
			"half a JPEG":           {photo[:len(photo)/2], params{"width": 50}, fault.InvalidInput, "input"},
			"half a PNG":            {lossless[:len(lossless)/2], params{"width": 50}, fault.InvalidInput, "input"},
		} {
			t.Run(name, func(t *testing.T) {
				c.params["input"] = []string{tooltest.Write(t, "a.png", c.data)}
				if e := tooltest.Fail(t, resizeTool(), c.params, c.code); e.Param != c.param {
					t.Errorf("got %v, want it to name %q", e, c.param)
				}
			})
		}
	})
}

func TestBadFiles(t *testing.T) {
	needs := map[string]params{
		"image.convert": {"format": "png"}, "image.resize": {"width": 9}, "image.crop": {"width": 9, "height": 9}, "image.watermark": {"text": "a"},
	}
	onBothPaths(t, func(t *testing.T) {
		for _, o := range Tools() {
			tooltest.BadFiles(t, o, tooltest.Write(t, "a.jpg", jpegOf(t, grain())), needs[o.ID])
		}
		tooltest.BadFiles(t, convertTool(), tooltest.Write(t, "a.gif", animation(t, 4)), needs["image.convert"])
	})
}

func TestSamples(t *testing.T) {
	sample := func(name string) []string { return []string{testenv.Sample(t, "image/"+name)} }
	turned, p3, squares, heic := sample("Landscape_6.jpg"), sample("p3.png"), sample("rotating-squares.gif"), sample("phone.heif")
	onBothPaths(t, func(t *testing.T) {
		wantSize(t, look(t, tooltest.Run(t, convertTool(), params{"input": turned, "format": "jpg"}).Files[0]), 1800, 1200)
		wantPixel(t, look(t, tooltest.Run(t, resizeTool(), params{"input": p3, "width": 8}).Files[0]), 0, 0, red, 3)
		g, err := gif.DecodeAll(bytes.NewReader(tooltest.Read(t, tooltest.Run(t, resizeTool(), params{"input": squares, "width": 40}).Files[0].Path)))
		if err != nil || len(g.Image) != 30 {
			t.Errorf("the animation lost frames: %v", err)
		}
	})
	tooltest.Need(t, Engines()...)
	wantSize(t, look(t, tooltest.Run(t, resizeTool(), params{"input": heic, "width": 400}).Files[0]), 400, 300)
}
