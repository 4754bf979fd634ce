package image

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type convertInput struct {
	Images
	Format Extension `json:"format" is:"required" doc:"The output format. avif and heic need vips."`
	Encoder
}

func convertTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.convert",
		Summary:     "Convert images to another format.",
		Description: "The result is upright, in sRGB and without metadata. An animation stays one as gif or webp.",
		Example:     `{"input": ["photo.png"], "format": "webp", "quality": 80}`,
	}, func(ctx context.Context, r *tool.Run, in convertInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *source) (Written, error) {
			return Saving{in.Format, in.Encoder}.save(ctx, r, src, edit{size: src.size})
		})
	}).MayUse(Engines()...)
}
