package pdf

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"github.com/sergi/go-diff/diffmatchpatch"
	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

const (
	// maxListed bounds the changes in the info. The text has them all.
	maxListed = 1000
	// compareDPI shows a changed digit in a scan, and a moved line.
	compareDPI = 72
)

type compareInput struct {
	Input    []op.File `json:"input" is:"required,min=2,max=2" doc:"The earlier PDF, and then the later."`
	TextOnly bool      `json:"text_only" doc:"Compare only the words, and not how the pages look."`
}

// A Comparison says how a later PDF differs from an earlier one.
type Comparison struct {
	Identical    bool     `json:"identical" doc:"Whether they have the same words, and unless text_only is set also look the same."`
	PagesBefore  int      `json:"pages_before"`
	PagesAfter   int      `json:"pages_after"`
	WordsRemoved int      `json:"words_removed"`
	WordsAdded   int      `json:"words_added"`
	Changes      []Change `json:"changes" doc:"The first 1,000 changes of the words."`
	PagesRedrawn string   `json:"pages_redrawn,omitempty" doc:"The later PDF's pages that look different although their words are the same."`
}

// A Change is some words that were removed, added or replaced.
type Change struct {
	PageBefore int    `json:"page_before"`
	PageAfter  int    `json:"page_after"`
	Removed    string `json:"removed"`
	Added      string `json:"added"`
	Context    string `json:"context" doc:"The words that come before it."`

	// from and to are its place among the later PDF's words.
	from, to int
}

func compareTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "pdf.compare",
		Summary: "Find what changed between two PDFs: words, and how pages look.",
		Description: "Text that only moved to another line or page is no change. The output is the later PDF with added words in green, " +
			"a red mark where words were removed, and a blue frame around what else looks different.",
		Example: `{"input": ["contract-v1.pdf", "contract-v2.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in compareInput) (Comparison, error) {
		var sides [2]*version
		for i, file := range in.Input {
			var err error
			if sides[i], err = readVersion(ctx, r, file); err != nil {
				return Comparison{}, err
			}
		}
		return in.compare(ctx, r, sides[0], sides[1])
	}).Needs(engine.PDFToText, engine.PDFToPPM)
}

// A version is one of the two documents, with all its words in a row.
type version struct {
	*document
	words []word
	// pageOf has the index of each word's page, and texts each page's words.
	pageOf []int
	texts  []string
}

func readVersion(ctx context.Context, r *tool.Run, file op.File) (*version, error) {
	d, err := open(ctx, r, file, "")
	if err != nil {
		return nil, err
	}
	pages, err := pageWords(ctx, r, d.Path, d.everyPage())
	v := &version{document: d}
	var scans []int
	for i, words := range pages {
		v.words, v.pageOf, v.texts = append(v.words, words...), append(v.pageOf, slices.Repeat([]int{i}, len(words))...), append(v.texts, joinWords(words))
		if len(words) == 0 && d.images(d.pages[i]) != nil {
			scans = append(scans, i)
		}
	}
	if scans != nil {
		r.Warnf("These pages of '%s' have no text to compare: %s. If they are scans, run pdf.ocr first.", d.Name, formatPages(scans))
	}
	return v, err
}

// pageAt returns the number of the page with a word, or the last word's for the end.
func (v *version) pageAt(word int) int {
	if len(v.words) == 0 {
		return 1
	}
	return v.pageOf[min(word, len(v.words)-1)] + 1
}

func (in compareInput) compare(ctx context.Context, r *tool.Run, before, after *version) (Comparison, error) {
	info := Comparison{PagesBefore: len(before.pages), PagesAfter: len(after.pages)}
	changes, err := wordChanges(before, after)
	if err != nil {
		return info, err
	}
	var report []string
	for _, c := range changes {
		info.WordsRemoved, info.WordsAdded = info.WordsRemoved+len(strings.Fields(c.Removed)), info.WordsAdded+c.to-c.from
		report = append(report, strings.TrimSpace(fmt.Sprintf("Page %d, after \"%s\":", c.PageAfter, c.Context)+prefixed("\n- ", c.Removed)+prefixed("\n+ ", c.Added)))
		after.markChange(c)
	}
	info.Changes, info.Identical = append([]Change{}, changes[:min(len(changes), maxListed)]...), changes == nil
	if !in.TextOnly {
		redrawn, err := compareLooks(ctx, r, before, after)
		if err != nil {
			return info, err
		}
		if info.PagesRedrawn = formatPages(redrawn); redrawn != nil {
			report = append(report, "These pages have the same words but look different: "+info.PagesRedrawn+".")
		}
		if info.PagesBefore != info.PagesAfter {
			report = append(report, fmt.Sprintf("The number of pages went from %d to %d.", info.PagesBefore, info.PagesAfter))
		} else if changes == nil && !slices.Equal(before.texts, after.texts) {
			report = append(report, "The words are the same, but some are on other pages.")
		}
		info.Identical = report == nil
	}
	if info.Identical {
		r.AddText("No difference was found.")
		return info, nil
	}
	r.AddText(strings.Join(report, "\n\n"))
	return info, after.write(ctx, r.Output(tool.Stem(after.Name)+"-changes.pdf"))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// wordChanges compares the words, each of which stands as one character for the library.
func wordChanges(before, after *version) (changes []Change, _ error) {
	const firstRune = 0x10000 // past the surrogates
	codes := map[string]rune{}
	encode := func(words []word) []rune {
		text := make([]rune, len(words))
		for i, w := range words {
			key := norm.NFKC.String(w.text)
			if codes[key] == 0 {
				codes[key] = rune(firstRune + len(codes))
			}
			text[i] = codes[key]
		}
		return text
	}
	earlier, later := encode(before.words), encode(after.words)
	if len(codes) > 1_000_000 {
		return nil, fault.Newf(fault.LimitExceeded, "The PDFs have more than the limit of a million different words.")
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Minute // after which the changes are still right, but coarser
	a, b, continues := 0, 0, false
	for _, piece := range differ.DiffMainRunes(earlier, later, false) {
		n := len([]rune(piece.Text))
		if piece.Type == diffmatchpatch.DiffEqual {
			a, b, continues = a+n, b+n, false
			continue
		}
		if !continues {
			changes = append(changes, Change{PageBefore: before.pageAt(a), PageAfter: after.pageAt(b), Context: joinWords(after.words[max(0, b-6):b]), from: b, to: b})
		}
		c := &changes[len(changes)-1]
		if continues = true; piece.Type == diffmatchpatch.DiffDelete {
			c.Removed, a = joinWords(before.words[a:a+n]), a+n
		} else {
			c.Added, c.to, b = joinWords(after.words[b:b+n]), b+n, b+n
		}
	}
	return changes, nil
}

func (v *version) markChange(c Change) {
	for i := c.from; i < c.to; i++ {
		v.mark(v.pageOf[i], v.words[i].box.grow(1), "0.6 1 0.6 rg", "f", "")
	}
	if c.Removed != "" && len(v.words) > 0 {
		at := min(c.from, len(v.words)-1)
		box := v.words[at].box
		if at < c.from {
			box.min.x = box.max.x + 3
		}
		v.mark(v.pageOf[at], rectangle{point{box.min.x - 3, box.min.y - 2}, point{box.min.x - 1, box.max.y + 2}}, "1 0 0 rg", "f", "Removed: "+c.Removed)
	}
}

// mark adds an annotation that fills or strokes a box in a color, and lets the page show through.
func (v *version) mark(index int, box rectangle, color, paint, comment string) {
	p := v.pages[index]
	box = v.view(p).toPage.bounds(v.view(p).fromTop(box))
	resources := types.Dict{"ExtGState": types.Dict{"Tint": types.Dict{"BM": types.Name("Multiply")}}}
	look := v.addForm(box.size(), resources, fmt.Sprintf("/Tint gs %s 3 w 0 0 %.2f %.2f re %s", color, box.size().x, box.size().y, paint))
	const printed = 1 << 2
	p.Dict["Annots"] = append(slices.Clip(v.array(p.Dict["Annots"])), v.add(types.Dict{
		"Type": types.Name("Annot"), "Subtype": types.Name("Square"), "Rect": box.array(), "F": types.Integer(printed),
		"AP": types.Dict{"N": look}, "Contents": textObject(comment),
	}))
}

// compareLooks pairs each later page with an earlier one that has the same words, and
// marks and returns those that look different all the same.
func compareLooks(ctx context.Context, r *tool.Run, before, after *version) (redrawn []int, _ error) {
	waiting := map[string][]int{}
	for i, text := range before.texts {
		waiting[text] = append(waiting[text], i)
	}
	type pair struct {
		earlier, later, dpi int
		differs             rectangle
	}
	var pairs []pair
	for i, text := range after.texts {
		if same := waiting[text]; len(same) > 0 {
			dpi := min(after.view(after.pages[i]).limitDPI(compareDPI), before.view(before.pages[same[0]]).limitDPI(compareDPI))
			pairs, waiting[text] = append(pairs, pair{earlier: same[0], later: i, dpi: dpi}), same[1:]
		}
	}
	err := tool.NewCores().Do(ctx, r, len(pairs), func(ctx context.Context, i int) (err error) {
		pairs[i].differs, err = difference(ctx, r, before.Path, pairs[i].earlier, after.Path, pairs[i].later, pairs[i].dpi)
		return err
	})
	for _, p := range pairs {
		if !p.differs.empty() {
			after.mark(p.later, p.differs.grow(4), "0 0.4 1 RG", "S", "This looks different.")
			redrawn = append(redrawn, p.later)
		}
	}
	return redrawn, err
}

// difference returns the box around all that differs between two pages, which is empty if
// nothing does. It passes over what compression and smoothing can change.
func difference(ctx context.Context, r *tool.Run, earlier string, from int, later string, to, dpi int) (box rectangle, _ error) {
	const tolerance = 48 // of 255
	draw := func(path string, index int) (*image.NRGBA, error) {
		picture, err := render(ctx, r, path, index, dpi, ".ppm")
		if err != nil {
			return nil, err
		}
		defer os.Remove(picture)
		return readPixmap(picture)
	}
	a, errA := draw(earlier, from)
	b, errB := draw(later, to)
	if err := errors.Join(errA, errB); err != nil {
		return box, err
	}
	changed := image.Rectangle{}
	if a.Rect != b.Rect {
		changed = b.Rect
	}
	for i := 0; a.Rect == b.Rect && i < len(a.Pix); i++ {
		if max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i]) > tolerance {
			x, y := i%a.Stride/4, i/a.Stride
			changed = changed.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	pixels := rectangle{point{float64(changed.Min.X), float64(changed.Min.Y)}, point{float64(changed.Max.X), float64(changed.Max.Y)}}
	return stretch(72/float64(dpi), 72/float64(dpi)).bounds(pixels), nil
}
