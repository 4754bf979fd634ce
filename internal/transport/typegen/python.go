package typegen

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Python returns a module that has an Operation for each, and the TypedDicts in them.
func Python(document []byte) []byte {
	r := &reader{document: gjson.ParseBytes(document)}
	types := fmt.Appendf(nil, "# %s\n\nimport typing as _t\n\nfrom bureau import Operation as _Operation\n\n", heading)
	l := language{
		scalars:    map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None", "": "_t.Any"},
		list:       func(of string) string { return "list[" + of + "]" },
		dictionary: func(of string) string { return "dict[str, " + of + "]" },
		choice:     func(values []string) string { return "_t.Literal[" + strings.Join(values, ", ") + "]" },
	}
	// A field may be named like a keyword, which only this form of TypedDict allows. Types
	// are quoted, so their order does not matter.
	l.object = func(name string, members []member) string {
		parts := make([]string, len(members))
		for i, m := range members {
			spelled := quote(r.typeOf(l, name+"_"+m.name, m.schema))
			if !m.required {
				spelled = "_t.NotRequired[" + spelled + "]"
			}
			parts[i] = fmt.Sprintf("%q: %s", m.name, spelled)
		}
		types = fmt.Appendf(types, "%s = _t.TypedDict(%[1]q, {%s})\n", name, strings.Join(parts, ", "))
		return name
	}
	var operations []byte
	for _, o := range r.operations() {
		name, data := strings.ReplaceAll(o.id, ".", "_"), "None"
		if o.data.Exists() {
			data = r.typeOf(l, name+"_Data", o.data)
		}
		operations = fmt.Appendf(operations, "%s: %s = _Operation(%q)\n%q\n", name, quote("_Operation["+l.object(name+"_Args", o.args)+", "+data+"]"), o.id, o.summary)
	}
	for name, schema := range r.named {
		if spelled := r.typeOf(l, name, schema); spelled != name {
			types = fmt.Appendf(types, "%s: _t.TypeAlias = %s\n", name, quote(spelled))
		}
	}
	return append(append(types, '\n'), operations...)
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func quote(text string) string { return "'" + escapes.Replace(text) + "'" }
