package video

import (
	"bytes"
	"image/gif"
	"image/png"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg/ffmpegtest"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

type params = tooltest.Params

// clip is a second of red and a second of blue, with a tone.
func clip(t *testing.T, name string, more ...string) string {
	return ffmpegtest.Make(t, name, "-filter_complex color=red:128x72:r=10:d=1[a];color=blue:128x72:r=10:d=1[b];[a][b]concat;sine=d=2", more...)
}

func named(id string) *op.Operation {
	tools := Tools()
	return tools[slices.IndexFunc(tools, func(o *op.Operation) bool { return o.ID == "video."+id })]
}

func run(t *testing.T, id string, p params, input ...string) (string, op.JobResult) {
	t.Helper()
	p["input"] = input
	result := tooltest.Run(t, named(id), p)
	return result.Files[0].Path, result
}

func shows(t *testing.T, path, entries, want string) {
	t.Helper()
	if got := ffmpegtest.Show(t, path, entries); got != want {
		t.Errorf("%s is %q, want %q", entries, got, want)
	}
}

// colors has a letter for the strongest channel in the middle of each frame.
func colors(t *testing.T, path string) (letters string) {
	for pixel := range slices.Chunk(ffmpegtest.Decode(t, path, "-vf crop=2:2,scale=1:1 -fps_mode passthrough -pix_fmt rgb24 -f rawvideo"), 3) {
		letters += string("rgb"[slices.Index(pixel, slices.Max(pixel))])
	}
	return letters
}

func TestConvert(t *testing.T) {
	subtitles := tooltest.Write(t, "a.srt", []byte("1\n00:00:00,000 --> 00:00:01,000\nHello\n"))
	source := clip(t, "rec 13:19.mkv", "-i", subtitles)
	for _, c := range [][3]string{{"webm", "vp9", "vp9 opus webvtt"}, {"mov", "hevc", "hevc aac mov_text"}, {"mp4", "h264", "h264 aac mov_text"}} {
		path, result := run(t, "convert", params{"format": c[0], "codec": c[1], "speed": "fast"}, source)
		shows(t, path, "stream=codec_name", c[2])
		if result.Files[0].Name != "rec 13:19."+c[0] || len(result.Warnings) > 0 {
			t.Errorf("got %q with warnings %q", result.Files[0].Name, result.Warnings)
		}
		if packets := "-an -sn -c copy -f h264"; c[1] == "h264" && !bytes.Equal(ffmpegtest.Decode(t, path, packets), ffmpegtest.Decode(t, source, packets)) {
			t.Error("a picture in the right codec was encoded again")
		}
	}
	path, _ := run(t, "convert", params{"format": "mp4"}, ffmpegtest.Make(t, "-a.gif", "-filter_complex testsrc=s=3x3:d=0.2"))
	shows(t, path, "stream=width,height,pix_fmt", "2 2 yuv420p")
}

func TestOnlyRealDamageIsWarnedOf(t *testing.T) {
	animation := tooltest.Read(t, ffmpegtest.Make(t, "a.gif", "-filter_complex testsrc=s=32x32:r=10:d=0.5"))
	if _, result := run(t, "convert", params{"format": "mp4"}, tooltest.Write(t, "a.gif", append(animation, make([]byte, 3000)...))); len(result.Warnings) > 0 {
		t.Errorf("a padded GIF gave %q", result.Warnings)
	}
	whole := tooltest.Read(t, clip(t, "a.mkv"))
	if _, result := run(t, "convert", params{"format": "mp4"}, tooltest.Write(t, "a.mkv", whole[:len(whole)*3/4])); len(result.Warnings) != 1 {
		t.Errorf("a cut file gave %q", result.Warnings)
	}
}

func TestResize(t *testing.T) {
	path, result := run(t, "resize", params{"height": 480}, ffmpegtest.Make(t, "a.mp4", "-filter_complex color=s=1280x720:d=0.04 -preset ultrafast"))
	shows(t, path, "stream=width,height,pix_fmt", "854 480 yuv420p")
	if got := tooltest.Infos[Written](t, result)[0]; got.Width != 854 || got.Height != 480 {
		t.Errorf("reported %+v", got)
	}
}

func TestPhoneVideo(t *testing.T) {
	stored := clip(t, "a.mov", "-pix_fmt", "yuv420p10le", "-color_trc", "arib-std-b67", "-bsf:v", "h264_metadata=transfer_characteristics=18")
	data := tooltest.Read(t, stored)
	// The track's matrix, turned a quarter clockwise.
	copy(data[bytes.Index(data, []byte("tkhd"))+44:], "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00\x00\x00\x00\x00")
	phone := tooltest.Write(t, "a.mov", data)
	facts := tooltest.Infos[Facts](t, tooltest.Run(t, named("info"), params{"input": []string{phone}}))[0]
	if facts.Format != "mov" || facts.Width != 72 || facts.Height != 128 || facts.Rotation != 90 || !facts.HDR || facts.FPS != 10 || len(facts.Audio) != 1 {
		t.Errorf("got %+v", facts)
	}
	if filters, _ := exec.CommandContext(t.Context(), "ffmpeg", "-hide_banner", "-filters").Output(); !bytes.Contains(filters, []byte(" zscale ")) {
		tooltest.Fail(t, named("convert"), params{"input": []string{phone}, "format": "mp4"}, fault.Unsupported)
		return
	}
	path, _ := run(t, "convert", params{"format": "mp4"}, phone)
	shows(t, path, "stream=width,height,pix_fmt,color_transfer:stream_side_data=rotation", "72 128 yuv420p bt709")
}

func TestRecordingWithNoDuration(t *testing.T) {
	live := clip(t, "a.webm", "-live", "1", "-deadline", "realtime")
	shows(t, live, "format=duration", "N/A")
	path, _ := run(t, "trim", params{"start": 0.8, "end": 1.3, "format": "mp4"}, live)
	if got := colors(t, path); got != "rrbbb" {
		t.Errorf("frames: %s", got)
	}
	facts := tooltest.Infos[Facts](t, tooltest.Run(t, named("info"), params{"input": []string{live}}))[0]
	if facts.Format != "webm" || math.Abs(facts.Seconds-2) > 0.15 {
		t.Errorf("got %+v", facts)
	}
	var steps []float64
	tooltest.Runner{Progress: func(done float64) { steps = append(steps, done) }}.Run(t, named("to_gif"), params{"input": []string{live}})
	if !slices.IsSorted(steps) || !slices.ContainsFunc(steps, func(done float64) bool { return done < 1 }) || steps[len(steps)-1] != 1 {
		t.Errorf("progress: %v", steps)
	}
}

func TestCompress(t *testing.T) {
	noisy := ffmpegtest.Make(t, "a.mp4", "-filter_complex testsrc2=s=160x120:d=2,noise=alls=30:allf=t;sine=d=2 -crf 10 -preset ultrafast")
	var steps []float64
	result := tooltest.Runner{Progress: func(done float64) { steps = append(steps, done) }}.
		Run(t, named("compress"), params{"input": []string{noisy}, "target_bytes": 40_000})
	seconds, _ := strconv.ParseFloat(ffmpegtest.Show(t, result.Files[0].Path, "format=duration"), 64)
	if size := result.Files[0].Size; size > 40_000 || size < 25_000 || math.Abs(seconds-2) > 0.1 {
		t.Errorf("%d bytes, %v seconds", size, seconds)
	}
	if !slices.ContainsFunc(steps, func(done float64) bool { return done > 0.1 && done < 0.5 }) {
		t.Errorf("progress: %v", steps)
	}
	small := tooltest.Write(t, "b.mp4", tooltest.Read(t, result.Files[0].Path))
	if _, again := run(t, "compress", params{"quality": 100}, small); again.Files[0].SHA256 != result.Files[0].SHA256 || len(again.Warnings) != 1 {
		t.Errorf("got %+v", again)
	}
	tooltest.Fail(t, named("compress"), params{"input": []string{noisy}, "target_bytes": 2000}, fault.Failed)
}

func TestMerge(t *testing.T) {
	a, silent := clip(t, "a.mp4"), ffmpegtest.Make(t, "b.avi", "-filter_complex color=lime:40x60:r=5:d=0.4")
	path, _ := run(t, "merge", params{}, silent, a, silent)
	shows(t, path, "stream=codec_name,width,height", "h264 40 60 aac")
	if got, want := colors(t, path), "gggg"+strings.Repeat("r", 10)+strings.Repeat("b", 10)+"gggg"; got != want {
		t.Errorf("frames: %s", got)
	}
	sound := ffmpegtest.Decode(t, path, "-ac 1 -ar 1000 -f u8")
	if slices.Max(sound[:350]) > 129 || slices.Max(sound[450:550]) < 135 {
		t.Error("the sound does not start with the second part")
	}
}

func TestStills(t *testing.T) {
	source := clip(t, "a.mp4")
	for at, want := range map[float64]string{0.5: "r", 1.5: "b", 2: "b"} {
		path, _ := run(t, "thumbnail", params{"at": at, "width": 32, "format": "png"}, source)
		if config, err := png.DecodeConfig(bytes.NewReader(tooltest.Read(t, path))); err != nil || config.Height != 18 || colors(t, path) != want {
			t.Errorf("at %v: %+v, %v", at, config, err)
		}
	}
	path, _ := run(t, "to_gif", params{"start": 0.6, "duration": 1, "fps": 5, "width": 64}, source)
	if g, err := gif.DecodeAll(bytes.NewReader(tooltest.Read(t, path))); err != nil || g.Config.Height != 36 || colors(t, path) != "rrbbb" {
		t.Errorf("%v, frames %s", err, colors(t, path))
	}
}

func TestRefusals(t *testing.T) {
	source := clip(t, "a.ts")
	// FFmpeg's name for the second input of a run, which the sandbox lets it read.
	script := tooltest.Write(t, "list.mp4", []byte("ffconcat version 1.0\nfile input2.ts\n"))
	for _, c := range []struct {
		id, param string
		params    params
	}{
		{"info", "input", params{"input": []string{script, source}}},
		{"trim", "start", params{"input": []string{source}, "start": 9}},
		{"trim", "end", params{"input": []string{source}, "start": 1, "end": 1}},
		{"convert", "codec", params{"input": []string{source}, "format": "webm", "codec": "h264"}},
		{"resize", "width", params{"input": []string{source}}},
	} {
		if e := tooltest.Fail(t, named(c.id), c.params, fault.InvalidInput); e.Param != c.param {
			t.Errorf("%s: %v", c.id, &e)
		}
	}
	// The installed FFmpeg, asked for an encoder that it does not have.
	lesser := tooltest.Write(t, "ffmpeg", []byte("#!/bin/sh\nexec "+testenv.Program(t, "ffmpeg")+` $(echo "$@" | sed s/libvpx-vp9/libabsent/)`))
	if err := os.Chmod(lesser, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("BUREAU_ENGINE_FFMPEG", lesser)
	tooltest.Fail(t, named("convert"), params{"input": []string{source}, "format": "webm"}, fault.Unsupported)
}
