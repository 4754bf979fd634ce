package release

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

// goAPI returns the type of each name that the public packages of a source tree
// export, and the value of each constant. It leaves out the names of parameters,
// on which no caller depends.
func goAPI(t *testing.T, source string) map[string]string {
	api := map[string]string{}
	for _, name := range []string{"client", "fault"} {
		pkg, err := build.ImportDir(filepath.Join(source, name), 0)
		must(t, err)
		for _, base := range pkg.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, base), nil, parser.SkipObjectResolution)
			must(t, err)
			ast.FileExports(file)
			ast.Inspect(file, func(node ast.Node) bool {
				return addExports(node, func(member, what string) { api[name+"."+member] = what })
			})
		}
	}
	return api
}

// addExports adds what a node declares, and reports whether to look inside it.
func addExports(node ast.Node, add func(name, what string)) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			add(node.Name.Name, typeText(node.Type))
		} else if receiver := typeText(node.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			add("("+receiver+")."+node.Name.Name, typeText(node.Type))
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			what := typeText(node.Type)
			if i < len(node.Values) {
				if literal, ok := node.Values[i].(*ast.BasicLit); ok {
					what += " = " + literal.Value
				}
			}
			add(name.Name, what)
		}
	case *ast.TypeSpec:
		members, ok := node.Type.(*ast.StructType)
		if !ok {
			add(node.Name.Name, typeText(node.Type))
			break
		}
		add(node.Name.Name, "struct")
		for _, field := range members.Fields.List {
			if field.Names == nil {
				add(node.Name.Name+"."+typeText(field.Type), "embedded")
			}
			for _, name := range field.Names {
				add(node.Name.Name+"."+name.Name, typeText(field.Type))
			}
		}
	default:
		return true
	}
	return false
}

func typeText(expr ast.Expr) string {
	switch expr := expr.(type) {
	case nil:
		return "untyped"
	case *ast.FuncType:
		return "func[" + typeList(expr.TypeParams) + "](" + typeList(expr.Params) + ") (" + typeList(expr.Results) + ")"
	}
	return types.ExprString(expr)
}

func typeList(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			list = append(list, typeText(field.Type))
		}
	}
	return strings.Join(list, ", ")
}
