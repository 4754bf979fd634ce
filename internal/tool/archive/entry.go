package archive

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/bodgit/sevenzip"
	"github.com/klauspost/compress/zip"
	"github.com/mholt/archives"
)

// An Entry is one item of an archive.
type Entry struct {
	Path string `json:"path"`
	// Type is file, folder, link or other.
	Type     string    `json:"type"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified_at,omitzero"`
	// Target is where a link leads, if the archive says so beside its name.
	Target string `json:"target,omitempty"`

	file archives.FileInfo
}

func (a *archive) entry(file archives.FileInfo) Entry {
	e := Entry{Path: a.pathOf(file), Type: "other", Target: strings.ToValidUTF8(file.LinkTarget, "\ufffd"), file: file}
	switch {
	case file.IsDir() || strings.HasSuffix(file.NameInArchive, "/"):
		e.Type = "folder"
	case e.Target != "" || file.Mode()&fs.ModeSymlink != 0:
		e.Type = "link"
	case file.Mode().IsRegular():
		e.Type, e.Bytes = "file", max(file.Size(), 0)
	}
	if modified := file.ModTime().UTC(); modified.Year() > 1900 && modified.Year() <= 9999 {
		e.Modified = modified.Truncate(time.Second)
	}
	return e
}

// copy writes an entry's content to w, and checks it against its checksum.
func (a *archive) copy(w io.Writer, e Entry) (int64, error) {
	if header, ok := e.file.Header.(zip.FileHeader); ok && header.Flags&encryptedFlag != 0 {
		return a.copyEncrypted(w, header)
	}
	content, err := e.file.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	header, _ := e.file.Header.(sevenzip.FileHeader)
	if header.CRC32 == 0 {
		return io.Copy(w, content)
	}
	sum := crc32.NewIEEE() // the one reader that leaves this to its caller
	n, err := io.Copy(io.MultiWriter(w, sum), content)
	if err == nil && sum.Sum32() != header.CRC32 {
		err = errors.New("7z: checksum error")
	}
	return n, err
}
