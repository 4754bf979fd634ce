package code

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"slices"
	"strings"

	"github.com/kovidgoyal/imaging"
	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/aztec"
	"github.com/makiuchi-d/gozxing/datamatrix"
	"github.com/makiuchi-d/gozxing/multi/qrcode"
	"github.com/makiuchi-d/gozxing/oned"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	pictures "github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/pdf"
)

type readInput struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"Photos, scans or PDFs."`
}

// A Code is one that was found.
type Code struct {
	Type string `json:"type" doc:"Such as qr, data_matrix, aztec, ean13 or code128."`
	Text string `json:"text"`
	Page int    `json:"page,omitempty" doc:"That of a PDF."`
}

// Found is the codes of one input.
type Found struct {
	Name  string `json:"name"`
	Codes []Code `json:"codes"`
}

func readTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "code.read", Summary: "Read the QR codes and barcodes in photos and PDFs.", Description: "The result's text has one on each line.",
		Example: `{"input": ["ticket.png"]}`,
	}, func(ctx context.Context, r *tool.Run, in readInput) (tool.Infos[Found], error) {
		return tool.Each(ctx, r, in.Input, read)
	}).MayUse(append(pictures.Engines(), engine.PDFToPPM, engine.QPDF)...)
}

func read(ctx context.Context, r *tool.Run, file op.File) (Found, error) {
	found := Found{Name: file.Name, Codes: []Code{}}
	scan := func(page int, picture op.File) error {
		decoded, err := pictures.Still(ctx, r, picture)
		if err == nil {
			found.Codes = append(found.Codes, codesIn(decoded, page)...)
		}
		return err
	}
	isPDF, err := pdf.EachPage(ctx, r, file, 250, func(page int, path string) error { return scan(page, op.File{Name: file.Name, Path: path}) })
	if err == nil && !isPDF {
		err = scan(0, file)
	}
	if err == nil && len(found.Codes) == 0 {
		r.Warnf("No code was found. One that is small, blurred or at a slant may need a closer picture.")
	}
	var texts []string
	for _, code := range found.Codes {
		texts = append(texts, code.Text)
	}
	r.AddText(strings.Join(texts, "\n"))
	return found, err
}

// codesIn looks at a picture in several sizes, since a photo's grain hides a code at its own.
func codesIn(picture image.Image, page int) (codes []Code) {
	size := picture.Bounds().Size()
	picture = imaging.Overlay(imaging.New(size.X+32, size.Y+32, color.White), picture, image.Pt(16, 16), 1)
	for longest := max(size.X, size.Y); ; longest /= 2 {
		if longest <= 4000 {
			for _, result := range decode(imaging.Fit(picture, longest+32, longest+32, imaging.Box)) {
				name := strings.ToLower(result.GetBarcodeFormat().String())
				code := Code{cmp.Or(map[string]string{"qr_code": "qr", "data_matrix": "data_matrix"}[name], strings.ReplaceAll(name, "_", "")), result.GetText(), page}
				if !slices.Contains(codes, code) {
					codes = append(codes, code)
				}
			}
		}
		if longest < 900 {
			return codes
		}
	}
}

// bands is how many strips of a picture are searched, since a reader of barcodes stops at its first.
const bands = 8

// decode returns what each reader finds. One that finds nothing fails, which is no error here.
func decode(picture image.Image) (results []*gozxing.Result) {
	hints := map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_TRY_HARDER: true}
	whole, err := gozxing.NewBinaryBitmapFromImage(picture)
	if err != nil {
		return nil
	}
	results, _ = qrcode.NewQRCodeMultiReader().DecodeMultiple(whole, hints)
	try := func(part *gozxing.BinaryBitmap, readers ...gozxing.Reader) {
		for _, reader := range readers {
			if result, err := reader.Decode(part, hints); err == nil {
				results = append(results, result)
			}
		}
	}
	linear := []gozxing.Reader{oned.NewMultiFormatUPCEANReader(hints), oned.NewCode128Reader(), oned.NewCode39Reader()}
	try(whole, append(linear, datamatrix.NewDataMatrixReader(), aztec.NewAztecReader())...)
	for band := range bands {
		if part, err := whole.Crop(0, band*whole.GetHeight()/bands, whole.GetWidth(), whole.GetHeight()/bands); err == nil && part.GetHeight() > 0 {
			try(part, linear...)
		}
	}
	return results
}
