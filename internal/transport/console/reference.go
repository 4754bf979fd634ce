package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func referenceArea() area {
	return area{
		routes: map[string]pageFunc{"GET operations": (*visit).operations, "GET operations/{id}": (*visit).operation, "GET errors": (*visit).errorCodes},
		entries: []entry{
			{menu: apiMenu, section: "operations", text: "API reference", path: "operations"},
			{menu: apiMenu, section: "errors", text: "Error reference", path: "errors"},
		},
	}
}

// An endpoint is an operation as the reference shows it.
type endpoint struct {
	*op.Operation
	Method, Path string
}

func endpointOf(o *op.Operation) endpoint {
	method, path := o.Endpoint()
	return endpoint{o, method, path}
}

func (v *visit) operations() *fault.Error {
	query := v.r.URL.Query().Get("query")
	body := struct {
		Toolbar *toolbar
		Shelves []shelf[endpoint]
	}{Toolbar: &toolbar{Query: &query}}
	for _, o := range v.Catalog.All() {
		if v.may(o.ID) && o.Offered(op.REST) && mentions(query, o.ID, o.Name(), o.Summary, o.Route) {
			body.Shelves = shelve(body.Shelves, label(o.Group()), endpointOf(o))
		}
	}
	return v.show("operations", page{
		Title: "API reference", Section: "operations", Lead: "Each operation is the same over REST, MCP and the command line.",
		Actions: []link{{Text: "OpenAPI", Href: "/v1/openapi.json"}}, Body: body,
	})
}

// A parameter is one field of an input or output.
type parameter struct {
	*schema.Field
	Kind  string
	Rules []string
}

func parametersOf(shape *schema.Field) (parameters []parameter) {
	if shape == nil {
		return nil
	}
	for _, f := range cmp.Or(shape.Items, shape).Fields {
		p, item := parameter{Field: f, Kind: kindOf(f)}, cmp.Or(f.Items, f)
		if f.Min != nil {
			p.Rules = append(p.Rules, "min "+strconv.FormatFloat(*f.Min, 'f', -1, 64))
		}
		if f.Max != nil {
			p.Rules = append(p.Rules, "max "+strconv.FormatFloat(*f.Max, 'f', -1, 64))
		}
		if f.Default != nil {
			p.Rules = append(p.Rules, "default "+control.TextOf(f.Default))
		}
		if item.Enum != nil {
			p.Rules = append(p.Rules, "one of "+strings.Join(item.Enum, ", "))
		}
		parameters = append(parameters, p)
	}
	return parameters
}

func kindOf(f *schema.Field) string {
	if f.Type == schema.Array {
		return kindOf(f.Items) + "[]"
	}
	return cmp.Or(string(f.Format), string(f.Type), "any")
}

func (v *visit) operation() *fault.Error {
	o := v.Catalog.ByID(v.r.PathValue("id"))
	if o == nil || !v.may(o.ID) || !o.Offered(op.REST) {
		return v.notFound()
	}
	e := endpointOf(o)
	group, command := o.Command()
	code := func(text string) *cell { return &cell{Kind: "code", Text: text} }
	facts := []fact{{Label: "REST", Value: code(e.Method + " " + e.Path)}}
	if o.Offered(op.MCP) {
		facts = append(facts, fact{Label: "MCP", Value: code(o.Name())})
	}
	if o.Offered(op.CLI) {
		facts = append(facts, fact{Label: "Command", Value: code("bureau " + group + " " + command)})
	}
	if o.Scope != "" {
		facts = append(facts, fact{Label: "Scope", Value: badge(string(o.Scope))})
	}
	p := page{Title: o.ID, Lead: o.Summary, Section: "operations", Up: &link{Text: "API reference", Href: Root + "operations"}}
	if o.Access != op.Public {
		p.Actions = []link{{Text: "Open its form", Href: doAddress(o.ID)}}
	}
	p.Body = struct {
		endpoint
		Facts           []fact
		Curl            snippet
		Inputs, Outputs []parameter
	}{e, facts, snippet{"Example", e.curl(v.Site.URL.String())}, parametersOf(o.Args), parametersOf(o.Output)}
	return v.show("operation", p)
}

// curl returns the operation's example as a command.
func (e endpoint) curl(base string) string {
	example, path, query := as[object](json.RawMessage(e.Example)), e.Path, url.Values{}
	for _, name := range e.PathFields() {
		path = strings.Replace(path, "{"+name+"}", url.PathEscape(example.text(name)), 1)
		delete(example, name)
	}
	var data string
	switch {
	case e.Kind == op.KindQuery || e.Body:
		for _, f := range e.Input.Fields {
			if items := as[[]string](example[f.Name]); items != nil {
				query[f.Name] = items
			} else if example.has(f.Name) {
				query.Set(f.Name, example.text(f.Name))
			}
		}
		if e.Body {
			data = "--data-binary @" + example.text("name")
		}
	case e.Kind == op.KindTool:
		data = "--json " + quote(`{"params":`+string(schema.Args(example).JSON())+"}")
	case len(example) > 0:
		data = "--json " + quote(string(schema.Args(example).JSON()))
	}
	lines := []string{
		fmt.Sprintf("curl -X %s %s", e.Method, quote(strings.TrimSuffix(base+path+"?"+query.Encode(), "?"))),
		`-H "Authorization: Bearer $BUREAU_TOKEN"`, data,
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), " \\\n  ")
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func (v *visit) errorCodes() *fault.Error {
	return v.show("errors", page{
		Title: "Error reference", Section: "errors", Body: fault.All(),
		Lead: "A failure has one code for its cause, whichever interface it came by.",
	})
}
