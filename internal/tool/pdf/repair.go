package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Repaired describes the outcome for one PDF.
type Repaired struct {
	Written
	WasDamaged   bool   `json:"was_damaged"`
	PagesDamaged string `json:"pages_damaged,omitempty" doc:"The pages of the output that lack some of their content."`
}

func repairTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.repair",
		Summary:     "Mend PDFs that viewers refuse, or save what is left of them.",
		Description: "It rebuilds a file's index, and of one that was cut short keeps the pages that are there. A sound file is returned as it was.",
		Example:     `{"input": ["broken.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in PDFs) (tool.Infos[Repaired], error) {
		return tool.Each(ctx, r, in.Input, repairFile)
	}).Needs(engine.QPDF)
}

func repairFile(ctx context.Context, r *tool.Run, file op.File) (info Repaired, _ error) {
	data, err := os.ReadFile(file.Path)
	if err != nil {
		return info, err
	}
	start := bytes.Index(data, []byte("%PDF-"))
	if start < 0 && !bytes.Contains(data, []byte("endobj")) {
		return info, tool.BadInput(file, "is not a PDF")
	}
	if d, err := parse(ctx, file, ""); err == nil && start == 0 {
		if _, err := r.Exec(ctx, engine.QPDF, "--check", file.Path); err == nil && d.damagedPages() == nil {
			r.Warnf("Nothing is wrong with it, and it is returned as it was.")
			return Repaired{Written: Written{Name: d.Name, Pages: len(d.pages)}}, r.Copy(d.Path, d.outputName())
		}
	}
	// What comes before the header is often a server's or a mail program's.
	if data = data[max(start, 0):]; start < 0 {
		data = append([]byte("%PDF-1.7\n"), data...)
	}
	d, err := rebuild(ctx, r, file, data)
	if errors.Is(err, pdfcpu.ErrWrongPassword) {
		return info, tool.BadInput(file, "is locked with a password").WithRemediation("Give the password to pdf.decrypt, which also repairs.")
	}
	if err != nil && !errors.Is(err, fault.LimitExceeded) {
		if d, err = rebuild(ctx, r, file, withNewPageTree(data)); err != nil {
			return info, tool.BadInput(file, "is damaged beyond repair: no page of it can be found").WithCause(err)
		}
		r.Warnf("Its list of pages is lost, so pages may be missing or out of order, and bookmarks and form fields are not kept.")
	} else if err != nil {
		return info, err
	}
	lacking := d.damagedPages()
	if len(lacking) == len(d.pages) && !slices.ContainsFunc(d.pages, func(p page) bool { content, _ := d.content(d.streams(p)...); return len(bytes.TrimSpace(content)) > 0 }) {
		return info, tool.BadInput(file, "is damaged beyond repair: none of its pages has any content left")
	}
	if lacking != nil {
		r.Warnf("Text, fonts or pictures of these pages are lost: %s.", formatPages(lacking))
	} else if !bytes.Contains(data[max(0, len(data)-4096):], []byte("%%EOF")) {
		r.Warnf("It was cut short. Check that nothing is missing.")
	}
	if bytes.Contains(data, []byte("/Encrypt")) {
		r.Warnf("The restrictions of '%s', such as on printing or copying, are not kept.", d.Name)
	}
	for _, i := range lacking {
		d.pages[i].Dict["Contents"] = slices.DeleteFunc(slices.Clone(d.streams(d.pages[i])), func(o types.Object) bool {
			_, isStream := d.get(o).(types.StreamDict)
			return !isStream
		})
	}
	info.WasDamaged, info.PagesDamaged = true, formatPages(lacking)
	info.Written, err = d.save(ctx, r)
	return info, err
}

// rebuild has qpdf index the data afresh.
func rebuild(ctx context.Context, r *tool.Run, file op.File, data []byte) (*document, error) {
	file.Path = r.Temp(".pdf")
	defer os.Remove(file.Path)
	if err := os.WriteFile(file.Path, data, 0o600); err != nil {
		return nil, err
	}
	return repair(ctx, r, file, "")
}

// withNewPageTree returns the whole objects of a file, and then a catalog of the pages
// among them. It has no index, so that qpdf makes one.
func withNewPageTree(data []byte) []byte {
	data = data[:bytes.LastIndex(data, []byte("endobj"))+len("endobj")]
	var kids []string
	last := 0
	// A page that inherited its size has lost that, and is most likely like the others.
	inherited := regexp.MustCompile(`/MediaBox\s*\[[-\d.\s]+\]`).Find(data)
	isPage, isTree := regexp.MustCompile(`/Type\s*/Page\b`), regexp.MustCompile(`(?s)^\s*<<(.*/Type\s*/Pages\b.*)>>\s*$`)
	for _, object := range regexp.MustCompile(`(?s)\b(\d{1,7}) 0 obj\b(.*?)(?:endobj|stream)`).FindAllSubmatch(data, -1) {
		id, _ := strconv.Atoi(string(object[1]))
		if ref := fmt.Sprint(id, " 0 R"); isPage.Match(object[2]) && !slices.Contains(kids, ref) {
			kids = append(kids, ref)
		} else if tree := isTree.FindSubmatch(object[2]); tree != nil && !bytes.Contains(tree[1], []byte("/Parent")) {
			inherited = tree[1] // whose list of pages is overridden below
		}
		last = max(last, id)
	}
	root := last + 100_000 // clear of the numbers of the objects that are lost
	data = regexp.MustCompile(`\b(trailer|startxref)\b`).ReplaceAllFunc(data, bytes.ToUpper)
	return fmt.Appendf(data, "\n%d 0 obj\n<</Type/Catalog/Pages %d 0 R>>\nendobj\n%[2]d 0 obj\n<<%[5]s/Type/Pages/Count %[3]d/Kids[%[4]s]>>\nendobj\ntrailer\n<</Root %[1]d 0 R/Size %[6]d>>\n",
		root, root+1, len(kids), strings.Join(kids, " "), inherited, root+2)
}

// damagedPages returns the pages whose content cannot be read, or uses what is not there.
func (d *document) damagedPages() (indexes []int) {
	for i, p := range d.pages {
		content, whole := d.content(d.streams(p)...)
		resources := d.dict(p.Dict["Resources"])
		var name []byte
		for token := range tokens(content) {
			if kind := map[string]string{"Tf": "Font", "Do": "XObject"}[string(token)]; kind != "" {
				whole = whole && slices.ContainsFunc(namesIn(name), func(n string) bool { return d.dict(d.dict(resources[kind])[n]) != nil })
			} else if token[0] == '/' {
				name = token
			}
		}
		if !whole || len(content) == 0 && p.Dict["Annots"] == nil && len(resources) > 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
