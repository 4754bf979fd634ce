// Package model keeps the models for OCR and for speech: those that came with
// Tesseract, and those downloaded into a folder of Bureau's.
package model

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const extension = ".traineddata"

// A Store finds models. It remembers nothing, so processes can share its folder.
type Store struct {
	// Folder holds the downloaded models. It may be empty or absent.
	Folder string
	// Program is the path of Tesseract, or empty if it is not installed.
	Program string
}

// An Installed is a model that is ready to use.
type Installed struct {
	Path string
	Size int64
	// Downloaded is false for a model of the system's.
	Downloaded bool
}

// Installed returns the models by code. A downloaded one hides the system's.
func (s Store) Installed() map[string]Installed {
	found := map[string]Installed{}
	for _, folder := range append(s.systemFolders(), s.Folder) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			code, isModel := strings.CutSuffix(entry.Name(), extension)
			if !isModel || code == "osd" { // which finds orientation, and reads no text
				continue
			}
			path := filepath.Join(folder, entry.Name())
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				found[code] = Installed{Path: path, Size: info.Size(), Downloaded: folder == s.Folder}
			}
		}
	}
	return found
}

// systemFolders lists where packages put Tesseract's models, those of the program
// itself last.
func (s Store) systemFolders() []string {
	program, err := filepath.EvalSymlinks(s.Program)
	if s.Program == "" || err != nil {
		return nil
	}
	var folders []string
	for _, prefix := range slices.Compact([]string{"/usr", filepath.Dir(filepath.Dir(program))}) {
		for _, place := range []string{"tessdata", "tesseract/tessdata", "tesseract-ocr/tessdata", "tesseract-ocr/5/tessdata"} {
			folders = append(folders, filepath.Join(prefix, "share", place))
		}
	}
	return append(folders, filepath.Join(filepath.Dir(program), "tessdata")) // as on Windows
}

// Remove deletes a downloaded model. Its code must be one that [Store.Installed] gave.
func (s Store) Remove(code string) error {
	if err := os.Remove(s.pathOf(code)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
