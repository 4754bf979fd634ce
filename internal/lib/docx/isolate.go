package docx

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

// placeholderTag is that of the element which stands for a placeholder until it is
// filled. It is alone in its run, and its text is what stood between the braces.
const placeholderTag = "bureau-placeholder"

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{([^{}]{1,200})\}\}`) })
	leftover    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\{\{|\{%)[^{]{0,30}`) })
)

// isolate gives each placeholder of a paragraph a run of its own, in the style of its
// first character. Word breaks text into runs wherever it was edited or spell-checked.
func (t *Template) isolate(p *etree.Element) {
	texts := slices.DeleteFunc(descendants(p, "t"), func(e *etree.Element) bool {
		return ancestor(e, "p") != p || e.Parent().Tag != "r" // as in a text box, which has paragraphs of its own
	})
	var joined strings.Builder
	for _, e := range texts {
		joined.WriteString(e.Text())
	}
	whole := joined.String()
	t.Leftovers = append(t.Leftovers, leftover().FindAllString(placeholder().ReplaceAllString(whole, ""), 1)...)
	matches := placeholder().FindAllStringSubmatchIndex(whole, -1)
	// Up to done, the text has its place: it may have gone with a placeholder that began earlier.
	end, done := 0, 0
	for _, e := range texts {
		start := end
		end += len(e.Text())
		done = max(done, start)
		changed := done > start
		for ; len(matches) > 0 && matches[0][0] < end; matches = matches[1:] {
			m := matches[0]
			name := strings.Join(strings.Fields(whole[m[2]:m[3]]), " ")
			if !slices.Contains(t.Placeholders, name) {
				t.Placeholders = append(t.Placeholders, name)
			}
			setText(e, whole[done:m[0]])
			e, done, changed = splitAfter(e, name), m[1], true
		}
		if changed {
			setText(e, whole[min(done, end):end])
		}
	}
}

// splitAfter ends a run at one of its texts, and puts a placeholder's run after it. It
// returns the empty text that begins a third run, which has the rest of the first.
func splitAfter(text *etree.Element, name string) *etree.Element {
	run := text.Parent()
	following := func(offset int) *etree.Element {
		next := etree.NewElement(run.FullTag())
		if style := run.SelectElement("rPr"); style != nil {
			next.AddChild(style.Copy())
		}
		run.Parent().InsertChildAt(run.Index()+offset, next)
		return next
	}
	following(1).CreateElement(placeholderTag).SetText(name)
	rest := following(2)
	first := rest.CreateElement(text.FullTag())
	for _, token := range slices.Clone(run.Child[text.Index()+1:]) {
		rest.AddChild(token)
	}
	return first
}

func setText(e *etree.Element, text string) {
	e.SetText(text)
	e.CreateAttr("xml:space", "preserve")
}

// replace puts text in the place of a placeholder, with its line breaks and tabs.
func replace(slot *etree.Element, text string) {
	run := slot.Parent()
	run.RemoveChild(slot)
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n").Replace(text), "\n") {
		if i > 0 {
			run.CreateElement(run.Space + ":br")
		}
		for j, piece := range strings.Split(line, "\t") {
			if j > 0 {
				run.CreateElement(run.Space + ":tab")
			}
			setText(run.CreateElement(run.Space+":t"), piece)
		}
	}
}
