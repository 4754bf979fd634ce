package recordapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

type batchInput struct {
	Steps []Step `json:"steps" is:"required,max=100" doc:"The writes, in order."`
}

// A Step is one write of a batch.
type Step struct {
	Operation string      `json:"operation" is:"required,max=100" doc:"Such as contacts.create."`
	Arguments schema.Args `json:"arguments" doc:"Its arguments. \"$0.id\" in place of an id is the id that step 0 returned."`
}

// A Batch is what the steps of a batch returned.
type Batch struct {
	Results []json.RawMessage `json:"results" doc:"Each step's data, in order."`
}

func batchOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "batch.run", Summary: "Make up to 100 record writes, all or nothing.",
		Route: "POST /v1/batch", Destructive: true,
		Example: `{"steps":[{"operation":"companies.create","arguments":{"name":"Globex"}},` +
			`{"operation":"contacts.create","arguments":{"name":"Hank Lee","company_id":"$0.id"}}]}`,
		Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.VersionConflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in batchInput) (Batch, error) {
		operations := make([]*op.Operation, len(in.Steps))
		for i, step := range in.Steps {
			var err error
			if operations[i], err = stepOperation(tx, i, step.Operation); err != nil {
				return Batch{}, at(i, err)
			}
		}
		if len(operations) > 1 && slices.ContainsFunc(operations, func(o *op.Operation) bool { return o.ID != o.Group()+".create" }) {
			if err := record.LockMany(ctx, tx); err != nil {
				return Batch{}, err
			}
		}
		var done Batch
		for i, step := range in.Steps {
			result, err := done.run(ctx, tx, operations[i], step.Arguments)
			if err != nil {
				return Batch{}, at(i, within(fmt.Sprintf("steps[%d].arguments.", i), err))
			}
			done.Results = append(done.Results, result)
		}
		return done, nil
	})
}

// stepOperation returns the operation that a step names, by its id or its MCP name, if
// it writes records and the caller may call it.
func stepOperation(tx *handler.Tx, index int, name string) (*op.Operation, error) {
	writes := func(o *op.Operation) bool {
		k := record.Of(tx.Request).Kind(o.Group())
		return k != nil && o.Kind == op.KindMutation && o.Scope == k.Module.Write()
	}
	if o := tx.Catalog.ByName(strings.ReplaceAll(name, ".", "_")); o != nil && writes(o) {
		return o, tx.Permit(o.ID)
	}
	var allowed []string
	for _, o := range tx.Catalog.All() {
		if writes(o) && tx.May(o.ID) {
			allowed = append(allowed, o.ID)
		}
	}
	path := fmt.Sprintf("steps[%d].operation", index)
	return nil, fault.InvalidFields(schema.NotAllowed(path, name, allowed, "must be an operation that writes records"))
}

func (b Batch) run(ctx context.Context, tx *handler.Tx, o *op.Operation, input schema.Args) (json.RawMessage, error) {
	input, problems := b.resolve("", input)
	if len(problems) > 0 {
		return nil, fault.InvalidFields(problems...)
	}
	answer, err := tx.Call(ctx, o.ID, input.JSON())
	return answer.Data, err
}

// placeholder matches the JSON of "$0.id", or "$2.contact_id" for another id in a result.
var placeholder = regexp.MustCompile(`^"\$(\d{1,3})\.((?:[a-z_]+_)?id)"$`)

// resolve returns the input with earlier steps' ids in place of placeholders.
// Those count only where an id can stand, so other text stays as it was sent.
func (b Batch) resolve(prefix string, input schema.Args) (resolved schema.Args, problems []fault.FieldError) {
	resolved = maps.Clone(input)
	for name, value := range input {
		var inner schema.Args
		var items []json.RawMessage
		switch {
		case slices.Contains([]string{"custom_fields", "add", "remove"}, name) && json.Unmarshal(value, &inner) == nil && inner != nil:
			inner, found := b.resolve(prefix+name+".", inner)
			resolved[name], problems = inner.JSON(), append(problems, found...)
		case strings.HasSuffix(name, "_ids") && json.Unmarshal(value, &items) == nil && items != nil:
			for i := range items {
				items[i] = b.fill(prefix+name, items[i], &problems)
			}
			resolved[name] = schema.Marshal(items)
		case name == "id" || strings.HasSuffix(name, "_id") && name != "external_id" || prefix == "custom_fields.":
			resolved[name] = b.fill(prefix+name, value, &problems)
		}
	}
	return resolved, problems
}

// fill returns the id that a value stands for if it is a placeholder, and otherwise the value.
func (b Batch) fill(path string, value json.RawMessage, problems *[]fault.FieldError) json.RawMessage {
	match := placeholder.FindSubmatch(value)
	if match == nil {
		return value
	}
	if i, _ := strconv.Atoi(string(match[1])); i < len(b.Results) {
		if id := gjson.GetBytes(b.Results[i], string(match[2])); id.Type == gjson.String {
			return json.RawMessage(id.Raw)
		}
	}
	*problems = append(*problems, fault.Field(path, "must refer to an id that an earlier step returned; steps count from 0"))
	return value
}

// within puts a step's field errors under its path.
func within(path string, err error) error {
	e := fault.From(err)
	if e.FieldErrors == nil {
		return err
	}
	e.FieldErrors = slices.Clone(e.FieldErrors)
	for i := range e.FieldErrors {
		e.FieldErrors[i].Field = path + e.FieldErrors[i].Field
	}
	return e
}

// at ties an error to a step. The cause stays in its chain, so that a
// transaction that lost a deadlock is still run again.
func at(index int, err error) error {
	e := fault.From(err)
	e.Index, e.Message = &index, fmt.Sprintf("Step %d: %s", index, e.Message)
	return e
}
