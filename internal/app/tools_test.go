package app_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"path"
	"slices"
	"testing"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg/ffmpegtest"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, app.Tools) }

func TestToolExamplesAreValid(t *testing.T) { tooltest.Declarations(t, app.Tools()) }

// Each tool runs its own example, on bad copies of a file of the example's type.
func TestEveryToolSurvivesBadFiles(t *testing.T) {
	for _, o := range app.Tools() {
		t.Run(o.ID, func(t *testing.T) {
			var params tooltest.Params
			if err := json.Unmarshal([]byte(o.Example), &params); err != nil {
				t.Fatal(err)
			}
			if params["input"] == nil {
				return // it reads no file
			}
			ext := path.Ext(params["input"].([]any)[0].(string))
			// Times and sizes that the small file does not have would be refused before it is read.
			for name, value := range map[string]any{"start": 0.1, "at": 0.1, "target_bytes": 3000} {
				if _, given := params[name]; given {
					params[name] = value
				}
			}
			delete(params, "input")
			tooltest.BadFiles(t, o, goodFile(t, ext), params)
		})
	}
}

// goodFile makes a small, sound file of the type that the extension names, or else of text.
func goodFile(t *testing.T, ext string) string {
	t.Helper()
	made := func(id, input string, params tooltest.Params) string {
		tools := app.Tools()
		params["input"] = []string{input}
		return tooltest.Run(t, tools[slices.IndexFunc(tools, func(o *op.Operation) bool { return o.ID == id })], params).Files[0].Path
	}
	picture := func(encode func(io.Writer, image.Image) error) string {
		pixels := image.NewGray(image.Rect(0, 0, 64, 64))
		for i := range 64 * 64 {
			pixels.SetGray(i%64, i/64, color.Gray{Y: uint8(i * i)})
		}
		var data bytes.Buffer
		if err := encode(&data, pixels); err != nil {
			t.Fatal(err)
		}
		return tooltest.Write(t, "good"+ext, data.Bytes())
	}
	rows := tooltest.Write(t, "good.csv", []byte("name,note\nAna,\"a note that is cut in half\"\n"))
	switch ext {
	case ".jpg":
		return picture(func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) })
	case ".png":
		return picture(png.Encode)
	case ".pdf":
		return made("pdf.from_images", goodFile(t, ".jpg"), tooltest.Params{})
	case ".docx":
		tooltest.Need(t, engine.Pandoc)
		return made("document.convert", tooltest.Write(t, "good.md", []byte("# Hello")), tooltest.Params{"format": "docx"})
	case ".zip":
		return made("archive.create", rows, tooltest.Params{})
	case ".mp4", ".mov": // with the index first, so that half of it can be played
		return ffmpegtest.Make(t, "good"+ext, "-filter_complex testsrc2=s=64x48:r=10:d=1;sine=d=1 -movflags +faststart")
	case ".mp3":
		return ffmpegtest.Make(t, "good.mp3", "-filter_complex sine=d=1")
	default:
		return rows
	}
}
