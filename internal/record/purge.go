package record

import (
	"context"
	"math"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/search"
)

// Purged is all that is left of a purged record.
type Purged struct {
	ID           string   `json:"id"`
	Purged       bool     `json:"purged"`
	DuplicateIDs []string `json:"duplicate_ids,omitempty" doc:"Deleted records that were merged into it. Each still holds its data, until it is purged too."`
}

func (k *Kind) purgeOp() *op.Operation {
	spec := k.spec("purge", http.MethodPost, "/{id}/purge", "Erase "+k.aNoun()+" for good, live or deleted. This cannot be undone.",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict, fault.LimitExceeded)
	spec.Description = "Its activity goes too, references to it are emptied, and its data leaves the audit log, stored replays and import reports. " +
		"Duplicates that were merged into it stay, and are named in duplicate_ids."
	spec.Scope, spec.Module, spec.Destructive = op.SettingsAdmin, k.Module, true
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in Target) (Purged, error) {
		if err := LockMany(ctx, tx); err != nil {
			return Purged{}, err
		}
		w := k.In(tx)
		locked, err := w.getAnyForUpdate(ctx, in.ID)
		if err != nil {
			return Purged{}, err
		}
		if err := locked.at(in.IfVersion); err != nil {
			return Purged{}, err
		}
		duplicates, err := w.kind.mergedInto(ctx, tx.DB.Handle, in.ID)
		if err != nil {
			return Purged{}, err
		}
		return Purged{ID: in.ID, Purged: true, DuplicateIDs: duplicates}, w.purge(ctx, locked)
	})
}

func (w *Writer) purge(ctx context.Context, locked *Record) error {
	if err := w.permit("delete"); err != nil {
		return err
	}
	if err := w.guard(ctx, locked, nil); err != nil {
		return err
	}
	d := w.kind.engine.rewriter(w.tx)
	for _, l := range d.links(w.kind) {
		if !l.column.needed || l.cascades() {
			continue
		}
		ids, err := l.kind.liveHaving(ctx, w.tx.DB.Handle, l.column, locked.ID(), "", inTheWay)
		if ids = slices.DeleteFunc(ids, func(id string) bool { return id == locked.ID() }); err != nil {
			return err
		} else if len(ids) > 0 {
			return fault.Exists(ids[0], "These %s name it in %s, which is required: %s.", l.kind.Name, l.column.path, listed(ids)).
				WithRemediation("Delete them or give them another %s, and purge again.", l.column.path)
		}
	}
	if err := d.rewrite(ctx, rewrite{Action: purgeRecord, From: locked.ID()}); err != nil {
		return err
	}
	// If it has too many referrers to go at once, it must at least gain no more.
	left, err := w.Find(ctx, locked.ID())
	if left != nil && !left.Deleted() {
		d.deferred(w.kind.Noun+".purged", 1)
		_, err = w.Delete(ctx, left)
	}
	return err
}

// purgeSome takes one step of a purge. The last erases the record itself.
func (d *Definer) purgeSome(ctx context.Context, r *rewrite) (done bool, err error) {
	e := erasure{Definer: d, gone: purge.New(), indexes: map[search.Index]bool{}}
	if done, err = e.erase(ctx, r, stepSize); err != nil || len(e.gone.Records) == 0 {
		return done, err
	}
	for index := range e.indexes {
		if err := d.store.Compactor.Compact(ctx, d.tx.DB, index); err != nil {
			return false, err
		}
	}
	for _, erase := range d.store.Erasers {
		if err := erase(ctx, d.tx.DB, e.gone); err != nil {
			return false, err
		}
	}
	return done, nil
}

// An erasure is the records that one transaction of a purge erases.
type erasure struct {
	*Definer
	gone    *purge.Purge
	indexes map[search.Index]bool
}

// erase deals with up to limit of a record's referrers, and if those were the
// last, erases it. What cannot stand without it goes too.
func (e erasure) erase(ctx context.Context, r *rewrite, limit int) (done bool, err error) {
	done, err = e.visit(ctx, r, limit, func(w *Writer, c *column, referrer *Record) error {
		if (link{column: c}).cascades() {
			_, err := e.erase(ctx, &rewrite{Action: purgeRecord, From: referrer.ID()}, math.MaxInt32)
			return err
		}
		after := referrer.clone()
		after.replace(c, r.From, "")
		return w.saveOrWarn(ctx, referrer, after)
	})
	k := e.KindOf(r.From)
	if !done || err != nil || k == nil {
		return done, err
	}
	w := k.writer(e.tx)
	locked, err := w.Find(ctx, r.From)
	if err != nil || locked == nil {
		return true, err
	}
	if err := w.permit("delete"); err != nil {
		return false, err
	}
	e.tx.Changes = slices.DeleteFunc(e.tx.Changes, func(c handler.Change) bool { return c.SubjectID == r.From })
	e.tx.Record(handler.Change{Type: k.Noun + ".purged", SubjectID: r.From, Guard: k.Op("get")})
	e.gone.Add(purge.Record{ID: r.From, Labels: []string{k.Title, k.Key}})
	if e.indexes[k.index] = true; k.Parts != nil {
		e.indexes[search.Texts] = true
		if err := search.DropParts(ctx, e.tx.DB, r.From); err != nil {
			return false, err
		}
	}
	if err := reindex(ctx, e.tx.DB, k.columns[k.stored:], locked, k.blank()); err != nil {
		return false, err
	}
	if err := e.tx.DB.Exec(ctx, `DELETE FROM merges WHERE workspace_id = :workspace AND (duplicate_id = ? OR survivor_id = ?)`, r.From, r.From); err != nil {
		return false, err
	}
	if err := k.index.Delete(ctx, e.tx.DB, r.From); err != nil {
		return false, err
	}
	return true, w.apply(ctx, k.then, locked, nil)
}
