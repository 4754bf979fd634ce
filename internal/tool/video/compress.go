package video

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type compressInput struct {
	Videos
	TargetBytes int64 `json:"target_bytes" is:"min=1,format=bytes" doc:"Instead of quality: make each file at most this size."`
	Saving
}

// Compressed describes an output beside its input.
type Compressed struct {
	Written
	InputBytes  int64 `json:"input_bytes"`
	OutputBytes int64 `json:"output_bytes"`
}

func compressTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "video.compress",
		Summary:     "Make videos smaller, to a quality or a size.",
		Description: "The picture keeps its size; video.resize saves more. A file that cannot be made smaller comes back as it was.",
		Example:     `{"input": ["clip.mp4"], "target_bytes": 25000000}`,
	}, func(ctx context.Context, r *tool.Run, in compressInput) (tool.Infos[Compressed], error) {
		return each(ctx, r, in.Input, in.compress)
	})
}

// Validate implements [op.Validator].
func (in compressInput) Validate() error {
	if in.TargetBytes > 0 && in.Quality > 0 {
		return fault.InvalidParam("target_bytes", "cannot be given with 'quality'")
	}
	return nil
}

func (in compressInput) compress(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Compressed, error) {
	t, err := in.target(src)
	if err != nil {
		return Compressed{}, err
	}
	mayKeep := in.Format == "" || t.ext() == tool.Ext(src.Name)
	made, path := describe(src), r.Temp(t.ext())
	switch {
	case in.TargetBytes == 0:
		t.Quality = cmp.Or(t.Quality, 50)
		options := slices.Concat(t.scaled(r, src, sizeOf(src)), t.sound(src, false, 48_000), t.rest(r, src))
		made, err = write(ctx, r, src.Whole().With(options...), src, path)
	case src.Bytes > in.TargetBytes || !mayKeep:
		made, err = t.encodeToSize(ctx, r, src, min(in.TargetBytes, max(src.Bytes, 1<<20)), path)
	}
	if err != nil {
		return Compressed{}, err
	}
	if made.Bytes >= src.Bytes && mayKeep {
		r.Warnf("It is small already, and was left as it was.")
		info := Compressed{describe(src), src.Bytes, src.Bytes}
		return info, r.Copy(src.Path, src.Name)
	}
	if made.Bytes > src.Bytes {
		r.Warnf("As %s it is larger than it was.", t.Format)
	}
	info := Compressed{made, src.Bytes, made.Bytes}
	return info, r.Keep(path, tool.Stem(src.Name)+t.ext())
}

// encodeToSize encodes at the bit rate that fills a size, and lower if that overshoots.
func (t target) encodeToSize(ctx context.Context, r *tool.Run, src *ffmpeg.Source, limit int64, path string) (Written, error) {
	const leastPicture, leastSound, attempts = 4_000, 12_000, 3 // bits a second
	channels := 0
	for _, track := range src.Audio {
		channels += track.Channels
	}
	total := int(min(float64(limit)*8*0.96/max(src.Seconds, 0.1), 1e9))
	perChannel := min(max(total/5/max(channels, 1), leastSound), 48_000)
	bitrate := total - perChannel*channels
	pass := src.Whole().With("-map", src.Video.Of(0), "-vf", filters(r, src, sizeOf(src).even()))
	if encoders[t.Codec].twoPass && bitrate >= leastPicture {
		pass = pass.With("-passlogfile", r.Temp(""))
		first := pass.With(t.picture(bitrate)...).With("-pass", "1", "-f", "null", "-")
		first.To, pass.From = 0.3, 0.3
		if _, err := first.Run(ctx, r); err != nil {
			return Written{}, src.Explain(err)
		}
		pass = pass.With("-pass", "2")
	}
	pass = pass.With(t.sound(src, false, perChannel)...).With(t.rest(r, src)...)
	missed := fault.Newf(fault.Failed, "'%s' is %d bytes and cannot be made as small as %d.", src.Name, src.Bytes, limit).
		WithRemediation("Ask for a larger 'target_bytes', or first use video.resize or video.trim.")
	for attempt := 0; attempt < attempts && bitrate >= leastPicture; attempt++ {
		made, err := write(ctx, r, pass.With(t.picture(bitrate)...), src, path)
		if e := fault.From(err); e != nil && strings.Contains(e.Stderr, "bitrate is too low") {
			break
		} else if err != nil || made.Bytes <= limit {
			return made, err
		}
		bitrate = bitrate*95/100 - int(float64(made.Bytes-limit)*8/max(src.Seconds, 0.1))
	}
	return Written{}, missed
}
