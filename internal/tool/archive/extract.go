package archive

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type extractInput struct {
	Archives
	MaxBytes int64 `json:"max_bytes" is:"min=1,format=bytes" doc:"Stop if an archive unpacks to more than this. By default 1 GiB or 200 times its size, whichever is more."`
}

func extractTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "archive.extract",
		Summary: "Unpack zip, tar, 7z and rar archives.",
		Description: "Each file is an output, named by its path in the archive. With several inputs, each gets a folder of its own. " +
			"Nothing lands outside the output folder, and no link is made.",
		Example: `{"input": ["photos.zip"], "include": ["*.jpg"]}`,
	}, func(ctx context.Context, r *tool.Run, in extractInput) (tool.Infos[Totals], error) {
		return each(ctx, r, in.Archives, in.extract)
	})
}

// An extraction is what has been unpacked of one archive.
type extraction struct {
	*archive
	dir   string
	room  budget
	files []unpacked
	links []Entry
	// moved and skipped are the paths of entries that led outside, and of those
	// that are not files.
	moved, skipped []string
}

// An unpacked entry has its content in a scratch file.
type unpacked struct {
	Entry
	scratch string
}

func (in extractInput) extract(ctx context.Context, a *archive) (Totals, error) {
	limit := min(cmp.Or(in.MaxBytes, max(freeBytes, usualRatio*a.size)), a.r.OutputLimit())
	if a.indexed() {
		declared := budget{a: a, limit: limit}
		if err := a.walk(ctx, limit, func(e Entry) error { return declared.spend(e.Bytes) }); err != nil {
			return Totals{}, err
		}
	}
	dir, err := a.r.TempDir()
	if err != nil {
		return Totals{}, err
	}
	defer os.RemoveAll(dir) // an archive that fails leaves its room to the others
	x := extraction{archive: a, dir: dir, room: budget{a: a, limit: limit}}
	if err := a.walk(ctx, a.r.OutputLimit(), x.add); err != nil {
		return Totals{}, err
	}
	if err := x.copyLinked(); err != nil {
		return Totals{}, err
	}
	if len(x.files) == 0 && len(in.Include) > 0 {
		return Totals{}, fault.InvalidParam("include", "matches no file in '%s'", a.Name).WithRemediation("See its paths with archive.list.")
	}
	return x.deliver()
}

func (x *extraction) add(e Entry) error {
	switch e.Type {
	case "file":
		return x.write(e, func(w io.Writer) (int64, error) { return x.copy(w, e) })
	case "link":
		x.links = append(x.links, e)
	case "other":
		x.skipped = append(x.skipped, e.Path)
	}
	return nil
}

// write refuses an entry by the size that it states, and stops one that lied.
func (x *extraction) write(e Entry, content func(io.Writer) (int64, error)) error {
	if stated := x.room; stated.spend(e.Bytes) != nil {
		return x.room.spend(e.Bytes)
	}
	scratch := filepath.Join(x.dir, strconv.Itoa(len(x.files)))
	file, err := os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666|e.file.Mode()&0o111)
	if err != nil {
		return err
	}
	e.Bytes, err = content(io.MultiWriter(&x.room, file))
	x.files = append(x.files, unpacked{e, scratch})
	return errors.Join(err, file.Close())
}

// copyLinked makes a copy for each link to a file that was unpacked.
func (x *extraction) copyLinked() error {
	byPath := make(map[string]unpacked, len(x.files))
	for _, file := range x.files {
		byPath[file.Path] = file
	}
	for _, link := range x.links {
		target := path.Clean(link.Target)
		if header, _ := link.file.Header.(*tar.Header); !path.IsAbs(target) && (header == nil || header.Typeflag != tar.TypeLink) {
			target = path.Join(path.Dir(link.Path), target)
		}
		original, ok := byPath[target]
		if !ok {
			x.skipped = append(x.skipped, link.Path)
			continue
		}
		original.Path = link.Path
		err := x.write(original.Entry, func(w io.Writer) (int64, error) {
			content, err := os.Open(original.scratch)
			if err != nil {
				return 0, err
			}
			defer content.Close()
			return io.Copy(w, content)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *extraction) deliver() (Totals, error) {
	folder := x.folder()
	for _, file := range x.files {
		name := inside(file.Path)
		if name != file.Path {
			x.moved = append(x.moved, file.Path)
		}
		if err := x.r.Keep(file.scratch, path.Join(folder, cmp.Or(name, "file"))); err != nil {
			return Totals{}, err
		}
	}
	if len(x.moved) > 0 {
		x.r.Warnf("Paths that led outside the output folder were put inside it: %d, starting with '%s'.", len(x.moved), x.moved[0])
	}
	if len(x.skipped) > 0 {
		x.r.Warnf("Devices, and links to anything but an unpacked file, were left out: %d, starting with '%s'.", len(x.skipped), x.skipped[0])
	}
	if len(x.files) == 0 {
		x.r.Warnf("It holds no files.")
	}
	return Totals{Name: x.Name, Format: x.format, Files: len(x.files), Bytes: x.room.spent}, nil
}

// folder keeps the files of several archives apart, even those of one name.
func (x *extraction) folder() string {
	if len(x.in.Input) == 1 || compressions[x.format] != nil {
		return ""
	}
	folders := tool.Names{}
	folder := ""
	for _, file := range x.in.Input[:slices.Index(x.in.Input, x.File)+1] {
		folder = folders.Claim(stem(file.Name), "")
	}
	return folder
}
