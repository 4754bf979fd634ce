// Package engine declares the external programs that tools run: how each is
// found and installed, and what it must reach from inside the sandbox.
//
// Nothing is looked up until it is asked for, and nothing is remembered, so an
// engine installed while the server runs is used by the next job.
package engine

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// An Engine is one external program.
type Engine struct {
	// Name is the program's name on PATH, and Aliases are other names or
	// absolute paths that it goes by.
	Name    string
	Aliases []string
	// Preferred are absolute paths of fuller builds, which are tried before PATH.
	Preferred []string
	// Unlocks says what the engine adds, for 'bureau doctor'.
	Unlocks  string
	Packages Packages
	// VersionFlag makes the program print its version.
	VersionFlag string
	// Oldest is the first version that does all that the tools ask.
	Oldest string
	// Inspect, if set, finds what the build at a path leaves out.
	Inspect func(ctx context.Context, path string) []Lack

	// Env is added to the clean environment that the program runs in.
	Env []string
	// Reads lists the files and folders that it reads besides the system's
	// programs, libraries, shared data and fonts. Missing ones are ignored.
	Reads []string
	// Models lets it read the folder of downloaded models.
	Models bool
	// Sockets matches the Unix sockets that it insists on making outside its
	// scratch folder. It may make them, and the sandbox removes them.
	Sockets string
}

// All lists every engine.
func All() []*Engine {
	return []*Engine{
		Vips, VipsHeader, QPDF, PDFToText, PDFToPPM, Ghostscript, Tesseract,
		FFmpeg, FFprobe, Pandoc, LibreOffice, WeasyPrint, Whisper,
	}
}

// Variable names the environment variable that replaces the search on PATH.
func (e *Engine) Variable() string {
	return "BUREAU_ENGINE_" + strings.ToUpper(strings.ReplaceAll(e.Name, "-", "_"))
}

// Find returns the program's absolute path, or the error of [Engine.Missing].
func (e *Engine) Find() (string, error) {
	candidates := slices.Concat(e.Preferred, []string{e.Name}, e.Aliases)
	if path := os.Getenv(e.Variable()); path != "" {
		candidates = []string{path}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", e.Missing()
}

// Missing returns the missing_dependency error for the engine.
func (e *Engine) Missing() *fault.Error { return fault.NeedsEngine(e.Name, InstallCommand(e)) }

// Require returns the error for the first engine that is not installed.
func Require(engines ...*Engine) error {
	for _, e := range engines {
		if _, err := e.Find(); err != nil {
			return err
		}
	}
	return nil
}

// Version runs the program to learn its version, which is empty if it does not
// state one.
func (e *Engine) Version(ctx context.Context) (string, error) {
	path, err := e.Find()
	if err != nil {
		return "", err
	}
	out, _ := ask(ctx, path, e.VersionFlag) // some programs print it and exit non-zero
	// A build of FFmpeg from Git states no version of its own, only its compiler's.
	out, _, _ = strings.Cut(out, "Copyright")
	return regexp.MustCompile(`\d+(\.\d+)+`).FindString(out), nil
}

// ask runs a program outside the sandbox, on nothing of a user's.
func ask(ctx context.Context, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	return string(out), err
}
