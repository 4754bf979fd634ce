package cli

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// expandFolders replaces each folder among the inputs with the files below it,
// for a tool that takes their places in "paths". A lone folder names the output.
func (d *derived) expandFolders(a arguments, inputs []string) error {
	if d.o.Input.Lookup("paths") == nil || a.has("paths") || !slices.ContainsFunc(inputs, isFolder) {
		return nil
	}
	earlier, _ := os.Stat(d.output) // which must not be packed into its replacement
	var files, paths []string
	for _, input := range inputs {
		absolute, err := filepath.Abs(input)
		if err != nil {
			return err
		}
		top := strings.Trim(filepath.Base(absolute), `/\`)
		if !isFolder(input) {
			files, paths = append(files, input), append(paths, portable(top))
			continue
		}
		if len(inputs) == 1 && !a.has("name") {
			a.json["name"] = schema.Marshal(top)
		}
		err = fs.WalkDir(os.DirFS(input), ".", func(below string, entry fs.DirEntry, err error) error {
			file := filepath.Join(input, below)
			if err != nil {
				return localfile.Unusable("input", file, err)
			}
			switch info, _ := entry.Info(); {
			case entry.IsDir() || os.SameFile(info, earlier):
			case entry.Type().IsRegular():
				files, paths = append(files, file), append(paths, portable(path.Join(top, below)))
			default:
				d.Notef("warning: '%s' is a link or a device, and was left out", file)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if files == nil {
		return fault.InvalidParam("input", "'%s' holds no files", inputs[0])
	}
	a.json["input"], a.json["paths"] = schema.Marshal(files), schema.Marshal(paths)
	return nil
}

// portable replaces what some programs would read as a separator.
func portable(name string) string { return strings.ReplaceAll(name, `\`, "_") }
