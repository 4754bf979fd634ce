package pdf

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/image"
)

type fromImagesInput struct {
	image.Images
	PageSize string  `json:"page_size" is:"enum=fit|a3|a4|a5|letter|legal,default=fit" doc:"fit gives each page the shape of its image, as long as A4, or the true size of a fax or scan in TIFF. Paper is turned to suit each image."`
	Margin   float64 `json:"margin" is:"min=0,max=144" doc:"The space around each image, in points."`
}

var papers = map[string]point{
	"a3": {841.89, 1190.55}, "a4": {595.28, 841.89}, "a5": {419.53, 595.28}, "letter": {612, 792}, "legal": {612, 1008},
}

func fromImagesTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.from_images",
		Summary:     "Make one PDF of images, a page for each, in the order given.",
		Description: "Images keep all their pixels, and an upright sRGB JPEG is not encoded again. Every page of a TIFF is taken.",
		Example:     `{"input": ["front.jpg", "back.jpg"], "page_size": "a4", "margin": 36}`,
	}, func(ctx context.Context, r *tool.Run, in fromImagesInput) (Written, error) {
		pictures, err := in.pictures(ctx, r)
		if err != nil {
			return Written{}, err
		}
		if len(pictures) > maxPages {
			return Written{}, tooManyPages("The result")
		}
		d, err := newDocument()
		if err != nil {
			return Written{}, err
		}
		for _, picture := range pictures {
			xobject, err := d.addPicture(picture.Path)
			if err != nil {
				return Written{}, fault.Newf(fault.Failed, "The image for page %d cannot be put in a PDF.", len(d.pages)+1).WithCause(err)
			}
			size, at := in.layOut(point{float64(picture.Width), float64(picture.Height)}, picture.DPI)
			d.addPage(types.Dict{
				"MediaBox":  types.NewNumberArray(0, 0, size.x, size.y),
				"Resources": types.Dict{"XObject": types.Dict{"Picture": xobject}},
				"Contents":  d.addStream(types.Dict{}, []byte("q "+at.String()+" cm /Picture Do Q")),
			})
			r.Progress(0.5 + float64(len(d.pages))/float64(2*len(pictures)))
		}
		info := Written{Name: tool.Stem(in.Input[0].Name) + ".pdf", Pages: len(d.pages)}
		return info, d.write(ctx, r.Output(info.Name))
	}).MayUse(image.Engines()...)
}

// pictures makes the inputs plain, on all cores. Its error is the first input's
// that fails.
func (in fromImagesInput) pictures(ctx context.Context, r *tool.Run) ([]image.PlainImage, error) {
	pictures, errs := make([][]image.PlainImage, len(in.Input)), make([]error, len(in.Input))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4)) // each holds a decoded image
	for i, file := range in.Input {
		group.Go(func() error {
			pictures[i], errs[i] = image.Plain(ctx, r, file)
			r.Progress(float64(i) / float64(2*len(in.Input)))
			return nil
		})
	}
	_ = group.Wait()
	return slices.Concat(pictures...), cmp.Or(errs...)
}

// layOut returns the size of a picture's page, and where on it the picture goes.
func (in fromImagesInput) layOut(pixels point, dpi float64) (point, matrix) {
	page, isPaper := papers[in.PageSize]
	if !isPaper {
		side := papers["a4"].y
		page = point{side, side}
	} else if pixels.x > pixels.y {
		page = point{page.y, page.x}
	}
	factor := min((page.x-2*in.Margin)/pixels.x, (page.y-2*in.Margin)/pixels.y)
	if dpi > 0 && !isPaper {
		const longest = 14000 // that viewers accept, with room for margins
		factor = min(72/dpi, longest/max(pixels.x, pixels.y))
	}
	size := point{pixels.x * factor, pixels.y * factor}
	if !isPaper {
		const smallest = 3 // that viewers accept
		page = point{max(smallest, size.x+2*in.Margin), max(smallest, size.y+2*in.Margin)}
	}
	return page, stretch(size.x, size.y).then(shift((page.x-size.x)/2, (page.y-size.y)/2))
}
