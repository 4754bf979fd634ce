package tooltest

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// BadFiles runs a tool on an empty file, on the first half of the good file at
// path, and on a file of the wrong type, all under the good file's name. Each
// must give a result, or a tool error that the operation lists and that shows no
// path of the sandbox. Params are the parameters besides "input".
func BadFiles(t *testing.T, o *op.Operation, path string, params Params) {
	t.Helper()
	good := Read(t, path)
	wrong := append([]byte("\x7fELF\x02\x01\x01"), bytes.Repeat([]byte{0, 0xfe, 7, 0x81}, 300)...)
	for name, data := range map[string][]byte{"empty": nil, "truncated": good[:len(good)/2], "wrong type": wrong} {
		t.Run(o.ID+"/"+name, func(t *testing.T) {
			all := Params{"input": inputs(o, Write(t, filepath.Base(path), data))}
			maps.Copy(all, params)
			_, err := Try(t, o, all)
			if err == nil {
				return
			}
			e := fault.From(err)
			if !e.Code.Info().Tagged || e.Code == fault.Timeout || !slices.Contains(o.Codes(), e.Code) {
				t.Errorf("got %s", explain(err))
			}
			if e.Code == fault.InvalidInput && o.Input.Lookup(e.Param) == nil {
				t.Errorf("the error names no parameter of the tool: %s", explain(err))
			}
			if strings.Contains(string(schema.Marshal(e)), "bureau-run-") {
				t.Errorf("the error shows a path: %s", explain(err))
			}
		})
	}
}

// inputs returns the smallest value of "input" that is made of the file.
func inputs(o *op.Operation, path string) any {
	field := o.Input.Lookup("input")
	switch {
	case field.Type != schema.Array:
		return path
	case field.Min != nil:
		return slices.Repeat([]string{path}, max(1, int(*field.Min)))
	default:
		return []string{path}
	}
}

// Declarations checks that the tools could be in a catalogue, that their
// examples are valid, and that they refuse an empty secret.
func Declarations(t *testing.T, tools []*op.Operation) {
	t.Helper()
	if _, err := op.NewCatalog(tools...); err != nil {
		t.Error(err)
	}
	for _, o := range tools {
		args, _, err := o.Bind(json.RawMessage(o.Example), nil, schema.Strict)
		if err == nil {
			err = o.Tool.Check(t.Context(), args, "")
		}
		if e := fault.From(err); e != nil && e.Code != fault.MissingDependency && e.Code != fault.MissingModel {
			t.Errorf("the example of %s: %v", o.ID, err)
		}
		for _, f := range o.Input.Fields {
			if f.Secret && !f.Required {
				refusesEmpty(t, o, args, f.Name)
			}
		}
	}
}

func refusesEmpty(t *testing.T, o *op.Operation, example schema.Args, param string) {
	t.Helper()
	args := schema.Args{}
	maps.Copy(args, example)
	args[param] = schema.Marshal("")
	if e := fault.From(o.Tool.Check(t.Context(), args, "")); e == nil || e.Code != fault.InvalidInput || e.Param != param {
		t.Errorf("%s with an empty %s gives %v, want invalid_input", o.ID, param, e)
	}
}

// checkInfo finds what the compiler cannot in a tool's info: a nil list or map,
// which is sent as null, and a value that its enum lacks.
func checkInfo(tb testing.TB, path string, f *schema.Field, value gjson.Result) {
	tb.Helper()
	switch {
	case value.Type == gjson.Null:
		if value.Exists() && !f.Nullable && f.Type != schema.Any {
			tb.Errorf("%s is null, but is declared as %s", path, f.Type)
		}
	case f.Enum != nil && !slices.Contains(f.Enum, value.Str):
		tb.Errorf("%s is %s, but is declared as one of %q", path, value.Raw, f.Enum)
	case f.Items != nil:
		for _, item := range value.ForEach {
			checkInfo(tb, path+"[]", f.Items, item)
		}
	default:
		for _, member := range f.Fields {
			checkInfo(tb, path+"."+member.Name, member, value.Get(member.Name))
		}
	}
}
