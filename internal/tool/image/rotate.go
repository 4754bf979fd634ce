package image

import (
	"context"
	"image"
	"math"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type rotateInput struct {
	Images
	Degrees float64 `json:"degrees" is:"min=-360,max=360" doc:"The angle, clockwise. With neither this nor flip, the image is only stored upright."`
	Flip    string  `json:"flip" is:"enum=horizontal|vertical" doc:"Mirror the image before turning it."`
	Saving
}

func rotateTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.rotate",
		Summary:     "Turn or mirror images.",
		Description: "The angle counts from the image as displayed. One that is no multiple of 90 enlarges the canvas, with transparent corners.",
		Example:     `{"input": ["photo.jpg"], "degrees": 90}`,
	}, func(ctx context.Context, r *tool.Run, in rotateInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			return in.save(ctx, r, src, edit{size: turnedSize(src.size, in.Degrees), draw: func(frame image.Image) image.Image {
				switch in.Flip {
				case "horizontal":
					frame = imaging.FlipH(frame)
				case "vertical":
					frame = imaging.FlipV(frame)
				}
				return turn(frame, in.Degrees)
			}})
		})
	}).MayUse(Engines()...)
}

func turnedSize(size image.Point, degrees float64) image.Point {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	side := func(along, across int) int {
		return max(1, int(math.Round(math.Abs(float64(along)*cos)+math.Abs(float64(across)*sin))))
	}
	return image.Pt(side(size.X, size.Y), side(size.Y, size.X))
}

// turn rotates clockwise, exactly for a multiple of 90 degrees.
func turn(img image.Image, degrees float64) image.Image {
	switch math.Mod(degrees+360, 360) {
	case 0:
		return img
	case 90:
		return imaging.Rotate270(img)
	case 180:
		return imaging.Rotate180(img)
	case 270:
		return imaging.Rotate90(img)
	}
	from := img.Bounds().Size()
	to := turnedSize(from, degrees)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	x, y := float64(from.X)/2, float64(from.Y)/2
	aboutCenter := f64.Aff3{
		cos, -sin, float64(to.X)/2 - cos*x + sin*y,
		sin, cos, float64(to.Y)/2 - sin*x - cos*y,
	}
	turned := image.NewRGBA(image.Rectangle{Max: to})
	draw.ApproxBiLinear.Transform(turned, aboutCenter, imaging.AsNRGBA(img), img.Bounds(), draw.Src, nil)
	return turned
}
