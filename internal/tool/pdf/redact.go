package pdf

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/ocr"
)

type redactInput struct {
	PDFs
	Text       []string `json:"text" is:"max=1000,itemmax=1000" doc:"Words or phrases to remove wherever they are, in any case and with or without accents."`
	Patterns   []string `json:"patterns" is:"max=100,itemmax=1000" doc:"Regular expressions to remove, in RE2's syntax. A line break counts as a space."`
	Presets    []string `json:"presets" is:"max=5,enum=email|phone|iban|card|ssn" doc:"Kinds of personal data to remove."`
	Areas      []area   `json:"areas" is:"max=10000" doc:"Rectangles to remove, in points from the top left of the page as it is displayed."`
	WholeWords bool     `json:"whole_words" doc:"Match text only as whole words, so that Ann leaves planning alone."`
	OCR        string   `json:"ocr" is:"enum=auto|always|never,default=auto" doc:"Which pages are also searched as pictures: auto takes those with an image, with no text, or with a match."`
	ocr.Languages
	DPI int `json:"dpi" is:"min=150,max=600,default=300" doc:"The resolution of the pages that change."`
}

type area struct {
	Page   int     `json:"page" is:"min=1" doc:"The page. By default all."`
	X      float64 `json:"x" is:"min=0,max=100000" doc:"From the left edge."`
	Y      float64 `json:"y" is:"min=0,max=100000" doc:"From the top edge."`
	Width  float64 `json:"width" is:"required,min=1,max=100000"`
	Height float64 `json:"height" is:"required,min=1,max=100000"`
}

// Redacted describes the outcome for one PDF.
type Redacted struct {
	Name          string `json:"name"`
	Pages         int    `json:"pages"`
	PagesRedacted string `json:"pages_redacted" doc:"The pages that changed."`
	Redactions    int    `json:"redactions" doc:"How many matches and areas were removed from the pages."`
}

func redactTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "pdf.redact",
		Summary: "Remove words, patterns or areas from PDFs for good.",
		Description: "A page that changes becomes a picture with black boxes, whose other text can still be searched. Words in scans are found by OCR. " +
			"Metadata, attachments and earlier revisions are dropped, and the output is searched again before it is given.",
		Example: `{"input": ["contract.pdf"], "text": ["Ana Ruiz"], "presets": ["iban"]}`,
		Errors:  []fault.Code{fault.MissingModel},
	}, func(ctx context.Context, r *tool.Run, in redactInput) (tool.Infos[Redacted], error) {
		m, err := in.matcher()
		if err != nil {
			return tool.Infos[Redacted]{}, err
		}
		cores := tool.NewCores()
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Redacted, error) {
			return (&redaction{redactInput: in, run: r, d: d, terms: m}).redact(ctx, cores)
		})
	}).Needs(engine.PDFToText, engine.PDFToPPM).MayUse(engine.Tesseract)
}

func (in redactInput) Validate() error {
	if len(in.Text)+len(in.Patterns)+len(in.Presets)+len(in.Areas) == 0 {
		return fault.InvalidParam("text", "is required unless 'patterns', 'presets' or 'areas' is given")
	}
	_, err := in.matcher()
	return err
}

// CheckModels leaves that to the run, since only some inputs need OCR.
func (redactInput) CheckModels(context.Context, string) error { return nil }

// A redaction is the work on one document.
//
// It does not edit what a page draws, since a mistake there would leave the words in
// the file, unseen. A page that changes is replaced whole, by pixels that are painted
// over, and the result is assembled afresh from what the pages still need.
type redaction struct {
	redactInput
	run   *tool.Run
	d     *document
	terms matcher
	// reader is nil if no page is read as a picture.
	reader *ocr.Reader
}

