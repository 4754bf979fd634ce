package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// showJob shows what a job made, once its files are delivered.
func (d *derived) showJob(result op.Result, made *op.JobResult) error {
	made = cmp.Or(made, &op.JobResult{})
	if result.Err != nil {
		return d.showFailure(result, made)
	}
	if d.json {
		return d.printJSON(result)
	}
	for _, warning := range made.Warnings {
		d.Notef("warning: %s", warning)
	}
	d.noteMisnamed(made.Files)
	d.noteOutcome(result)
	if d.o.Kind == op.KindJob && !result.DryRun {
		defer d.Notef("Request %s", result.RequestID)
	}
	switch {
	case d.output == stdio && len(made.Files) > 0:
		return d.pipe(made.Files)
	case made.Text != "" && (d.output == "" || d.output == stdio):
		if len(made.Files) > 0 && !d.quiet {
			_ = d.listFiles(d.Err, made.Files...) // only a note
		}
		return d.printText(made.Text)
	case len(made.Files) > 0:
		return d.listFiles(d.Out, made.Files...)
	case d.output != "" && d.output != stdio:
		d.Notef("warning: %s makes no file, so nothing was written to %s", d.o.ID, d.output)
	}
	if made.Text != "" {
		return d.printText(made.Text)
	}
	_, err := io.WriteString(d.Out, render(made.Info, width(d.Out)))
	return err
}

// noteMisnamed warns of an output saved under the extension of another format,
// by a tool that has no format for -o to choose.
func (d *derived) noteMisnamed(files []op.FileInfo) {
	if len(files) != 1 || d.o.Input.Lookup("format") != nil {
		return
	}
	extension := func(name string) string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")) }
	made, saved := extension(files[0].Name), extension(files[0].Path)
	if d.output != stdio && made != "" && saved != "" && made != saved && formatNames[made] != saved && formatNames[saved] != made {
		d.Notef("warning: %s holds %s, since %s does not convert to %s", nearby(files[0].Path), made, d.o.ID, saved)
	}
}

// showFailure accounts for every input of a job that failed for some of them.
func (d *derived) showFailure(result op.Result, made *op.JobResult) error {
	useful := len(made.Files) > 0 || made.Text != "" || len(made.Failures) > 1 || render(made.Info, 0) != ""
	if !useful || d.output == stdio {
		return result.Err
	}
	if !d.json {
		for _, file := range made.Files {
			d.Notef("wrote %s", nearby(file.Path))
		}
		if len(made.Files) == 0 { // a failure leaves standard output empty
			for line := range strings.Lines(cmp.Or(made.Text, render(made.Info, 0))) {
				d.Notef("%s", strings.TrimRight(line, "\r\n"))
			}
		}
		for _, failure := range made.Failures {
			d.Notef("failed %s: %v", failure.Input, failure.Error)
		}
	}
	return partialFailure{result.Err, result.Data}
}

// printText prints a tool's text: exactly, unless a terminal would act on it.
func (d *derived) printText(text string) error {
	if width(d.Out) > 0 {
		lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
		for i, line := range lines {
			lines[i] = inert(strings.NewReplacer("\t", "    ", "\f", "").Replace(line))
		}
		text = strings.Join(lines, "\n")
	}
	_, err := fmt.Fprintln(d.Out, strings.TrimSuffix(text, "\n"))
	return err
}

// pipe copies a job's only file to standard output.
func (d *derived) pipe(files []op.FileInfo) error {
	if len(files) > 1 {
		return fault.InvalidParam("output", "standard output takes one file, but there are %d outputs", len(files)).
			WithRemediation("Name a folder, ending in '/', as the output.")
	}
	file, err := os.Open(files[0].Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(d.Out, file)
	return err
}

// listFiles prints a path on each line, with its size if a person is reading.
func (d *derived) listFiles(w io.Writer, files ...op.FileInfo) error {
	var text strings.Builder
	sizes := width(w) > 0
	for _, file := range files {
		text.WriteString(inert(nearby(file.Path)))
		if sizes {
			text.WriteString("  " + humanize.Bytes(uint64(max(file.Size, 0))))
		}
		text.WriteByte('\n')
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// nearby returns a path relative to the working folder, if it lies within.
func nearby(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
