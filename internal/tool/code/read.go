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
			codes := codesIn(decoded, page)
			if codes == nil && page == 0 { // light on dark, as a screen may show it
				codes = codesIn(imaging.Invert(decoded), page)
			}
			found.Codes = append(found.Codes, codes...)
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
	if texts != nil {
		r.AddText(strings.Join(texts, "\n"))
	}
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
			if result, err := reader.Decode(part, hints); err == nil && confirmed(part, reader, hints, result) {
				results = append(results, result)
			}
		}
	}
	linear := []gozxing.Reader{oned.NewMultiFormatUPCEANReader(hints), oned.NewCode128Reader(), oned.NewCode39Reader()}
	all := append([]gozxing.Reader{datamatrix.NewDataMatrixReader(), aztec.NewAztecReader()}, linear...)
	try(whole, all...)
	// Data Matrix and Aztec are looked for only in the middle of a picture, so each patch becomes one.
	if dark, err := whole.GetBlackMatrix(); err == nil {
		for _, box := range patches(dark) {
			if part, err := whole.Crop(box.Min.X, box.Min.Y, box.Dx(), box.Dy()); err == nil {
				try(part, all...)
			}
		}
	}
	for band := range bands {
		if part, err := whole.Crop(0, band*whole.GetHeight()/bands, whole.GetWidth(), whole.GetHeight()/bands); err == nil && part.GetHeight() > 0 {
			try(part, linear...)
		}
	}
	return results
}

// confirmed reports whether a barcode reads the same along a second line. One line through
// ordinary text can pass for a barcode, check digit and all.
func confirmed(part *gozxing.BinaryBitmap, reader gozxing.Reader, hints map[gozxing.DecodeHintType]any, result *gozxing.Result) bool {
	if format := result.GetBarcodeFormat(); format == gozxing.BarcodeFormat_DATA_MATRIX || format == gozxing.BarcodeFormat_AZTEC {
		return true
	}
	ends := result.GetResultPoints()
	line := image.Rect(int(ends[0].GetX()), int(ends[0].GetY()), int(ends[1].GetX()), int(ends[1].GetY()))
	distance, whole := max(3, (line.Dx()+line.Dy())/40), image.Rect(0, 0, part.GetWidth(), part.GetHeight())
	return slices.ContainsFunc([]int{distance, -distance}, func(offset int) bool {
		strip := image.Rect(0, line.Min.Y+offset, whole.Dx(), line.Min.Y+offset+1)
		if line.Dy() > line.Dx() {
			strip = image.Rect(line.Min.X+offset, 0, line.Min.X+offset+1, whole.Dy())
		}
		if !strip.In(whole) {
			return false
		}
		second, err := part.Crop(strip.Min.X, strip.Min.Y, strip.Dx(), strip.Dy())
		if err != nil {
			return false
		}
		again, err := reader.Decode(second, hints)
		return err == nil && again.GetText() == result.GetText()
	})
}
