package kindapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Kind describes a kind of record, built in or the workspace's own.
type Kind struct {
	Name       string             `json:"name"`
	Singular   string             `json:"singular" doc:"What one is called, as in the event project.created."`
	About      string             `json:"about"`
	BuiltIn    bool               `json:"built_in"`
	Publishing bool               `json:"publishing"`
	TitleField string             `json:"title_field" doc:"The field that names a record."`
	IDPrefix   string             `json:"id_prefix"`
	Fields     []record.FieldInfo `json:"fields" doc:"Beside these, every record has id, external_id, version, created_at, updated_at and deleted_at."`
	ReferredBy []record.Referrer  `json:"referred_by" doc:"The fields through which other records refer to these."`
	DeletedAt  time.Time          `json:"deleted_at,omitzero"`
}

func describe(r *handler.Request, k *record.Kind) Kind {
	hidden := func(from record.Referrer) bool { return mayDescribe(r, k.Engine().Kind(from.Kind)) != nil }
	return Kind{
		Name: k.Name, Singular: k.Noun, About: cmp.Or(k.Definition.About, k.About), Publishing: k.Definition.Publishing, BuiltIn: !k.Own(), TitleField: k.Title, IDPrefix: k.Prefix, Fields: k.Describe(),
		ReferredBy: slices.DeleteFunc(append([]record.Referrer{}, k.Referrers()...), hidden), DeletedAt: k.Definition.DeletedAt,
	}
}

type named struct {
	Name string `json:"name" is:"required,max=100" doc:"The kind's name, such as projects."`
}

const projects = `{"name":"projects"}`

// find returns a kind that has not been removed.
func find(r *handler.Request, e *record.Engine, name string) (*record.Kind, error) {
	if k := e.Kind(name); k != nil {
		return k, nil
	}
	missing := fault.NoResource("kind", name)
	if removed(e, name) != nil && r.May("kinds.restore") {
		return nil, missing.WithRemediation("It was deleted; kinds.restore brings it back.")
	}
	known := slices.DeleteFunc(e.Names(), func(name string) bool { return mayDescribe(r, e.Kind(name)) != nil })
	return nil, missing.WithRemediation("Name one of those that kinds.list shows%s", cmp.Or(schema.DidYouMean(name, known), "."))
}

func removed(e *record.Engine, name string) *record.Kind {
	for _, k := range e.Removed() {
		if k.Name == name {
			return k
		}
	}
	return nil
}

