package video

import (
	"context"
	"errors"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type setAudioInput struct {
	Videos
	Audio *op.File `json:"audio" doc:"The recording, or the video whose sound, takes the place of theirs."`
	Mute  bool     `json:"mute" doc:"In place of audio: leave them with no sound."`
	Loop  bool     `json:"loop" doc:"Repeat a recording that is too short, where silence would follow it."`
	Saving
}

func setAudioTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "video.set_audio", Summary: "Replace the sound of videos, or mute them.",
		Description: "The picture is copied where the format can hold it, and keeps its length.",
		Example:     `{"input": ["clip.mp4"], "audio": "music.mp3"}`,
	}, func(ctx context.Context, r *tool.Run, in setAudioInput) (none tool.Infos[Written], err error) {
		var sound *ffmpeg.Source
		if in.Audio != nil {
			if sound, err = ffmpeg.Probe(ctx, r, *in.Audio); errors.Is(err, fault.InvalidInput) || err == nil && sound.Audio == nil {
				return none, fault.InvalidParam("audio", "must have sound, and '%s' has none that can be read", in.Audio.Name)
			} else if err != nil {
				return none, err
			}
		}
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Written, error) {
			return in.replace(ctx, r, src, sound)
		})
	})
}

// Validate implements [op.Validator].
func (in setAudioInput) Validate() error {
	if in.Mute == (in.Audio != nil) {
		return fault.InvalidParam("audio", "or else 'mute' must be given, but not both")
	}
	return nil
}

// replace writes a source with a sound, which is nil for none.
func (in setAudioInput) replace(ctx context.Context, r *tool.Run, src, sound *ffmpeg.Source) (Written, error) {
	t, err := in.target(src)
	if err != nil {
		return Written{}, err
	}
	pass, picture := src.Whole(), t.copied(r, src, in.Saving)
	if sound == nil {
		return t.save(ctx, r, src, pass, picture)
	}
	if sound.Seconds > src.Seconds+0.5 {
		r.Warnf("The last %.1f seconds of '%s' were cut off.", sound.Seconds-src.Seconds, sound.Name)
	}
	pass = pass.With(sound.Open("-stream_loop", map[bool]string{true: "-1", false: "0"}[in.Loop])...)
	return t.save(ctx, r, src, pass, picture, []string{
		"-map", sound.Audio[0].Of(1), "-c:a", t.audioEncoder, "-b:a", strconv.Itoa(usualSound * min(sound.Audio[0].Channels, 8)),
		"-af", "aformat=channel_layouts=mono|stereo|5.1|7.1,apad", "-t", ffmpeg.Number(src.Seconds),
	})
}
