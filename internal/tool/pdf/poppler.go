package pdf

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ocr"
)

// pageRange returns Poppler's options for some pages, as they are displayed.
func pageRange(first, last int) []string {
	return []string{"-cropbox", "-f", strconv.Itoa(first + 1), "-l", strconv.Itoa(last + 1)}
}

// pageTexts returns what pdftotext prints for each of the pages, which are in
// order. The separator is what ends a page in that output.
func pageTexts(ctx context.Context, r *tool.Run, path string, indexes []int, separator string, options ...string) ([]string, error) {
	args := append(pageRange(indexes[0], indexes[len(indexes)-1]), options...)
	out, err := r.Exec(ctx, engine.PDFToText, append(args, "-enc", "UTF-8", "-eol", "unix", path, "-")...)
	if err != nil {
		return nil, err
	}
	all, texts := strings.Split(strings.ToValidUTF8(string(out), "\uFFFD"), separator), make([]string, len(indexes))
	for i, index := range indexes {
		if n := index - indexes[0]; n < len(all) {
			texts[i] = all[n]
		}
	}
	return texts, nil
}

// render draws a page into a scratch file with the extension that the options
// lead pdftoppm to use.
func render(ctx context.Context, r *tool.Run, path string, index, dpi int, ext string, options ...string) (string, error) {
	stem := r.Temp("")
	args := append(pageRange(index, index), options...)
	_, err := r.Exec(ctx, engine.PDFToPPM, append(args, "-singlefile", "-r", strconv.Itoa(dpi), path, stem)...)
	return stem + ext, err
}

// pixels returns the size at which pdftoppm draws a page.
func (v view) pixels(dpi int) point {
	side := func(points float64) float64 { return math.Ceil(math.Round(points*1e6) / 1e6 * float64(dpi) / 72) }
	return point{side(v.size.x), side(v.size.y)}
}

// EachPage draws each page of a PDF, counted from 1, as a PNG that lasts as long as the call of
// fn. It does nothing for a file that is no PDF. The tool must declare pdftoppm and qpdf.
func EachPage(ctx context.Context, r *tool.Run, file op.File, dpi int, fn func(page int, path string) error) (isPDF bool, _ error) {
	head, err := tool.Head(file.Path, 1024)
	if err != nil || !bytes.Contains(head, []byte("%PDF-")) {
		return false, err
	}
	d, err := open(ctx, r, file, "")
	if err != nil {
		return true, err
	}
	for i, p := range d.pages {
		path, err := render(ctx, r, d.Path, i, d.view(p).limitDPI(dpi), ".png", "-png", "-gray")
		if err == nil {
			err = errors.Join(fn(i+1, path), os.Remove(path))
		}
		if err != nil {
			return true, err
		}
		r.Progress(float64(i+1) / float64(len(d.pages)))
	}
	return true, nil
}

// limitDPI lowers a resolution at which a large page would take too much memory, or be
// too long for OCR.
func (v view) limitDPI(dpi int) int {
	const mostPixels = 36e6 // A2 at 300 dpi
	byArea, bySide := 72*math.Sqrt(mostPixels/(v.size.x*v.size.y)), 72*ocr.MaxSide/(max(v.size.x, v.size.y)+1)
	return max(1, int(min(float64(dpi), byArea, bySide)))
}
