package ocr

import (
	"context"
	"os"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/image"
)

type imageInput struct {
	image.Images
	Languages
	Layout string `json:"layout" is:"enum=page|block|line|sparse,default=page" doc:"page finds columns and paragraphs; block reads straight across, as a receipt or table needs; line is for one line; sparse is for scattered words."`
}

// segmentations are Tesseract's page segmentation modes.
var segmentations = map[string]string{"page": "3", "block": "6", "line": "7", "sparse": "11"}

// Recognized describes the text of one image.
type Recognized struct {
	Name       string `json:"name"`
	Pages      int    `json:"pages"`
	Words      int    `json:"words"`
	Confidence int    `json:"confidence" doc:"How sure the reading of the worst page with text is, from 0 to 100."`
}

func imageTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.ocr",
		Summary:     "Read the printed text in photos, scans and screenshots.",
		Description: "The text is in the result and in a .txt file. Pages are turned and straightened as needed, and every page of a TIFF is read. For a PDF, use pdf.ocr.",
		Example:     `{"input": ["receipt.jpg"], "language": "eng"}`,
		Errors:      []fault.Code{fault.MissingModel},
		Everyday:    true,
	}, func(ctx context.Context, r *tool.Run, in imageInput) (tool.Infos[Recognized], error) {
		reader, err := in.Reader(r)
		if err != nil {
			return tool.Infos[Recognized]{}, err
		}
		cores := tool.NewCores()
		return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (Recognized, error) {
			return in.read(ctx, r, file, reader, cores)
		})
	}).Needs(engine.Tesseract).MayUse(image.Engines()...)
}

func (in imageInput) read(ctx context.Context, r *tool.Run, file op.File, reader Reader, cores tool.Cores) (Recognized, error) {
	pages, err := image.Plain(ctx, r, file)
	if err != nil {
		return Recognized{}, err
	}
	readings := make([]Reading, len(pages))
	err = cores.Do(ctx, r, len(pages), func(ctx context.Context, i int) (err error) {
		page := pages[i]
		defer os.Remove(page.Path)
		if max(page.Width, page.Height) > MaxSide {
			return fault.Newf(fault.LimitExceeded, "'%s' is %d×%d, but OCR reads at most %d pixels a side.", file.Name, page.Width, page.Height, MaxSide)
		}
		readings[i], err = reader.Read(ctx, r, page.Path, "--psm", segmentations[in.Layout])
		return err
	})
	if err != nil {
		return Recognized{}, err
	}
	texts := make([]string, len(pages))
	for i, reading := range readings {
		if texts[i] = reading.Text; reading.Doubtful() {
			r.Warnf("Page %d was read with low confidence (%d of 100), so much of its text may be wrong. %s", i+1, reading.Confidence, Advice)
		}
	}
	text := strings.Join(texts, "\n\f")
	words := len(strings.Fields(text))
	if words == 0 {
		r.Warnf("No text was found. Check the language, or try another layout.")
	}
	info := Recognized{Name: file.Name, Pages: len(pages), Words: words, Confidence: LowestConfidence(readings)}
	r.AddText(text)
	return info, os.WriteFile(r.Output(tool.Stem(file.Name)+".txt"), []byte(text+"\n"), 0o666)
}
