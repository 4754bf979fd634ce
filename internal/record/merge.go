package record

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type mergeInput struct {
	Target
	DuplicateID string `json:"duplicate_id" is:"required,max=100" doc:"The record to fold into this one and delete."`
}

func (k *Kind) mergeOp() *op.Operation {
	spec := k.spec("merge", http.MethodPost, "/{id}/merge", "Fold a duplicate into "+k.aNoun()+", which keeps its id.",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict, fault.LimitExceeded)
	spec.Description = "The survivor keeps its values and gains those it lacks. Every reference and file moves to it. requests.undo reverses all of that."
	spec.Example = `{"id":"` + k.ExampleID() + `","duplicate_id":"` + k.Prefix + `_01jf3m9a2b4c6d8e0f1g3h5j7k"}`
	spec.Destructive = true
	return handler.Mutation(spec, shown(func(ctx context.Context, tx *handler.Tx, in mergeInput) (*Record, error) {
		for _, verb := range []string{"get", "update", "delete"} {
			if err := tx.Permit(k.Op(verb)); err != nil {
				return nil, err
			}
		}
		if in.ID == in.DuplicateID {
			return nil, fault.InvalidFields(fault.Field("duplicate_id", "must differ from id"))
		}
		w, locked := k.In(tx), map[string]*Record{}
		for _, id := range []string{min(in.ID, in.DuplicateID), max(in.ID, in.DuplicateID)} { // one order, so no deadlock
			var err error
			if locked[id], err = w.GetForUpdate(ctx, id, 0); err != nil {
				return nil, err
			}
		}
		if err := locked[in.ID].at(in.IfVersion); err != nil {
			return nil, err
		}
		if err := w.merge(ctx, locked[in.ID], locked[in.DuplicateID]); err != nil {
			return nil, err
		}
		return k.Get(ctx, tx.DB.Handle, in.ID) // it may have referred to the duplicate itself
	})).Reshape(nil, k.Output)
}

// merged is the event that says which record took another's place.
const merged = "merged"

// A mergeNote is the state of that event. It holds only ids, so a purge leaves it.
type mergeNote struct {
	ID          string `json:"id"`
	DuplicateID string `json:"duplicate_id"`
}

func (w *Writer) merge(ctx context.Context, survivor, duplicate *Record) error {
	union, err := survivor.union(duplicate)
	if err != nil {
		return err
	}
	if _, err := w.Delete(ctx, duplicate); err != nil { // first, to free its key
		return err
	}
	if _, err := w.save(ctx, survivor, union); err != nil {
		return err
	}
	err = duplicate.eachReferrer(ctx, w.tx, func(w *Writer, l link, referrer *Record) error {
		return w.repoint(ctx, l, referrer, survivor.ID())
	})
	if err != nil {
		return err
	}
	files, err := db.All(ctx, w.tx.DB.Handle, db.Column[string],
		`SELECT file_id FROM attachments WHERE workspace_id = :workspace AND record_id = ? ORDER BY file_id`, duplicate.ID())
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := w.moveAttachment(ctx, attachment{file, duplicate.ID()}, survivor.ID()); err != nil {
			return err
		}
	}
	w.tx.Record(handler.Change{
		Type: w.kind.Noun + "." + merged, SubjectID: survivor.ID(), Guard: w.kind.Op("get"),
		After: schema.Marshal(mergeNote{ID: survivor.ID(), DuplicateID: duplicate.ID()}),
	})
	return nil
}

// union returns the record with whatever the other has that it has room for.
func (r *Record) union(other *Record) (*Record, error) {
	u := r.clone()
	for _, c := range r.Kind.declared() {
		switch {
		case u.values[c.at] == nil:
			u.values[c.at] = other.values[c.at]
		case c.class == list:
			u.extend(c, other.texts(c))
		case c.spill == c && !strings.Contains(r.text(c), other.text(c)):
			u.values[c.at] = r.text(c) + "\n\n" + other.text(c)
		}
	}
	for _, c := range r.Kind.declared() {
		if c.spill != nil && c.spill != c && !strings.EqualFold(u.text(c), other.text(c)) {
			u.extend(c.spill, other.texts(c))
		}
	}
	values := other.custom()
	maps.Copy(values, r.custom())
	u.setCustom(values)

	for _, c := range r.Kind.declared() {
		if _, problems := c.Check(c.Name, c.class.encode(nil, u.values[c.at]), schema.Strict); len(problems) > 0 {
			return nil, fault.Newf(fault.Conflict, "The two records do not fit in one. %s", problems[0]).
				WithRemediation("Shorten %s in one of them, and merge again.", c.Name)
		}
	}
	return u, nil
}

// extend adds to a list the items that it lacks, whatever their case.
func (r *Record) extend(c *column, more []string) {
	all := r.texts(c)
	for _, item := range more {
		if !slices.ContainsFunc(all, func(has string) bool { return strings.EqualFold(has, item) }) {
			all = append(all, item)
		}
	}
	if len(all) > 0 {
		r.values[c.at] = string(schema.Marshal(all))
	}
}
