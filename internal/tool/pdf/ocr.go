package pdf

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ocr"
)

// stampWords is the most words that a scanned page is taken to have from a
// page number, a header or a stamp.
const stampWords = 30

type ocrInput struct {
	PDFs
	ocr.Languages
	Selection
	DPI        int  `json:"dpi" is:"min=100,max=600,default=300" doc:"The resolution at which pages are read. Lower is faster; higher helps with small print."`
	Straighten bool `json:"straighten" is:"default=true" doc:"Show scans that are sideways, upside down or askew upright in the result. If false they look as they did, and are read all the same."`
}

// Recognized describes the outcome for one PDF.
type Recognized struct {
	Name  string `json:"name"`
	Pages int    `json:"pages"`
	// PagesRead lists the pages that got a text layer.
	PagesRead         string `json:"pages_read"`
	PagesStraightened string `json:"pages_straightened,omitempty"`
	Confidence        int    `json:"confidence,omitempty" doc:"How sure the reading of the worst page is, from 0 to 100."`
}

func ocrTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "pdf.ocr",
		Summary: "Make scanned PDFs searchable, and read their text.",
		Description: "Scanned pages get an invisible text layer, and are turned upright and straightened; pages that have text are left alone. " +
			"The result has the text of both.",
		Example: `{"input": ["scan.pdf"], "language": "eng"}`,
		Errors:  []fault.Code{fault.MissingModel},
	}, func(ctx context.Context, r *tool.Run, in ocrInput) (tool.Infos[Recognized], error) {
		reader, err := in.Reader(r)
		if err != nil {
			return tool.Infos[Recognized]{}, err
		}
		cores := tool.NewCores()
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Recognized, error) {
			return in.recognize(ctx, r, d, reader, cores)
		})
	}).Needs(engine.Tesseract, engine.PDFToPPM, engine.PDFToText)
}

// A scan is a page to be read.
type scan struct {
	index, dpi int
	view       view
	// words are those that the page has already.
	words []word
	ocr.Reading
}

func (in ocrInput) recognize(ctx context.Context, r *tool.Run, d *document, reader ocr.Reader, cores tool.Cores) (Recognized, error) {
	indexes, err := in.of(d)
	if err != nil {
		return Recognized{}, err
	}
	scans, err := in.scans(ctx, r, d, indexes)
	if err != nil {
		return Recognized{}, err
	}
	err = cores.Do(ctx, r, len(scans), func(ctx context.Context, i int) error { return scans[i].read(ctx, r, d.Path, reader) })
	if err != nil {
		return Recognized{}, err
	}
	var (
		read, straightened, doubtful []int
		readings                     []ocr.Reading
	)
	for _, s := range scans {
		if s.Layer == "" {
			continue
		}
		moved, err := s.addLayer(ctx, d, in.Straighten && !s.Doubtful())
		if err != nil {
			return Recognized{}, err
		}
		if read, readings = append(read, s.index), append(readings, s.Reading); moved {
			straightened = append(straightened, s.index)
		}
		if s.Doubtful() {
			doubtful = append(doubtful, s.index)
		}
	}
	if doubtful != nil {
		r.Warnf("These pages were read with low confidence, so much of their text may be wrong: %s. %s", formatPages(doubtful), ocr.Advice)
	}
	path := d.Path
	if read == nil {
		r.Warnf("No scanned text was found, and it is returned as it was.")
		err = r.Copy(path, d.outputName())
	} else {
		d.warnIfSigned(r)
		path = r.Output(d.outputName())
		err = d.write(ctx, path)
	}
	if err != nil {
		return Recognized{}, err
	}
	texts, err := pageTexts(ctx, r, path, indexes, "\f")
	for _, s := range scans {
		// Poppler puts the words of a slanting line out of order.
		if s.Tilt != 0 && s.words == nil && err == nil {
			texts[slices.Index(indexes, s.index)] = s.Text
		}
	}
	r.AddText(joinPages(texts))
	return Recognized{d.Name, len(d.pages), formatPages(read), formatPages(straightened), ocr.LowestConfidence(readings)}, err
}

// scans returns the pages that have no text, or a picture and a few words.
func (in ocrInput) scans(ctx context.Context, r *tool.Run, d *document, indexes []int) ([]scan, error) {
	pages, err := pageTexts(ctx, r, d.Path, indexes, "</page>", "-bbox")
	if err != nil {
		return nil, err
	}

	var scans []scan
	for i, index := range indexes {
		p, words := d.pages[index], parseWords(pages[i], stampWords+1)
		if len(words) > stampWords || len(words) > 0 && (d.images(p) == nil || d.hasLayer(p)) {
			continue
		}
		scans = append(scans, scan{index: index, dpi: d.view(p).limitDPI(in.DPI), view: d.view(p), words: words})
	}
	return scans, nil
}