func (x *redaction) redact(ctx context.Context, cores tool.Cores) (Redacted, error) {
	pages, err := x.findMatches(ctx)
	if err != nil {
		return Redacted{}, err
	}
	if err := x.prepareOCR(pages); err != nil {
		return Redacted{}, err
	}
	if err := cores.Do(ctx, x.run, len(pages), func(ctx context.Context, i int) error { return x.paint(ctx, pages[i]) }); err != nil {
		return Redacted{}, err
	}
	info := Redacted{Name: x.d.Name, Pages: len(x.d.pages)}
	found := map[string]bool{}
	var changed, interactive, unsure []int
	for _, s := range pages {
		for _, term := range s.found {
			found[term] = true
		}
		if s.unsure {
			unsure = append(unsure, s.index)
		}
		if info.Redactions += len(s.found); s.picture != "" {
			if slices.ContainsFunc(x.d.array(x.d.pages[s.index].Dict["Annots"]), func(o types.Object) bool { return x.d.name(x.d.dict(o)["Subtype"]) != "Link" }) {
				interactive = append(interactive, s.index)
			}
			if err := x.d.replacePage(s); err != nil {
				return Redacted{}, err
			}
			changed = append(changed, s.index)
		}
	}
	info.PagesRedacted = formatPages(changed)
	x.warn(found, interactive, unsure)
	x.d.scrub(x.terms)
	whole := part{from: x.d.source(), indexes: x.d.everyPage()}
	whole.warnOfLosses(x.run)
	sub := x.run.Subrun()
	if err := whole.saveAs(ctx, sub, "redacted.pdf"); err != nil {
		return Redacted{}, err
	}
	path := sub.PathOf(sub.Report().Outputs[0])
	if err := x.verify(ctx, path); err != nil {
		return Redacted{}, err
	}
	return info, x.run.Keep(path, x.d.outputName())
}

// findMatches finds what each page must lose, as far as its text and the areas tell.
func (x *redaction) findMatches(ctx context.Context) ([]*redactedPage, error) {
	for _, a := range x.Areas {
		if a.Page > len(x.d.pages) {
			return nil, fault.InvalidParam("areas", "has page %d, but '%s' ends at page %d", a.Page, x.d.Name, len(x.d.pages))
		}
	}
	shown, err := pageWords(ctx, x.run, x.d.Path, x.d.everyPage())
	if err != nil {
		return nil, err
	}
	all, err := x.allWords(ctx, x.d.File)
	if err != nil {
		return nil, err
	}
	pages := make([]*redactedPage, len(shown))
	for i, p := range x.d.pages {
		s := &redactedPage{index: i, view: x.d.view(p), words: shown[i], hasImages: x.d.images(p) != nil}
		pages[i] = s
		for _, a := range x.Areas {
			box := rectangle{point{a.X, a.Y}, point{a.X + a.Width, a.Y + a.Height}}
			if onPage := !box.intersect(rectangle{max: s.view.size}).empty(); a.Page == i+1 && !onPage {
				return nil, fault.InvalidParam("areas", "has one that is off page %d of '%s', which is %.0f by %.0f points", a.Page, x.d.Name, s.view.size.x, s.view.size.y)
			} else if onPage && (a.Page == 0 || a.Page == i+1) {
				s.boxes, s.found = append(s.boxes, box), append(s.found, "")
			}
		}
		// Text that is not shown has no place to paint, but goes with the page.
		for _, hit := range x.terms.find(all[i]) {
			s.hidden = append(s.hidden, hit.term)
		}
		s.changes = s.hidden != nil || x.d.hasUndrawnMatch(p, x.terms)
	}
	x.markText(pages)
	return pages, nil
}

// markText searches the pages two at a time, for a phrase that runs from one to the next.
func (x *redaction) markText(pages []*redactedPage) {
	for i, s := range pages {
		next := &redactedPage{}
		if i+1 < len(pages) {
			next = pages[i+1]
		}
		own := len(s.words)
		for _, hit := range x.terms.find(slices.Concat(s.words, next.words[:min(len(next.words), 50)])) {
			if hit.first >= own {
				continue
			}
			s.cover(s.words[hit.first:min(hit.last+1, own)], 0)
			if s.found = append(s.found, hit.term); hit.last >= own {
				next.cover(next.words[:hit.last+1-own], 0)
			}
		}
		if s.boxes == nil {
			s.found = s.hidden
		}
	}
}

