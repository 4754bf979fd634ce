package image

import (
	"context"
	"image"

	"github.com/kovidgoyal/imaging"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Tones holds the parameters of image.adjust, which are applied in this order.
type Tones struct {
	Brightness float64 `json:"brightness" is:"min=-100,max=100" doc:"Percent to add or take away."`
	Contrast   float64 `json:"contrast" is:"min=-100,max=100" doc:"Percent to add or take away."`
	Saturation float64 `json:"saturation" is:"min=-100,max=100" doc:"Percent to add or take away."`
	Gamma      float64 `json:"gamma" is:"min=0.1,max=10" doc:"Above 1 lightens the shadows, and below 1 darkens them."`
	Grayscale  bool    `json:"grayscale" doc:"Take the color out."`
	Invert     bool    `json:"invert" doc:"Make a negative."`
	Blur       float64 `json:"blur" is:"min=0.1,max=100" doc:"The radius, in pixels."`
	Sharpen    float64 `json:"sharpen" is:"min=0.1,max=20" doc:"The radius, in pixels; 1 is usual."`
}

type adjustInput struct {
	Images
	Tones
	Saving
}

func adjustTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "image.adjust", Summary: "Change the brightness, contrast, color or sharpness of images.", Example: `{"input": ["photo.jpg"], "brightness": 10, "grayscale": true}`,
	}, func(ctx context.Context, r *tool.Run, in adjustInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			return in.save(ctx, r, src, edit{size: src.size, draw: in.apply})
		})
	}).MayUse(Engines()...)
}

// Validate implements [op.Validator].
func (in adjustInput) Validate() error {
	if in.Tones == (Tones{}) {
		return fault.InvalidParam("brightness", "is required unless another adjustment is given")
	}
	return in.Saving.Validate()
}

func (t Tones) apply(frame image.Image) image.Image {
	by := func(amount float64, change func(image.Image, float64) *image.NRGBA) {
		if amount != 0 {
			frame = change(frame, amount)
		}
	}
	by(t.Brightness, imaging.AdjustBrightness)
	by(t.Contrast, imaging.AdjustContrast)
	by(t.Saturation, imaging.AdjustSaturation)
	by(t.Gamma, imaging.AdjustGamma)
	if t.Grayscale {
		frame = imaging.Grayscale(frame)
	}
	if t.Invert {
		frame = imaging.Invert(frame)
	}
	by(t.Blur, imaging.Blur)
	by(t.Sharpen, imaging.Sharpen)
	return frame
}
