package pdf

import (
	"context"
	"math"
	"time"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Info describes one PDF.
type Info struct {
	Name       string     `json:"name"`
	Pages      int        `json:"pages"`
	PageSizes  []PageSize `json:"page_sizes"`
	Bytes      int64      `json:"bytes"`
	Version    string     `json:"version"`
	Title      string     `json:"title,omitempty"`
	Author     string     `json:"author,omitempty"`
	Subject    string     `json:"subject,omitempty"`
	Keywords   string     `json:"keywords,omitempty"`
	Creator    string     `json:"creator,omitempty"`
	Producer   string     `json:"producer,omitempty"`
	CreatedAt  time.Time  `json:"created_at,omitzero"`
	ModifiedAt time.Time  `json:"modified_at,omitzero"`
	// Encrypted is true of a PDF that opens without a password but has restrictions.
	Encrypted   bool        `json:"encrypted"`
	Signed      bool        `json:"signed"`
	FormFields  int         `json:"form_fields"`
	Bookmarks   int         `json:"bookmarks"`
	Attachments []string    `json:"attachments,omitempty"`
	Signatures  []Signature `json:"signatures,omitempty"`
}

// A PageSize is the size of some pages as they are displayed, in points.
type PageSize struct {
	Pages  string  `json:"pages"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func infoTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.info",
		Summary:     "Describe PDFs: pages, sizes, title, author, forms, attachments and signatures.",
		Description: "Sizes are in points, 72 to the inch, as the pages are displayed. Each signature is checked against the bytes that it signs, but not whether its issuer is to be trusted.",
		Example:     `{"input": ["report.pdf"]}`,
	}, func(ctx context.Context, r *tool.Run, in PDFs) (tool.Infos[Info], error) {
		return each(ctx, r, in.Input, func(_ context.Context, _ *tool.Run, d *document) (Info, error) {
			text := func(key string) string { return d.text(d.info()[key]) }

			signatures, err := d.signatures()
			return Info{
				Name: d.Name, Pages: len(d.pages), PageSizes: d.pageSizes(), Bytes: d.pdf.Read.FileSize, Version: d.pdf.VersionString(),
				Title: text("Title"), Author: text("Author"), Subject: text("Subject"), Keywords: text("Keywords"),
				Creator: text("Creator"), Producer: text("Producer"), CreatedAt: d.date(d.info()["CreationDate"]), ModifiedAt: d.date(d.info()["ModDate"]),
				Encrypted: d.encrypted(), Signed: d.signed(), FormFields: len(d.fields()),
				Bookmarks: countBookmarks(d.bookmarks()), Attachments: d.attachmentNames(), Signatures: signatures,
			}, err
		})
	})
}

func (d *document) pageSizes() []PageSize {
	var sizes []PageSize
	pages := map[PageSize][]int{}
	for i, p := range d.pages {
		shown, unit := d.view(p).size, max(1, d.number(p.Dict["UserUnit"]))
		size := PageSize{Width: math.Round(shown.x*unit*100) / 100, Height: math.Round(shown.y*unit*100) / 100}
		if pages[size] == nil {
			sizes = append(sizes, size)
		}
		pages[size] = append(pages[size], i)
	}
	for i, size := range sizes {
		sizes[i].Pages = formatPages(pages[size])
	}
	return sizes
}

func countBookmarks(items []bookmark) int {
	count := len(items)
	for _, item := range items {
		count += countBookmarks(item.children)
	}
	return count
}
