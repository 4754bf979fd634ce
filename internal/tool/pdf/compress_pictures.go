package pdf

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/internal/tool"
)

// losses names what a document has, besides its looks, that a version of it lacks.
func losses(d, version *document) (lost []string) {
	annotations := func(d *document) (n int) {
		for _, p := range d.pages {
			n += len(d.array(p.Dict["Annots"]))
		}
		return n
	}
	for name, lacks := range map[string]bool{
		"form fields":        len(version.fields()) < len(d.fields()),
		"attached files":     len(version.attachmentNames()) < len(d.attachmentNames()),
		"comments and links": annotations(version) < annotations(d),
		"scripts":            d.dict(d.catalog["Names"])["JavaScript"] != nil && version.dict(version.catalog["Names"])["JavaScript"] == nil,
	} {
		if lacks {
			lost = append(lost, name)
		}
	}
	for key, name := range map[string]string{
		"StructTreeRoot": "accessibility tags", "OCProperties": "layers", "PageLabels": "page labels",
		"OutputIntents": "PDF/A or PDF/X color settings", "AF": "associated files", "Collection": "portfolio settings",
	} {
		if d.catalog[key] != nil && version.catalog[key] == nil {
			lost = append(lost, name)
		}
	}
	if d.dict(d.catalog["Outlines"])["First"] != nil && version.dict(version.catalog["Outlines"])["First"] == nil {
		lost = append(lost, "bookmarks")
	}
	slices.Sort(lost)
	return lost
}

// compressKeepingStructure compresses a document and loses nothing but detail. Ghostscript does
// best with all of it, but keeps little besides its looks; where that matters, it
// is given only the pictures.
func (l level) compressKeepingStructure(ctx context.Context, r *tool.Run, d *document) (*document, error) {
	if d.catalog["StructTreeRoot"] == nil && len(d.fields()) == 0 && d.dict(d.catalog["AcroForm"])["XFA"] == nil {
		if version, err := l.rewrite(ctx, r, d); err != nil || losses(d, version) == nil {
			return version, err
		}
	}
	changed, err := parse(ctx, d.File, "")
	if err != nil {
		return nil, err
	}
	sizes := changed.pictureSizes()
	if len(sizes) == 0 {
		return d, nil
	}
	ids := slices.Sorted(maps.Keys(sizes))
	picturePages, err := changed.picturePages(ctx, r, ids, sizes)
	if err == nil {
		picturePages, err = l.rewrite(ctx, r, picturePages)
	}
	if err != nil {
		return nil, err
	}
	back := newCopier(picturePages.source(), changed)
	for i, id := range ids {
		if found := picturePages.images(picturePages.pages[i]); len(found) == 1 {
			changed.replacePicture(id, back.copy(picturePages.get(found[0])).(types.StreamDict))
		}
	}
	return changed.rewritten(ctx, r)
}

// nonPixelKeys are the entries of a picture that do not describe its own pixels.
var nonPixelKeys = []string{"SMask", "OC", "StructParent", "Metadata", "Intent", "Interpolate"}

// picturePages returns a document with a page for each picture, of the size at which it is shown.
func (d *document) picturePages(ctx context.Context, r *tool.Run, ids []int, sizes map[int]point) (*document, error) {
	picturePages, err := newDocument()
	if err != nil {
		return nil, err
	}
	c := newCopier(d.source(), picturePages)
	for _, id := range ids {
		picture, size := d.pdf.Table[id].Object.(types.StreamDict), sizes[id]
		picturePages.addPage(types.Dict{
			"MediaBox":  types.NewNumberArray(0, 0, size.x, size.y),
			"Resources": types.Dict{"XObject": types.Dict{"Picture": picturePages.add(rawStream(c.dict(picture.Dict, nonPixelKeys...), picture.Raw))}},
			"Contents":  picturePages.addStream(types.Dict{}, []byte(stretch(size.x, size.y).String()+" cm /Picture Do")),
		})
	}
	return picturePages.rewritten(ctx, r)
}

func (d *document) replacePicture(id int, smaller types.StreamDict) {
	original := d.pdf.Table[id].Object.(types.StreamDict)
	if len(smaller.Raw) >= len(original.Raw) {
		return
	}
	for _, key := range nonPixelKeys {
		if original.Dict[key] != nil {
			smaller.Dict[key] = original.Dict[key]
		}
	}
	d.pdf.Table[id].Object = smaller
}

// pictureSizes returns, by id, the largest size at which each picture that is
// worth compressing is drawn.
func (d *document) pictureSizes() map[int]point {
	const leastBytes, mostForms = 8 << 10, 100_000
	sizes, forms := map[int]point{}, 0
	var walk func(resources types.Dict, at matrix, depth int, streams ...types.Object)
	walk = func(resources types.Dict, at matrix, depth int, streams ...types.Object) {
		xobjects := d.dict(resources["XObject"])
		if forms++; len(xobjects) == 0 || depth > 20 || forms > mostForms {
			return
		}
		content, _ := d.content(streams...)
		drawings(content, at, func(name string, at matrix) {
			stream, _ := d.get(xobjects[name]).(types.StreamDict)
			switch entries, id := stream.Dict, idOf(xobjects[name]); {
			case d.name(entries["Subtype"]) == "Form":
				at = d.matrix(entries["Matrix"]).then(at)
				own := d.dict(entries["Resources"])
				if own == nil {
					own = resources
				}
				walk(own, at, depth+1, xobjects[name])
			case id == 0 || len(stream.Raw) < leastBytes:
			case entries["Mask"] != nil || d.flag(entries["ImageMask"]) || entries["SMaskInData"] != nil || d.dict(entries["SMask"])["Matte"] != nil:
				// These depend on their exact pixels.
			default:
				side := func(known, x, y float64) float64 { return min(max(known, math.Hypot(x, y), 3), 14400) }
				sizes[id] = point{side(sizes[id].x, at[0], at[1]), side(sizes[id].y, at[2], at[3])}
			}
		})
	}
	for _, p := range d.pages {
		walk(d.dict(p.Dict["Resources"]), shift(0, 0), 0, d.streams(p)...)
	}
	return sizes
}

// drawings tells draw of each XObject that content draws, and where.
func drawings(content []byte, at matrix, draw func(name string, at matrix)) {
	var (
		saved    []matrix
		operands [6][]byte
	)
	for token := range tokens(content) {
		switch string(token) {
		case "q":
			saved = append(saved, at)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				at, saved = saved[last], saved[:last]
			}
		case "cm":
			var m matrix
			for i, operand := range operands {
				m[i], _ = strconv.ParseFloat(string(operand), 64)
			}
			at = m.then(at)
		case "Do":
			if name, err := types.DecodeName(string(operands[5])); err == nil && name != "" {
				draw(name[1:], at)
			}
		}
		copy(operands[:], operands[1:])
		operands[5] = token
	}
}
