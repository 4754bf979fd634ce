package own

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Run describes what the program did with one input.
type Run struct {
	Name string `json:"name"`
}

// maxText is how much of a program's output becomes the result's text.
const maxText = 4 << 20

// Declare returns the tool of a manifest.
func Declare(source []byte) (*op.Operation, error) {
	m, err := Parse(source)
	if err != nil {
		return nil, err
	}
	input := &schema.Field{Type: schema.Object, Fields: []*schema.Field{
		{Name: "input", Type: schema.Array, Items: op.File{}.Describe(), Required: true, Max: new(1000.0), Doc: "The files."},
	}}
	example := schema.Args{"input": schema.Marshal([]string{"file"})}
	for _, name := range slices.Sorted(maps.Keys(m.Params)) {
		p := m.Params[name]
		if input.Fields = append(input.Fields, p.field(name)); p.Required {
			example[name] = p.example()
		}
	}
	program := m.engine()
	o := op.Tool(op.Spec{ID: m.ID, Summary: m.Summary, Description: m.Description, Example: string(example.JSON())},
		func(ctx context.Context, r *tool.Run, args schema.Args) (tool.Infos[Run], error) {
			var files []op.File
			if err := json.Unmarshal(args["input"], &files); err != nil {
				return tool.Infos[Run]{}, err
			}
			return tool.Each(ctx, r, files, func(ctx context.Context, r *tool.Run, file op.File) (Run, error) {
				return Run{file.Name}, call{m, r, args, file, map[string]string{}}.run(ctx, program)
			})
		}).Reshape(input, nil).Needs(program)
	o.Tool.Manifest = source
	return o, nil
}

func (p Param) example() json.RawMessage {
	switch {
	case p.Choices != nil:
		return schema.Marshal(p.Choices[0])
	case p.Type == "integer" || p.Type == "number":
		return schema.Marshal(cmp.Or(p.Min, p.Max, new(1.0)))
	case p.Type == "boolean":
		return schema.Marshal(true)
	}
	return schema.Marshal(p.Type)
}

func (m Manifest) engine() *engine.Engine {
	name := filepath.Base(m.Program)
	packaged := cmp.Or(m.Package, name)
	e := &engine.Engine{Name: name, Packages: engine.Packages{Apt: packaged, Dnf: packaged, Brew: packaged}, Reads: m.Reads}
	if filepath.IsAbs(m.Program) {
		e.Preferred = []string{m.Program}
	}
	if interpreters.MatchString(name) {
		e.Reads = append(slices.Clip(e.Reads), m.Args[0])
	}
	return e
}

// A call is one run of the program, on one input.
type call struct {
	Manifest
	r     *tool.Run
	args  schema.Args
	input op.File
	// paths has where each output is written.
	paths map[string]string
}

// value returns what a placeholder stands for, or false if its parameter was not given.
func (c call) value(name string) (string, bool) {
	p, isParam := c.Params[name]
	given := gjson.ParseBytes(c.args[name])
	if !given.Exists() {
		given = gjson.ParseBytes(p.field(name).Default)
	}
	switch {
	case name == "input":
		return c.input.Path, true
	case !isParam:
		return c.paths[name], true
	case p.Type == "file":
		return given.Get("path").Str, given.Exists()
	case p.Type == "boolean":
		return "", given.Bool()
	}
	return given.String(), given.Exists()
}

// command returns the program's arguments. Each value is within exactly one of them.
func (c call) command() (command []string, _ error) {
	for _, arg := range c.Args {
		at := placeholder.FindStringSubmatchIndex(arg)
		if at == nil {
			command = append(command, arg)
			continue
		}
		name := arg[at[2]:at[3]]
		p := c.Params[name]
		value, given := c.value(name)
		whole := arg[:at[0]] + value + arg[at[1]:]
		if p.Choices == nil && strings.Trim(arg[:at[0]], "-") == "" && (at[0] > 0 || strings.IndexAny(whole, "-+@") == 0) && given && p.Type != "boolean" {
			return nil, fault.InvalidParam(name, "must not begin with -, + or @, which the program would take for an option")
		}
		if given && p.Flag != "" {
			command = append(command, p.Flag)
		}
		if given && p.Type != "boolean" {
			command = append(command, whole)
		}
	}
	return command, nil
}

func (c call) run(ctx context.Context, program *engine.Engine) error {
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		c.paths[name] = c.r.Output(placeholder.ReplaceAllStringFunc(c.Outputs[name], func(inner string) string {
			if value, _ := c.value(strings.Trim(inner, "{}")); inner != "{name}" {
				return value
			}
			return tool.Stem(c.input.Name)
		}))
	}
	args, err := c.command()
	if err != nil {
		return err
	}
	stdout, err := os.Create(cmp.Or(c.paths[c.Stdout], c.r.Temp("")))
	if err != nil {
		return err
	}
	defer stdout.Close()
	if err := c.r.Command(ctx, tool.Command{Engine: program, Args: args, Stdout: stdout}); err != nil {
		return err
	}
	for name, path := range c.paths {
		if _, err := os.Stat(path); err != nil {
			return fault.Newf(fault.Failed, "%s ended without making its output %s of '%s'.", program.Name, name, c.input.Name)
		}
	}
	if c.Stdout != "text" {
		return nil
	}
	text, err := io.ReadAll(io.NewSectionReader(stdout, 0, maxText+1))
	if len(text) > maxText {
		c.r.Warnf("Only the first 4 MiB of what %s printed are kept.", program.Name)
	}
	c.r.AddText(strings.ToValidUTF8(strings.NewReplacer(c.input.Path, c.input.Name, "\x00", "").Replace(string(text)), "\ufffd"))
	return err
}
