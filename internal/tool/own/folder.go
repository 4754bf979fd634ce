package own

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
)

// A Folder holds the manifests that have been added, each named after its tool.
type Folder string

func (f Folder) path(id string) string { return filepath.Join(string(f), id+".toml") }

// Tools returns the tools of its manifests, and what is wrong with those that give none.
// Taken reports whether a category is that of other operations.
func (f Folder) Tools(taken func(category string) bool) (tools []*op.Operation, problems error) {
	entries, _ := os.ReadDir(string(f)) // a folder that is not there has none
	for _, entry := range entries {
		id, isManifest := strings.CutSuffix(entry.Name(), ".toml")
		if !isManifest {
			continue
		}
		var o *op.Operation
		source, err := os.ReadFile(f.path(id))
		if err == nil {
			o, err = Declare(source)
		}
		if err == nil && (o.ID != id || taken(o.Group())) {
			err = errors.New("its id is not its file's name, or its category is taken")
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", f.path(id), err))
		} else {
			tools = append(tools, o)
		}
	}
	return tools, problems
}

// Add stores a tool's manifest, in place of any that has its id.
func (f Folder) Add(o *op.Operation) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.path(o.ID), o.Tool.Manifest, 0o600)
}

// Remove deletes a tool's manifest.
func (f Folder) Remove(o *op.Operation) error { return os.Remove(f.path(o.ID)) }
