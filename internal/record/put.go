package record

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Put validates a row of an import and stores it, reading its values leniently.
// If its "id" is that of a live record of this kind, Put updates that record;
// otherwise it is an upsert.
func (w *Writer) Put(ctx context.Context, row schema.Args) (*Record, Outcome, error) {
	args, locked, err := w.identify(ctx, row)
	switch {
	case err != nil:
		return nil, "", err
	case locked == nil:
		return w.add(ctx, args)
	default:
		return w.revise(ctx, locked, args)
	}
}

// add is [Writer.Upsert] for rows, which mostly go the way of the one before.
// While they are new it does not look for their keys first.
func (w *Writer) add(ctx context.Context, args schema.Args) (*Record, Outcome, error) {
	if expected, err := w.expectsNew(ctx); err != nil {
		return nil, "", err
	} else if expected {
		r, err := w.Create(ctx, args)
		if !errors.Is(err, fault.Conflict) && !errors.Is(err, fault.ValidationFailed) {
			return r, Created, err
		}
	}
	r, outcome, err := w.Upsert(ctx, args)
	w.lastRowCreated = err == nil && outcome == Created
	return r, outcome, err
}

// expectsNew reports whether the next row is probably new, and if not, will collide with its record.
func (w *Writer) expectsNew(ctx context.Context) (bool, error) {
	if !w.lastRowCreated {
		return false, nil
	}
	merges, err := w.anyMerges(ctx)
	return !merges, err
}

// RelyOnMade is [Writer.RelyOn] for a record that the transaction has made.
func (w *Writer) RelyOnMade(r *Record) { w.rely(r.ID(), r.Kind.Name) }

// RelyOn checks and holds at once some records of a kind that rows will refer
// to, which saves a query for each. The transaction must delete none of them.
func (w *Writer) RelyOn(ctx context.Context, k *Kind, ids []string) error {
	live, err := db.All(ctx, w.tx.DB.Handle, db.Column[string],
		`SELECT id FROM `+w.tx.DB.Among(k.sql.table, "id", w.tx.DB.ForShare())+` WHERE deleted_at IS NULL`, db.JSON(&ids))
	for _, id := range live {
		w.rely(id, k.Name)
	}
	return err
}

// Check stores nothing. It reports whether [Writer.Put] would change anything for
// a row, or returns what Put would find wrong.
func (w *Writer) Check(ctx context.Context, row schema.Args) (changes bool, err error) {
	args, before, err := w.identify(ctx, row)
	if err == nil && before == nil {
		if w.passesAsNew(ctx, args) {
			return true, nil
		}
		before, args, err = w.matchAny(ctx, args)
	}
	if err != nil {
		return false, err
	}
	before = cmp.Or(before, w.kind.blank())
	after, err := w.prepare(ctx, before, args)
	for _, c := range w.kind.keys {
		if err == nil && claims(c, before, after) {
			err = w.vacant(ctx, c, after)
		}
	}
	return err == nil && !after.same(before), err
}

// passesAsNew reports whether [Writer.AssumeNew] would have a row stored without a look at its keys.
func (w *Writer) passesAsNew(ctx context.Context, args schema.Args) bool {
	if expected, err := w.expectsNew(ctx); err != nil || !expected || !w.optimistic || slices.ContainsFunc(w.kind.keys, isDefined) {
		return false
	}
	_, err := w.prepare(ctx, w.kind.blank(), args)
	return err == nil
}

func isDefined(c *column) bool { return c.defined != nil }

// identify validates a row, and holds the live record that its id names, if any.
func (w *Writer) identify(ctx context.Context, row schema.Args) (args schema.Args, locked *Record, err error) {
	w.mode = schema.Lenient
	args, problems := w.kind.validate(row)
	if len(problems) > 0 {
		return nil, nil, fault.InvalidFields(problems...)
	}
	if id := unquote(row["id"]); w.kind.owns(id) && schema.IsText(id) {
		if locked, err = w.GetForUpdate(ctx, id, 0); errors.Is(err, fault.ResourceNotFound) {
			err = nil
		}
	}
	return args, locked, err
}

// Analyze has PostgreSQL look at the kind's table again, after many rows have been added.
// Until it does so by itself, it would keep the plans that suited an empty one.
func (w *Writer) Analyze(ctx context.Context) error {
	if w.tx.DB.Dialect() != db.PostgreSQL {
		return nil
	}
	return w.tx.DB.Global().Exec(ctx, `ANALYZE (SKIP_LOCKED) `+w.kind.sql.table+` (workspace_id, id, deleted_at, updated_at)`)
}

// AssumeNew runs fn, in which the writer stores new records together, without waiting to
// hear whether each one's keys are free. If one is not, the whole transaction fails.
func (w *Writer) AssumeNew(ctx context.Context, fn func() error) error {
	w.optimistic = true
	defer func() { w.optimistic = false }()
	if err := fn(); err != nil {
		return err
	}
	return w.tx.DB.Flush(ctx)
}
