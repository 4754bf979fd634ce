package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// folder keeps each blob as a file under its root.
type folder struct {
	root string
	// durable holds the folders that are known to survive a power cut.
	durable sync.Map
}

func (f *folder) path(key string) string { return filepath.Join(f.root, filepath.FromSlash(key)) }

func (f *folder) Put(_ context.Context, key string, content io.Reader) error {
	path := f.path(key)
	if err := f.prepare(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil {
		err = errors.Join(file.Sync(), syncFolder(filepath.Dir(path)))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // what is left is swept
	}
	return err
}

// prepare makes a folder, and makes durable each entry on the way to it. That
// the folder exists is not enough: whoever made it may not have synced it yet.
func (f *folder) prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return f.syncEntry(dir)
}

func (f *folder) syncEntry(dir string) error {
	if _, known := f.durable.Load(dir); known {
		return nil
	}
	parent := filepath.Dir(dir)
	if dir != f.root {
		if err := f.syncEntry(parent); err != nil {
			return err
		}
	}
	// The root's parent may be closed to us, and then we did not make the root.
	if err := syncFolder(parent); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	f.durable.Store(dir, true)
	return nil
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for syncing there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (f *folder) Open(_ context.Context, key string) (io.ReadSeekCloser, error) {
	file, err := os.Open(f.path(key))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f *folder) Delete(_ context.Context, key string) error {
	return unlessGone(os.Remove(f.path(key)))
}

func (f *folder) List(_ context.Context, dir string, fn func(string, time.Time) error) error {
	return fs.WalkDir(os.DirFS(f.root), dir, func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return unlessGone(err)
		}
		info, err := entry.Info()
		if err != nil {
			return unlessGone(err)
		}
		return fn(key, info.ModTime())
	})
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
