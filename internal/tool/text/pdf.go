package text

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// readPDF gives each page's text once: its own, or else what OCR reads in it.
func (rd *reader) readPDF(ctx context.Context, file op.File) (string, error) {
	made, err := rd.call(ctx, "pdf.ocr", file, "language", rd.language)
	if errors.Is(err, fault.MissingDependency) || errors.Is(err, fault.MissingModel) {
		return rd.readWithoutOCR(ctx, file, err)
	}
	rd.usedOCR = rd.usedOCR || gjson.GetBytes(made.Info, "files.0.pages_read").String() != ""
	// These are about the searchable copy, which is not wanted here.
	made.Warnings = slices.DeleteFunc(made.Warnings, func(warning string) bool {
		return strings.Contains(warning, "returned as it was") || strings.Contains(warning, "digital signature")
	})
	return rd.takeText(made), err
}

// readWithoutOCR reads a PDF whose pages all have text. For any other, its error is
// the reason that there is no OCR: half of a text would pass for the whole.
func (rd *reader) readWithoutOCR(ctx context.Context, file op.File, lack error) (string, error) {
	made, err := rd.call(ctx, "pdf.extract_text", file)
	if gjson.GetBytes(made.Info, "files.0.pages_without_text").String() != "" {
		return "", lack
	}
	return rd.takeText(made), err
}
