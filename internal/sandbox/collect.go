package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// collect checks what a child reported, and moves its outputs to req.Out.
func collect(report *tool.Report, host tool.Host, req Request) (op.JobResult, error) {
	texts := make([]string, len(report.Texts))
	for i, text := range report.Texts {
		texts[i] = strings.ReplaceAll(text.Body, "\x00", "")
	}
	result := op.JobResult{
		Files:    []op.FileInfo{},
		Text:     strings.Join(texts, "\n\n"),
		Info:     report.Info,
		Warnings: append([]string{}, report.Warnings...),
		Failures: []op.Failure{},
	}
	names, room := newNamer(), host.OutputLimit
	for i, output := range report.Outputs {
		name := names.claim(tool.Rename(req.OutputName, output.Name, i+1, len(report.Outputs)))
		file := op.FileInfo{Name: name, Path: filepath.Join(req.Out, strconv.Itoa(i+1)+tool.Ext(name))}
		err := take(host.Scratch, output.File, &file)
		result.Files = append(result.Files, file)
		if room -= file.Size; err == nil && room < 0 {
			err = tool.OutOfSpace()
		}
		if err != nil {
			for _, taken := range result.Files {
				_ = os.Remove(taken.Path)
			}
			return op.JobResult{}, err
		}
	}
	if req.Extracted != nil {
		outputs := map[string][]int{}
		for i, output := range report.Outputs {
			outputs[output.Input] = append(outputs[output.Input], i)
		}
		for i, text := range report.Texts {
			extract := Extract{Input: text.Input, Text: texts[i]}
			if !text.Own {
				extract.Outputs = outputs[text.Input]
			}
			req.Extracted(extract)
		}
	}
	for _, failure := range report.Failures {
		result.Failures = append(result.Failures, op.Failure{Input: failure.Input, Error: restore(failure)})
	}
	if len(result.Failures) > 0 {
		return result, fault.From(result.Failures[0].Error)
	}
	return result, nil
}

// take moves one output to file.Path and describes it. The output must be a
// regular file directly in the scratch folder, so that no link is ever followed.
func take(scratch, base string, file *op.FileInfo) error {
	if base != filepath.Base(base) || !filepath.IsLocal(base) {
		return fault.New(fault.Internal).WithCause(fmt.Errorf("the output %q is outside the scratch folder", base))
	}
	from := filepath.Join(scratch, base)
	src, err := openRegular(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errIrregular) {
		return fault.Newf(fault.Failed, "The output '%s' was not written.", file.Name).WithCause(err)
	} else if err != nil {
		return err
	}
	defer src.Close()
	if err := describe(src, file); err != nil {
		return err
	}
	if os.Rename(from, file.Path) == nil {
		// The name may have been given to something else since it was opened.
		opened, _ := src.Stat()
		if moved, err := os.Lstat(file.Path); err != nil || !os.SameFile(opened, moved) {
			return errIrregular
		}
		return nil
	}
	dst, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, io.NewSectionReader(src, 0, file.Size))
	return errors.Join(err, dst.Close())
}

var errIrregular = errors.New("the output is not a regular file")

func openRegular(path string) (*os.File, error) {
	named, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() || named.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		return nil, errIrregular
	}
	return os.OpenFile(path, os.O_RDONLY|openPlain, 0)
}

// describe fills in a file's size, hash and type.
func describe(src *os.File, file *op.FileInfo) (err error) {
	hash := sha256.New()
	if file.Size, err = io.Copy(hash, src); err != nil {
		return err
	}
	file.SHA256 = hex.EncodeToString(hash.Sum(nil))
	kind, err := mimetype.DetectReader(io.NewSectionReader(src, 0, file.Size))
	file.MIME = kind.String()
	return err
}
