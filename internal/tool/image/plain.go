package image

import (
	"context"
	"encoding/binary"
	"errors"
	"image/color"
	"io"
	"os"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// A PlainImage is a scratch file that any reader shows correctly: a JPEG or PNG
// that is upright, opaque, still and in sRGB or gray. Path ends in .jpg or .png.
type PlainImage struct {
	Path          string
	Width, Height int
	// DPI is the resolution of a scan or fax in TIFF, or 0.
	DPI float64
}

// Plain makes any image plain, for tools of other categories; they must declare
// [Engines] with MayUse. It gives one image, or one for each page of a TIFF. A
// JPEG that is plain already is not encoded again. Its errors and warnings are
// those of image.convert.
func Plain(ctx context.Context, r *tool.Run, file op.File) ([]PlainImage, error) {
	src, err := probe(ctx, r, file)
	if err != nil {
		return nil, err
	}
	if src.format == formatTIFF && src.frames > 1 && src.meta != nil {
		return plainPages(ctx, r, src)
	} else if src.format == formatTIFF && src.frames > 1 {
		return plainPagesWithVips(ctx, r, src)
	}
	only, err := src.plain(ctx, r)
	return []PlainImage{only}, err
}

func plainPagesWithVips(ctx context.Context, r *tool.Run, src *source) ([]PlainImage, error) {
	var pages []PlainImage
	for i := range src.frames {
		page, err := probePage(ctx, r, src.File, i)
		if err != nil {
			return nil, err
		}
		page.frames = 1
		plain, err := page.plain(ctx, r)
		if err != nil {
			return nil, err
		}
		pages = append(pages, plain)
	}
	return pages, nil
}

// plainPages reads a TIFF's pages by making each in turn the first of a copy.
func plainPages(ctx context.Context, r *tool.Run, src *source) ([]PlainImage, error) {
	data, err := os.ReadFile(src.Path)
	if err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	copied := src.File
	copied.Path = r.Temp(".tif")
	f, err := os.Create(copied.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		return nil, err
	}
	const header, entry = 4, 12 // where the first page's offset is; the size of a tag
	pages := make([]PlainImage, src.frames)
	link := header
	for i := range pages {
		start := int(order.Uint32(data[link:]))
		offset := data[link : link+4]
		if start+2 <= len(data) {
			link = start + 2 + entry*int(order.Uint16(data[start:]))
		}
		if start+2 > len(data) || link+4 > len(data) {
			return nil, src.damaged(io.ErrUnexpectedEOF)
		}
		_, errFirst := f.WriteAt(offset, header)
		_, errLast := f.WriteAt(make([]byte, 4), int64(link))
		if err := errors.Join(errFirst, errLast); err != nil {
			return nil, err
		}
		page, err := probe(ctx, r, copied)
		if err != nil {
			return nil, err
		}
		if pages[i], err = page.plain(ctx, r); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

func (src *source) plain(ctx context.Context, r *tool.Run) (PlainImage, error) {
	enc := encoding{format: formatPNG, opaque: true, background: color.NRGBA{255, 255, 255, 255}}
	if src.format == formatJPEG || src.format == formatHEIC || src.format == formatAVIF {
		enc.format = formatJPEG
	}
	plain := PlainImage{Path: r.Temp("." + string(enc.format)), Width: src.size.X, Height: src.size.Y, DPI: src.scanDPI()}
	if src.format == formatJPEG && src.orientation == 1 && !src.recolor {
		return plain, src.strip(plain.Path)
	}
	write, _, err := renderer(ctx, r, src, edit{size: src.size}, enc)
	if err != nil {
		return PlainImage{}, err
	}
	return plain, write(plain.Path, 92)
}
