package audio

import (
	"image/png"
	"os"
	"slices"
	"testing"

	"github.com/bureauhq/bureau/internal/tool/ffmpeg/ffmpegtest"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// paused is a second of a tone, two of silence, and one more of the tone.
func paused(t *testing.T) string {
	return ffmpegtest.Make(t, "talk.wav", "-filter_complex sine=d=4,volume=0:enable='between(t,1,3)'")
}

func seconds(t *testing.T, path string) float64 { return float64(len(samples(t, path))) / 8000 }

func TestAdjust(t *testing.T) {
	source := ffmpegtest.Make(t, "a.wav", "-filter_complex sine=d=2")
	path, _ := run(t, "adjust", params{"volume_db": 6, "speed": 2, "fade_out": 0.5}, source)
	got := samples(t, path)
	near(t, "the length", seconds(t, path), 1, 0.05)
	near(t, "the gain", slices.Max(got)/slices.Max(samples(t, source)), 2, 0.1)
	near(t, "the end", slices.Max(got[len(got)-80:]), 0, 0.03)
}

func TestSplit(t *testing.T) {
	source := paused(t)
	for _, c := range []struct {
		params  params
		lengths []float64
	}{{params{"every": 1.5}, []float64{1.5, 1.5, 1}}, {params{"at": []float64{0.5}}, []float64{0.5, 3.5}}, {params{"on_silence": true}, []float64{1.1, 1.1}}} {
		_, result := run(t, "split", c.params, source)
		if len(result.Files) != len(c.lengths) {
			t.Fatalf("%v gave %d parts", c.params, len(result.Files))
		}
		for i, file := range result.Files {
			near(t, file.Name, seconds(t, file.Path), c.lengths[i], 0.2)
		}
	}
}

func TestRemoveSilence(t *testing.T) {
	path, result := run(t, "remove_silence", params{}, paused(t))
	near(t, "the length", seconds(t, path), 2.25, 0.3)
	near(t, "what it says it removed", tooltest.Infos[Shortened](t, result)[0].Removed, 4-seconds(t, path), 0.1)
}

func TestTagsLeaveTheSoundAlone(t *testing.T) {
	for _, name := range []string{"a.mp3", "a.flac", "a.m4a"} {
		source := ffmpegtest.Make(t, name, "-filter_complex sine=d=1 -metadata album=Old -metadata genre=Jazz")
		cover := ffmpegtest.Make(t, "cover.png", "-filter_complex color=s=16x16 -frames:v 1")
		path, _ := run(t, "tags", params{"title": "Ça=va; 1", "remove": []string{"genre"}, "cover": cover}, source)
		for entry, want := range map[string]string{"format_tags=title": "Ça=va; 1", "format_tags=album": "Old", "format_tags=genre": "", "stream=codec_type": "audio video"} {
			if got := ffmpegtest.Show(t, path, entry); got != want {
				t.Errorf("%s: %s is %q, want %q", name, entry, got, want)
			}
		}
		if packets := "-vn -c copy -f md5"; !slices.Equal(ffmpegtest.Decode(t, path, packets), ffmpegtest.Decode(t, source, packets)) {
			t.Errorf("%s was encoded again", name)
		}
	}
}

func TestWaveformIsFlatInASilence(t *testing.T) {
	path, _ := run(t, "waveform", params{"width": 400, "height": 200}, paused(t))
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	for x, drawn := range map[int]bool{50: true, 200: false, 350: true} {
		if _, _, _, alpha := picture.At(x, 92).RGBA(); (alpha > 0) != drawn {
			t.Errorf("at %d, drawn is not %t", x, drawn)
		}
	}
}
