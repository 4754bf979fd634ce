package record

import (
	"context"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Purged is all that is left of a purged record.
type Purged struct {
	ID           string   `json:"id"`
	Purged       bool     `json:"purged"`
	DuplicateIDs []string `json:"duplicate_ids,omitempty" doc:"Deleted records that were merged into it. Each still holds its data, until it is purged too."`
}

func (k *Kind) purgeOp() *op.Operation {
	spec := k.spec("purge", http.MethodPost, "/{id}/purge", "Erase "+k.aNoun()+" for good, live or deleted. This cannot be undone.",
		fault.ResourceNotFound, fault.VersionConflict, fault.LimitExceeded)
	spec.Description = "Its activity goes too, references to it are emptied, and its data leaves the audit log, stored replays and import reports. " +
		"Duplicates that were merged into it stay, and are named in duplicate_ids."
	spec.Scope, spec.Module, spec.Destructive = op.SettingsAdmin, k.Module, true
	return handler.Mutation(spec, func(ctx context.Context, tx *handler.Tx, in Target) (Purged, error) {
		w := k.In(tx)
		locked, err := w.getAnyForUpdate(ctx, in.ID)
		if err != nil {
			return Purged{}, err
		}
		if err := locked.at(in.IfVersion); err != nil {
			return Purged{}, err
		}
		duplicates, err := k.mergedInto(ctx, tx.DB.Handle, in.ID)
		if err != nil {
			return Purged{}, err
		}
		p := purge{tx: tx, erased: map[string]bool{}, requests: map[string]bool{}, marks: map[string]bool{}, indexes: map[search.Index]bool{}}
		return Purged{ID: in.ID, Purged: true, DuplicateIDs: duplicates}, p.run(ctx, w, locked)
	})
}

// mergedInto returns the ids of the records that were merged into one, and are
// still there as deleted records.
func (k *Kind) mergedInto(ctx context.Context, h db.Handle, id string) ([]string, error) {
	duplicates, err := db.All(ctx, h, func(row db.Scanner) (string, error) {
		var note mergeNote
		err := row.Scan(db.JSON(&note))
		return note.DuplicateID, err
	}, `SELECT after_state FROM audit_events WHERE `+audit.OfSubject+` AND type = ? ORDER BY id`, id, k.Noun+"."+merged)
	if err != nil {
		return nil, err
	}
	records, err := k.Several(ctx, h, duplicates)
	var remaining []string
	for _, r := range records {
		if r.Deleted() {
			remaining = append(remaining, r.ID())
		}
	}
	return remaining, err
}

// A purge erases a record with all that cannot stand without it, and gathers
// what it needs to find their other copies.
type purge struct {
	tx *handler.Tx
	// erased holds their ids, and requests those of the requests that changed them.
	erased, requests map[string]bool
	// marks holds the ids, names and keys that they have had, each as a [search.Phrase].
	marks map[string]bool
	// indexes are those that locked their words.
	indexes map[search.Index]bool
}

func (p purge) run(ctx context.Context, w *Writer, locked *Record) error {
	if err := p.erase(ctx, w, locked); err != nil {
		return err
	}
	for index := range p.indexes {
		if err := index.Compact(ctx, p.tx.DB); err != nil {
			return err
		}
	}
	if err := p.scrubReplays(ctx, locked.ID()); err != nil {
		return err
	}
	return p.scrubImports(ctx)
}

func (p purge) erase(ctx context.Context, w *Writer, locked *Record) error {
	id := locked.ID()
	if p.erased[id] {
		return nil
	}
	if err := w.permit("delete"); err != nil {
		return err
	}
	p.erased[id], p.indexes[w.kind.index] = true, true
	err := locked.eachReferrer(ctx, p.tx, func(w *Writer, l link, referrer *Record) error {
		if p.erased[referrer.ID()] || l.column != nil && l.column.needed() {
			return p.erase(ctx, w, referrer)
		}
		return w.repoint(ctx, l, referrer, "")
	})
	if err != nil {
		return err
	}
	if err := p.tx.DB.Exec(ctx, `DELETE FROM attachments WHERE workspace_id = :workspace AND record_id = ?`, id); err != nil {
		return err
	}
	if err := w.kind.index.Delete(ctx, p.tx.DB, id); err != nil {
		return err
	}
	p.tx.Changes = slices.DeleteFunc(p.tx.Changes, func(c handler.Change) bool { return c.SubjectID == id })
	p.tx.Record(handler.Change{Type: w.kind.Noun + ".purged", SubjectID: id, Guard: w.kind.Op("get")})
	return p.scrubEvents(ctx, w.kind, id)
}
