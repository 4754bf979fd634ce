package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type createInput struct {
	Input    []op.File      `json:"input" is:"required,max=10000" doc:"The files to pack. The command line also takes folders."`
	Format   string         `json:"format" is:"enum=zip|tar|tar.gz|tar.bz2|tar.xz|tar.zst,default=zip" doc:"The kind of archive."`
	Name     string         `json:"name" is:"max=200" doc:"The archive's name. By default that of a lone input, or else 'archive'."`
	Password *tool.Password `json:"password" is:"secret,max=1000" doc:"Lock a zip with AES-256, which 7-Zip and most other programs open. Its names stay readable."`
	Paths    []string       `json:"paths" is:"max=10000,itemmax=1000" doc:"A path in the archive for each input, such as docs/a.pdf. By default each has its own name, in no folder."`
}

func createTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "archive.create",
		Summary:     "Pack files into a zip or tar archive.",
		Description: "Files with the same name are numbered: a.txt, a-2.txt. Names are stored as UTF-8, and owners not at all.",
		Example:     `{"input": ["report.pdf", "photo.jpg"], "format": "zip"}`,
	}, create)
}

// Validate implements [op.Validator].
func (in createInput) Validate() error {
	if in.Password != nil && in.Format != "zip" {
		return fault.InvalidParam("password", "is only for the format zip")
	}
	if len(in.Paths) > 0 && len(in.Paths) != len(in.Input) {
		return fault.InvalidParam("paths", "must have one path for each input: %d, not %d", len(in.Input), len(in.Paths))
	}
	for _, p := range in.Paths {
		if p == "" || inside(p) != p || strings.Contains(p, `\`) {
			return fault.InvalidParam("paths", "must be relative, with slashes and no '..', such as docs/a.pdf; '%s' is not", p)
		}
	}
	return in.Password.Check("password")
}

// A member is a file on its way into an archive.
type member struct {
	fs.FileInfo
	source, path string
}

// mode keeps only whether the file is a program.
func (m member) mode() fs.FileMode { return 0o644 | m.Mode()&0o111 }

func create(_ context.Context, r *tool.Run, in createInput) (Totals, error) {
	members, total, err := in.members(r)
	if err != nil {
		return Totals{}, err
	}
	name := strings.TrimSuffix(in.Name, "."+in.Format)
	if name == "" && len(in.Input) == 1 {
		name = stem(in.Input[0].Name)
	}
	name = cmp.Or(name, "archive") + "." + in.Format
	file, err := r.Create(name)
	if err != nil {
		return Totals{}, err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	if in.Format == "zip" {
		err = writeZip(out, members, in.Password.Text(), r.Counter(total))
	} else {
		err = writeTar(out, strings.TrimPrefix(in.Format, "tar."), members, r.Counter(total))
	}
	info := Totals{Name: name, Format: in.Format, Files: len(members), Bytes: total}
	return info, errors.Join(err, out.Flush(), file.Close())
}

func (in createInput) members(r *tool.Run) (members []member, total int64, err error) {
	names := tool.Names{}
	for _, p := range in.Paths { // no file may take a folder's name
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			names[strings.ToLower(dir)] = 1
		}
	}
	for i, file := range in.Input {
		// Some programs would read a backslash as a separator.
		wanted := strings.NewReplacer(`\`, "_", "/", "_").Replace(strings.ToValidUTF8(file.Name, "_"))
		if len(in.Paths) > 0 {
			wanted = in.Paths[i]
		}
		m := member{source: file.Path, path: names.Claim(tool.Stem(wanted), wanted[len(tool.Stem(wanted)):])}
		if m.path != wanted {
			r.Warnf("'%s' is in the archive as '%s', since its name was taken.", wanted, m.path)
		}
		if m.FileInfo, err = os.Stat(file.Path); err != nil {
			return nil, 0, err
		}
		members, total = append(members, m), total+m.Size()
	}
	return members, total, nil
}

// packed lists formats that compressing again would only slow down.
var packed = strings.Fields(".7z .avif .bz2 .gif .gz .heic .jpeg .jpg .m4a .mkv .mov .mp3 .mp4 .ogg .opus .png .rar .webm .webp .xz .zip .zst")

func writeZip(out io.Writer, members []member, password string, progress io.Writer) error {
	w := zip.NewWriter(out)
	registerAES(w, password)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.path, Modified: m.ModTime(), Method: zip.Deflate}
		if slices.Contains(packed, tool.Ext(m.path)) {
			header.Method = zip.Store
		}
		if header.SetMode(m.mode()); password != "" {
			markEncrypted(header)
		}
		content, err := w.CreateHeader(header)
		if err != nil {
			return err
		}
		if err := m.copyTo(content, progress); err != nil {
			return err
		}
	}
	return w.Close()
}

func writeTar(out io.Writer, compression string, members []member, progress io.Writer) error {
	if c := compressions[compression]; c != nil {
		compressor, err := c.OpenWriter(out)
		if err != nil {
			return err
		}
		return errors.Join(writeTar(compressor, "", members, progress), compressor.Close())
	}
	w := tar.NewWriter(out)
	for _, m := range members {
		if err := w.WriteHeader(&tar.Header{Name: m.path, Size: m.Size(), Mode: int64(m.mode()), ModTime: m.ModTime().Truncate(time.Second)}); err != nil {
			return err
		}
		if err := m.copyTo(w, progress); err != nil {
			return err
		}
	}
	return w.Close()
}

func (m member) copyTo(w, progress io.Writer) error {
	file, err := os.Open(m.source)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(io.MultiWriter(w, progress), file, m.Size())
	return err
}
