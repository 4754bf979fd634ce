package record

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// Operations returns those of the built-in kinds, and those for any kind.
func (e *Engine) Operations() []*op.Operation {
	var all []*op.Operation
	for _, k := range e.Kinds() {
		all = append(all, k.operations()...)
	}
	return append(all, aggregateAnyOp(), undoRequestOp(), undoAccountOp())
}

// operations returns those that a kind has by being one. Each finds the kind anew
// in its request's workspace.
func (k *Kind) operations() []*op.Operation {
	all := []*op.Operation{k.createOp(), k.getOp(), k.listOp(), k.aggregateOp()}
	if !k.AppendOnly {
		all = append(all, k.updateOp(), k.deleteOp(), k.restoreOp(), k.upsertOp())
	}
	if k.merges() {
		all = append(all, k.duplicatesOp(), k.mergeOp())
	}
	return append(all, k.purgeOp())
}

// An Identity is the input that names one record.
type Identity struct {
	ID string `json:"id" is:"required,max=100" doc:"The record's id."`
}

// A Target is the input that names one record to change.
type Target struct {
	Identity
	IfVersion int64 `json:"if_version" is:"option,min=1" doc:"Refuse unless the record is at this version."`
}

// spec returns what the kind's operations have in common. The route is relative
// to the kind's own.
func (k *Kind) spec(verb, method, route, summary string, codes ...fault.Code) op.Spec {
	s := op.Spec{
		ID: k.Op(verb), Summary: summary, Route: k.Route(method, route), Scope: k.Module.Write(),
		Example: `{"id":"` + k.ExampleID() + `"}`, Errors: codes, Everyday: slices.Contains(k.Everyday, verb),
	}
	if method == http.MethodGet {
		s.Scope = k.Module.Read()
	}
	return s
}

// ExampleID returns an id of the kind, for examples.
func (k *Kind) ExampleID() string { return k.Prefix + exampleSuffix }

const exampleSuffix = "_01jf3m8x5e9v7q2r4t6y8b0c1d"

func (k *Kind) createOp() *op.Operation {
	spec := k.spec("create", http.MethodPost, "", "Create "+strings.TrimSuffix(k.aNoun()+": "+k.About, ": ")+".", fault.Conflict)
	spec.Status, spec.Example = http.StatusCreated, k.Example
	input := &schema.Field{Type: schema.Object, Fields: slices.Concat(k.Fields, k.patch.Fields[len(k.Fields):])}
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, args schema.Args) (json.RawMessage, error) {
		at := len(tx.Changes)
		if _, err := k.In(tx).Create(ctx, args); err != nil {
			return nil, err
		}
		return tx.Changes[at].After, nil // which spares encoding it again
	}).Reshape(input, k.Output)
}

type getInput struct {
	Identity
	View
}

func (k *Kind) getOp() *op.Operation {
	spec := k.spec("get", http.MethodGet, "/{id}", "Get "+k.aNoun()+".", fault.ResourceNotFound)
	// It takes the arguments undecoded, since nearly every call has only the id.
	return handler.Query(spec, func(ctx context.Context, r *handler.Request, args schema.Args) (json.RawMessage, error) {
		k := k.For(r)
		shape, err := k.Shape(r, View{Expand: items(args["expand"]), Fields: items(args["fields"])})
		if err != nil {
			return nil, err
		}
		found, err := k.Get(ctx, r.DB, unquote(args["id"]))
		if err != nil {
			return nil, err
		}
		answer := []json.RawMessage{found.JSON()}
		err = shape.Apply(ctx, r, answer)
		return answer[0], err
	}).Reshape(schema.For[getInput](), k.Output)
}

func (k *Kind) listOp() *op.Operation {
	spec := k.spec("list", http.MethodGet, "", "List, filter or search "+k.Name+".")
	spec.Example = `{"filter":["created_at:gte:2025-05-01"],"sort":"-updated_at","limit":20}`
	spec.Shows = k.Op("get")
	return handler.Query(spec, k.list).Reshape(nil, &schema.Field{Type: schema.Array, Items: k.Output})
}

