package image

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

func stripTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "image.strip_metadata",
		Summary: "Remove location, camera details, dates and comments from images.",
		Description: "JPEG, PNG, WebP and GIF are not encoded again, and keep only their orientation and color profile. " +
			"Other formats are: TIFF as tiff, HEIC as jpg, AVIF as avif, and SVG and BMP as png.",
		Example: `{"input": ["photo.jpg"]}`,
	}, func(ctx context.Context, r *tool.Run, in Images) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			if splitters[src.format] != nil {
				info := Written{src.Name, string(src.format), src.size.X, src.size.Y, src.frames}
				return info, src.strip(r.Output(src.Name))
			}
			r.Warnf("It was encoded again, which is the only way to remove metadata from %s.", src.format)
			return Saving{Encoder: Encoder{Quality: 92, Background: "white"}}.save(ctx, r, src, edit{size: src.size})
		})
	}).MayUse(Engines()...)
}

// strip copies the parts of an image that decide how it looks, and no others.
func (src *source) strip(path string) error {
	parts, err := src.parts()
	if err != nil {
		return err
	}
	var exif []byte
	if src.orientation != 1 {
		// A big-endian TIFF header, and one directory with one entry.
		exif = []byte{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, byte(src.orientation), 0, 0, 0, 0, 0, 0}
	}
	var data []byte
	switch src.format {
	case formatJPEG:
		data = stripJPEG(parts, exif)
	case formatPNG:
		data = stripPNG(parts, exif)
	case formatWebP:
		data = stripWebP(parts, exif)
	default:
		data = stripGIF(parts)
	}
	return os.WriteFile(path, data, 0o666)
}

func stripJPEG(parts []part, exif []byte) []byte {
	const jfif, comment = "\xe0", "\xfe"
	parts = slices.DeleteFunc(parts, func(p part) bool {
		if p.kind < jfif || p.kind > "\xef" { // not an application's segment
			return p.kind == comment
		}
		return !hasPrefix(p.data[4:], "JFIF\x00", "ICC_PROFILE\x00", "Adobe")
	})
	if exif != nil {
		at := 1
		if parts[at].kind == jfif {
			at++
		}
		parts = slices.Insert(parts, at, part{data: slices.Concat([]byte{0xff, 0xe1, 0, byte(8 + len(exif))}, []byte("Exif\x00\x00"), exif)})
	}
	return join(parts)
}

func stripPNG(parts []part, exif []byte) []byte {
	parts = only(parts, "", "IHDR", "PLTE", "IDAT", "IEND", "tRNS", "bKGD", "pHYs", "sBIT",
		"gAMA", "cHRM", "sRGB", "iCCP", "cICP", "mDCV", "cLLI", "acTL", "fcTL", "fdAT")
	if exif != nil {
		body := append([]byte("eXIf"), exif...)
		chunk := append([]byte{0, 0, 0, byte(len(exif))}, body...)
		parts = slices.Insert(parts, 2, part{data: binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))})
	}
	return join(parts)
}

func stripWebP(parts []part, exif []byte) []byte {
	parts = only(parts, "VP8X", "ICCP", "ANIM", "ANMF", "ALPH", "VP8 ", "VP8L")
	if len(parts) > 0 && parts[0].kind == "VP8X" && len(parts[0].data) > 8 {
		flags := &parts[0].data[8]
		if *flags &^= webpExif | webpXMP; exif != nil {
			*flags |= webpExif
			parts = append(parts, webpChunk("EXIF", exif))
		}
	}
	return joinWebP(parts)
}

func stripGIF(parts []part) []byte {
	const timing, looping, profile = "\xf9", "\xff\x0bNETSCAPE", "\xff\x0bICCRGBG1"
	return join(slices.DeleteFunc(parts, func(p part) bool {
		return p.kind == gifExtension && !hasPrefix(p.data[1:], timing, looping, profile)
	}))
}

func only(parts []part, kinds ...string) []part {
	return slices.DeleteFunc(parts, func(p part) bool { return !slices.Contains(kinds, p.kind) })
}

func hasPrefix(data []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) })
}
