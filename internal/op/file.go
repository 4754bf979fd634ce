package op

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
)

// FileInfo describes a stored file, or an output of a local run.
type FileInfo struct {
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name"`
	MIME      string    `json:"mime"`
	Size      int64     `json:"size"`
	SHA256    string    `json:"sha256"`
	Path      string    `json:"path,omitempty" doc:"Where the file is, for a run on local paths."`
	CreatedAt time.Time `json:"created_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"When the file is deleted, unless it is attached or kept."`
}

// A File is a parameter of a tool or a job that names a file. Callers send an
// id or a path; the function gets the file ready to read.
type File struct {
	// Ref is the id or path as the caller gave it.
	Ref string `json:"ref"`
	// Name is the user's name for the file, without a folder. It is for naming
	// outputs and for messages, and is never given to an engine.
	Name string `json:"name"`
	// Path is where to read the file.
	Path string `json:"path"`
}

// Describe implements [schema.Describer].
func (File) Describe() *schema.Field {
	return &schema.Field{Type: schema.String, Format: schema.File, Min: new(1.0), Max: new(4096.0)}
}

// StoredExample is the operation's example as a server takes it: with ids where
// the declaration, which the command line shares, has paths.
func (o *Operation) StoredExample() string {
	var args schema.Args
	if !slices.ContainsFunc(o.Input.Fields, (*schema.Field).IsFile) || json.Unmarshal([]byte(o.Example), &args) != nil {
		return o.Example
	}
	n := 0
	args, err := MapFiles(o, args, func(_, _ string) (string, error) {
		n++
		return fmt.Sprintf("file_01jf3m8x5e9v7q2r4t6y8b0c%02d", n), nil
	})
	if err != nil {
		return o.Example
	}
	return string(args.JSON())
}

// MapFiles returns a copy of args in which each file's id or path is replaced
// by what fn makes of it: a [File] for the operation's function, or other text.
// Only top-level parameters can be files.
func MapFiles[T any](o *Operation, args schema.Args, fn func(param, ref string) (T, error)) (schema.Args, error) {
	mapped := make(schema.Args, len(args))
	for _, field := range o.Args.Fields {
		value, given := args[field.Name]
		if !given {
			continue
		}
		if mapped[field.Name] = value; !field.IsFile() {
			continue
		}
		var refs []string
		if field.Type != schema.Array {
			value = append(append([]byte{'['}, value...), ']')
		}
		if err := json.Unmarshal(value, &refs); err != nil {
			return nil, err
		}
		files := make([]T, len(refs))
		for i, ref := range refs {
			var err error
			if files[i], err = fn(field.Name, ref); err != nil {
				return nil, err
			}
		}
		if mapped[field.Name] = schema.Marshal(files); field.Type != schema.Array {
			mapped[field.Name] = schema.Marshal(files[0])
		}
	}
	return mapped, nil
}