// hasLayer reports whether a page has been read before, by this or another
// program that uses Tesseract.
func (d *document) hasLayer(p page) bool {
	holders := []types.Dict{p.Dict}
	for _, xobject := range d.dict(d.dict(p.Dict["Resources"])["XObject"]) {
		holders = append(holders, d.dict(xobject))
	}
	return slices.ContainsFunc(holders, func(holder types.Dict) bool {
		for _, font := range d.dict(d.dict(holder["Resources"])["Font"]) {
			if d.name(d.dict(font)["BaseFont"]) == "GlyphLessFont" {
				return true
			}
		}
		return false
	})
}

func (s *scan) read(ctx context.Context, r *tool.Run, path string, reader ocr.Reader) error {
	picture, err := render(ctx, r, path, s.index, s.dpi, ".pgm", "-gray", "-hide-annotations")
	if err != nil {
		return err
	}
	defer os.Remove(picture)
	if err := s.erase(picture); err != nil {
		return err
	}
	s.Reading, err = reader.Layer(ctx, r, picture, s.dpi)
	return err
}

// erase whitens the words that the page has already, so that they are not read
// a second time. It leaves those as large as a watermark, which cover others.
func (s *scan) erase(picture string) error {
	if s.words == nil {
		return nil
	}
	data, err := os.ReadFile(picture)
	if err != nil {
		return err
	}
	header := regexp.MustCompile(`^P5\s(\d+)\s\d+\s255\s`).FindSubmatch(data)
	if header == nil {
		return errors.New("pdftoppm wrote no PGM image")
	}
	width, _ := strconv.Atoi(string(header[1]))
	pixels, scale := data[len(header[0]):], float64(s.dpi)/72
	for _, w := range s.words {
		box := w.box
		if min(box.size().x, box.size().y) > min(s.view.size.x, s.view.size.y)/12 {
			continue
		}
		for y := max(0, int(box.min.y*scale)-1); y < min(len(pixels)/width, int(box.max.y*scale)+2); y++ {
			for x := max(0, int(box.min.x*scale)-1); x < min(width, int(box.max.x*scale)+2); x++ {
				pixels[y*width+x] = 255
			}
		}
	}
	return os.WriteFile(picture, data, 0o600)
}

// addLayer puts the text that was read over its page. If it may, it first shows the
// page as it was oriented for reading, and reports whether that moved it.
func (s *scan) addLayer(ctx context.Context, d *document, straighten bool) (moved bool, _ error) {
	layer, err := parse(ctx, op.File{Path: s.Layer}, "")
	if err != nil {
		return false, fault.Newf(fault.Failed, "The text of page %d of '%s' cannot be added to it.", s.index+1, d.Name).WithCause(err)
	}
	content, _ := layer.content(layer.streams(layer.pages[0])...)
	size := layer.view(layer.pages[0]).size
	form := d.addForm(size, newCopier(layer.source(), d).copy(layer.pages[0].Dict["Resources"]), string(content))

	p, turned := d.pages[s.index], viewOf(rectangle{max: s.view.size}, s.Turn)
	at := rectangle{max: size}.onto(rectangle{max: turned.size}).then(turned.toPage).then(s.view.toPage)
	if straighten && s.Turn != 0 {
		p.Dict["Rotate"], moved = types.Integer(quarterTurns(d.number(p.Dict["Rotate"])+float64(s.Turn))), true
	}
	box := s.view.toPage.bounds(rectangle{max: s.view.size})
	aboutCenter := func(degrees, scale float64) matrix {
		x, y := (box.min.x+box.max.x)/2, (box.min.y+box.max.y)/2
		return shift(-x, -y).then(turn(degrees)).then(stretch(scale, scale)).then(shift(x, y))
	}
	switch {
	case s.Tilt == 0:
	case straighten && s.words == nil && len(d.array(p.Dict["Annots"])) == 0: // which would be left askew
		before := d.addStream(types.Dict{}, []byte(aboutCenter(-s.Tilt, s.Scale).String()+" cm\n"))
		p.Dict["Contents"], moved = slices.Concat(types.Array{before}, d.streams(p)), true
	default:
		at = at.then(aboutCenter(s.Tilt, 1/s.Scale))
	}
	d.overlay(p, placement{form, at})
	return moved, nil
}
