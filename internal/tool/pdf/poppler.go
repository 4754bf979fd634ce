package pdf

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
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
