package image

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type iconsInput struct {
	Images
	Sizes []int `json:"sizes" is:"max=30" doc:"The sides of the PNGs, from 8 to 2048. By default 16, 32, 180, 192 and 512, which a website needs."`
}

// Icons describes what an image was made into.
type Icons struct {
	Name  string `json:"name"`
	Sizes []int  `json:"sizes"`
}

func iconsTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.icons", Summary: "Make square PNG icons of several sizes, and an ICO file, from images.",
		Description: "An image that is not square is centred on a transparent square. The ICO has the sides 16, 32 and 48.",
		Example:     `{"input": ["logo.png"]}`,
	}, func(ctx context.Context, r *tool.Run, in iconsInput) (tool.Infos[Icons], error) {
		if in.Sizes = slices.Compact(slices.Sorted(slices.Values(in.Sizes))); len(in.Sizes) == 0 {
			in.Sizes = []int{16, 32, 180, 192, 512}
		}
		return each(ctx, r, in.Input, in.icons)
	}).MayUse(Engines()...)
}

// Validate implements [op.Validator].
func (in iconsInput) Validate() error {
	if slices.ContainsFunc(in.Sizes, func(side int) bool { return side < 8 || side > 2048 }) {
		return fault.InvalidParam("sizes", "must each be from 8 to 2048")
	}
	return nil
}

func (in iconsInput) icons(ctx context.Context, r *tool.Run, src *source) (Icons, error) {
	src.enlargeVector(max(slices.Max(in.Sizes), 48)) // the largest in the ICO
	picture, err := still(ctx, r, src)
	if err != nil {
		return Icons{}, err
	}
	longest := max(src.size.X, src.size.Y)
	if slices.Max(in.Sizes) > longest {
		r.Warnf("It has only %d pixels, so the larger icons are blurred.", longest)
	}
	square := func(side int) image.Image {
		size := scaled(src.size, float64(side)/float64(longest))
		return imaging.PasteCenter(image.NewNRGBA(image.Rect(0, 0, side, side)), imaging.Resize(picture, size.X, size.Y, imaging.Lanczos))
	}
	for _, side := range in.Sizes {
		err = errors.Join(err, WritePNG(r.Output(fmt.Sprintf("%s-%d.png", tool.Stem(src.Name), side)), square(side)))
	}
	return Icons{src.Name, in.Sizes}, errors.Join(err, os.WriteFile(r.Output(tool.Stem(src.Name)+".ico"), ico(square(16), square(32), square(48)), 0o600))
}

// ico returns an ICO file: a directory, and then each icon as a PNG.
func ico(icons ...image.Image) []byte {
	const head, entry = 6, 16
	directory := []byte{0, 0, 1, 0, byte(len(icons)), 0}
	var data bytes.Buffer
	for _, icon := range icons {
		at, side := data.Len(), byte(icon.Bounds().Dx())
		_ = png.Encode(&data, icon) // a buffer takes it all
		directory = binary.LittleEndian.AppendUint32(append(directory, side, side, 0, 0, 1, 0, 32, 0), uint32(data.Len()-at))
		directory = binary.LittleEndian.AppendUint32(directory, uint32(head+entry*len(icons)+at))
	}
	return append(directory, data.Bytes()...)
}
