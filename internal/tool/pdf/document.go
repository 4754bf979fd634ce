package pdf

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

const (
	maxPages = 100_000
	// maxDepth bounds the trees of pages, names, bookmarks and fields.
	maxDepth = 1000
)

// A document is a PDF in memory. It is not safe for concurrent use.
type document struct {
	// File is the input. Its Path is that of the repaired copy, if there is one.
	op.File
	pdf     *model.Context
	catalog types.Dict
	pages   []page
}

// A page has its inherited entries filled in, and so can stand alone.
type page struct {
	ref types.IndirectRef
	types.Dict
}

func newDocument() (*document, error) {
	pdf, err := pdfcpu.CreateContextWithXRefTable(configuration(), types.PaperSize["A4"])
	if err != nil {
		return nil, err
	}
	catalog, err := pdf.Catalog()
	return &document{pdf: pdf, catalog: catalog}, err
}

// addPage appends a page to a new document.
func (d *document) addPage(entries types.Dict) page {
	entries["Type"], entries["Parent"] = types.Name("Page"), d.catalog["Pages"]
	p := page{d.add(entries), entries}
	root := d.dict(d.catalog["Pages"])
	root["Kids"] = append(d.array(root["Kids"]), p.ref)
	d.pages = append(d.pages, p)
	return p
}

// findPages walks the page tree, and mends what the writer would trip over.
func (d *document) findPages() error {
	seen := map[int]bool{}
	var walk func(o types.Object, parent types.Dict, depth int) error
	walk = func(o types.Object, parent types.Dict, depth int) error {
		ref, indirect := o.(types.IndirectRef)
		node := d.dict(o)
		if !indirect || node == nil || seen[idOf(o)] || depth > maxDepth {
			return errors.New("the page tree is broken")
		}
		seen[idOf(o)] = true
		for _, key := range []string{"Resources", "MediaBox", "CropBox", "Rotate"} {
			if d.get(node[key]) == nil && parent[key] != nil {
				node[key] = parent[key]
			}
		}
		if node["Kids"] == nil && d.name(node["Type"]) != "Pages" {
			node["Type"] = types.Name("Page")
			if d.pages = append(d.pages, page{ref, node}); len(d.pages) > maxPages {
				return tooManyPages("'" + d.Name + "'")
			}
			return nil
		}
		node["Type"], node["Kids"] = types.Name("Pages"), d.array(node["Kids"])
		for _, kid := range d.array(node["Kids"]) {
			if err := walk(kid, node, depth+1); err != nil {
				return err
			}
			d.dict(kid)["Parent"] = ref
		}
		return nil
	}
	if err := walk(d.catalog["Pages"], nil, 0); err != nil {
		return err
	}
	if len(d.pages) == 0 {
		return errors.New("there are no pages")
	}
	return nil
}

func tooManyPages(subject string) error {
	return fault.Newf(fault.LimitExceeded, "%s has more than the limit of %d pages.", subject, maxPages)
}

// info returns the document's title, author and so on.
func (d *document) info() types.Dict {
	if d.pdf.Info == nil {
		return nil
	}
	return d.dict(*d.pdf.Info)
}

func (d *document) encrypted() bool { return d.pdf.Encrypt != nil }

func (d *document) signed() bool {
	for _, f := range d.fields() {
		if f.kind == signatureField && d.dict(f.get("V")) != nil {
			return true
		}
	}
	return false
}

func (d *document) warnIfSigned(r *tool.Run) {
	if d.signed() {
		r.Warnf("The digital signature of '%s' is not valid for the changed file.", d.Name)
	}
}

// outputName is the input's name, as a PDF.
func (d *document) outputName() string { return tool.Stem(d.Name) + ".pdf" }

// save adds a document that was changed in place to the result.
func (d *document) save(ctx context.Context, r *tool.Run) (Written, error) {
	d.warnIfSigned(r)
	info := Written{Name: d.Name, Pages: len(d.pages)}
	return info, d.write(ctx, r.Output(d.outputName()))
}

// write writes all that the catalog leads to. It can be called only once, and
// leaves the strings of an encrypted document encrypted.
func (d *document) write(ctx context.Context, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	d.pdf.Write.Writer = bufio.NewWriterSize(f, 64<<10)
	err = catchPanic(func() error { return pdfcpu.WriteContext(ctx, d.pdf) })
	err = errors.Join(err, d.pdf.Write.Flush(), f.Close())
	if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk {
		return err
	}
	if d.Name == "" {
		return fault.Newf(fault.Failed, "The PDF could not be written: an input is damaged.").WithCause(err)
	}
	return damaged(d.File, err)
}

// rewritten writes the document to a scratch file, and reads that.
func (d *document) rewritten(ctx context.Context, r *tool.Run) (*document, error) {
	file := d.File
	file.Path = r.Temp(".pdf")
	if err := d.write(ctx, file.Path); err != nil {
		return nil, err
	}
	fresh, err := parse(ctx, file, "")
	if err != nil {
		return nil, damaged(file, err)
	}
	return fresh, nil
}
