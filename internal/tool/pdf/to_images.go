package pdf

import (
	"context"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// The limits of a rendered page are those of the image tools.
const (
	maxPixels = 1 << 28
	maxSide   = 65500
)

type toImagesInput struct {
	PDFs
	Selection
	Format  string `json:"format" is:"enum=png|jpg|jpeg,default=png" doc:"png is exact; jpg is smaller for photos and scans."`
	DPI     int    `json:"dpi" is:"min=10,max=1200,default=150" doc:"Pixels to the inch. At 150 an A4 page is 1241×1754."`
	Quality int    `json:"quality" is:"min=1,max=100,default=85" doc:"Encoder quality, for jpg."`
}

func toImagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.to_images",
		Summary:     "Render the pages of PDFs as images.",
		Description: "Images are named after their pages, as in report-03.png.",
		Example:     `{"input": ["report.pdf"], "pages": "1", "dpi": 200}`,
	}, func(ctx context.Context, r *tool.Run, in toImagesInput) (tool.Infos[Pictures], error) {
		cores := tool.NewCores()
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Pictures, error) {
			return in.render(ctx, r, d, cores)
		})
	}).Needs(engine.PDFToPPM)
}

func (in toImagesInput) render(ctx context.Context, r *tool.Run, d *document, cores tool.Cores) (Pictures, error) {
	indexes, err := in.of(d)
	if err != nil {
		return Pictures{}, err
	}
	ext, options := ".png", []string{"-png"}
	if in.Format != "png" {
		ext, options = ".jpg", []string{"-jpeg", "-jpegopt", "optimize=y,quality=" + strconv.Itoa(in.Quality)}
	}
	info, outputs := Pictures{Name: d.Name}, make([]string, len(indexes))
	for i, index := range indexes {
		size := d.view(d.pages[index]).pixels(in.DPI)
		if size.x*size.y > maxPixels || max(size.x, size.y) > maxSide {
			return Pictures{}, fault.Newf(fault.LimitExceeded, "Page %d of '%s' would be %.0f×%.0f, over the limit of %d pixels and %d a side.",
				index+1, d.Name, size.x, size.y, maxPixels, maxSide).WithRemediation("Give a lower dpi.")
		}
		info.Images = append(info.Images, Picture{index + 1, int(size.x), int(size.y)})
		outputs[i] = r.Output(d.pageName(index) + ext)
	}
	return info, cores.Do(ctx, r, len(indexes), func(ctx context.Context, i int) error {
		path, err := render(ctx, r, d.Path, indexes[i], in.DPI, ext, options...)
		if err != nil {
			return err
		}
		return tool.Move(path, outputs[i])
	})
}
