package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/bodgit/sevenzip"
	"github.com/klauspost/compress/zip"
	"github.com/mholt/archives"
	"github.com/nwaples/rardecode/v2"
	"golang.org/x/text/encoding"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// compressions are the formats that hold one stream, by extension.
var compressions = map[string]archives.Compression{
	"gz": archives.Gz{}, "bz2": archives.Bz2{}, "xz": archives.Xz{}, "zst": archives.Zstd{}, "lz": archives.Lzip{},
}

// signatures maps the first bytes of a file to its format.
var signatures = map[string]string{
	"PK": "zip", "7z\xbc\xaf\x27\x1c": "7z", "Rar!\x1a\x07": "rar",
	"\x1f\x8b": "gz", "BZh": "bz2", "\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zst", "LZIP": "lz",
}

// An archive is an input that is open for reading.
type archive struct {
	// locked has a zip's entries that are yet to be read, by name, once a locked one is.
	locked map[string][]*zip.File
	op.File
	in    Archives
	r     *tool.Run
	file  *os.File
	size  int64
	names encoding.Encoding
	// format is zip, 7z, rar, tar, a compression, or tar and one: tar.gz.
	format string
	// guessed is set once a name has been decoded without knowing its encoding.
	guessed bool
}

// each calls fn for every archive, once its format is known.
func each[I any](ctx context.Context, r *tool.Run, in Archives, fn func(context.Context, *archive) (I, error)) (tool.Infos[I], error) {
	names, err := encodingNamed(in.Encoding)
	if err != nil {
		return tool.Infos[I]{}, err
	}
	return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (info I, _ error) {
		f, err := os.Open(file.Path)
		if err != nil {
			return info, err
		}
		defer f.Close()
		a := &archive{File: file, in: in, r: r, file: f, names: names}
		if err := a.identify(); err != nil {
			return info, err
		}
		info, err = fn(ctx, a)
		if a.guessed {
			r.Warnf("Some names are not UTF-8 and were read as cp437. If they look wrong, give their 'encoding', such as shift_jis, cp866 or gbk.")
		}
		return info, err
	})
}

func (a *archive) identify() error {
	stat, err := a.file.Stat()
	if err != nil {
		return err
	}
	a.size = stat.Size()
	head, err := io.ReadAll(io.LimitReader(a.file, tarBlock))
	if err != nil {
		return err
	}
	if isTar(head) { // first, since a tar starts with a name, which may be PKG-INFO
		a.format = "tar"
		return nil
	}
	for signature, format := range signatures {
		if bytes.HasPrefix(head, []byte(signature)) {
			a.format = format
			return nil
		}
	}
	return tool.BadInput(a, "is not a zip, 7z, rar, tar or compressed file")
}

const tarBlock = 512

// isTar reports whether a block is a tar header. One that announces a longer
// header is cut short here, but has passed its checksum.
func isTar(block []byte) bool {
	_, err := tar.NewReader(bytes.NewReader(block)).Next()
	return len(block) == tarBlock && (err == nil || errors.Is(err, io.ErrUnexpectedEOF))
}

// indexed reports whether the entries can be listed without unpacking them.
func (a *archive) indexed() bool { return a.format == "zip" || a.format == "7z" }

// walk calls fn with each entry that is included, in the archive's order. It
// unpacks no more than limit bytes of a compressed stream.
func (a *archive) walk(ctx context.Context, limit int64, fn func(Entry) error) (err error) {
	defer func() {
		if value := recover(); value != nil { // decoders do panic on damaged data
			err = fmt.Errorf("decode: %w", fault.Recovered(value).Unwrap())
		}
		err = a.explain(err)
	}()
	count := 0
	visit := func(_ context.Context, file archives.FileInfo) error {
		if count++; count > maxEntries {
			return fault.Newf(fault.LimitExceeded, "'%s' has more than the limit of %d entries.", a.Name, maxEntries)
		}
		if len(file.NameInArchive) > maxPath || len(file.LinkTarget) > maxPath {
			return fault.Newf(fault.LimitExceeded, "'%s' has a path that is over the limit of %d bytes.", a.Name, maxPath)
		}
		if e := a.entry(file); e.Path != "." && a.in.includes(e.Path) {
			return fn(e)
		}
		return nil
	}
	source := io.NewSectionReader(&meteredFile{a.file, a.r.Counter(a.size)}, 0, a.size)
	switch a.format {
	case "zip":
		return archives.Zip{}.Extract(ctx, source, visit)
	case "7z":
		return archives.SevenZip{Password: a.in.Password.Text()}.Extract(ctx, source, visit)
	case "rar":
		return archives.Rar{Password: a.in.Password.Text()}.Extract(ctx, source, visit)
	case "tar":
		return archives.Tar{}.Extract(ctx, source, visit)
	}
	return a.walkStream(ctx, source, limit, visit)
}

// walkStream reads a compressed tar, or any other compressed file as an archive
// of that one file.
func (a *archive) walkStream(ctx context.Context, source io.Reader, limit int64, visit archives.FileHandler) error {
	unpacked, err := compressions[a.format].OpenReader(bufio.NewReaderSize(source, 64<<10))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	stream := bufio.NewReader(io.TeeReader(unpacked, &budget{a: a, limit: limit}))
	head, err := stream.Peek(tarBlock)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if isTar(head) {
		a.format = "tar." + a.format
		err = archives.Tar{}.Extract(ctx, stream, visit)
	} else {
		header := tar.Header{Name: tool.Stem(a.Name)}
		err = visit(ctx, archives.FileInfo{FileInfo: header.FileInfo(), NameInArchive: header.Name, Open: func() (fs.File, error) {
			return streamFile{stream, header.FileInfo()}, nil
		}})
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // its checksum is at the end
	}
	return err
}

type streamFile struct {
	io.Reader
	info fs.FileInfo
}

func (f streamFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f streamFile) Close() error               { return nil }

// explain turns a reader's error into one of the catalogue. Errors of the
// machine's own files stay as they are.
func (a *archive) explain(err error) error {
	_, ours := errors.AsType[*fault.Error](err)
	_, disk := errors.AsType[*fs.PathError](err)
	sealed, _ := errors.AsType[*sevenzip.ReadError](err)
	locked := errors.Is(err, errPassword) || sealed != nil && sealed.Encrypted || errors.Is(err, rardecode.ErrBadPassword) ||
		errors.Is(err, rardecode.ErrArchiveEncrypted) || errors.Is(err, rardecode.ErrArchivedFileEncrypted)
	switch {
	case err == nil || ours || disk:
		return err
	case locked && a.in.Password == nil:
		return fault.InvalidParam("password", "is required, since '%s' is locked", a.Name)
	case locked:
		return fault.InvalidParam("password", "does not open '%s'", a.Name)
	case errors.Is(err, zip.ErrAlgorithm):
		return fault.Newf(fault.Unsupported, "'%s' uses a zip method other than deflate, bzip2, xz and zstd.", a.Name)
	case errors.Is(err, rardecode.ErrMultiVolume):
		return fault.Newf(fault.Unsupported, "'%s' is one part of a split archive, which cannot be read.", a.Name)
	case a.format == "7z" || a.format == "rar":
		return tool.BadInput(a, "is damaged or cut short, or needs another password").WithCause(err)
	}
	return tool.BadInput(a, "is damaged or cut short").WithCause(err)
}

// A meteredFile reports what is read of it as progress.
type meteredFile struct {
	file     *os.File
	progress io.Writer
}

func (m *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	_, _ = m.progress.Write(p[:n])
	return n, err
}
