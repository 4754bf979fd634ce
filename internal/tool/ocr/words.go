package ocr

import (
	"context"
	"image"
	"os"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Word is one that was read in a picture, with its place in pixels.
type Word struct {
	Text string
	Box  image.Rectangle
	// Confidence is from 0 to 100.
	Confidence float64
}

// Words reads a picture as it lies, and returns its words in reading order.
func (reader Reader) Words(ctx context.Context, r *tool.Run, picture string, dpi int) ([]Word, error) {
	stem := r.Temp("")
	args := append([]string{picture, stem, "--dpi", strconv.Itoa(dpi), "-c", "tessedit_create_tsv=1"}, reader.options...)
	if _, err := r.Exec(ctx, engine.Tesseract, args...); err != nil {
		return nil, err
	}
	table, err := os.ReadFile(stem + ".tsv")
	return parseWords(table), err
}

// parseWords reads Tesseract's TSV output.
func parseWords(table []byte) (words []Word) {
	for line := range strings.Lines(string(table)) {
		const wordLevel, left, text = "5", 6, 11 // then come top, width, height and confidence
		cells := strings.Split(strings.TrimSpace(line), "\t")
		if len(cells) <= text || cells[0] != wordLevel {
			continue
		}
		var n [5]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(cells[left+i], 64)
		}
		words = append(words, Word{cells[text], image.Rect(int(n[0]), int(n[1]), int(n[0]+n[2]), int(n[1]+n[3])), n[4]})
	}
	return words
}
