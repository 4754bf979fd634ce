// Package own makes a tool of a program, from a manifest that an operator has written.
// The program runs in the sandbox like any engine, and through no shell.
package own

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Manifest describes one tool. Its program runs once for each input.
type Manifest struct {
	ID          string `toml:"id"`
	Summary     string `toml:"summary"`
	Description string `toml:"description"`
	// Program is a name on PATH or an absolute path, and Package what installs it.
	Program string `toml:"program"`
	Package string `toml:"package"`
	// Args may hold {input}, and the name of any parameter or output in braces.
	Args []string `toml:"args"`
	// Stdout is "text" for the result's text, or the name of an output.
	Stdout string `toml:"stdout"`
	// Reads lists what the program reads besides the system's own files.
	Reads  []string         `toml:"reads"`
	Params map[string]Param `toml:"params"`
	// Outputs maps a placeholder to what users see its file as. There, {name} is the input's without its extension.
	Outputs map[string]string `toml:"outputs"`
}

// A Param is one parameter of a tool.
type Param struct {
	Type     string   `toml:"type"`
	Doc      string   `toml:"doc"`
	Required bool     `toml:"required"`
	Default  any      `toml:"default"`
	Choices  []string `toml:"choices"`
	Min      *float64 `toml:"min"`
	Max      *float64 `toml:"max"`
	// Flag is the argument that a boolean stands for. For another type it comes before the value.
	Flag string `toml:"flag"`
}

var (
	placeholder = regexp.MustCompile(`\{([a-z][a-z0-9_]*)\}`)
	idForm      = regexp.MustCompile(`^[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*$`)
	// interpreters would run a value as a program of its own.
	interpreters = regexp.MustCompile(`^((ba|da|z|k|c|tc|fi|a)?sh|busybox|env|xargs|cmd|powershell|pwsh|python[\d.]*|perl|ruby|node|php|g?awk)(\.exe)?$`)
	types        = map[string]schema.Type{"string": schema.String, "integer": schema.Integer, "number": schema.Number, "boolean": schema.Boolean, "file": schema.String}
)

// Parse reads a manifest. Its error names every mistake.
func Parse(source []byte) (m Manifest, _ error) {
	var problems []fault.FieldError
	err := toml.NewDecoder(bytes.NewReader(source)).DisallowUnknownFields().Decode(&m)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			keys := strings.Fields("id summary description program package args stdout reads params outputs")
			if len(e.Key()) > 1 {
				keys = strings.Fields("type doc required default choices min max flag")
			}
			problems = append(problems, schema.NotAllowed(strings.Join(e.Key(), "."), e.Key()[len(e.Key())-1], keys, "is not known"))
		}
	} else if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return m, fault.InvalidFields(fault.Field("manifest", "cannot be read at line %d, which is: %.100s", line, strings.Split(string(source), "\n")[line-1])).
			WithRemediation("Write it as TOML, with texts in quotes and args as a list of them.")
	} else if err != nil {
		return m, fault.InvalidFields(fault.Field("manifest", "is not TOML: %v", err))
	}
	if problems = append(problems, m.mistakes()...); problems != nil {
		return m, fault.InvalidFields(problems...)
	}
	return m, nil
}

func (m Manifest) mistakes() (found []fault.FieldError) {
	need := func(ok bool, field, format string, args ...any) {
		if !ok {
			found = append(found, fault.Field(field, format, args...))
		}
	}
	need(idForm.MatchString(m.ID) && len(m.ID) <= 40, "id", "must have the form category.verb in lower case, and at most 40 characters")
	need(m.Summary != "", "summary", "is required")
	need(m.Program != "" && (filepath.IsAbs(m.Program) || filepath.Base(m.Program) == m.Program), "program", "must be a name on PATH or an absolute path")
	need(!interpreters.MatchString(filepath.Base(m.Program)) || len(m.Args) > 0 && filepath.IsAbs(m.Args[0]) && !placeholder.MatchString(m.Args[0]),
		"program", "is a shell or an interpreter, so the first of args must be the absolute path of a script")
	need(m.Stdout == "" || m.Stdout == "text" || m.Outputs[m.Stdout] != "", "stdout", "must be text, or the name of one of outputs")
	need(m.Stdout != "" || len(m.Outputs) > 0, "outputs", "is required unless stdout is text")
	known := slices.Concat([]string{"input"}, slices.Collect(maps.Keys(m.Params)), slices.Collect(maps.Keys(m.Outputs)))
	used := []string{m.Stdout}
	for i, arg := range m.Args {
		path, names := fmt.Sprintf("args[%d]", i), placeholder.FindAllStringSubmatch(arg, -1)
		if need(len(names) <= 1, path, "must hold at most one placeholder"); len(names) != 1 {
			continue
		}
		name := names[0][1]
		if used = append(used, name); !slices.Contains(known, name) {
			found = append(found, schema.NotAllowed(path, name, known, "has the placeholder {%s}, which is no parameter or output", name))
		}
		need(m.Params[name].Flag == "" || arg == names[0][0], path, "must be {%s} alone, since that has a flag", name)
	}
	for name, p := range m.Params {
		path := "params." + name
		need(placeholder.FindString("{"+name+"}") == "{"+name+"}" && name != "input" && !op.IsReserved(name), path, "must have another name, in lower case")
		need(slices.Contains(used, name), path, "is in none of args")
		need(types[p.Type] != schema.Any, path+".type", "must be string, integer, number, boolean or file")
		need(p.Type != "boolean" || p.Flag != "", path+".flag", "is required for a boolean")
		need(p.Choices == nil || p.Type == "string", path+".choices", "is only for a string")
		if p.Default != nil {
			_, problems := p.field(name).Check(path+".default", schema.Marshal(p.Default), schema.Strict)
			found = append(found, problems...)
		}
	}
	for name, shown := range m.Outputs {
		_, isParam := m.Params[name]
		need(slices.Contains(used, name) && !isParam && name != "input", "outputs."+name, "must be in args or be stdout, and have a name of its own")
		for _, inner := range placeholder.FindAllStringSubmatch(shown, -1) {
			need(inner[1] == "name" || m.Params[inner[1]].Choices != nil, "outputs."+name, "may hold only {name}, and parameters that have choices")
		}
	}
	return found
}

func (p Param) field(name string) *schema.Field {
	f := &schema.Field{Type: types[p.Type], Enum: p.Choices, Min: p.Min, Max: p.Max}
	if p.Type == "file" {
		f = op.File{}.Describe()
	} else if f.Type == schema.String && f.Max == nil {
		f.Max = new(10_000.0)
	}
	if f.Name, f.Doc, f.Required = name, cmp.Or(p.Doc, "The "+strings.ReplaceAll(name, "_", " ")+"."), p.Required; p.Default != nil {
		f.Default = schema.Marshal(p.Default)
	}
	return f
}
