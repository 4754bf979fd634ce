package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// maxItems is how often one step can be repeated.
const maxItems = 1000

// A Step is one call of an operation or a tool, or one for each item of a list.
type Step struct {
	Operation string          `json:"operation" is:"required,max=100" doc:"The id of any operation or tool, such as tasks.create."`
	Arguments schema.Args     `json:"arguments,omitempty" is:"max=300" doc:"Its input. A text may hold {{ expressions }} on before, after, input, item and steps[N]."`
	If        string          `json:"if,omitempty" is:"format=expression,max=10000" doc:"A condition without which the step, or the item, is left out."`
	Each      json.RawMessage `json:"each,omitempty" doc:"A list, or an expression that gives one. The step is repeated for each item."`
}

// values are what the expressions of a run read.
type values struct {
	Before json.RawMessage   `json:"before,omitempty"`
	After  json.RawMessage   `json:"after,omitempty"`
	Input  json.RawMessage   `json:"input,omitempty"`
	Item   json.RawMessage   `json:"item,omitempty"`
	Steps  []json.RawMessage `json:"steps,omitempty"`
}

// A compiler checks steps and conditions under the rights of a request's caller.
type compiler struct {
	r *handler.Request
	// subject describes before and after, or is nil where they may be anything.
	subject expression.Scope
}

// newCompiler returns one for the steps that follow an event, which may be "".
func newCompiler(ctx context.Context, r *handler.Request, eventType string) compiler {
	c := compiler{r: r}
	noun, verb, _ := strings.Cut(eventType, ".")
	if k := record.Of(r).KindCalled(noun); k != nil && k.ShowsRecord(verb) {
		c.subject = k.Scope(ctx, r)
	}
	return c
}

func (c compiler) env(more ...*expression.Field) expression.Env {
	scope := expression.Fields{{Name: "before"}, {Name: "after"}, {Name: "input"}}
	if c.subject != nil {
		for _, state := range scope[:2] {
			state.Type, state.Members = expression.Object, c.subject
		}
	}
	return c.r.Env(append(scope, more...))
}

// condition compiles one that may stand in braces, as it would in an argument. It is nil for "".
func condition(env expression.Env, path, source string) (*expression.Expression, error) {
	if source == "" {
		return nil, nil
	}
	return env.Condition(path, unwrap(source))
}

func unwrap(source string) string {
	if inner, ok := strings.CutPrefix(strings.TrimSpace(source), "{{"); ok {
		return strings.TrimSuffix(inner, "}}")
	}
	return source
}

// A compiled is a step that is ready to run. Its condition and its list may be nil.
type compiled struct {
	o               *op.Operation
	condition       *expression.Expression
	list, arguments *expression.Template
}

// step compiles the step at an index, whose expressions may read those before it.
func (c compiler) step(steps []Step, index int) (s compiled, err error) {
	step, path := steps[index], fmt.Sprintf("steps[%d].", index)
	if s.o, err = c.operation(path+"operation", step.Operation); err != nil {
		return s, err
	}
	earlier := make(expression.Fields, index)
	for i := range earlier {
		earlier[i] = &expression.Field{Name: strconv.Itoa(i)}
	}
	names := []*expression.Field{{Name: "steps", Type: expression.Object, Members: earlier}}
	var listErr, conditionErr, argumentsErr error
	if step.Each != nil {
		list := step.Each
		if source := gjson.ParseBytes(list); source.Type == gjson.String {
			list = schema.Marshal("{{" + unwrap(source.Str) + "}}")
		}
		s.list, listErr = c.env(names...).Template(path+"each", list)
		names = append(names, &expression.Field{Name: "item"})
	}
	s.condition, conditionErr = condition(c.env(names...), path+"if", step.If)
	s.arguments, argumentsErr = c.env(names...).Template(path+"arguments", step.Arguments.JSON())
	return s, handler.JoinInvalid(listErr, conditionErr, argumentsErr)
}

// findOperation returns the one with an id or an MCP name, or nil.
func findOperation(c *op.Catalog, name string) *op.Operation {
	return cmp.Or(c.ByID(name), c.ByName(name))
}

// operation finds one that a step can call.
func (c compiler) operation(path, id string) (*op.Operation, error) {
	o := findOperation(c.r.Catalog, id)
	switch {
	case o == nil:
		var usable []string
		for _, o := range c.r.Catalog.All() {
			if c.r.May(o.ID) {
				usable = append(usable, o.ID)
			}
		}
		problem := fault.Field(path, "must be the id of an operation or a tool; operations.list has them")
		problem.Suggestion = schema.Nearest(id, usable)
		return nil, fault.InvalidFields(problem)
	case o.Body || !o.Offered(op.Automation) || o.Access == op.Public || o.Access == op.Personal || o.ID == chainID:
		return nil, fault.InvalidFields(fault.Field(path, "names %s, which cannot be a step", o.ID))
	}
	return o, c.r.Permit(o.ID)
}

// items returns those that a step is repeated for.
func (s compiled) items(v values) (json.RawMessage, error) {
	list, err := s.list.Render(schema.Marshal(v))
	switch parsed := gjson.ParseBytes(list); {
	case err != nil:
		return nil, err
	case parsed.Type == gjson.Null:
		return json.RawMessage("[]"), nil
	case !parsed.IsArray():
		return nil, fault.InvalidFields(fault.Field("each", "must give a list"))
	case parsed.Get("#").Int() > maxItems:
		return nil, fault.Newf(fault.LimitExceeded, "A step can be repeated %d times, and its list has %d items.", maxItems, parsed.Get("#").Int()).
			WithRemediation("Narrow the list, or have an event start one run for each record.")
	}
	return list, nil
}

// render returns the arguments of one call, or nil if its condition leaves it out.
func (s compiled) render(v values) (json.RawMessage, error) {
	known := schema.Marshal(v)
	if s.condition != nil {
		if holds, err := s.condition.Holds(known); !holds || err != nil {
			return nil, err
		}
	}
	rendered, err := s.arguments.Render(known)
	var args schema.Args
	if err = errors.Join(err, json.Unmarshal(rendered, &args)); err != nil {
		return nil, fault.From(err)
	}
	for name, value := range args {
		if field := s.o.Args.Lookup(name); field != nil {
			args[name] = asIDs(field, value)
		}
	}
	return args.JSON(), nil
}

// asIDs lets the files or records that one step answers with stand for their ids in
// another, one for a list of one, and lists of them for one list.
func asIDs(field *schema.Field, value json.RawMessage) json.RawMessage {
	if item := cmp.Or(field.Items, field); item.Type != schema.String || !field.IsFile() && item.RefersTo == "" && field.RefersTo == "" {
		return value
	}
	var named []string
	for _, item := range gjson.GetBytes(value, `@flatten:{"deep":true}`).Array() {
		if item.IsObject() {
			item = item.Get("id")
		}
		if item.Type != gjson.String {
			return value // which the operation refuses in its own words
		}
		named = append(named, item.Str)
	}
	if field.Type == schema.Array && named != nil {
		return schema.Marshal(named)
	} else if len(named) == 1 {
		return schema.Marshal(named[0])
	}
	return value
}
