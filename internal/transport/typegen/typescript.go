package typegen

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// TypeScript returns a module that exports Operations, and the types in it.
func TypeScript(document []byte) []byte {
	r := &reader{document: gjson.ParseBytes(document)}
	l := language{
		scalars:    map[string]string{"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null", "": "unknown"},
		dictionary: func(of string) string { return "{ [key: string]: " + of + " }" },
		choice:     func(values []string) string { return strings.Join(values, " | ") },
		list: func(of string) string {
			if strings.Contains(of, " | ") {
				of = "(" + of + ")"
			}
			return of + "[]"
		},
	}
	l.object = func(_ string, members []member) string {
		if len(members) == 0 {
			return l.dictionary("never")
		}
		parts := make([]string, len(members))
		for i, m := range members {
			parts[i] = fmt.Sprintf("%q%s: %s", m.name, map[bool]string{false: "?"}[m.required], r.typeOf(l, "", m.schema))
		}
		return "{ " + strings.Join(parts, "; ") + " }"
	}
	out := fmt.Appendf(nil, "// %s\n\nexport type Operations = {\n", heading)
	for _, o := range r.operations() {
		data := "never"
		if o.data.Exists() {
			data = r.typeOf(l, "", o.data)
		}
		out = fmt.Appendf(out, "  /** %s */\n  %q: { args: %s; data: %s };\n", strings.ReplaceAll(o.summary, "*/", "* /"), o.id, l.object("", o.args), data)
	}
	out = append(out, "};\n\n"...)
	for name, schema := range r.named {
		out = fmt.Appendf(out, "export type %s = %s;\n", name, r.typeOf(l, "", schema))
	}
	return out
}
