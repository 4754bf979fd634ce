package ocr

import (
	"context"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

const (
	// sure is the confidence at which no other way up is tried.
	sure = 75
	// doubtful is the confidence below which the user is warned.
	doubtful = 65
)

// A Reading is the text of a picture, and how the picture had to be oriented.
type Reading struct {
	Text string
	// Layer is the path of a one-page PDF with nothing but the text, invisible and
	// in its place on the picture as it was oriented. Only [Reader.Layer] makes one.
	Layer string
	// Turn is 0, 90, 180 or 270, and Tilt a few degrees more. Both are clockwise.
	Turn int
	Tilt float64
	// Scale is 1, or less where ink would otherwise be tilted out of the picture.
	Scale float64
	// Confidence is Tesseract's, from 0 to 100, averaged over the characters.
	Confidence int

	// score grows with the amount of text that was surely read.
	score float64
}

// Doubtful reports whether much of the text may be wrong.
func (reading Reading) Doubtful() bool { return reading.Text != "" && reading.Confidence < doubtful }

// LowestConfidence returns that of the worst reading that has text, or 0 if none has.
func LowestConfidence(readings []Reading) int {
	readings = slices.DeleteFunc(slices.Clone(readings), func(reading Reading) bool { return reading.Text == "" })
	if len(readings) == 0 {
		return 0
	}
	return slices.MinFunc(readings, func(a, b Reading) int { return a.Confidence - b.Confidence }).Confidence
}

// Advice follows a warning of low confidence.
const Advice = "Check the 'language', or scan again at 300 dpi; handwriting cannot be read."

// Read reads a PNG, JPEG or PGM picture whichever way up it is, with more options
// for Tesseract.
func (reader Reader) Read(ctx context.Context, r *tool.Run, picture string, options ...string) (Reading, error) {
	page, err := loadGray(picture)
	if err != nil {
		return Reading{}, err
	}
	edges := edgesOf(page)
	tilt := edges.tilt()
	orientations := []Reading{{Tilt: tilt}, {Turn: 180, Tilt: tilt}, {Turn: 90, Tilt: tilt}, {Turn: 270, Tilt: tilt}}
	if tilt != 0 { // what looked like lines may have been a picture
		orientations = append(orientations, Reading{})
	} else if len(edges.points) == 0 {
		orientations = orientations[:1]
	}
	var best Reading
	for i, reading := range orientations {
		path := picture
		if reading.Scale = edges.scaleToFit(reading.Tilt); reading.Turn != 0 || reading.Tilt != 0 {
			path = r.Temp(".pgm")
			if err := writePGM(path, orient(page, reading)); err != nil {
				return Reading{}, err
			}
		}
		err := reader.run(ctx, r, path, &reading, options)
		if path != picture {
			_ = os.Remove(path)
		}
		if err != nil {
			return Reading{}, err
		}
		// Noise reads as a few letters any way up, so turning must do clearly better.
		if i == 0 || reading.score > 1.5*best.score+1 {
			best = reading
		}
		if best.Confidence >= sure && best.score > 3 {
			break
		}
	}
	return best, nil
}

// Layer is [Reader.Read] that also makes a text layer, if there is any text.
func (reader Reader) Layer(ctx context.Context, r *tool.Run, picture string, dpi int) (Reading, error) {
	return reader.Read(ctx, r, picture, "--dpi", strconv.Itoa(dpi), "-c", "tessedit_create_pdf=1", "-c", "textonly_pdf=1")
}

func (reader Reader) run(ctx context.Context, r *tool.Run, picture string, reading *Reading, options []string) error {
	stem := r.Temp("")
	args := slices.Concat([]string{picture, stem, "-c", "tessedit_create_txt=1", "-c", "tessedit_create_tsv=1"}, reader.options, options)
	if _, err := r.Exec(ctx, engine.Tesseract, args...); err != nil {
		return err
	}
	text, err := os.ReadFile(stem + ".txt")
	if err != nil {
		return err
	}
	reading.Text = strings.TrimSpace(string(text))
	if _, err := os.Stat(stem + ".pdf"); err == nil && reading.Text != "" {
		reading.Layer = stem + ".pdf"
	}
	table, err := os.ReadFile(stem + ".tsv")
	reading.Confidence, reading.score = reader.rate(parseWords(table))
	return err
}

// rate returns the confidence and the score of a reading. Tesseract can read some lines
// that run down the page, though not in order, so those show that the page is on its side.
func (reader Reader) rate(words []Word) (confidence int, score float64) {
	var sum, characters float64
	for _, w := range words {
		length := float64(utf8.RuneCountInString(strings.TrimSpace(w.Text)))
		if characters += length; length > 2 && float64(w.Box.Dy()) > 1.3*float64(w.Box.Dx()) && !reader.vertical {
			continue
		}
		if sum += length * w.Confidence; length > 1 {
			score += length * math.Pow(w.Confidence/100, 4)
		}
	}
	return int(math.Round(sum / max(characters, 1))), score
}
