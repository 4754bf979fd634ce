package pdf

import (
	"maps"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// A copier copies objects from one document into another. It never follows a
// reference to a page or a field that it was not given, so that nothing of the
// pages left out is in the result.
type copier struct {
	from *source
	to   *document
	// copies maps ids in the source to references in the result.
	copies map[int]types.Object
	// pages maps the indexes of the pages taken to their first copies.
	pages map[int]types.Object
	// fieldParts holds the ids of those pages' widgets and their ancestors.
	fieldParts map[int]bool
}

func newCopier(from *source, to *document) *copier {
	return &copier{from, to, map[int]types.Object{}, map[int]types.Object{}, map[int]bool{}}
}

// copy returns nil for an object that is left out.
func (c *copier) copy(o types.Object) types.Object {
	switch o := o.(type) {
	case types.IndirectRef:
		return c.follow(o)
	case types.Dict:
		return c.dict(o)
	case types.StreamDict:
		return rawStream(c.dict(o.Dict, "Length"), o.Raw)
	case types.Array:
		array := make(types.Array, len(o))
		for i, item := range o {
			array[i] = c.copy(item)
		}
		return array
	}
	return o
}

func (c *copier) follow(ref types.IndirectRef) types.Object {
	id := idOf(ref)
	if index, isPage := c.from.pageAt[id]; isPage {
		return c.pages[index]
	}
	if copied, done := c.copies[id]; done {
		return copied
	}
	target := c.from.get(ref)
	if target == nil || c.from.fieldParts[id] && !c.fieldParts[id] ||
		slices.Contains([]string{"Page", "Pages", "Catalog", "StructElem"}, c.from.name(c.from.dict(ref)["Type"])) {
		return nil
	}
	copied := c.to.add(nil)
	c.copies[id] = copied
	c.to.pdf.Table[idOf(copied)].Object = c.copy(target)
	return copied
}

// dict copies all entries but some. A destination given by name becomes the place
// itself, since the names of several documents would collide.
func (c *copier) dict(entries types.Dict, except ...string) types.Dict {
	copied := make(types.Dict, len(entries))
	for key, value := range entries {
		switch {
		case slices.Contains(except, key), key == "StructParent", key == "StructParents":
			continue
		case key == "Dest", key == "D" && c.from.name(entries["S"]) == "GoTo":
			index, how, _ := c.from.target(entries)
			if value = nil; c.pages[index] != nil {
				value = append(types.Array{c.pages[index]}, c.copy(how).(types.Array)...)
			}
		case key == "Kids":
			value = c.list(value)
		default:
			value = c.copy(value)
		}
		if value != nil {
			copied[key] = value
		}
	}
	return copied
}

// list copies an array, closing the gaps of what is left out.
func (c *copier) list(o types.Object) types.Array {
	return slices.DeleteFunc(c.copy(c.from.array(o)).(types.Array), func(item types.Object) bool { return item == nil })
}

// leadsToOmittedPage reports whether a link or bookmark leads to a page that is left out.
func (c *copier) leadsToOmittedPage(entries types.Dict) bool {
	index, _, internal := c.from.target(entries)
	return internal && c.pages[index] == nil
}

// copyPages appends pages to the result.
func (c *copier) copyPages(indexes []int) {
	first := len(c.to.pages)
	for _, index := range indexes {
		if p := c.to.addPage(types.Dict{}); c.pages[index] == nil {
			c.pages[index] = p.ref
		}
		for _, annotation := range c.from.array(c.from.pages[index].Dict["Annots"]) {
			for _, o := range c.from.withAncestors(annotation) {
				c.fieldParts[idOf(o)] = true
			}
		}
	}
	for i, index := range indexes {
		original, copied := c.from.pages[index], c.to.pages[first+i].Dict
		maps.Copy(copied, c.dict(original.Dict, "Parent", "Annots", "Resources", "B"))
		copied["Resources"] = c.copy(c.resources(original))
		if copied["MediaBox"] == nil {
			copied["MediaBox"] = types.NewNumberArray(0, 0, 612, 792)
		}
		annotations := slices.DeleteFunc(slices.Clone(c.from.array(original.Dict["Annots"])), func(o types.Object) bool {
			return c.from.name(c.from.dict(o)["Subtype"]) == "Link" && c.leadsToOmittedPage(c.from.dict(o))
		})
		if len(annotations) > 0 {
			copied["Annots"] = c.list(annotations)
		}
	}
}

// resources returns what a page needs. Some programs give all pages one list,
// which would bring along the pictures of those left out.
func (c *copier) resources(p page) types.Object {
	all := c.from.dict(p.Dict["Resources"])
	if all == nil {
		return types.Dict{}
	}
	if len(c.pages) == len(c.from.pages) {
		return p.Dict["Resources"]
	}
	content, whole := c.from.content(c.from.streams(p)...)
	if !whole {
		return p.Dict["Resources"]
	}
	needed, names := maps.Clone(all), namesIn(content)
	for _, kind := range []string{"XObject", "Font", "Pattern", "Shading"} {
		used := types.Dict{}
		for _, name := range names {
			o := c.from.dict(all[kind])[name]
			if entries := c.from.dict(o); c.from.name(entries["Subtype"]) == "Form" && entries["Resources"] == nil {
				return p.Dict["Resources"] // the form draws on the page's
			} else if o != nil {
				used[name] = o
			}
		}
		if delete(needed, kind); len(used) > 0 {
			needed[kind] = used
		}
	}
	return needed
}

// bookmarks copies those that lead to a page taken or out of the document, and
// those that have such below them.
func (c *copier) bookmarks(items []bookmark) (kept []bookmark) {
	for _, item := range items {
		children := c.bookmarks(item.children)
		except := []string{"Parent", "Prev", "Next", "First", "Last", "SE"}
		leadsToOmittedPage := c.leadsToOmittedPage(item.entries)
		if leadsToOmittedPage {
			except = append(except, "Dest", "A")
		}
		heading := item.entries["Dest"] == nil && item.entries["A"] == nil && item.children != nil
		if children != nil || !leadsToOmittedPage && !heading {
			kept = append(kept, bookmark{c.dict(item.entries, except...), children})
		}
	}
	return kept
}