// shown adapts a function that returns a changed record to one that answers with it.
func shown[In any](fn func(context.Context, *handler.Tx, In) (*Record, error)) func(context.Context, *handler.Tx, In) (json.RawMessage, error) {
	return func(ctx context.Context, tx *handler.Tx, in In) (json.RawMessage, error) {
		r, err := fn(ctx, tx, in)
		if err != nil {
			return nil, err
		}
		return r.Show(tx), nil
	}
}

func (k *Kind) updateOp() *op.Operation {
	spec := k.spec("update", http.MethodPatch, "/{id}", "Change the given fields of "+k.aNoun()+".",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict)
	example := members(json.RawMessage(spec.Example))
	first := k.Title
	example[first] = members(json.RawMessage(k.Example))[first]
	spec.Example, spec.Destructive = string(example.JSON()), true

	target := schema.For[Target]()
	input := schema.For[Identity]().With(k.patch.Fields...).With(schema.For[edits]().Fields...).With(target.Lookup("if_version"))
	return handler.Mutation(spec, shown(func(ctx context.Context, tx *handler.Tx, args schema.Args) (*Record, error) {
		var in Target
		if err := target.Decode(args, &in); err != nil {
			return nil, err
		}
		w := k.In(tx)
		locked, err := w.GetForUpdate(ctx, in.ID, in.IfVersion)
		if err != nil {
			return nil, err
		}
		return w.Update(ctx, locked, args)
	})).Reshape(input, k.Output)
}

type matching struct {
	MatchOn string `json:"match_on" is:"option,max=100" doc:"The unique field to match by. Default: the first given that finds one."`
}

func (k *Kind) upsertOp() *op.Operation {
	keys := k.Keys()
	spec := k.spec("upsert", http.MethodPost, "/upsert", "Update the "+k.Noun+" with this "+strings.Join(keys, " or ")+", or create it.",
		fault.Conflict, fault.ResourceNotFound)
	spec.Description = "A new " + k.Noun + " needs its required fields, and comes back with version 1."
	example := members(json.RawMessage(k.Example))
	if k.key == nil {
		example[keys[0]] = schema.Marshal("A-1001")
	}
	spec.Example, spec.Destructive = string(example.JSON()), true
	input := k.patch.With(schema.For[edits]().Fields...).With(schema.For[matching]().Fields...)
	return handler.Mutation(spec, shown(func(ctx context.Context, tx *handler.Tx, args schema.Args) (*Record, error) {
		w := k.In(tx)
		if err := w.kind.needKey(args); err != nil {
			return nil, err
		}
		r, _, err := w.Upsert(ctx, args)
		return r, err
	})).Reshape(input, k.Output)
}

func (k *Kind) deleteOp() *op.Operation {
	spec := k.spec("delete", http.MethodDelete, "/{id}", "Delete "+k.aNoun()+"; "+k.Op("restore")+" brings it back.",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict)
	spec.Destructive = true
	return handler.Mutation(spec, shown(func(ctx context.Context, tx *handler.Tx, in Target) (*Record, error) {
		w := k.In(tx)
		locked, err := w.GetForUpdate(ctx, in.ID, in.IfVersion)
		if err != nil {
			return nil, err
		}
		return w.Delete(ctx, locked)
	})).Reshape(nil, k.Output)
}

func (k *Kind) restoreOp() *op.Operation {
	spec := k.spec("restore", http.MethodPost, "/{id}/restore", "Bring back a deleted "+k.Noun+".",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict)
	return handler.Mutation(spec, shown(func(ctx context.Context, tx *handler.Tx, in Target) (*Record, error) {
		w := k.In(tx)
		locked, err := w.getAnyForUpdate(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		if err := locked.at(in.IfVersion); err != nil {
			return nil, err
		}
		if !locked.Deleted() {
			return nil, fault.Exists(in.ID, "The %s is not deleted.", k.Noun).WithRemediation("Use it as it is.")
		}
		live := locked.clone()
		live.values[deletedAt] = nil
		return w.revert(ctx, locked, live)
	})).Reshape(nil, k.Output)
}
