// Package ocr reads text in pictures with Tesseract. It holds image.ocr, and what
// pdf.ocr shares with it.
package ocr

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/model"
)

// MaxSide is the most pixels that Tesseract reads in either direction.
const MaxSide = 32767

// Tools lists the package's tools.
func Tools() []*op.Operation { return []*op.Operation{imageTool()} }

// Languages is the parameter of every OCR tool.
type Languages struct {
	Language string `json:"language" is:"max=100,default=eng" doc:"The text's language, as Tesseract's code: eng, deu, jpn, chi_sim. Join several with +, the main one first. models.list has the codes."`
}

func (in Languages) codes() []string {
	return regexp.MustCompile(`\s*[+,]\s*`).Split(strings.TrimSpace(in.Language), -1)
}

// CheckModels implements [op.ModelUser].
func (in Languages) CheckModels(_ context.Context, folder string) error {
	program, err := engine.Tesseract.Find()
	if err == nil {
		_, err = in.paths(model.Store{Folder: folder, Program: program})
	}
	return err
}

func (in Languages) paths(store model.Store) ([]string, error) {
	installed := store.Installed()
	var paths, missing []string
	for _, code := range in.codes() {
		found, ok := installed[code]
		if _, known := model.Lookup(code); !ok && !known {
			return nil, fault.InvalidParam("language", "has %q, which is neither installed nor a language that can be downloaded%s", code, model.Hint(code)).
				WithRemediation("Use one of the codes that 'bureau models list' shows.")
		} else if !ok {
			missing = append(missing, code)
		}
		paths = append(paths, found.Path)
	}
	if missing != nil {
		command := "bureau models download " + strings.Join(missing, " ")
		return nil, fault.Newf(fault.MissingModel, "The OCR model for %s is not installed. Get it with '%s'.", strings.Join(missing, " and "), command).
			WithRemediation("On a server, an operator must do that. Then run the tool again.")
	}
	return paths, nil
}

// A Reader runs Tesseract in some languages, on one core for each call. It is safe
// for concurrent use.
type Reader struct {
	options []string
	// vertical means that one of the languages is written from top to bottom.
	vertical bool
}

// Reader finds the languages' models.
func (in Languages) Reader(r *tool.Run) (Reader, error) {
	paths, err := in.paths(model.Store{Folder: r.Models(), Program: r.Program(engine.Tesseract)})
	if err != nil {
		return Reader{}, err
	}
	folder := filepath.Dir(paths[0])
	for _, path := range paths {
		if filepath.Dir(path) != filepath.Dir(paths[0]) {
			folder, err = gather(r, paths)
			break
		}
	}
	return Reader{[]string{"--tessdata-dir", folder, "-l", strings.Join(in.codes(), "+")}, strings.Contains(in.Language, "_vert")}, err
}

// gather copies models into one folder, which is all that Tesseract looks in.
func gather(r *tool.Run, paths []string) (string, error) {
	folder, err := r.TempDir()
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(path)), data, 0o600); err != nil {
			return "", err
		}
	}
	return folder, nil
}
