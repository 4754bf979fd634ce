package localfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// place moves staged files to the destination, and sets their paths.
func (d *Delivery) place(files []op.FileInfo) error {
	targets, err := d.plan(files)
	if err != nil || len(files) == 0 {
		return err
	}
	root, err := os.OpenRoot(d.base)
	if err != nil {
		return Unusable(outputParam, d.base, err)
	}
	defer root.Close()
	if _, ok := within(d.base, d.staging); !ok {
		return Unusable(outputParam, d.base, fs.ErrPermission)
	}
	for i, target := range targets {
		if _, ok := within(d.staging, files[i].Path); !ok {
			return fmt.Errorf("output %q is not in the staging folder", files[i].Path)
		}
		source, _ := within(d.base, files[i].Path)
		files[i].Path = filepath.Join(d.base, target)
		if err := d.move(root, source, target); errors.Is(err, fs.ErrExist) {
			return inTheWay(files[i].Path)
		} else if err != nil {
			return Unusable(outputParam, files[i].Path, err)
		}
	}
	return nil
}

// plan returns each file's path within the base, having checked that it is free.
func (d *Delivery) plan(files []op.FileInfo) ([]string, error) {
	if len(files) > 1 && filepath.Ext(d.file) == "" {
		d.folder, d.file = filepath.Join(d.folder, d.file), ""
	} else if len(files) > 1 {
		return nil, fault.InvalidParam(outputParam, "'%s' is one file, but there are %d outputs", d.to.Path, len(files)).
			WithRemediation("Name a folder, ending in '/', as the output.")
	}
	var inputs []fs.FileInfo
	for _, path := range d.to.Inputs {
		if info, err := os.Stat(path); err == nil {
			inputs = append(inputs, info)
		}
	}
	// Letter case is ignored, as it is by the usual file systems of macOS and Windows.
	taken := map[string]bool{}
	reserved := func(target string) bool {
		if taken[strings.ToLower(target)] {
			return true
		}
		info, err := os.Stat(filepath.Join(d.base, target))
		return err == nil && slices.ContainsFunc(inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
	}
	targets := make([]string, len(files))
	for i, file := range files {
		targets[i] = filepath.Join(d.folder, d.file)
		if d.file == "" {
			targets[i] = numbered(filepath.Join(d.folder, safeName(file.Name)), reserved)
		}
		taken[strings.ToLower(targets[i])] = true
		if err := d.vacant(filepath.Join(d.base, targets[i])); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// vacant says why a file may not be put at path, or returns nil.
func (d *Delivery) vacant(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return Unusable(outputParam, path, err)
	case !info.Mode().IsRegular():
		return fault.Exists(path, "'%s' exists and is not a regular file.", path).WithRemediation("Choose another output.")
	case !d.to.Force:
		return inTheWay(path)
	}
	return nil
}

func inTheWay(path string) error {
	return fault.Exists(path, "The file '%s' exists already.", path).
		WithRemediation("Choose another output, or replace the file with --force.")
}

func (d *Delivery) move(root *os.Root, source, target string) error {
	if err := root.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if !d.to.Force {
		// A link, unlike a rename, fails if a file has appeared since the check.
		// Only a file system without links goes on to rename.
		if err := root.Link(source, target); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return root.Rename(source, target)
}

// numbered returns the first of a.jpg, a-2.jpg, a-3.jpg… that is not reserved.
func numbered(path string, reserved func(string) bool) string {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 2; reserved(path); n++ {
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return path
}

// safeName turns an output's name, which a server or an archive chose, into a
// relative path that only leads down.
func safeName(name string) string {
	var parts []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '\\' }) {
		part = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return '_'
			}
			return r
		}, part)
		if part != "." && filepath.IsLocal(part) {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return "output"
	}
	return filepath.Join(parts...)
}
