// Package ffmpeg is how the audio and video tools read and write files: [Probe]
// describes an input, and a [Pass] runs FFmpeg on it with progress.
//
// FFmpeg is told to open only local files, and only formats that hold their own
// media. A playlist or script in a user's file is never followed.
package ffmpeg

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Engines lists what a tool that uses this package needs.
func Engines() []*engine.Engine { return []*engine.Engine{engine.FFmpeg, engine.FFprobe} }

const demuxers = "mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,dv,ogg,rm,wtv,ivf,gif,apng,h264,hevc,m4v,mpegvideo,yuv4mpegpipe," +
	"mp3,aac,ac3,eac3,dts,flac,wav,w64,aiff,caf,au,amr,ape,wv,tta,mpc,mpc8,dsf,dss"

// Open returns the arguments that open the source, after any options for it.
func (s *Source) Open(options ...string) []string {
	return slices.Concat(options, []string{"-protocol_whitelist", "file", "-format_whitelist", demuxers, "-i", s.Path})
}

// A Pass is one run of FFmpeg.
type Pass struct {
	// Args are the inputs, options and output.
	Args []string
	// Seconds is the length of what it writes, which progress is measured against.
	Seconds float64
	// From and To are its share of the tool's progress: by default, all of it.
	From, To float64
	// Log, if not nil, is given each line that FFmpeg logs, not only its errors.
	Log func(line string)
}

// An Outcome is how a pass went.
type Outcome struct {
	// Seconds is how far it got, and Damaged whether it met data that it could not read.
	Seconds float64
	Damaged bool
}

// Run runs the pass. An encoder, decoder or filter that FFmpeg lacks is unsupported.
func (p Pass) Run(ctx context.Context, r *tool.Run) (Outcome, error) {
	var outcome Outcome
	level, log := "info", p.Log
	if log == nil {
		level, log = "error", func(line string) {
			outcome.Damaged = outcome.Damaged || reportsDamage(line)
		}
	}
	err := r.Command(ctx, tool.Command{
		Engine: engine.FFmpeg,
		Args:   append([]string{"-nostdin", "-hide_banner", "-nostats", "-y", "-v", level, "-progress", "pipe:1"}, p.Args...),
		Stderr: tool.Lines(log),
		Stdout: tool.Lines(func(line string) {
			value, isTime := strings.CutPrefix(line, "out_time_us=")
			if micros, err := strconv.ParseInt(value, 10, 64); isTime && err == nil && micros > 0 {
				outcome.Seconds = float64(micros) / 1e6
				if p.Seconds > 0 {
					r.Progress(p.From + (cmp.Or(p.To, 1)-p.From)*min(outcome.Seconds/p.Seconds, 1))
				}
			}
		}),
	})
	return outcome, explain(err)
}

// reportsDamage reports whether a line of error output is about lost data.
func reportsDamage(line string) bool {
	if strings.HasSuffix(line, "invalid block label") { // padding after the end of a GIF
		return false
	}
	// FFmpeg's parts name themselves in brackets. Other lines are its libraries' chatter.
	return line[0] == '[' || strings.Contains(line, "Invalid data")
}

// Write runs a pass that ends in the file at path, and describes that file.
func (p Pass) Write(ctx context.Context, r *tool.Run, from *Source, path string) (*Source, error) {
	outcome, err := p.With(path).Run(ctx, r)
	if err != nil {
		return nil, from.Explain(err)
	}
	file := from.File
	file.Path = path
	made, err := Probe(ctx, r, file)
	if errors.Is(err, fault.InvalidInput) {
		return nil, tool.BadInput(from, "has nothing that can be played in the part asked for").WithCause(err)
	}
	if outcome.Damaged {
		r.Warnf("Parts of the input are damaged or missing, and were skipped.")
	}
	return made, err
}

// findInStderr returns the first group of a pattern in the error output of a failed run.
func findInStderr(err error, pattern string) (string, bool) {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || e.Code != fault.ExternalFailure {
		return "", false
	}
	match := regexp.MustCompile(pattern).FindStringSubmatch(e.Stderr)
	if match == nil {
		return "", false
	}
	return match[len(match)-1], true
}

func explain(err error) error {
	for _, lack := range [][2]string{
		{"encoder", `Unknown encoder '(.+?)'`},
		{"decoder", `(?:Decoder \(codec |no decoder found for: )(\w+)`},
		{"filter", `No such filter: '(.+?)'`},
		{"option", `Unrecognized option '(.+?)'`},
	} {
		if name, ok := findInStderr(err, lack[1]); ok {
			return fault.Newf(fault.Unsupported, "This build of FFmpeg lacks the %s %s.", lack[0], name).
				WithRemediation("%s Or ask for another format or codec.", engine.FFmpegCure())
		}
	}
	return err
}

// Explain blames the source for a failure that came from reading it.
func (s *Source) Explain(err error) error {
	if _, ok := findInStderr(err, `Invalid data found|Cannot determine format of input|partial file|End of file`); ok {
		return tool.BadInput(s, "is damaged or cut short").WithCause(errors.New(fault.From(err).Stderr))
	}
	return err
}

// Number formats a number as an argument.
func Number(n float64) string { return strconv.FormatFloat(n, 'f', 6, 64) }

// Whole returns the start of a pass that reads all of the source.
func (s *Source) Whole() Pass { return Pass{Args: s.Open(), Seconds: s.Seconds} }

// With returns the pass with more arguments.
func (p Pass) With(args ...string) Pass {
	p.Args = slices.Concat(p.Args, args)
	return p
}
