// Package localfile is where a call meets the user's own disk: it checks the
// paths of inputs, and delivers outputs without losing or half-writing a file.
// The command line and the stdio MCP server share it.
package localfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Root is the folder that paths must stay within, and that relative ones
// start from. The zero Root allows any path, starting from the working folder.
type Root struct {
	dir string // absolute, with no link in it
}

// NewRoot returns the Root at an existing folder.
func NewRoot(dir string) (Root, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || !isFolder(resolved) {
		return Root{}, fault.InvalidParam("root", "'%s' is not a folder", dir).WithCause(err).
			WithRemediation("Give --root a folder that exists.")
	}
	return Root{resolved}, nil
}

// Input checks that path names a regular file that can be read, and returns
// the path to open. A path that leads outside the root, by way of links or not,
// is permission_denied whether or not anything is there.
func (r Root) Input(param, path string) (string, error) {
	located, err := r.locate(path)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(located); {
	case err != nil:
		return "", Unusable(param, path, err)
	case info.IsDir():
		return "", fault.InvalidParam(param, "'%s' is a folder; name the files in it", path)
	case !info.Mode().IsRegular():
		return "", fault.InvalidParam(param, "'%s' is not a regular file", path)
	}
	file, err := os.Open(located)
	if err != nil {
		return "", Unusable(param, path, err)
	}
	return located, file.Close()
}

// Inputs applies [Root.Input] to every file argument of a call to o, and
// returns the paths. It leaves them in the call's arguments, or else sets the
// call's Refusal, so that the pipeline reports the fault in its turn and never
// sees a path that was not checked.
func (r Root) Inputs(o *op.Operation, call *op.Call) (paths []string) {
	if call.Refusal == nil {
		call.Refusal = Rewrite(o, call, func(param, path string) (string, error) {
			located, err := r.Input(param, path)
			paths = append(paths, located)
			return located, err
		})
	}
	return paths
}

// Rewrite validates a call's arguments and replaces each file among them with
// what fn makes of it. After an error the call is unchanged.
func Rewrite(o *op.Operation, call *op.Call, fn func(param, path string) (string, error)) error {
	mode := schema.Strict
	if call.Interface == op.MCP {
		mode = schema.Lenient
	}
	args, problems, err := o.Args.Bind(call.Args, call.Text, mode)
	if err != nil {
		return err
	}
	if len(problems) > 0 {
		return o.Invalid(problems[0], problems[1:]...)
	}
	if args, err = op.MapFiles(o, args, fn); err != nil {
		return err
	}
	call.Args, call.Text = args.JSON(), nil
	return nil
}

// Unusable returns the invalid_input error for a path that the system refused.
func Unusable(param, path string, err error) *fault.Error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.InvalidParam(param, "there is no file '%s'", path).WithCause(err)
	}
	reason := err
	for errors.Unwrap(reason) != nil {
		reason = errors.Unwrap(reason) // the system's own words, without its paths
	}
	return fault.InvalidParam(param, "cannot use '%s': %v", path, reason).WithCause(err)
}

// locate returns the path to use for one that the user gave, which need not
// exist. Links stay in it, since the user's name for a file names its outputs.
func (r Root) locate(path string) (string, error) {
	if r.dir == "" {
		return path, nil
	}
	located := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		located = filepath.Join(r.dir, path)
	}
	links := maxLinks
	if _, ok := within(r.dir, resolve(located, &links)); !ok {
		return "", fault.Newf(fault.PermissionDenied, "The path '%s' is outside the root folder.", path).
			WithRemediation("Use a path inside %s, or start Bureau with another --root.", r.dir)
	}
	return located, nil
}

// maxLinks is how many links that lead nowhere are followed, as Linux would.
const maxLinks = 40

// resolve follows the links in an absolute path, as far as the path exists.
func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, links)
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return filepath.Join(parent, filepath.Base(path))
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	*links--
	return resolve(target, links)
}

// within returns path relative to dir, and whether it lies inside.
func within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