// allWords returns each page's words with those that no viewer shows: outside its
// edges, in layers that are off, and in hidden annotations.
func (x *redaction) allWords(ctx context.Context, file op.File) ([][]word, error) {
	if x.terms == nil {
		return make([][]word, len(x.d.pages)), nil
	}
	d, err := parse(ctx, file, "")
	if err != nil {
		return nil, damaged(file, err)
	}
	delete(d.catalog, "OCProperties")
	for _, p := range d.pages {
		everything := d.rectangle(p.Dict["MediaBox"]).grow(5000).array()
		p.Dict["MediaBox"], p.Dict["CropBox"] = everything, everything
		for _, annotation := range d.array(p.Dict["Annots"]) {
			delete(d.dict(annotation), "F")
		}
	}
	path := x.run.Temp(".pdf")
	defer os.Remove(path)
	if err := d.write(ctx, path); err != nil {
		return nil, err
	}
	return pageWords(ctx, x.run, path, d.everyPage())
}

// prepareOCR decides which pages are read as pictures.
func (x *redaction) prepareOCR(pages []*redactedPage) error {
	var pictures []int
	for _, s := range pages {
		if s.hasImages || len(s.words) == 0 {
			pictures = append(pictures, s.index)
		}
		s.read = x.terms != nil && (x.OCR == "always" || x.OCR == "auto" && (s.hasImages || len(s.words) == 0 || s.boxes != nil))
	}
	if x.terms != nil && x.OCR == "never" && pictures != nil {
		x.run.Warnf("Words in pictures were not looked for, and these pages have pictures: %s.", formatPages(pictures))
	}
	if !slices.ContainsFunc(pages, func(s *redactedPage) bool { return s.read }) {
		return nil
	}
	if !x.run.Has(engine.Tesseract) {
		if pictures == nil && x.OCR == "auto" {
			return nil // it would only have checked the pages a second time
		}
		missing := engine.Tesseract.Missing()
		return missing.WithRemediation("%s Or set ocr to never, which leaves the words in pictures.", missing.Remediation)
	}
	reader, err := x.Reader(x.run)
	x.reader = &reader
	return err
}

func (x *redaction) warn(found map[string]bool, interactive, unsure []int) {
	for _, rule := range x.terms {
		if !found[rule.term] {
			found[rule.term] = true
			x.run.Warnf("No page has %s.", rule.term)
		}
	}
	if unsure != nil {
		x.run.Warnf("Pictures on these pages were hard to read, so words in them may have been missed: %s. Look at them, and give 'areas' or another 'language'.", formatPages(unsure))
	}
	if interactive != nil {
		x.run.Warnf("The form fields and comments of these pages are now part of their pictures: %s.", formatPages(interactive))
	}
	if len(x.Areas) > 0 && len(x.d.bookmarks()) > 0 {
		x.run.Warnf("The bookmarks are kept. If one repeats words of an area, give those in 'text' too.")
	}
}

// verify searches the output as another program reads it, and fails if a term is left.
func (x *redaction) verify(ctx context.Context, path string) error {
	pages, err := x.allWords(ctx, op.File{Name: x.d.Name, Path: path})
	for i, words := range pages {
		for _, hit := range x.terms.find(words) {
			if slices.ContainsFunc(words[hit.first:hit.last+1], func(w word) bool { return w.text != gap }) {
				err = cmp.Or(err, x.stillThere(hit.term, i))
			}
		}
	}
	return err
}

func (x *redaction) stillThere(term string, index int) error {
	return fault.Newf(fault.Failed, "Page %d of '%s' would still have %s, so no file was made.", index+1, x.d.Name, term).
		WithRemediation("Give its place in 'areas', or remove the page with pdf.delete_pages.")
}
