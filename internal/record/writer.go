package record

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Writer changes records of one kind within a transaction. Each change needs
// the caller's right to the kind's create, update or delete operation.
//
// When a Writer refuses one record, with any error of package fault, it has
// written nothing of it and the transaction can go on.
type Writer struct {
	kind *Kind
	tx   *handler.Tx
	mode schema.Mode
	// defined holds the workspace's custom fields, once they were needed.
	defined []CustomField
	// relied holds the ids that [Writer.RelyOn] found live, and lastRowCreated means
	// that the last row of [Writer.Put] made a record.
	relied         map[string]bool
	lastRowCreated bool
}

// In returns a writer for the rest of the transaction.
func (k *Kind) In(tx *handler.Tx) *Writer { return &Writer{kind: k, tx: tx, mode: tx.Mode()} }

// An Outcome is what an upsert did.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// Right returns the operation whose right a change needs. Entries of an
// append-only kind change only by a merge or an undo, which is for those who
// may write them.
func (k *Kind) Right(verb string) string {
	if k.AppendOnly {
		verb = "create"
	}
	return k.Op(verb)
}

func (w *Writer) permit(verb string) error {
	if id := w.kind.Right(verb); id != w.tx.Operation.ID {
		return w.tx.Permit(id)
	}
	return nil
}

// GetForUpdate returns a live record, which no other transaction can change until this
// one ends. If ifVersion is not 0, the record must be at that version.
func (w *Writer) GetForUpdate(ctx context.Context, id string, ifVersion int64) (*Record, error) {
	r, err := w.getAnyForUpdate(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case r.Deleted():
		return nil, w.kind.missing(id, r)
	}
	return r, r.at(ifVersion)
}

// getAnyForUpdate is [Writer.GetForUpdate] for a record that may be deleted.
func (w *Writer) getAnyForUpdate(ctx context.Context, id string) (*Record, error) {
	r, err := w.Find(ctx, id)
	if err == nil && r == nil {
		return nil, w.kind.missing(id, nil)
	}
	return r, err
}

// Find holds and returns the record with the id, live or deleted, or returns nil.
func (w *Writer) Find(ctx context.Context, id string) (*Record, error) {
	return w.kind.one(ctx, w.tx.DB.Handle, w.kind.sql.byID+w.tx.DB.ForUpdate(), id)
}

func (r *Record) at(ifVersion int64) error {
	if ifVersion != 0 && ifVersion != r.Version() {
		return fault.StaleVersion(r.ID(), r.Version())
	}
	return nil
}

// Match holds and returns the live record with a natural key, or returns nil.
func (w *Writer) Match(ctx context.Context, key string) (*Record, error) {
	if key == "" {
		return nil, nil
	}
	probe := w.kind.fresh()
	if probe.values[w.kind.key.at] = key; w.kind.hook != nil { // which may respell the key
		if err := w.kind.hook(ctx, w.tx, probe); err != nil && !errors.Is(err, fault.ValidationFailed) {
			return nil, err
		}
	}
	return w.kind.one(ctx, w.tx.DB.Handle, w.kind.sql.byKey+w.tx.DB.ForUpdate(), probe.naturalKey())
}

// MaxRewrites is how many records of one kind a single transaction may change
// on account of another change: a merge, a purge, a renamed stage.
const MaxRewrites = 20_000

// ListForUpdate holds and returns the records, live or deleted, in which a column
// or other SQL expression has the given value.
func (w *Writer) ListForUpdate(ctx context.Context, expression, value string) ([]*Record, error) {
	k := w.kind
	found, err := db.All(ctx, w.tx.DB.Handle, k.scan, `SELECT `+k.sql.columns+` FROM `+k.Name+`
		WHERE workspace_id = :workspace AND `+expression+` = ? ORDER BY id LIMIT ?`+w.tx.DB.ForUpdate(), value, MaxRewrites+1)
	if len(found) > MaxRewrites {
		return nil, fault.Newf(fault.LimitExceeded, "This would change more than %d %s at once.", MaxRewrites, k.Name).
			WithRemediation("Change some of those %s first, with an import or batch.run, and try again.", k.Name)
	}
	return found, err
}

