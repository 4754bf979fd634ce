// Package toolapi says which tools there are, and what this machine can run.
package toolapi

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Operations returns the package's declarations. Those about tools need no
// scope: a caller sees just the tools that it may run.
func Operations() []*op.Operation {
	return []*op.Operation{
		handler.Query(op.Spec{
			ID:          "tools.list",
			Summary:     "List the file-processing tools that you may use, and whether each can run here.",
			Description: "The list is always whole. tools_get adds a tool's parameters.",
			Route:       "GET /v1/tools",
			Example:     `{"category": "image"}`,
		}, list),
		handler.Query(op.Spec{
			ID:      "tools.get",
			Summary: "Describe one tool: its parameters, its info, an example and whether it can run here.",
			Route:   "GET /v1/tools/{id}",
			Example: `{"id": "image.resize"}`,
			Errors:  []fault.Code{fault.NotFound},
		}, get),
		handler.Query(op.Spec{
			ID:      "engines.list",
			Summary: "List the programs that tools run, with their versions or how to install them.",
			Route:   "GET /v1/admin/engines",
			Example: `{}`,
			Access:  op.Admins, Scope: op.SettingsAdmin,
		}, listEngines),
	}
}

// A ToolSummary is a tool as a list shows it.
type ToolSummary struct {
	ID        string   `json:"id"`
	Category  string   `json:"category"`
	Summary   string   `json:"summary"`
	Available bool     `json:"available" doc:"Whether the engines that it needs are installed."`
	Missing   []string `json:"missing,omitempty" doc:"The engines that it needs and that are not installed."`
	Hint      string   `json:"hint,omitempty" doc:"The command that installs them."`
}

// A ToolDetail is all that a caller needs to run a tool.
type ToolDetail struct {
	ToolSummary
	Description     string          `json:"description"`
	InputSchema     json.RawMessage `json:"input_schema" doc:"The JSON Schema of the parameters."`
	InfoSchema      json.RawMessage `json:"info_schema" doc:"The JSON Schema of result.info in its job."`
	Example         json.RawMessage `json:"example" doc:"Valid parameters."`
	Engines         []string        `json:"engines" doc:"The engines that it needs."`
	OptionalEngines []string        `json:"optional_engines" doc:"The engines that make it faster, or that only some inputs need."`
}

type listInput struct {
	Category string `json:"category" is:"max=40" doc:"List only one category, such as image or pdf."`
}

func list(_ context.Context, r *handler.Request, in listInput) (op.Page[ToolSummary], error) {
	var page op.Page[ToolSummary]
	var categories []string
	for _, o := range r.Catalog.All() {
		if !usable(r, o) {
			continue
		}
		if categories = append(categories, o.Group()); in.Category == "" || in.Category == o.Group() {
			page.Items = append(page.Items, summarize(o))
		}
	}
	if in.Category != "" && page.Items == nil {
		problem := fault.Field("category", "must be a category of the tools that you may use")
		problem.AllowedValues = slices.Compact(slices.Sorted(slices.Values(categories)))
		return page, fault.InvalidFields(problem)
	}
	return page, nil
}

type getInput struct {
	ID string `json:"id" is:"required,max=100" doc:"The tool's id, such as image.resize."`
}

func get(_ context.Context, r *handler.Request, in getInput) (ToolDetail, error) {
	o := r.Catalog.ByID(in.ID)
	if o == nil || !usable(r, o) {
		return ToolDetail{}, fault.NoSuch("tool", in.ID)
	}
	return ToolDetail{
		ToolSummary:     summarize(o),
		Description:     o.Description,
		InputSchema:     schema.Marshal(o.Input.JSONSchema()),
		InfoSchema:      schema.Marshal(answerSchema(o.Info)),
		Example:         json.RawMessage(o.Example),
		Engines:         names(o.Tool.Engines),
		OptionalEngines: names(o.Tool.Optional),
	}, nil
}

func usable(r *handler.Request, o *op.Operation) bool {
	return o.Kind == op.KindTool && r.Caller.Permit(o) == nil
}

func summarize(o *op.Operation) ToolSummary {
	missing := absent(o.Tool.Engines)
	if o.Tool.OneOf && len(absent(o.Tool.Optional)) == len(o.Tool.Optional) {
		missing = append(missing, o.Tool.Optional...)
	}
	summary := ToolSummary{ID: o.ID, Category: o.Group(), Summary: o.Summary, Available: len(missing) == 0}
	if !summary.Available {
		summary.Missing, summary.Hint = names(missing), engine.InstallCommand(missing...)
	}
	return summary
}

func absent(engines []*engine.Engine) []*engine.Engine {
	return slices.DeleteFunc(slices.Clone(engines), func(e *engine.Engine) bool { return engine.Require(e) == nil })
}

func names(engines []*engine.Engine) []string {
	list := make([]string, len(engines))
	for i, e := range engines {
		list[i] = e.Name
	}
	return list
}

// answerSchema describes a value that the server sends, in which a member is
// required unless it may be left out.
func answerSchema(f *schema.Field) *schema.JSONSchema {
	s := f.JSONSchemaWith(answerSchema)
	s.Required = nil
	for _, member := range f.Fields {
		if !member.Omittable {
			s.Required = append(s.Required, member.Name)
		}
	}
	if f.Nullable {
		return &schema.JSONSchema{AnyOf: []*schema.JSONSchema{s, {Type: "null"}}}
	}
	return s
}
