// Package tool is what a tool's function works with inside the sandbox: a [Run]
// to make outputs, report on them and start engines, and [Each] to work file by
// file. The tools themselves are in the packages below it, one per category.
//
// Users' file names never reach the file system or an engine. Inputs, outputs
// and scratch files all have neutral absolute paths that keep only a plain
// extension, and names travel beside them.
package tool

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Host is what the sandbox gives a run.
type Host struct {
	// Scratch is the one folder that can be written to. It ends with the run.
	Scratch string
	// Models is the folder of downloaded models. It may be empty or absent.
	Models string
	// Engines maps the names of the tool's installed engines to their paths.
	Engines map[string]string
	// OutputLimit is how many bytes the run may write.
	OutputLimit int64
}

// A Run gathers what a tool makes. It is safe for concurrent use.
type Run struct {
	host     Host
	serial   *atomic.Int64
	progress func(float64)
	// ref and subject are the input and its name, in a run made by Each.
	ref, subject string

	mu     sync.Mutex
	report Report
}

// NewRun starts a run. Progress may be called from several goroutines.
func NewRun(host Host, progress func(float64)) *Run {
	return &Run{host: host, serial: new(atomic.Int64), progress: progress}
}

// Models returns the folder of downloaded models, which may be empty or absent.
func (r *Run) Models() string { return r.host.Models }

// OutputLimit returns how many bytes the run may write, scratch files included.
func (r *Run) OutputLimit() int64 { return r.host.OutputLimit }

// Temp returns the path of a scratch file that does not exist yet. The
// extension, such as ".png", may be empty.
func (r *Run) Temp(ext string) string {
	return filepath.Join(r.host.Scratch, "f"+strconv.FormatInt(r.serial.Add(1), 10)+Ext(ext))
}

// TempDir makes an empty scratch folder.
func (r *Run) TempDir() (string, error) {
	dir := r.Temp("")
	return dir, os.Mkdir(dir, 0o700)
}

// Output adds a file to the result and returns the path to write it to, which
// has the name's extension. The name is what the user sees, and may have
// folders, separated by slashes. Names that collide are numbered, and none can
// lead outside the folder that the user saves to.
func (r *Run) Output(name string) string {
	path := r.Temp(name)
	r.add(Report{Outputs: []Output{{Input: r.ref, Name: name, File: filepath.Base(path)}}})
	return path
}

// Create is [Run.Output] for a file that the tool writes itself.
func (r *Run) Create(name string) (*os.File, error) { return os.Create(r.Output(name)) }

// Keep moves a scratch file into the result.
func (r *Run) Keep(path, name string) error { return Move(path, r.Output(name)) }

// Copy adds a copy of a file, such as an input that needs no change, to the result.
func (r *Run) Copy(path, name string) error { return copyFile(path, r.Output(name)) }

// AddText adds to the result's text, after a blank line if it has some already.
func (r *Run) AddText(text string) { r.add(Report{Texts: []Text{{Input: r.ref, Body: text}}}) }

// AddOwnText is [Run.AddText] for a text that is only the input's and not that of its
// outputs, as a mail's is not its attachment's.
func (r *Run) AddOwnText(text string) {
	r.add(Report{Texts: []Text{{Input: r.ref, Body: text, Own: true}}})
}

// Subrun returns a run whose outputs, text and warnings do not join this one's, for a
// step that is another tool's work. Its outputs are scratch files.
func (r *Run) Subrun() *Run { return &Run{host: r.host, serial: r.serial, progress: r.Progress} }

// PathOf returns where an output of a run made by [Run.Subrun] can be read.
func (r *Run) PathOf(o Output) string { return filepath.Join(r.host.Scratch, o.File) }

// Warnf adds a sentence to the result's warnings. Within [Each] the input's name
// is put before it, unless the sentence has that in quotes.
func (r *Run) Warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if r.subject != "" && !strings.Contains(warning, "'"+r.subject+"'") {
		warning = r.subject + ": " + warning
	}
	r.add(Report{Warnings: []string{warning}})
}

// AddWarning adds a warning of a run made by [Run.Subrun], as it is.
func (r *Run) AddWarning(warning string) { r.add(Report{Warnings: []string{warning}}) }

// Progress says how much of the run is done, from 0 to 1. Within [Each] it is
// about the one input. It is cheap to call often, and values that are out of
// range or go backwards do no harm.
func (r *Run) Progress(done float64) {
	if done > 0 { // false for NaN too
		r.progress(min(done, 1))
	}
}

// Report returns all that the run has made so far.
func (r *Run) Report() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.report
}

func (r *Run) add(more Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Outputs = append(r.report.Outputs, more.Outputs...)
	r.report.Texts = append(r.report.Texts, more.Texts...)
	r.report.Warnings = append(r.report.Warnings, more.Warnings...)
	r.report.Failures = append(r.report.Failures, more.Failures...)
}

// A Report is what a run made, as the sandbox passes it to the parent.
type Report struct {
	Outputs []Output
	Texts   []Text
	// Info is what the tool's function returned. The sandbox sets it.
	Info     json.RawMessage `json:",omitempty"`
	Warnings []string
	Failures []Failure
}

// A Text is some of a run's text. Input is the file that it came from, as the
// caller gave it, within [Each].
type Text struct {
	Input, Body string
	// Own means that the input's outputs do not hold the text.
	Own bool `json:",omitempty"`
}

// An Output is a file directly in the scratch folder, and the user's name for it.
// Input is as in [Text].
type Output struct {
	Input, Name, File string
}
