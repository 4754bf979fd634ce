package image

import (
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"slices"

	"github.com/gen2brain/webp"
	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/tiff"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// write encodes the picture to a file.
func (p *picture) write(ctx context.Context, r *tool.Run, enc encoding, path string) error {
	faster := enc.format == formatWebP && len(p.frames) == 1 && r.Has(engine.Vips)
	if !faster && !enc.format.needsVips() {
		return tool.WriteFile(path, func(w io.Writer) error { return p.encode(w, enc) })
	}
	raw := &source{File: op.File{Path: r.Temp(".png")}, format: formatPNG}
	defer os.Remove(raw.Path)
	encoder := png.Encoder{CompressionLevel: png.NoCompression}
	if err := tool.WriteFile(raw.Path, func(w io.Writer) error { return encoder.Encode(w, imaging.AsNRGBA(p.frames[0])) }); err != nil {
		return err
	}
	return thumbnail(ctx, r, raw, edit{size: p.frames[0].Bounds().Size()}, enc, path)
}

func (p *picture) encode(w io.Writer, enc encoding) error {
	first := p.frames[0]
	if enc.opaque {
		first = flatten(first, enc)
	}
	switch enc.format {
	case formatJPEG:
		return jpeg.Encode(w, first, &jpeg.Options{Quality: enc.quality})
	case formatGIF:
		return p.encodeGIF(w, enc.colors())
	case formatWebP:
		return p.encodeWebP(w, enc.quality)
	case formatTIFF:
		return tiff.Encode(w, first, &tiff.Options{Compression: tiff.Deflate})
	}
	if len(p.frames) > 1 {
		return p.encodeAPNG(w)
	}
	var encoder png.Encoder
	if enc.smallest {
		encoder.CompressionLevel = png.BestCompression
	}
	switch first.(type) {
	case *image.Gray, *image.Gray16, *image.Paletted, *image.RGBA, *image.RGBA64, *image.NRGBA64:
	default: // the encoder would spend 16 bits on each sample
		first = imaging.AsNRGBA(first)
	}
	if enc.smallest && enc.quality < 100 {
		first = quantize(imaging.Clone(first), enc.colors())
	}
	return encoder.Encode(w, first)
}

// flatten returns an opaque image of a type that the encoders read quickly.
func flatten(img image.Image, enc encoding) image.Image {
	switch img.(type) {
	case *image.YCbCr, *image.Gray:
		return img
	}
	pixels := imaging.AsNRGBA(img)
	if pixels.Opaque() {
		return &image.RGBA{Pix: pixels.Pix, Stride: pixels.Stride, Rect: pixels.Rect}
	}
	flat := image.NewRGBA(pixels.Rect)
	draw.Draw(flat, flat.Rect, image.NewUniform(enc.background), image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, pixels, flat.Rect.Min, draw.Over)
	return flat
}

// colors is the size of the palette, in a format that has one.
func (e encoding) colors() int {
	if !e.smallest {
		return 256
	}
	return max(4, e.quality*256/100)
}

func (p *picture) encodeGIF(w io.Writer, colors int) error {
	g := gif.GIF{Delay: make([]int, len(p.frames))}
	if p.plays == 1 {
		g.LoopCount = -1
	} else if p.plays > 1 {
		g.LoopCount = p.plays - 1
	}
	for i, frame := range p.frames {
		pixels := imaging.Clone(frame)
		for at := 3; at < len(pixels.Pix); at += 4 { // a GIF's pixels are clear or opaque
			pixels.Pix[at] = pixels.Pix[at] / 128 * 255
		}
		g.Image, g.Disposal = append(g.Image, quantize(pixels, colors)), append(g.Disposal, gif.DisposalBackground)
		if len(p.frames) > 1 {
			g.Delay[i] = int(p.delays[i].Milliseconds()+5) / 10
		}
	}
	return gif.EncodeAll(w, &g)
}

func (p *picture) encodeAPNG(w io.Writer) error {
	all := imaging.Image{LoopCount: uint(p.plays)}
	for i, frame := range p.frames {
		all.Frames = append(all.Frames, &imaging.Frame{Number: uint(i + 1), Image: frame, Delay: p.delays[i], Replace: true})
	}
	return all.EncodeAsPNG(w)
}

// encodeWebP makes an animation by wrapping each frame's still encoding in an
// ANMF chunk, since the library writes only stills.
func (p *picture) encodeWebP(w io.Writer, quality int) error {
	options := webp.Options{Quality: quality, Lossless: quality == 100, Method: webp.DefaultMethod}
	if len(p.frames) == 1 {
		return webp.Encode(w, imaging.Clone(p.frames[0]), options)
	}
	const noBlending = 2
	size := p.frames[0].Bounds().Size()
	extent := slices.Concat(uint24(size.X-1), uint24(size.Y-1))
	chunks := []part{
		webpChunk("VP8X", []byte{webpAlpha | webpAnimation, 0, 0, 0}, extent),
		webpChunk("ANIM", make([]byte, 4), binary.LittleEndian.AppendUint16(nil, uint16(p.plays))),
	}
	for i, frame := range p.frames {
		var encoded bytes.Buffer
		if err := webp.Encode(&encoded, imaging.Clone(frame), options); err != nil {
			return err
		}
		parts, err := splitWebP(encoded.Bytes())
		if err != nil {
			return err
		}
		pixels := join(slices.DeleteFunc(parts, func(p part) bool { return p.kind == "VP8X" }))
		chunks = append(chunks, webpChunk("ANMF", make([]byte, 6), extent, uint24(int(p.delays[i].Milliseconds())), []byte{noBlending}, pixels))
	}
	_, err := w.Write(joinWebP(chunks))
	return err
}

func uint24(n int) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16)} }
