// Package archive holds the tools that list, extract and create archives.
//
// No entry's path is ever given to the file system. Each is unpacked to a
// neutral scratch file and its path becomes the name of an output, so a link or
// a ".." has nothing to act on.
package archive

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Tools lists the archive tools.
func Tools() []*op.Operation { return []*op.Operation{listTool(), extractTool(), createTool()} }

// Archives holds the parameters of the tools that read archives.
type Archives struct {
	Input    []op.File      `json:"input" is:"required,max=1000" doc:"The archives: zip, 7z, rar or tar; or a tar or single file compressed with gzip, bzip2, xz, zstd or lzip."`
	Include  []string       `json:"include" is:"max=100,itemmax=1000" doc:"Take only entries that match one of these: a path, a folder or a pattern such as *.pdf."`
	Encoding string         `json:"encoding" is:"max=40" doc:"The encoding of names that are not UTF-8, such as shift_jis, cp866 or gbk. By default cp437."`
	Password *tool.Password `json:"password" is:"secret,max=1000" doc:"The password of a zip, 7z or rar archive."`
}

// Validate implements [op.Validator].
func (in Archives) Validate() error {
	for _, pattern := range in.Include {
		if _, err := path.Match(pattern, ""); err != nil {
			return fault.InvalidParam("include", "has the malformed pattern '%s'", pattern)
		}
	}
	_, err := encodingNamed(in.Encoding)
	return cmp.Or(err, in.Password.Check("password"))
}

// includes reports whether the entry, or a folder above it, matches a pattern by
// its path or by its own name.
func (in Archives) includes(entry string) bool {
	for p := strings.Trim(entry, "/"); len(in.Include) > 0; p = path.Dir(p) {
		if p == "." || p == "/" {
			return false
		}
		if slices.ContainsFunc(in.Include, func(pattern string) bool {
			pattern = path.Clean(pattern)
			whole, _ := path.Match(pattern, p)
			last, _ := path.Match(pattern, path.Base(p))
			return whole || last || pattern == p
		}) {
			return true
		}
	}
	return true
}
