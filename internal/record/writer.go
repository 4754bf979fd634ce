package record

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/schema"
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
	// implicit waives the check of the caller's right; see [Writer.Implicit].
	implicit bool
	// given is the input of the record that is being checked.
	given schema.Args
	// relied holds what each id that is known to be good refers to; see [Writer.RelyOn].
	relied map[string]string
	// lastRowCreated means that the last row of [Writer.Put] made a record, and
	// hasMerges, once it is known, that the workspace has merged some.
	lastRowCreated bool
	// optimistic is set by [Writer.AssumeNew].
	optimistic bool
	hasMerges  *bool
}

// In returns a writer for the rest of the transaction, of the kind as its workspace has it.
func (k *Kind) In(tx *handler.Tx) *Writer { return Within(tx).withPrefix(k.Prefix).writer(tx) }

func (k *Kind) writer(tx *handler.Tx) *Writer { return &Writer{kind: k, tx: tx, mode: tx.Mode()} }

// Implicit returns a writer for changes that follow from the operation being
// called, and that need no right beyond the one to call it.
func (w *Writer) Implicit() *Writer {
	implicit := *w
	implicit.implicit = true
	return &implicit
}

// Kind returns the kind that the writer changes.
func (w *Writer) Kind() *Kind { return w.kind }

// begin keeps the workspace's definitions from changing until the transaction
// ends, and makes sure that they are those which the writer goes by.
func (w *Writer) begin(ctx context.Context) error { return w.kind.engine.lockDefinitions(ctx, w.tx) }

// blind reports whether the caller may not read the kind's records.
func (w *Writer) blind() bool { return !w.tx.May(w.kind.Op("get")) }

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
	if id := w.kind.Right(verb); id != w.tx.Operation.ID && !w.implicit {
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
		return nil, w.kind.missing(ctx, w.tx.DB.Handle, id, r)
	}
	return r, r.at(ifVersion)
}

// getAnyForUpdate is [Writer.GetForUpdate] for a record that may be deleted.
func (w *Writer) getAnyForUpdate(ctx context.Context, id string) (*Record, error) {
	r, err := w.Find(ctx, id)
	if err == nil && r == nil {
		return nil, w.kind.missing(ctx, w.tx.DB.Handle, id, nil)
	}
	return r, err
}

// Find holds and returns the record with the id, live or deleted, or returns nil.
func (w *Writer) Find(ctx context.Context, id string) (*Record, error) {
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	return w.kind.byID(ctx, w.tx.DB.Handle, id, w.tx.DB.ForUpdate())
}

func (r *Record) at(ifVersion int64) error {
	if ifVersion != 0 && ifVersion != r.Version() {
		return fault.StaleVersion(r.ID(), r.Version())
	}
	return nil
}

// Create makes a record. Here and in [Writer.Update] and [Writer.Upsert], the
// declared fields in args have passed their schemas, and other names are ignored.
func (w *Writer) Create(ctx context.Context, args schema.Args) (*Record, error) {
	if err := w.permit("create"); err != nil {
		return nil, err
	}
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	r, err := w.prepare(ctx, w.kind.blank(), args)
	if err != nil {
		return nil, err
	}
	now := w.tx.Now.UnixMilli()
	r.values[recordID], r.values[version], r.values[updatedAt] = ids.New(w.kind.Prefix), int64(1), now
	if r.values[createdAt] == nil {
		r.values[createdAt] = now
	}
	if err := w.guard(ctx, nil, r); err != nil {
		return nil, err
	}
	if err := w.insert(ctx, r); err != nil {
		return nil, err
	}
	w.tx.Record(changeOf("created", nil, r))
	return r, w.apply(ctx, w.kind.then, nil, r)
}

// Update changes the fields in args, and empties those in its clear list, in a
// record that the transaction holds. If that changes nothing it stores nothing,
// and returns the record that it was given. But to a caller who may not read the
// record, that would confirm a guess, so each of its updates makes a version.
func (w *Writer) Update(ctx context.Context, locked *Record, args schema.Args) (*Record, error) {
	if err := w.permit("update"); err != nil {
		return nil, err
	}
	after, err := w.prepare(ctx, locked, args)
	if err != nil {
		return nil, err
	}
	if after.same(locked) && (!w.blind() || !w.kind.touchedBy(args)) {
		return locked, nil
	}
	return w.store(ctx, locked, after)
}

// touchedBy reports whether an input speaks of any field.
func (k *Kind) touchedBy(args schema.Args) bool {
	for name := range args {
		if k.patch.Lookup(name) != nil || schema.For[edits]().Lookup(name) != nil {
			return true
		}
	}
	return false
}

func (w *Writer) revise(ctx context.Context, locked *Record, args schema.Args) (*Record, Outcome, error) {
	if w.kind.AppendOnly {
		return locked, Unchanged, nil
	}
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
	after.values[deletedAt] = w.tx.Now.UnixMilli()
	return w.save(ctx, locked, after)
}

// save stores the next version of a locked record, unless it is no different.
func (w *Writer) save(ctx context.Context, before, after *Record) (*Record, error) {
	if after.same(before) {
		return before, nil
	}
	return w.store(ctx, before, after)
}

func (w *Writer) store(ctx context.Context, before, after *Record) (*Record, error) {
	verb, event := transition(before, after)
	if err := w.permit(verb); err != nil {
		return nil, err
	}
	if err := w.guard(ctx, before, after); err != nil {
		return nil, err
	}
	after.values[version], after.values[updatedAt] = before.Version()+1, w.tx.Now.UnixMilli()
	if err := w.update(ctx, before, after); err != nil {
		return nil, err
	}
	w.tx.Record(changeOf(event, before, after))
	return after, w.apply(ctx, w.kind.then, before, after)
}

// guard asks the kind's rules whether a change may be made. Before is nil for a
// new record, and after for a purge.
func (w *Writer) guard(ctx context.Context, before, after *Record) error {
	err := w.apply(ctx, w.kind.guard, before, after)
	if errors.Is(err, fault.Conflict) {
		return fault.From(err).WithCause(errGuarded)
	}
	return err
}

// apply calls one of the kind's rules, unless that is nil. It gives a deleted after as nil.
func (w *Writer) apply(ctx context.Context, rule rule, before, after *Record) error {
	if rule == nil {
		return nil
	}
	if after != nil && after.Deleted() {
		after = nil
	}
	return rule(ctx, w, before, after)
}

// errGuarded is the cause of a conflict that a kind's [Rules.Guard] has raised.
var errGuarded = errors.New("the kind's guard refused the change")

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

// changeOf returns a change to a record as the audit log has it. Before may be nil.
func changeOf(event string, before, after *Record) handler.Change {
	k := after.Kind
	change := handler.Change{Type: k.Noun + "." + event, SubjectID: after.ID(), Guard: k.Op("get"), After: after.JSON()}
	if before != nil {
		change.Before = before.JSON()
	}
	return change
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
			WithRemediation("Bring back what the field refers to, or loosen its definition, and try again.")
	}
	return w.save(ctx, locked, after)
}
