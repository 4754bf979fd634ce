package control

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// IsFile reports whether a field holds a file or a list of them.
func IsFile(f *schema.Field) bool {
	return f.IsFile() || f.RefersTo == schema.Files || f.Type == schema.Array && f.Items.RefersTo == schema.Files
}

// filesType is one file, or several in order. Its values are the ids of stored
// files, or the name of one that was typed: an upload is stored before it is read.
type filesType struct{}

func (filesType) widget() string { return "files" }

func (filesType) fill(c *Control, data json.RawMessage) {
	if c.values[c.Path] = as[[]string](data); !c.Multiple() {
		c.values.Set(c.Path, TextOf(data))
	}
}

func (filesType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	files := c.texts()
	for i, name := range files {
		if isID(name) {
			continue
		}
		found, err := c.form.Directory.Named(schema.Files, strings.TrimSpace(name))
		switch {
		case err != nil || len(found) == 0:
			return problem(path, "has no stored file named '%s'", name)
		case len(found) > 1:
			return problem(path, "has %d stored files named '%s'. Choose one from the list", len(found), name)
		}
		files[i] = found[0].Value
	}
	switch {
	case c.Multiple():
		return schema.Marshal(files), nil
	case len(files) > 1:
		return problem(path, "takes one file. Remove the others")
	default:
		return schema.Marshal(files[0]), nil
	}
}

// Multiple reports whether the control takes several values.
func (c *Control) Multiple() bool { return c.Type == schema.Array }

// Stored returns the files that the control holds, in order.
func (c *Control) Stored() (files []Option) {
	for _, id := range c.texts() {
		if isID(id) {
			file := c.form.Directory.Describe(id)
			file.Problem = c.refused[id]
			files = append(files, file)
		}
	}
	return files
}

// Unmatched is the name of a stored file as it was typed, if none was picked for it.
func (c *Control) Unmatched() string {
	return strings.Join(slices.DeleteFunc(c.texts(), isID), ", ")
}

// Refuse marks one of the control's files, and reports whether it holds that file.
func (c *Control) Refuse(id, why string) bool {
	if c.kind != (filesType{}) || !slices.Contains(c.texts(), id) {
		return false
	}
	if c.refused == nil {
		c.refused = map[string]string{}
	}
	c.refused[id] = why
	return true
}

// blameFile marks the file that a problem names, by its place or in its message.
func (c *Control) blameFile(rest string, problem fault.FieldError) {
	index, _, isItem := cutIndex(rest)
	for i, file := range c.Stored() {
		if isItem && i == index || !isItem && strings.Contains(problem.Message, "'"+file.Text+"'") {
			c.Refuse(file.Value, Sentence("This file", problem, false))
			return
		}
	}
	c.Problems = append(c.Problems, Sentence(c.Label, problem, false))
}

// UploadAddress is where the script sends a file as soon as it is chosen. It is
// empty for somebody who may only choose among stored files.
func (c *Control) UploadAddress() string { return c.form.Directory.UploadAddress() }