// Create makes a record. Here and in [Writer.Update] and [Writer.Upsert], the
// declared fields in args have passed their schemas, and other names are ignored.
func (w *Writer) Create(ctx context.Context, args schema.Args) (*Record, error) {
	if err := w.permit("create"); err != nil {
		return nil, err
	}
	r, err := w.prepare(ctx, w.kind.fresh(), args)
	if err != nil {
		return nil, err
	}
	now := w.tx.Now.UnixMilli()
	r.values[0] = ids.New(w.kind.Prefix)
	*r.tail(version), *r.tail(createdAt), *r.tail(updatedAt) = int64(1), now, now
	if err := w.kind.insert(ctx, w.tx.DB, r); err != nil {
		return nil, err
	}
	w.record("created", nil, r)
	return r, nil
}

// Update changes the fields in args, and empties those in its clear list, in a
// record that the transaction holds. If that changes nothing it stores nothing,
// and returns the record that it was given.
func (w *Writer) Update(ctx context.Context, locked *Record, args schema.Args) (*Record, error) {
	if err := w.permit("update"); err != nil {
		return nil, err
	}
	after, err := w.prepare(ctx, locked, args)
	if err != nil {
		return nil, err
	}
	return w.save(ctx, locked, after)
}

// Upsert updates the live record with the natural key in args, or else creates
// one. Upserts that race for one key make one record.
func (w *Writer) Upsert(ctx context.Context, args schema.Args) (*Record, Outcome, error) {
	locked, err := w.Match(ctx, unquote(args[w.kind.Key]))
	if err != nil {
		return nil, "", err
	}
	if locked == nil {
		r, err := w.Create(ctx, args)
		// The key may have been taken meanwhile.
		taken, ok := errors.AsType[*fault.Error](err)
		if !ok || taken.ExistingID == "" {
			return r, Created, err
		}
		if locked, err = w.GetForUpdate(ctx, taken.ExistingID, 0); err != nil {
			return nil, "", err
		}
	}
	return w.revise(ctx, locked, args)
}

func (w *Writer) revise(ctx context.Context, locked *Record, args schema.Args) (*Record, Outcome, error) {
	r, err := w.Update(ctx, locked, args)
	if r == locked {
		return r, Unchanged, err
	}
	return r, Updated, err
}

// Delete puts a record that the transaction holds out of sight, and frees its
// natural key. References to it stay, so that restoring it loses nothing.
func (w *Writer) Delete(ctx context.Context, locked *Record) (*Record, error) {
	after := locked.clone()
	*after.tail(deletedAt) = w.tx.Now.UnixMilli()
	return w.save(ctx, locked, after)
}

// save stores the next version of a locked record, unless it is no different.
func (w *Writer) save(ctx context.Context, before, after *Record) (*Record, error) {
	if after.same(before) {
		return before, nil
	}
	verb, event := transition(before, after)
	if err := w.permit(verb); err != nil {
		return nil, err
	}
	*after.tail(version), *after.tail(updatedAt) = before.Version()+1, w.tx.Now.UnixMilli()
	if err := w.kind.update(ctx, w.tx.DB, before, after); err != nil {
		return nil, err
	}
	w.record(event, before, after)
	return after, nil
}

// transition returns the right that a change needs, and its name in the log.
func transition(before, after *Record) (verb, event string) {
	switch {
	case after.Deleted() && !before.Deleted():
		return "delete", "deleted"
	case before.Deleted() && !after.Deleted():
		return "update", "restored"
	default:
		return "update", "updated"
	}
}

func (w *Writer) record(event string, before, after *Record) {
	change := handler.Change{Type: w.kind.Noun + "." + event, SubjectID: after.ID(), Guard: w.kind.Op("get"), After: after.JSON()}
	if before != nil {
		change.Before = before.JSON()
	}
	w.tx.Record(change)
}

// revert gives a locked record the data of an earlier version. That data was
// valid once, so whatever forbids it now is a conflict, not a bad input.
func (w *Writer) revert(ctx context.Context, locked, earlier *Record) (*Record, error) {
	after := earlier.clone()
	problems, err := w.check(ctx, locked, after, true)
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		return nil, fault.Newf(fault.Conflict, "%s cannot go back to how it was. %s", locked.ID(), problems[0]).
			WithRemediation("Bring back what the field refers to, if that can be done, and try again.")
	}
	return w.save(ctx, locked, after)
}
