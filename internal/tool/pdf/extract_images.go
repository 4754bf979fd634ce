package pdf

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type extractImagesInput struct {
	PDFs
	Selection
	MinSide int `json:"min_side" is:"min=1,max=100000,default=1" doc:"Leave out images whose width or height is under this many pixels, such as icons."`
}

// Pictures describes the images made from one PDF.
type Pictures struct {
	Name   string    `json:"name"`
	Images []Picture `json:"images"`
}

// A Picture is one of those images. Its size is in pixels.
type Picture struct {
	Page   int `json:"page"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func extractImagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.extract_images",
		Summary:     "Save the pictures that are embedded in PDFs.",
		Description: "Each comes out once, at the size stored, named after the first page that shows it. For whole pages as images, use pdf.to_images.",
		Example:     `{"input": ["brochure.pdf"], "min_side": 100}`,
	}, func(ctx context.Context, r *tool.Run, in extractImagesInput) (tool.Infos[Pictures], error) {
		return each(ctx, r, in.Input, in.extract)
	})
}

func (in extractImagesInput) extract(ctx context.Context, r *tool.Run, d *document) (Pictures, error) {
	indexes, err := in.of(d)
	if err != nil {
		return Pictures{}, err
	}
	info := Pictures{Name: d.Name, Images: []Picture{}}
	seen := map[int]bool{}
	for i, index := range indexes {
		for n, o := range d.images(d.pages[index]) {
			stream, _ := d.get(o).(types.StreamDict)
			picture := Picture{index + 1, int(d.number(stream.Dict["Width"])), int(d.number(stream.Dict["Height"]))}
			if seen[idOf(o)] || min(picture.Width, picture.Height) < in.MinSide {
				continue
			}
			seen[idOf(o)] = true
			var img *model.Image
			err := catchPanic(func() (err error) {
				img, err = pdfcpu.ExtractImage(ctx, d.pdf, &stream, false, "", idOf(o), false)
				return err
			})
			if err != nil || img == nil || img.Reader == nil || img.FileType == "jbig2" {
				r.Warnf("Image %d of page %d is damaged or of a kind that cannot be saved; pdf.to_images renders the page.", n+1, index+1)
				continue
			}
			f, err := r.Create(d.pageName(index) + "-" + strconv.Itoa(n+1) + "." + img.FileType)
			if err != nil {
				return Pictures{}, err
			}
			_, err = io.Copy(f, img)
			if err := errors.Join(err, f.Close()); err != nil {
				return Pictures{}, err
			}
			info.Images = append(info.Images, picture)
		}
		r.Progress(float64(i+1) / float64(len(indexes)))
	}
	if len(seen) == 0 {
		r.Warnf("No embedded image was found; pdf.to_images renders whole pages.")
	}
	return info, nil
}
