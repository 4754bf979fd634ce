// Package catalogapi lets a caller find its way in the catalogue: search what
// it may use, and read how to call one operation.
package catalogapi

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/repair"
	"github.com/bureauhq/bureau/internal/schema"
)

// Operations returns the package's declarations.
func Operations() []*op.Operation {
	return []*op.Operation{
		handler.Query(op.Spec{
			ID:          "operations.list",
			Summary:     "Search all the operations that you may use, best match first.",
			Description: "Say in a few words what you want to do. operations_get then gives the arguments of a match.",
			Route:       "GET /v1/operations",
			Example:     `{"query": "merge pdf", "limit": 5}`,
		}, list),
		handler.Query(op.Spec{
			ID:      "operations.get",
			Summary: "Describe one operation: its arguments, an example and the errors that it can give.",
			Route:   "GET /v1/operations/{name}",
			Example: `{"name": "operations_list"}`,
			Errors:  []fault.Code{fault.ToolNotFound},
		}, get),
		listErrors(),
	}
}

// An OperationSummary is an operation as a list shows it.
type OperationSummary struct {
	ID       string `json:"id" doc:"The name in allow and deny patterns."`
	Name     string `json:"name" doc:"The name over MCP."`
	Summary  string `json:"summary"`
	ReadOnly bool   `json:"read_only" doc:"Whether it changes nothing, so that call_read can call it."`
}

// An OperationDetail is all that a caller needs to call an operation.
type OperationDetail struct {
	OperationSummary
	Description string          `json:"description"`
	Kind        op.Kind         `json:"kind" is:"enum=query|mutation|tool|job" doc:"A tool or a job answers with a job."`
	Destructive bool            `json:"destructive" doc:"Whether it removes or overwrites data."`
	InputSchema json.RawMessage `json:"input_schema" doc:"The JSON Schema of the arguments. Over REST, a tool's own go under params."`
	Example     json.RawMessage `json:"example" doc:"Valid arguments."`
	Route       string          `json:"route" doc:"The HTTP method and path."`
	Command     string          `json:"command" doc:"The command that runs it."`
	Module      op.Module       `json:"module"`
	Scope       op.Scope        `json:"scope,omitempty" doc:"The scope that it needs, if any."`
	Codes       []fault.Code    `json:"codes" doc:"Every error code that a call can end in."`
}

type listInput struct {
	Query string `json:"query" is:"max=200" doc:"What you want to do, such as 'resize image'. Without it, everything is listed."`
	handler.Paging
}

func list(_ context.Context, r *handler.Request, in listInput) (op.Page[OperationSummary], error) {
	var page op.Page[OperationSummary]
	skip, err := position(in.Cursor)
	if err != nil {
		return page, err
	}
	found := repair.Search(usable(r), in.Query)
	found = found[min(skip, len(found)):]
	if len(found) > in.Limit {
		found, page.NextCursor = found[:in.Limit], cursor(skip+in.Limit)
	}
	for _, o := range found {
		page.Items = append(page.Items, summarize(r, o))
	}
	return page, nil
}

type getInput struct {
	Name string `json:"name" is:"required,max=100" doc:"The operation's MCP name, such as contacts_create, or its id."`
}

func get(_ context.Context, r *handler.Request, in getInput) (OperationDetail, error) {
	all := usable(r)
	i := slices.IndexFunc(all, func(o *op.Operation) bool { return o.Name() == in.Name || o.ID == in.Name })
	if i < 0 {
		return OperationDetail{}, repair.Unknown(op.Call{Origin: r.Origin, Name: in.Name}, all)
	}
	o := all[i]
	method, path := o.Endpoint()
	group, verb := o.Command()
	return OperationDetail{
		OperationSummary: summarize(r, o),
		Description:      r.Catalog.Reword(o.Description, r.Origin.Interface),
		Kind:             o.Kind,
		Destructive:      o.Destructive,
		InputSchema:      schema.Marshal(o.Args.JSONSchema()),
		Example:          json.RawMessage(o.StoredExample()),
		Route:            method + " " + path,
		Command:          "bureau " + group + " " + verb,
		Module:           o.Module,
		Scope:            o.Scope,
		Codes:            o.Codes(),
	}, nil
}

// usable returns the operations that the caller may use on its interface.
func usable(r *handler.Request) []*op.Operation {
	return slices.DeleteFunc(slices.Clone(r.Catalog.All()), func(o *op.Operation) bool {
		return !o.Offered(r.Origin.Interface) || r.Caller.Permit(o) != nil
	})
}

func summarize(r *handler.Request, o *op.Operation) OperationSummary {
	return OperationSummary{ID: o.ID, Name: o.Name(), Summary: r.Catalog.Reword(o.Summary, r.Origin.Interface), ReadOnly: o.Kind == op.KindQuery}
}

// cursor encodes a position in a list. The catalogue seldom changes, so a count is enough.
func cursor(position int) string {
	return op.Cursor{List: listName, ID: strconv.Itoa(position)}.String()
}

const listName = "operations"

// position is the inverse of [cursor]. No cursor is the start.
func position(cursor string) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	c, err := op.ParseCursor(cursor, listName)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseUint(c.ID, 10, 16)
	if err != nil {
		return 0, op.DamagedCursor()
	}
	return int(n), nil
}
