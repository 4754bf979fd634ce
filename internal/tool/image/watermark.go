package image

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"image/draw"
	"strings"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Mark holds the parameters that say what a watermark shows.
type Mark struct {
	Text  string   `json:"text" is:"max=200" doc:"One line of text to stamp. Give this or image."`
	Image *op.File `json:"image" doc:"An image to stamp, such as a logo."`
}

// Validate implements [op.Validator].
func (m Mark) Validate() error {
	switch hasText := strings.TrimSpace(m.Text) != ""; {
	case !hasText && m.Image == nil:
		return fault.InvalidParam("text", "is required unless 'image' is given")
	case hasText && m.Image != nil:
		return fault.InvalidParam("text", "cannot be given with 'image'")
	}
	return nil
}

type watermarkInput struct {
	Images
	Mark
	Position string  `json:"position" is:"enum=center|top_left|top_center|top_right|bottom_left|bottom_center|bottom_right|tile,default=bottom_right" doc:"Where the mark goes, as the image is displayed; tile repeats it all over."`
	Opacity  float64 `json:"opacity" is:"min=0.01,max=1,default=0.6" doc:"From nearly invisible to solid."`
	Scale    float64 `json:"scale" is:"min=0.01,max=1,default=0.3" doc:"The most of the image's width and height that the mark takes."`
	Degrees  float64 `json:"degrees" is:"min=-360,max=360" doc:"Turn the mark clockwise; -30 makes it rise to the right."`
	Color    string  `json:"color" is:"max=30,default=white" doc:"The color of the text: a CSS name or #rrggbb. It gets a thin outline that contrasts with it."`
	Saving
}

func watermarkTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.watermark",
		Summary:     "Stamp text or a logo onto images.",
		Description: "Latin, Greek and Cyrillic are built in; other characters need a font on the machine. For scripts that join or run right to left, give an image.",
		Example:     `{"input": ["photo.jpg"], "text": "© Ana Ruiz", "position": "bottom_right"}`,
	}, func(ctx context.Context, r *tool.Run, in watermarkInput) (tool.Infos[Written], error) {
		mark, err := in.Picture(ctx, r, in.Color)
		if err != nil {
			return tool.Infos[Written]{}, err
		}
		mark = turn(mark, in.Degrees)
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			size := mark.Bounds().Size()
			size = scaled(size, in.Scale*min(float64(src.size.X)/float64(size.X), float64(src.size.Y)/float64(size.Y)))
			fitted := imaging.Resize(mark, size.X, size.Y, imaging.CatmullRom)
			return in.save(ctx, r, src, edit{size: src.size, draw: func(frame image.Image) image.Image { return in.stamp(frame, fitted) }})
		})
	}).MayUse(Engines()...)
}

func (in watermarkInput) Validate() error {
	_, err := ParseColor("color", in.Color)
	return cmp.Or(in.Mark.Validate(), err, in.Saving.Validate())
}

// Picture returns the mark, as text in a color or as its image; see [Logo].
func (m Mark) Picture(ctx context.Context, r *tool.Run, color string) (image.Image, error) {
	if m.Image != nil {
		return Logo(ctx, r, *m.Image)
	}
	ink, err := ParseColor("color", color)
	if err != nil {
		return nil, err
	}
	return drawText(m.Text, ink)
}

// logoSide is the size at which an SVG is drawn as a mark: four inches at 300 dpi.
const logoSide = 1200

// Logo decodes the file of the parameter "image", keeping its transparency. A
// tool that calls it must declare [Engines] with MayUse.
func Logo(ctx context.Context, r *tool.Run, file op.File) (image.Image, error) {
	var logo *picture
	src, err := probe(ctx, r, file)
	if err == nil {
		src.enlargeVector(logoSide)
		logo, err = decode(ctx, r, src, edit{size: src.size}, 1)
	}
	if e := fault.From(err); e != nil {
		if e.Code == fault.InvalidInput {
			e.Param = "image"
		}
		return nil, e
	}
	return logo.frames[0], nil
}

func (in watermarkInput) stamp(frame, mark image.Image) image.Image {
	canvas := imaging.Clone(frame)
	opacity := image.NewUniform(color.Alpha{A: uint8(in.Opacity*255 + 0.5)})
	for _, corner := range places(in.Position, canvas.Rect.Size(), mark.Bounds().Size()) {
		draw.DrawMask(canvas, mark.Bounds().Add(corner), mark, image.Point{}, opacity, image.Point{}, draw.Over)
	}
	return canvas
}

// places returns the top left corner of each copy of a mark.
func places(position string, canvas, mark image.Point) []image.Point {
	room := canvas.Sub(mark)
	if position == "tile" {
		var corners []image.Point
		step := mark.Add(image.Pt(1, 1).Mul(1 + max(mark.X, mark.Y)/4))
		for row := 0; row*step.Y < canvas.Y; row++ {
			for x := -(row % 2) * step.X / 2; x < canvas.X; x += step.X {
				corners = append(corners, image.Pt(x, row*step.Y))
			}
		}
		return corners
	}
	x, y := Place(position, room.X, room.Y, min(canvas.X, canvas.Y)/40)
	return []image.Point{{x, y}}
}

// Place returns how far from the left and the top a mark goes, at a position such as
// top_right. The spare width and height are what the mark leaves free.
func Place[N int | float64](position string, spareWidth, spareHeight, margin N) (x, y N) {
	along := func(spare N, side string) N {
		switch side {
		case "top", "left":
			return min(margin, spare/2)
		case "bottom", "right":
			return spare - min(margin, spare/2)
		}
		return spare / 2
	}
	vertical, horizontal, _ := strings.Cut(position, "_")
	return along(spareWidth, horizontal), along(spareHeight, vertical)
}
