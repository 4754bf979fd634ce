package image

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/rwcarlsen/goexif/exif"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Facts describes an input.
type Facts struct {
	Written
	Bytes int64 `json:"bytes"`
	// Orientation is EXIF's: 1 is stored upright.
	Orientation int  `json:"orientation"`
	SRGB        bool `json:"srgb"`
	photo
}

// A photo is what a camera recorded beside the pixels.
type photo struct {
	Camera string `json:"camera,omitempty"`
	// TakenAt is the camera's local time, with no zone.
	TakenAt   string   `json:"taken_at,omitempty"`
	HasGPS    bool     `json:"has_gps"`
	Latitude  *float64 `json:"latitude,omitempty"`
	Longitude *float64 `json:"longitude,omitempty"`
}

func infoTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "image.info",
		Summary:     "Read the format, size, frame count, camera, date and location of images.",
		Description: "Width and height are as displayed. The facts are in info.files, one entry for each input.",
		Example:     `{"input": ["photo.jpg"]}`,
	}, func(ctx context.Context, r *tool.Run, in Images) (tool.Infos[Facts], error) {
		return each(ctx, r, in.Input, func(_ context.Context, _ *tool.Run, src *source) (Facts, error) {
			size, err := fileSize(src.Path)
			return Facts{
				Written: Written{src.Name, string(src.format), src.size.X, src.size.Y, src.frames},
				Bytes:   size, Orientation: src.orientation, SRGB: !src.recolor, photo: src.photo,
			}, err
		})
	}).MayUse(Engines()...)
}

func photoOf(tags *exif.Exif) photo {
	text := func(name exif.FieldName) string {
		tag, err := tags.Get(name)
		if err != nil {
			return ""
		}
		value, _ := tag.StringVal()
		return value
	}
	p := photo{Camera: camera(text(exif.Make), text(exif.Model)), TakenAt: takenAt(text(exif.DateTimeOriginal))}
	if _, err := tags.Get(exif.GPSLatitude); err == nil {
		p.HasGPS = true
	}
	if lat, long, err := tags.LatLong(); err == nil {
		p.locate(lat, long)
	}
	return p
}

// locate sets the position, to about a centimeter. A phone without a fix writes
// 0/0, which fails the comparisons.
func (p *photo) locate(lat, long float64) {
	if math.Abs(lat) <= 90 && math.Abs(long) <= 180 {
		p.Latitude, p.Longitude = new(math.Round(lat*1e7)/1e7), new(math.Round(long*1e7)/1e7)
	}
}

func camera(maker, model string) string {
	maker, model = strings.TrimSpace(maker), strings.TrimSpace(model)
	if strings.HasPrefix(model, maker) {
		return model
	}
	return strings.TrimSpace(maker + " " + model)
}

func takenAt(stamp string) string {
	t, err := time.Parse("2006:01:02 15:04:05", stamp)
	if err != nil {
		return ""
	}
	return t.Format("2006-01-02T15:04:05")
}
