package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Group is the operations whose ids have the same first half.
type Group struct {
	Name       string
	Operations []*op.Operation
}

// Groups returns the tools, or else the other operations, in order of group.
func (s Source) Groups(tools bool) []Group {
	var groups []Group
	for _, o := range slices.SortedStableFunc(slices.Values(s.Catalog.All()), func(a, b *op.Operation) int { return cmp.Compare(a.Group(), b.Group()) }) {
		if (o.Kind == op.KindTool) != tools || calls(o) == "" {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != o.Group() {
			groups = append(groups, Group{Name: o.Group()})
		}
		last := &groups[len(groups)-1]
		last.Operations = append(last.Operations, o)
	}
	return groups
}

// Options returns the arguments that steer any call.
func (Source) Options() []*schema.Field { return schema.For[op.Options]().Fields }

var functions = template.FuncMap{
	"prose": prose, "code": code[string], "codes": code[fault.Code], "calls": calls, "needs": needs, "typeOf": typeOf, "rules": rules, "outline": outline,
	"verb": func(o *op.Operation) string { return strings.TrimPrefix(o.ID, o.Group()+".") },
}

// prose keeps text from being read as Markdown.
var prose = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "\n", " ").Replace

// code lists words as code.
func code[T ~string](words []T) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "`" + string(word) + "`"
	}
	return strings.Join(quoted, ", ")
}

// calls names an operation on each interface that offers it.
func calls(o *op.Operation) string {
	method, path := o.Endpoint()
	group, verb := o.Command()
	var names []string
	for i, on := range []op.Interface{op.REST, op.MCP, op.CLI} {
		if o.Offered(on) {
			names = append(names, []string{method + " " + path, o.Name(), "bureau " + group + " " + verb}[i])
		}
	}
	return code(names)
}

var callerByAccess = map[op.Access]string{op.Public: "no credential", op.Personal: "a session", op.Admins: "an admin", op.Operators: "an operator"}

// needs says what a call of the operation takes, besides its input.
func needs(o *op.Operation) string {
	var parts []string
	add := func(applies bool, part string) {
		if applies {
			parts = append(parts, part)
		}
	}
	add(o.Access != op.Members, callerByAccess[o.Access])
	add(o.Scope != "" && o.OrScope == "", fmt.Sprintf("`%s`", o.Scope))
	add(o.OrScope != "", fmt.Sprintf("`%s` or `%s`", o.Scope, o.OrScope))
	if o.Tool != nil {
		add(o.Tool.Engines != nil, engineNames(o.Tool.Engines))
		add(o.Tool.Optional != nil, "may use "+engineNames(o.Tool.Optional))
	}
	return cmp.Or(strings.Join(parts, "; "), "any credential")
}

func engineNames(engines []*engine.Engine) string {
	names := make([]string, len(engines))
	for i, e := range engines {
		names[i] = e.Name
	}
	return strings.Join(names, ", ")
}

func typeOf(f *schema.Field) string {
	if f.Type == schema.Array {
		return "list of " + typeOf(f.Items)
	}
	return cmp.Or(string(f.Format), string(f.Type), "any")
}

// rules says which values a field takes.
func rules(f *schema.Field) string {
	var parts []string
	if f.Required {
		parts = append(parts, "required")
	}
	item := cmp.Or(f.Items, f)
	if item.Enum != nil {
		parts = append(parts, code(item.Enum))
	}
	if item.Fields != nil {
		parts = append(parts, "with "+code(item.Names()))
	}
	unit := map[schema.Type]string{schema.String: " characters", schema.Array: " items", schema.Object: " entries"}[f.Type]
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case f.Format == schema.File:
	case f.Min != nil && f.Max != nil:
		parts = append(parts, number(f.Min)+" to "+number(f.Max)+unit)
	case f.Min != nil:
		parts = append(parts, "at least "+number(f.Min)+unit)
	case f.Max != nil:
		parts = append(parts, "at most "+number(f.Max)+unit)
	}
	if f.Default != nil {
		parts = append(parts, "default `"+string(f.Default)+"`")
	}
	return strings.Join(parts, "; ")
}

// outline shows the members of an answer and their types, at every depth:
// {files: [{name: string, pages: integer}]}.
func outline(f *schema.Field) string {
	if f.Type == schema.Array {
		return "[" + outline(f.Items) + "]"
	}
	if f.Fields == nil {
		return typeOf(f)
	}
	members := make([]string, len(f.Fields))
	for i, member := range f.Fields {
		members[i] = member.Name + ": " + outline(member)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
