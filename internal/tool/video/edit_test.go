package video

import (
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg/ffmpegtest"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// halves is red on the left and blue on the right.
func halves(t *testing.T) string {
	return ffmpegtest.Make(t, "halves.mp4", "-filter_complex color=red:64x72:r=10:d=0.3[a];color=blue:64x72:r=10:d=0.3[b];[a][b]hstack")
}

// brightest is the greatest green in a part of the first frame. Red and blue have none.
func brightest(t *testing.T, path, part string) byte {
	return slices.Max(ffmpegtest.Decode(t, path, "-frames:v 1 -vf format=rgb24,crop="+part+",extractplanes=g -f rawvideo"))
}

func TestCropAndRotate(t *testing.T) {
	source := halves(t)
	path, _ := run(t, "crop", params{"width": 40, "height": 30, "x": 80, "y": 0}, source)
	shows(t, path, "stream=width,height", "40 30")
	if got := colors(t, path); got != "bbb" {
		t.Errorf("the right part is %q", got)
	}
	path, _ = run(t, "crop", params{"aspect": "1:1"}, source)
	shows(t, path, "stream=width,height", "72 72")
	tooltest.Fail(t, named("crop"), params{"input": []string{source}, "width": 100, "height": 30, "x": 80}, fault.InvalidInput)

	path, _ = run(t, "rotate", params{"degrees": 90}, source)
	shows(t, path, "stream=width,height", "72 128")
	if path, _ = run(t, "crop", params{"width": 20, "height": 20, "y": 0}, path); colors(t, path) != "rrr" {
		t.Error("turning clockwise did not bring the left to the top")
	}
}

func TestSpeedKeepsSoundAndPictureTogether(t *testing.T) {
	path, _ := run(t, "speed", params{"factor": 4}, clip(t, "a.mp4"))
	for length := range strings.FieldsSeq(ffmpegtest.Show(t, path, "stream=duration")) {
		if length < "0.4" || length > "0.7" {
			t.Errorf("a stream lasts %s s, want half a second", length)
		}
	}
}

func TestWatermarkGoesWhereItIsPut(t *testing.T) {
	path, _ := run(t, "watermark", params{"text": "a:b'%{n}", "position": "top_left", "opacity": 1, "scale": 0.4}, clip(t, "a.mp4"))
	if marked, away := brightest(t, path, "64:36:0:0"), brightest(t, path, "60:30:68:42"); marked < 100 || away > 30 {
		t.Errorf("green is %d at the mark and %d away from it", marked, away)
	}
}

func TestSetAudio(t *testing.T) {
	source := clip(t, "a.mp4")
	path, _ := run(t, "set_audio", params{"mute": true}, source)
	shows(t, path, "stream=codec_type", "video")
	path, _ = run(t, "set_audio", params{"audio": ffmpegtest.Make(t, "short.wav", "-filter_complex sine=d=0.3")}, path)
	shows(t, path, "stream=codec_type", "video audio")
	if got := colors(t, path); len(got) != 20 {
		t.Errorf("a short sound left %d of 20 frames", len(got))
	}
}

func TestSubtitles(t *testing.T) {
	source, lines := clip(t, "a.mp4"), tooltest.Write(t, "it's: a.srt", []byte("1\n00:00:00,000 --> 00:00:01,000\nGrüße MMMMMM\n"))
	path, _ := run(t, "subtitles", params{"subtitles": lines, "language": "de"}, source)
	if path, _ = run(t, "subtitles", params{}, path); !strings.Contains(string(tooltest.Read(t, path)), "Grüße") {
		t.Errorf("the track came back as %q", tooltest.Read(t, path))
	}
	path, _ = run(t, "subtitles", params{"subtitles": lines, "action": "burn"}, source)
	if shows(t, path, "stream=codec_type", "video audio"); brightest(t, path, "128:24:0:48") < 60 {
		t.Error("no text was drawn")
	}
	tooltest.Fail(t, named("subtitles"), params{"input": []string{source}}, fault.InvalidInput)
}

func TestFramesAreEvenlySpread(t *testing.T) {
	_, result := run(t, "frames", params{"count": 4, "format": "png"}, clip(t, "a.mp4"))
	var got strings.Builder
	for _, file := range result.Files {
		got.WriteString(colors(t, file.Path))
	}
	if got.String() != "rrbb" {
		t.Errorf("the frames are %q", got.String())
	}
}
