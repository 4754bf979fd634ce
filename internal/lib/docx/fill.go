package docx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// maxRepeats bounds the copies in one document, which lists within lists multiply.
const maxRepeats = 100_000

// A filler fills in one document.
type filler struct {
	keepMissing       bool
	missing           []string
	repeats, drawings int
}

// fill replaces every placeholder within an element: first the sections, then the
// rows and paragraphs that lists repeat, and last the values.
func (f *filler) fill(within *etree.Element, s *scope) error {
	slots := descendants(within, placeholderTag)
	// A placeholder that was part of a repeat has been taken out of the element.
	present := func(slot *etree.Element) bool { return slices.Contains(withAncestors(slot), within) }
	for i, slot := range slots {
		if strings.IndexAny(slot.Text(), "#^/") == 0 && present(slot) {
			if err := f.section(slot, slots[i+1:], s); err != nil {
				return err
			}
		}
	}
	for _, slot := range slots {
		if found := s.find(slot.Text()); found.list != "" && present(slot) {
			around := withAncestors(slot)
			around = around[:slices.Index(around, within)]
			at := slices.IndexFunc(around, func(e *etree.Element) bool { return e.Tag == "tr" })
			if at < 0 {
				at = slices.IndexFunc(around, func(e *etree.Element) bool { return e.Tag == "p" })
			}
			if at < 0 {
				return mistakef("has {{ %s }}, whose list needs a table row or a paragraph of its own to repeat", slot.Text())
			}
			if err := f.repeat(around[at:at+1], found.list, found.value.([]any), s); err != nil {
				return err
			}
		}
	}
	for _, slot := range slots {
		if present(slot) {
			if err := f.value(slot, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *filler) value(slot *etree.Element, s *scope) error {
	found := s.find(slot.Text())
	text, err := display(slot.Text(), found.value)
	if !found.ok {
		if f.noteMissing(slot.Text()); f.keepMissing {
			text = "{{ " + slot.Text() + " }}"
		}
	}
	replace(slot, text)
	return err
}

func (f *filler) noteMissing(name string) {
	if !slices.Contains(f.missing, name) {
		f.missing = append(f.missing, name)
	}
}

// section repeats, keeps or drops what lies between an opening and its end, which is
// among the placeholders that follow.
func (f *filler) section(open *etree.Element, following []*etree.Element, s *scope) error {
	mark, name := open.Text()[:1], strings.TrimSpace(open.Text()[1:])
	if mark == "/" {
		return mistakef("has {{/%s}} without {{#%[1]s}} before it", name)
	}
	depth := 1
	at := slices.IndexFunc(following, func(slot *etree.Element) bool {
		if text := slot.Text(); strings.IndexAny(text, "#^/") == 0 && strings.TrimSpace(text[1:]) == name {
			depth += map[byte]int{'#': 1, '^': 1, '/': -1}[text[0]]
		}
		return depth == 0
	})
	if at < 0 {
		return mistakef("has {{%s%s}} without {{/%[2]s}} after it", mark, name)
	}
	enclosed, err := cut(open, following[at], name)
	if err != nil {
		return err
	}
	found := s.find(name)
	if found.list != "" {
		return mistakef("has {{%s%s}}, which must be within {{#%s}}", mark, name, found.list)
	} else if !found.ok && mark == "#" {
		f.noteMissing(name)
	}
	items, isList := found.value.([]any)
	switch empty := isEmpty(found.value); {
	case mark == "^" && empty:
		items = []any{nil}
	case mark == "^" || empty:
		items = nil
	case !isList:
		items = []any{found.value}
	}
	return f.repeat(enclosed, name, items, s)
}

// cut removes a section's two marks, and returns the runs, paragraphs or rows that it
// encloses. Marks in different cells of one row enclose that row.
func cut(open, end *etree.Element, name string) ([]*etree.Element, error) {
	first, last := withAncestors(open), withAncestors(end)
	at := slices.IndexFunc(first, func(e *etree.Element) bool { return slices.Contains(last, e) })
	if at < 1 {
		return nil, mistakef("has {{/%s}} within another section than its beginning", name)
	}
	common := first[at]
	from, to := first[at-1], last[slices.Index(last, common)-1]
	open.Parent().RemoveChild(open)
	end.Parent().RemoveChild(end)
	if common.Tag == "tr" {
		return []*etree.Element{common}, nil
	}
	siblings := common.ChildElements()
	enclosed := siblings[slices.Index(siblings, from) : slices.Index(siblings, to)+1]
	if from.Tag == "p" && hasText(from.ChildElements()[:slices.Index(from.ChildElements(), first[at-2])]...) ||
		to.Tag == "p" && hasText(to.ChildElements()[slices.Index(to.ChildElements(), last[slices.Index(last, to)-1]):]...) {
		return nil, mistakef("has text before {{#%s}} or after {{/%[1]s}} in their paragraphs; a section of several must have whole paragraphs", name)
	}
	// A paragraph or row that held only a mark goes with it.
	return slices.DeleteFunc(enclosed, func(e *etree.Element) bool {
		bare := (e == from || e == to) && !hasText(e) && len(descendants(e, "drawing"))+len(descendants(e, "sectPr"))+len(descendants(e, "br")) == 0
		if bare {
			common.RemoveChild(e)
		}
		return bare
	}), nil
}

func hasText(elements ...*etree.Element) bool {
	return slices.ContainsFunc(elements, func(e *etree.Element) bool {
		return slices.ContainsFunc(descendants(e, ""), func(inner *etree.Element) bool {
			return inner.Tag == placeholderTag || inner.Tag == "t" && strings.TrimSpace(inner.Text()) != ""
		})
	})
}

// repeat replaces some neighbouring elements with a filled copy of them for each item.
func (f *filler) repeat(pattern []*etree.Element, name string, items []any, s *scope) error {
	if len(pattern) == 0 {
		return nil
	}
	parent := pattern[0].Parent()
	if f.repeats += len(items); f.repeats > maxRepeats {
		return ErrTooLarge
	}
	for i, item := range items {
		holder := etree.NewElement(cmp.Or(pattern[0].Space, "w") + ":" + parent.Tag)
		for _, e := range pattern {
			holder.AddChild(e.Copy())
		}
		if err := f.fill(holder, &scope{outer: s, name: name, item: item, number: i + 1}); err != nil {
			return err
		}
		for _, e := range holder.ChildElements() {
			parent.InsertChildAt(pattern[0].Index(), e)
		}
	}
	for _, e := range pattern {
		parent.RemoveChild(e)
	}
	return nil
}

// withAncestors returns an element and all that are around it, innermost first.
func withAncestors(e *etree.Element) (line []*etree.Element) {
	for ; e != nil; e = e.Parent() {
		line = append(line, e)
	}
	return line
}
