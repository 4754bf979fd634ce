package pdf

import (
	"maps"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// A bookmark is an item of a document's outline.
type bookmark struct {
	entries  types.Dict
	children []bookmark
}

func (d *document) bookmarks() []bookmark {
	seen := map[int]bool{0: true}
	var below func(parent types.Dict, depth int) []bookmark
	below = func(parent types.Dict, depth int) (items []bookmark) {
		for o := parent["First"]; depth < maxDepth && !seen[idOf(o)] && d.dict(o) != nil; o = d.dict(o)["Next"] {
			seen[idOf(o)] = true
			items = append(items, bookmark{d.dict(o), below(d.dict(o), depth+1)})
		}
		return items
	}
	return below(d.dict(d.catalog["Outlines"]), 0)
}

// setBookmarks gives a new document its outline. An item is closed if its Count
// is negative.
func (d *document) setBookmarks(items []bookmark) {
	if len(items) == 0 {
		return
	}
	root := types.Dict{"Type": types.Name("Outlines")}
	d.catalog["Outlines"] = d.add(root)
	d.linkBookmarks(d.catalog["Outlines"], items)
}

// linkBookmarks returns how many items show below the parent.
func (d *document) linkBookmarks(parentRef types.Object, items []bookmark) (shown int) {
	parent := d.dict(parentRef)
	closed := d.number(parent["Count"]) < 0
	delete(parent, "Count")
	for _, item := range items {
		ref := d.add(item.entries)
		if previous := parent["Last"]; previous != nil {
			item.entries["Prev"], d.dict(previous)["Next"] = previous, ref
		} else {
			parent["First"] = ref
		}
		item.entries["Parent"], parent["Last"] = parentRef, ref
		shown += 1 + d.linkBookmarks(ref, item.children)
	}
	switch {
	case shown == 0:
	case closed:
		parent["Count"], shown = types.Integer(-shown), 0
	default:
		parent["Count"] = types.Integer(shown)
	}
	return shown
}

// A source is a document, indexed so that taking a few of its pages costs no
// more than those pages.
type source struct {
	*document
	outline []bookmark
	// pageAt maps the ids of pages to their indexes.
	pageAt map[int]int
	// fieldParts holds the ids of the form's fields and widgets.
	fieldParts map[int]bool
	named      map[string]types.Object
}

func (d *document) source() *source {
	s := &source{document: d, outline: d.bookmarks(), pageAt: map[int]int{}, fieldParts: map[int]bool{}, named: map[string]types.Object{}}
	for i, p := range d.pages {
		s.pageAt[idOf(p.ref)] = i
	}
	for _, f := range d.fields() {
		for _, widget := range f.widgets {
			for _, o := range d.withAncestors(widget) {
				s.fieldParts[idOf(o)] = true
			}
		}
	}
	maps.Copy(s.named, d.dict(d.catalog["Dests"]))
	maps.Insert(s.named, d.names("Dests"))
	return s
}

// target returns where a link, bookmark or GoTo action leads in the document:
// the index of a page, or -1 if it is broken, and how to show it. Internal is false
// if it leads elsewhere or nowhere.
func (s *source) target(entries types.Dict) (index int, how types.Array, internal bool) {
	dest := entries["Dest"]
	for _, action := range []types.Dict{entries, s.dict(entries["A"])} {
		if s.name(action["S"]) == "GoTo" {
			dest = action["D"]
		}
	}
	if dest == nil {
		return -1, nil, false
	}
	if name := s.text(dest); name != "" {
		dest = s.named[name]
	}
	if wrapper := s.dict(dest); wrapper != nil {
		dest = wrapper["D"]
	}
	if array := s.array(dest); len(array) > 0 {
		if n, isIndex := array[0].(types.Integer); isIndex {
			return int(n), array[1:], true
		}
		if index, found := s.pageAt[idOf(array[0])]; found {
			return index, array[1:], true
		}
	}
	return -1, nil, true
}
