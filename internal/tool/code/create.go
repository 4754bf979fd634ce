// Package code makes and reads QR codes and barcodes.
package code

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"unicode"

	"github.com/boombuler/barcode"
	"github.com/boombuler/barcode/code128"
	"github.com/boombuler/barcode/code39"
	"github.com/boombuler/barcode/datamatrix"
	"github.com/boombuler/barcode/ean"
	"github.com/boombuler/barcode/qr"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Tools lists the tools for codes.
func Tools() []*op.Operation { return []*op.Operation{createTool(), readTool()} }

type createInput struct {
	Text   string `json:"text" is:"required,format=text,max=7000" doc:"What it says."`
	Type   string `json:"type" is:"enum=qr|data_matrix|code128|code39|ean13|ean8,default=qr" doc:"The kind of code."`
	Format string `json:"format" is:"enum=png|svg,default=png" doc:"The image format."`
	Size   int    `json:"size" is:"min=32,max=8000,default=512" doc:"About how wide it is, in pixels. Each bar or dot gets a whole number of them."`
	Level  string `json:"error_correction" is:"enum=low|medium|quartile|high,default=medium" doc:"How much of a QR code may be damaged."`
}

// Made describes a code.
type Made struct {
	Type   string `json:"type"`
	Text   string `json:"text" doc:"With the check digit, if one was added."`
	Width  int    `json:"width"`
	Height int    `json:"height"`
}

func createTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "code.create", Summary: "Make a QR code or a barcode of a text.", Description: "It has the white margin that scanners need.",
		Example: `{"text": "https://example.com", "type": "qr"}`,
	}, create)
}

// Validate implements [op.Validator].
func (in createInput) Validate() error {
	_, err := in.encode()
	return err
}

func (in createInput) encode() (code barcode.Barcode, err error) {
	wants := "short enough for a code of this type"
	switch digits := map[string]int{"ean13": 13, "ean8": 8}[in.Type]; {
	case in.Type == "qr":
		code, err = qr.Encode(in.Text, map[string]qr.ErrorCorrectionLevel{"low": qr.L, "medium": qr.M, "quartile": qr.Q, "high": qr.H}[in.Level], qr.Auto)
	case digits > 0:
		wants, err = fmt.Sprintf("%d digits, or %d of which the last is the right check digit", digits-1, digits), errors.ErrUnsupported
		if len(in.Text) == digits || len(in.Text) == digits-1 {
			code, err = ean.Encode(in.Text)
		}
	case strings.ContainsFunc(in.Text, func(r rune) bool { return r > unicode.MaxASCII }):
		wants, err = "plain ASCII, unless the type is qr", errors.ErrUnsupported
	case in.Type == "data_matrix":
		code, err = datamatrix.Encode(in.Text)
	case in.Type == "code128":
		wants = "at most 80 characters"
		code, err = code128.Encode(in.Text)
	default:
		wants = "capital letters, digits, spaces and - . $ / + %"
		code, err = code39.Encode(in.Text, false, false)
	}
	if err != nil {
		return nil, fault.InvalidParam("text", "must be %s", wants)
	}
	return code, nil
}

func create(_ context.Context, r *tool.Run, in createInput) (Made, error) {
	code, err := in.encode()
	if err != nil {
		return Made{}, err
	}
	modules, margin, tall := code.Bounds().Size(), 4, 1
	if modules.Y == 1 { // a barcode
		margin, tall = 11, min(max(30, modules.X/3), 80)
	}
	size := image.Pt(modules.X+2*margin, modules.Y*tall+2*margin)
	scale := max(2, (in.Size+size.X/2)/size.X)
	canvas, path := image.NewPaletted(image.Rectangle{Max: size.Mul(scale)}, color.Palette{color.White, color.Black}), new(strings.Builder)
	for y := range modules.Y {
		for x := range modules.X {
			if dark, _, _, _ := code.At(x, y).RGBA(); dark == 0 {
				module := image.Rect(x, y*tall, x+1, (y+1)*tall).Add(image.Pt(margin, margin))
				draw.Draw(canvas, image.Rectangle{module.Min.Mul(scale), module.Max.Mul(scale)}, image.Black, image.Point{}, draw.Src)
				fmt.Fprintf(path, "M%d %dh1v%dh-1z", module.Min.X, module.Min.Y, tall)
			}
		}
	}
	made := Made{in.Type, code.Content(), size.X * scale, size.Y * scale}
	out, err := r.Create(in.Type + "." + in.Format)
	if err != nil {
		return made, err
	} else if in.Format == "png" {
		return made, errors.Join(png.Encode(out, canvas), out.Close())
	}
	_, err = fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" shape-rendering="crispEdges">`+
		`<rect width="100%%" height="100%%" fill="#fff"/><path d="%s"/></svg>`, made.Width, made.Height, size.X, size.Y, path)
	return made, errors.Join(err, out.Close())
}