func getKind() *op.Operation {
	return handler.Query(op.Spec{
		ID: "kinds.get", Route: "GET /v1/kinds/{name}", Summary: "Describe a kind of record: its fields, and what refers to it.",
		Example: `{"name":"contacts"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(_ context.Context, r *handler.Request, in named) (Kind, error) {
		k, err := find(r, record.Of(r), in.Name)
		if err != nil {
			return Kind{}, err
		}
		return describe(r, k), mayDescribe(r, k)
	})
}

func listKinds() *op.Operation {
	type input struct {
		Deleted bool `json:"deleted" doc:"Only deleted kinds."`
	}
	return handler.Query(op.Spec{
		ID: "kinds.list", Route: "GET /v1/kinds", Summary: "Describe every kind of record, with its fields and relations.", Example: `{}`, Everyday: true,
	}, func(_ context.Context, r *handler.Request, in input) (page op.Page[Kind], _ error) {
		kinds := record.Of(r).Kinds()
		if in.Deleted {
			kinds = record.Of(r).Removed()
		}
		for _, k := range kinds {
			if r.Caller.Workspace.Has(k.Module) && mayDescribe(r, k) == nil {
				page.Items = append(page.Items, describe(r, k))
			}
		}
		return page, nil
	})
}

type createInput struct {
	Name       string             `json:"name" is:"max=29" doc:"A plural in lower-case letters, digits and underscores, such as time_entries."`
	Preset     string             `json:"preset" is:"enum=projects|time_entries|events" doc:"A definition to start from. The other inputs add to it, or replace its parts."`
	About      string             `json:"about" is:"max=500" doc:"What its records are."`
	Singular   string             `json:"singular" is:"max=29" doc:"What one is called. Default: a guess from the name."`
	TitleField string             `json:"title_field" is:"max=50" doc:"The field that names a record. Default: the first text."`
	Publishing bool               `json:"publishing" doc:"Give it a slug, a status, revisions, and a public address for what is published."`
	Fields     []record.FieldSpec `json:"fields" is:"max=200" doc:"Its fields. custom_fields.create adds more later."`
}

func createKind() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "kinds.create", Route: "POST /v1/kinds", Status: http.StatusCreated, Scope: op.SchemaWrite, Module: op.Custom,
		Summary:     "Define a kind of record of your own, such as projects.",
		Description: "It has at once all the operations that contacts have, under its own name. A money field ends in _cents, and a reference, account or file in _id or _ids.",
		Example: `{"name":"projects","fields":[{"name":"name","type":"text","required":true},` +
			`{"name":"company_id","type":"reference","refers_to":"companies"},{"name":"budget_cents","type":"money"}]}`,
		Errors: []fault.Code{fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in createInput) (Kind, error) {
		d, err := record.Redefine(ctx, tx)
		if err != nil {
			return Kind{}, err
		}
		definition, err := in.define(tx, d.Engine)
		if err != nil {
			return Kind{}, err
		}
		return save(ctx, tx, d, "created", nil, definition)
	})
}

// save stores the definition of a kind of one's own. Before is nil if it is new.
func save(ctx context.Context, tx *handler.Tx, d *record.Definer, event string, before *record.Kind, next record.Definition) (Kind, error) {
	k, err := d.Save(ctx, next)
	if err != nil {
		return Kind{}, err
	}
	change := handler.Change{Type: "kind." + event, SubjectID: k.Name, Guard: "kinds.get", After: schema.Marshal(next)}
	if before != nil {
		change.Before = schema.Marshal(before.Definition)
	}
	tx.Record(change)
	return describe(tx.Request, k), nil
}

// edit stores what fn makes of a kind of one's own.
func edit(ctx context.Context, tx *handler.Tx, name, event string, fn func(*record.Kind, *record.Definition) error) (Kind, error) {
	d, err := record.Redefine(ctx, tx)
	if err != nil {
		return Kind{}, err
	}
	k, err := find(tx.Request, d.Engine, name)
	if err != nil {
		return Kind{}, err
	} else if !k.Own() {
		return Kind{}, fault.Exists(k.Name, "The kind %s is built in.", k.Name).WithRemediation("Add fields to it with custom_fields.create.")
	}
	next := k.Definition.Clone()
	if err := fn(k, &next); err != nil {
		return Kind{}, err
	}
	return save(ctx, tx, d, event, k, next)
}

func updateKind() *op.Operation {
	type input struct {
		named
		About      *string `json:"about" is:"max=500" doc:"What its records are."`
		TitleField string  `json:"title_field" is:"max=50" doc:"The field that names a record."`
	}
	return handler.Mutation(op.Spec{
		ID: "kinds.update", Route: "PATCH /v1/kinds/{name}", Scope: op.SchemaWrite, Module: op.Custom, Destructive: true,
		Summary:     "Change what a kind of your own is about, or which field names its records.",
		Description: "custom_fields.create, custom_fields.update and custom_fields.delete change its fields.",
		Example:     `{"name":"projects","about":"Client work that we bill for"}`, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in input) (Kind, error) {
		return edit(ctx, tx, in.Name, "updated", func(_ *record.Kind, next *record.Definition) error {
			next.About, next.TitleField = *cmp.Or(in.About, &next.About), cmp.Or(in.TitleField, next.TitleField)
			return checkTitle(*next, in.TitleField).err()
		})
	})
}

func deleteKind() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "kinds.delete", Route: "DELETE /v1/kinds/{name}", Scope: op.SchemaWrite, Module: op.Custom, Destructive: true,
		Summary: "Hide a kind of your own with all its records; kinds.restore brings them back.",
		Example: projects, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in named) (Kind, error) {
		return edit(ctx, tx, in.Name, "deleted", func(k *record.Kind, next *record.Definition) error {
			for _, from := range k.Referrers() {
				if !from.AnyKind && from.Kind != k.Name {
					return fault.Exists(from.Kind, "The field %s of %s refers to %s.", from.Field, from.Kind, k.Name).
						WithRemediation("Delete that field or its kind first.")
				}
			}
			next.DeletedAt = tx.Now
			return nil
		})
	})
}

func restoreKind() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "kinds.restore", Route: "POST /v1/kinds/{name}/restore", Scope: op.SchemaWrite, Module: op.Custom,
		Summary: "Bring back a deleted kind with its records.",
		Example: projects, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in named) (Kind, error) {
		d, err := record.Redefine(ctx, tx)
		if err != nil {
			return Kind{}, err
		}
		k := removed(d.Engine, in.Name)
		if k == nil {
			_, err := find(tx.Request, d.Engine, in.Name)
			return Kind{}, cmp.Or[error](err, fault.Exists(in.Name, "The kind is not deleted.").WithRemediation("Use it as it is."))
		}
		for _, f := range k.Definition.Live() {
			if f.RefersTo != "" && f.RefersTo != k.Name && d.Kind(f.RefersTo) == nil {
				return Kind{}, fault.Exists(f.RefersTo, "Its field %s refers to %s, which is deleted too.", f.Name, f.RefersTo).WithRemediation("Restore that kind first.")
			}
		}
		if err := checkRoom(d.Engine); err != nil {
			return Kind{}, err
		}
		next := k.Definition.Clone()
		next.DeletedAt = time.Time{}
		return save(ctx, tx, d, "restored", k, next)
	})
}
