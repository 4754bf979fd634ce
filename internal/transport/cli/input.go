package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// stdio is the path that stands for standard input or output.
const stdio = "-"

// maxValueBytes bounds a value read from a file. It is above what a server takes.
const maxValueBytes = 64 << 20

// stdin returns standard input as a reader that an interrupt can stop.
func (s *Session) stdin(ctx context.Context) io.ReadCloser {
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(w, s.In)
		w.CloseWithError(err)
	}()
	return r
}

// open opens a file that the command reads once through, which may be a pipe.
func (s *Session) open(ctx context.Context, param, path string) (io.ReadCloser, error) {
	if path == stdio {
		return s.stdin(ctx), nil
	}
	if isFolder(path) {
		return nil, fault.InvalidParam(param, "'%s' is a folder", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, localfile.Unusable(param, path, err)
	}
	return file, nil
}

func (s *Session) readFile(ctx context.Context, param, path string) ([]byte, error) {
	file, err := s.open(ctx, param, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxValueBytes+1))
	if len(data) > maxValueBytes {
		return nil, fault.OverSize("The value of --"+flagName(param), maxValueBytes)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err // editors on Windows write this mark
}

// pipedInput returns the first argument that stands for a file on standard input,
// whether it is positional or a flag's value, or nil.
func (d *derived) pipedInput(positional []string) *string {
	lists := [][]string{positional}
	for _, field := range d.o.Input.Fields {
		if field.IsFile() {
			lists = append(lists, given(d.command.Flags(), field.Name))
		}
	}
	for _, paths := range lists {
		if i := slices.Index(paths, stdio); i >= 0 {
			return &paths[i]
		}
	}
	return nil
}

// spool saves standard input as a file in dir, since a tool needs to seek.
func (s *Session) spool(ctx context.Context, dir string) (string, error) {
	file, err := os.Create(filepath.Join(dir, "stdin"))
	if err != nil {
		return "", err
	}
	in := s.stdin(ctx)
	defer in.Close()
	_, err = io.Copy(file, in)
	return file.Name(), cmp.Or(err, file.Close())
}

// secret returns the values of a secret field, from wherever the flags say.
// Other users of the machine can read a command's arguments, so there are
// three ways to keep a secret out of them.
func (d *derived) secret(ctx context.Context, field *schema.Field, values []string) ([]string, error) {
	for _, name := range given(d.command.Flags(), field.Name+"-env") {
		if d.Getenv(name) == "" {
			return nil, misuse(d.command, "The variable named by --%s-env is not set.", flagName(field.Name))
		}
		values = append(values, d.Getenv(name))
	}
	asked := len(values) == 1 && values[0] == stdio
	if fd, ok := terminal(d.In); ok && (asked || values == nil && field.Required) {
		typed, err := d.prompt(ctx, fd, strings.ReplaceAll(field.Name, "_", " "))
		return []string{typed}, err
	}
	if !asked {
		return values, nil
	}
	data, err := d.readFile(ctx, field.Name, stdio)
	return []string{strings.TrimRight(string(data), "\r\n")}, err
}

// prompt reads a line from the terminal without showing it.
func (s *Session) prompt(ctx context.Context, fd int, label string) (string, error) {
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(s.Err, "Enter the %s: ", label)
	defer fmt.Fprintln(s.Err)
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return string(line), err
	case <-ctx.Done():
		return "", cmp.Or(term.Restore(fd, state), ctx.Err()) // or the shell is left without its echo
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return strings.HasSuffix(filepath.ToSlash(path), "/") || err == nil && info.IsDir()
}
