package speech

import (
	"os"
	"regexp"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg/ffmpegtest"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

// spoken is a person saying "front left", from the package alsa-utils.
const spoken = "/usr/share/sounds/alsa/Front_Left.wav"

func TestTranscribeRealSpeech(t *testing.T) {
	var runner tooltest.Runner
	runner.Sandbox.Models = os.Getenv("BUREAU_TEST_MODELS")
	if _, err := os.Stat(spoken); err != nil || runner.Sandbox.Models == "" {
		testenv.Missing(t, "alsa-utils, and BUREAU_TEST_MODELS with whisper-tiny in it")
	}
	result := runner.Run(t, Tools()[0], tooltest.Params{"input": []string{spoken}, "format": "srt"})
	if got := tooltest.Read(t, result.Files[0].Path); !regexp.MustCompile(`(?i)^1\n00:00:00,\d+ --> 00:00:01,\d+\nfront,? left`).Match(got) {
		t.Errorf("the subtitles are %q", got)
	}
	if got := tooltest.Infos[Transcript](t, result)[0].Language; got != "en" {
		t.Errorf("the language is %q", got)
	}
	for _, bad := range [][]byte{nil, []byte("RIFF"), []byte("not a recording")} {
		if _, err := runner.Try(t, Tools()[0], tooltest.Params{"input": []string{tooltest.Write(t, "bad.wav", bad)}}); fault.From(err).Code != fault.InvalidInput {
			t.Errorf("%q gave %v", bad, err)
		}
	}
	silence := ffmpegtest.Make(t, "silence.wav", "-filter_complex anullsrc=d=1")
	if _, err := runner.Try(t, Tools()[0], tooltest.Params{"input": []string{silence}}); fault.From(err).Code != fault.InvalidInput {
		t.Errorf("silence gave %v", err)
	}
}

func TestSubtitlesKeepTheirTextAsText(t *testing.T) {
	s := segment{Text: "a <b> & c"}
	s.Offsets.From, s.Offsets.To = 3_599_999, 3_723_040
	if got, want := write([]segment{s}, "vtt"), "WEBVTT\n\n00:59:59.999 --> 01:02:03.040\na &lt;b&gt; &amp; c\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
