package pdf

import (
	"regexp"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

var (
	// privateKeys lead to what a document carries besides what it shows: metadata, a
	// program's own data, thumbnails, scripts, attached files and copies of text.
	privateKeys = []string{"Metadata", "PieceInfo", "Thumb", "AA", "JS", "AF", "EF", "XFA", "RC", "RV", "OPI", "Alternates", "SpiderInfo"}
	// textKeys lead to text that people wrote. Other strings are data, such as a palette.
	textKeys = []string{
		"Title", "Contents", "T", "TU", "TM", "Subj", "NM", "V", "DV", "Opt", "CA", "URI", "F", "UF", "Desc", "Name",
		"Alt", "ActualText", "E", "OverlayText", "Label", "Creator",
	}
)

// scrub removes the terms from all that is not a page's content, and takes from each
// page and form the resources that it does not use. Those may be a replaced page's.
func (d *document) scrub(terms matcher) {
	d.pdf.Info = nil
	pruner := newCopier(d.source(), nil)
	for _, p := range d.pages {
		p.Dict["Resources"] = pruner.resources(p)
		p.Dict["Annots"] = slices.DeleteFunc(slices.Clone(d.array(p.Dict["Annots"])), func(o types.Object) bool {
			return slices.Contains([]string{"FileAttachment", "Sound", "Movie", "RichMedia", "3D"}, d.name(d.dict(o)["Subtype"]))
		})
	}
	for _, f := range d.fields() {
		if f.kind == signatureField {
			delete(d.dict(f.ref), "V") // with the signer's certificate
		}
	}
	seen := map[int]bool{}
	for queue := []types.Object{d.catalog}; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		if id := idOf(o); id != 0 && seen[id] {
			continue
		}
		seen[idOf(o)] = true
		queue = append(queue, d.array(o)...)
		entries := d.dict(o)
		if _, drawn := d.get(o).(types.StreamDict); drawn && entries["Resources"] != nil {
			entries["Resources"] = pruner.resources(page{Dict: types.Dict{"Resources": entries["Resources"], "Contents": o}})
		}
		for key, value := range entries {
			switch {
			case slices.Contains(privateKeys, key) && d.holdsNoResources(entries):
				delete(entries, key)
			case slices.Contains(textKeys, key) && d.scrubText(entries, key, terms):
				delete(entries, "AP") // which shows the text as it was
			default:
				queue = append(queue, value)
			}
		}
	}
}

// holdsNoResources tells a dictionary with fixed keys from a list of fonts or images,
// whose names are free and may be the same as one of privateKeys.
func (d *document) holdsNoResources(entries types.Dict) bool {
	for _, value := range entries {
		if kind := d.name(d.dict(value)["Subtype"]); kind != "Image" && kind != "Form" && d.name(d.dict(value)["Type"]) != "Font" {
			return true
		}
	}
	return false
}

// scrubText replaces the matches in an entry that is text or a list of texts, and reports
// whether there were any.
func (d *document) scrubText(entries types.Dict, key string, terms matcher) (changed bool) {
	var clean func(o types.Object, depth int) types.Object
	clean = func(o types.Object, depth int) types.Object {
		text := ""
		switch value := d.get(o).(type) {
		case types.StringLiteral, types.HexLiteral:
			text = d.text(value)
		case types.StreamDict:
			if long, _ := d.decoded(value); key == "V" || key == "DV" {
				text = d.text(types.NewHexLiteral(long))
			}
		case types.Array:
			list := slices.Clone(value)
			for i := 0; i < len(list) && depth < 2; i++ {
				list[i] = clean(list[i], depth+1)
			}
			return list
		}
		if key == "URI" && terms.inURL(text) {
			changed = true
			return textObject(gap)
		} else if scrubbed, found := terms.scrub(text); found {
			changed = true
			return textObject(scrubbed)
		}
		return o
	}
	if cleaned := clean(entries[key], 0); changed {
		entries[key] = cleaned
	}
	return changed
}

// hasUndrawnMatch reports whether a text is in a comment or a label among the operators
// of a page, where it is never drawn.
func (d *document) hasUndrawnMatch(p page, terms matcher) bool {
	literals := terms.literals()
	if len(literals) == 0 {
		return false
	}
	content, _ := d.content(d.streams(p)...)
	for _, sub := range regexp.MustCompile(`(?m)^\s*%[ -~]+$|/(?:Alt|ActualText|E|T)\s*\((?:\\.|[^\\)])*\)`).FindAll(content, -1) {
		if _, found := literals.scrub(string(sub)); found {
			return true
		}
	}
	return false
}
