package content

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// For returns the operations that a kind has by being defined with publishing.
func (m *Module) For(k *record.Kind) []*op.Operation {
	if !k.Definition.Publishing {
		return nil
	}
	return []*op.Operation{m.publishOp(k), unpublishOp(k), revisionsOp(k), revertOp(k)}
}

func specOf(k *record.Kind, method, verb, summary string, scope op.Scope) op.Spec {
	return op.Spec{
		ID: k.Op(verb), Route: k.Route(method, "/{id}/"+verb), Summary: summary, Scope: scope, Shows: k.Op("get"), Destructive: method != http.MethodGet,
		Example: `{"id":"` + k.ExampleID() + `"}`, Errors: []fault.Code{fault.ResourceNotFound, fault.VersionConflict, fault.Conflict},
	}
}

// A targeted is an input that names a record to change.
type targeted interface{ which() record.Target }

type target struct{ record.Target }

func (t target) which() record.Target { return t.Target }

// change declares a write on one record, which answers with that record.
func change[In targeted](k *record.Kind, spec op.Spec, fn func(context.Context, *handler.Tx, *record.Writer, *record.Record, In) (*record.Record, error)) *op.Operation {
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in In) (json.RawMessage, error) {
		w := k.In(tx)
		if err := tx.Permit(k.Op("get")); err != nil {
			return nil, err
		}
		r, err := w.GetForUpdate(ctx, in.which().ID, in.which().IfVersion)
		if err == nil {
			r, err = fn(ownChange(ctx), tx, w, r, in)
		}
		if err != nil {
			return nil, err
		}
		return r.JSON(), nil
	}).Reshape(nil, k.Output)
}

type publishInput struct {
	target
	PublishAt time.Time `json:"publish_at" doc:"When it is to go live. Default: the record's own, if that is still to come, or else now."`
}

func (m *Module) publishOp(k *record.Kind) *op.Operation {
	spec := specOf(k, http.MethodPost, "publish", "Show the public a "+k.Noun+" as it now is.", op.Content.Write())
	spec.Description = "Later edits stay out of sight until it is published again."
	return change(k, spec, func(ctx context.Context, tx *handler.Tx, w *record.Writer, r *record.Record, in publishInput) (*record.Record, error) {
		if at := cmp.Or(in.PublishAt, publishAt(r)); at.After(tx.Now) {
			r, err := w.Implicit().Update(ctx, r, schema.Args{record.PublishAtField: schema.Marshal(at)})
			if err != nil {
				return nil, err
			}
			return r, m.schedule(ctx, tx, r, at)
		}
		r, err := w.Implicit().Update(ctx, r, withStatus(published))
		if err != nil {
			return nil, err
		}
		return r, cmp.Or(snapshot(ctx, tx, r, tx.Now), promote(ctx, tx, r, "scheduled"))
	})
}

func unpublishOp(k *record.Kind) *op.Operation {
	spec := specOf(k, http.MethodPost, "unpublish", "Take a "+k.Noun+" out of the public's sight, and off the schedule.", op.Content.Write())
	return change(k, spec, func(ctx context.Context, tx *handler.Tx, w *record.Writer, r *record.Record, _ target) (*record.Record, error) {
		status, err := r.Text(record.StatusField), unschedule(ctx, tx, r.ID())
		if status == published {
			status, err = "draft", cmp.Or(err, takeDown(ctx, tx, r))
		}
		if err != nil {
			return nil, err
		}
		return w.Implicit().Update(ctx, r, withStatus(status))
	})
}

type revertInput struct {
	target
	Revision int `json:"revision" is:"required,min=1" doc:"Its number."`
}

func revertOp(k *record.Kind) *op.Operation {
	spec := specOf(k, http.MethodPost, "revert", "Give a "+k.Noun+" the fields of one of its revisions. That is an edit, and publishes nothing.", op.Custom.Write())
	spec.Example = `{"id":"` + k.ExampleID() + `","revision":1}`
	return change(k, spec, func(ctx context.Context, tx *handler.Tx, w *record.Writer, r *record.Record, in revertInput) (*record.Record, error) {
		revision, err := scanRevision(tx.DB.Row(ctx, selectRevisions+` AND number = ?`, r.ID(), in.Revision))
		if errors.Is(err, db.ErrNoRows) {
			return nil, fault.InvalidFields(fault.Field("revision", "must be the number of one that %s lists", k.Op("revisions")))
		} else if err != nil {
			return nil, err
		}
		return w.Revert(ctx, r, revision.Record, revision.CreatedAt, record.StatusField, record.PublishAtField)
	})
}

func revisionsOp(k *record.Kind) *op.Operation {
	type input struct {
		record.Identity
		handler.Paging
	}
	spec := specOf(k, http.MethodGet, "revisions", "List what has been published of a "+k.Noun+", newest first.", op.Custom.Read())
	return handler.Query(spec, func(ctx context.Context, r *handler.Request, in input) (op.Page[Revision], error) {
		if _, err := k.For(r).Get(ctx, r.DB, in.ID); err != nil {
			return op.Page[Revision]{}, err
		}
		return handler.List(ctx, r.DB, in.Paging, handler.Listing[Revision]{
			Select: selectRevisions, Args: []any{in.ID}, Scan: scanRevision,
			IDColumn: `CAST(1000000000 + number AS TEXT)`, ID: func(r Revision) string { return strconv.Itoa(1_000_000_000 + r.Number) },
		})
	})
}
