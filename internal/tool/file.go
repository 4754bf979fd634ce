package tool

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
)

// Ext returns a name's extension in lower case, with its dot. It is empty
// unless the extension is a few ASCII letters and digits, and so safe to show
// to any engine.
func Ext(name string) string {
	ext := strings.ToLower(path.Ext(name))
	if len(ext) < 2 || len(ext) > 10 || strings.Trim(ext[1:], "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return ""
	}
	return ext
}

// Stem returns a name without its extension. Outputs are named from it:
//
//	r.Output(tool.Stem(in.Name) + ".webp")
func Stem(name string) string {
	if ext := path.Ext(name); Ext(name) != "" && ext != name {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// Names holds the names in use, in lower case since many file systems ignore
// case, and how often each was asked for.
type Names map[string]int

// Claim returns the name, or the first that is free of a-2.txt, a-3.txt and so on.
func (n Names) Claim(stem, ext string) string {
	name, key := stem+ext, strings.ToLower(stem+ext)
	for n[strings.ToLower(name)] > 0 {
		n[key]++
		name = stem + "-" + strconv.Itoa(n[key]) + ext
	}
	n[strings.ToLower(name)] = 1
	return name
}

// Move renames a file, or copies and removes it where it cannot be renamed.
func Move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	if err := copyFile(from, to); err != nil {
		return err
	}
	return os.Remove(from)
}

func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

// Numbered returns the nth of some numbers, with the leading zeros that make names sort.
func Numbered(n, of int) string { return fmt.Sprintf("%0*d", len(strconv.Itoa(of)), n) }

// Head returns the first n bytes of a file, or all of a shorter one.
func Head(path string, n int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, n))
}

// WriteFile creates a file, and has write fill it through a buffer.
func WriteFile(path string, write func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 64<<10)
	return errors.Join(write(buffered), buffered.Flush(), f.Close())
}
