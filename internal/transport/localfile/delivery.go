package localfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// outputParam is what errors call the destination.
const outputParam = "output"

// A Destination is where the user wants a call's outputs.
type Destination struct {
	Root Root
	// Path is a file, or a folder if it ends in a slash, is one already, or has no
	// extension and is to hold several outputs. Empty means the root, or without
	// one the working folder. Missing folders are made when there is something to
	// put in them.
	Path string
	// Force allows existing files to be replaced.
	Force bool
	// Inputs are the call's own files. An output that would replace one takes
	// another name instead, unless Path is that very file and Force is set.
	Inputs []string
}

// A Delivery takes one call's outputs to their [Destination]. They are made in
// a hidden folder on the same file system and then renamed, so a file appears
// whole or not at all.
type Delivery struct {
	to Destination
	// base is the nearest folder to the destination that exists. Every write
	// goes through an [os.Root] there, so no name or link leads out of it.
	base string
	// folder is the destination's folder within base, and file its name if it
	// is one file.
	folder, file string
	staging      string
}

// Prepare readies the destination before the call, and refuses at once a file
// that is known to be in the way. The caller must close the Delivery.
func (to Destination) Prepare() (*Delivery, error) {
	path, err := to.Root.locate(cmp.Or(to.Path, "."))
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	d := &Delivery{to: to}
	if to.Path != "" && !os.IsPathSeparator(to.Path[len(to.Path)-1]) && !isFolder(path) {
		if err := d.vacant(path); err != nil {
			return nil, err
		}
		path, d.file = filepath.Dir(path), filepath.Base(path)
	}
	for d.base = path; !exists(d.base) && filepath.Dir(d.base) != d.base; {
		d.base = filepath.Dir(d.base)
	}
	d.folder, _ = within(d.base, path)
	d.staging, err = os.MkdirTemp(d.base, ".bureau-")
	if err != nil && to.Path == "" {
		// Many tools make no file, and those must work in a read-only folder.
		d.staging, err = os.MkdirTemp("", "bureau-")
	}
	if err != nil {
		return nil, Unusable(outputParam, to.Path, err)
	}
	return d, nil
}

// Local returns the value for [op.Call.Local].
func (d *Delivery) Local() *op.Local { return &op.Local{Outputs: d.staging} }

// Close discards whatever was not delivered.
func (d *Delivery) Close() error { return os.RemoveAll(d.staging) }

// Job delivers the outputs of the job in data, which may have partly failed,
// and returns the job with each file's final, absolute path. If any file is in
// the way, none is delivered. Where the destination is one file and the job
// made only text, the file holds that text.
func (d *Delivery) Job(data json.RawMessage) (json.RawMessage, error) {
	if len(data) == 0 {
		return data, nil
	}
	var job op.JobState
	if err := json.Unmarshal(data, &job); err != nil {
		return nil, fmt.Errorf("decode job: %w", err)
	}
	if job.Result == nil {
		return data, nil
	}
	if text := job.Result.Text; d.file != "" && text != "" && len(job.Result.Files) == 0 {
		file, err := d.receive(d.file, "text/plain; charset=utf-8", strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		job.Result.Files = []op.FileInfo{file}
	}
	if err := d.place(job.Result.Files); err != nil {
		return nil, err
	}
	return json.Marshal(job)
}

// Stream saves a download or an export, and closes it. A stream that ends
// early or differs from its checksum leaves no file.
func (d *Delivery) Stream(s *op.Stream) (op.FileInfo, error) {
	defer s.Content.Close()
	// A stream is one file, so whatever folders its name claims are dropped.
	files := []op.FileInfo{{Name: s.Name[strings.LastIndexAny(s.Name, `/\`)+1:]}}
	if _, err := d.plan(files); err != nil {
		return op.FileInfo{}, err
	}
	file, err := d.receive(files[0].Name, s.MIME, s.Content)
	if err != nil {
		return op.FileInfo{}, err
	}
	if s.Size >= 0 && s.Size != file.Size || s.SHA256 != "" && s.SHA256 != file.SHA256 {
		return op.FileInfo{}, fault.Newf(fault.InternalError, "The download of '%s' was damaged on its way.", s.Name)
	}
	files[0] = file
	err = d.place(files)
	return files[0], err
}

// receive writes content to a new file in the staging folder.
func (d *Delivery) receive(name, mime string, content io.Reader) (op.FileInfo, error) {
	dir, err := os.MkdirTemp(d.staging, "")
	if err != nil {
		return op.FileInfo{}, err
	}
	file, err := os.Create(filepath.Join(dir, "content")) // unlike CreateTemp, this has the usual mode
	if err != nil {
		return op.FileInfo{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), content)
	info := op.FileInfo{Name: name, MIME: mime, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil)), Path: file.Name()}
	return info, cmp.Or(err, file.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
