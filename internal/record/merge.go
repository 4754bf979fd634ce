package record

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

type mergeInput struct {
	Target
	DuplicateID string   `json:"duplicate_id" is:"required,max=100" doc:"The record to fold into this one and delete."`
	Prefer      []string `json:"prefer" is:"max=200,itemmax=100" doc:"Fields in which the duplicate's value wins."`
}

func (k *Kind) mergeOp() *op.Operation {
	spec := k.spec("merge", http.MethodPost, "/{id}/merge", "Fold a duplicate into "+k.aNoun()+", which keeps its id.",
		fault.ResourceNotFound, fault.VersionConflict, fault.Conflict, fault.LimitExceeded)
	spec.Description = "The survivor keeps its values and gains those it lacks; warnings name what is dropped. Every reference and file moves to it. requests.undo reverses all of that."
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
		if err := LockMany(ctx, tx); err != nil {
			return nil, err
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
		if err := w.merge(ctx, locked[in.ID], locked[in.DuplicateID], in.Prefer); err != nil {
			return nil, err
		}
		return w.kind.Get(ctx, tx.DB.Handle, in.ID) // it may have referred to the duplicate itself
	})).Reshape(nil, k.Output)
}

// merged is the event that says which record took another's place.
const merged = "merged"

// A mergeNote is the state of that event. It holds only ids, so a purge leaves it.
type mergeNote struct {
	ID          string `json:"id"`
	DuplicateID string `json:"duplicate_id"`
}

func (w *Writer) merge(ctx context.Context, survivor, duplicate *Record, prefer []string) error {
	union, err := w.union(survivor, duplicate, prefer)
	if err != nil {
		return err
	}
	if _, err := w.Delete(ctx, duplicate); err != nil { // first, to free its keys
		return err
	}
	if _, err := w.save(ctx, survivor, union); err != nil {
		return err
	}
	if err := w.rememberMerge(ctx, duplicate, survivor, union); err != nil {
		return err
	}
	if err := w.kind.engine.rewriter(w.tx).rewrite(ctx, rewrite{Action: repoint, From: duplicate.ID(), To: survivor.ID()}); err != nil {
		return err
	}
	if err := w.kind.engine.store.Files.Move(ctx, w.tx, duplicate.ID(), survivor.ID()); err != nil {
		return err
	}
	w.tx.Record(handler.Change{
		Type: w.kind.Noun + "." + merged, SubjectID: survivor.ID(), Guard: w.kind.Op("get"),
		After: schema.Marshal(mergeNote{ID: survivor.ID(), DuplicateID: duplicate.ID()}),
	})
	return nil
}

// union returns the survivor with whatever the duplicate has that it has room for,
// and warns of the rest.
func (w *Writer) union(survivor, duplicate *Record, prefer []string) (*Record, error) {
	k, u := w.kind, survivor.clone()
	preferred, err := k.preferred(prefer)
	if err != nil {
		return nil, err
	}
	rank := func(c *column) (winner, loser *Record) {
		if preferred[c.path] || preferred[c.group] && c.group != "" || !survivor.adds(c, duplicate) {
			return duplicate, survivor
		}
		return survivor, duplicate
	}
	money, err := k.keptMoney(rank)
	if err != nil {
		return nil, err
	}
	var dropped []string
	for _, c := range k.fields() {
		winner, loser := rank(c)
		if c == k.currency && money != nil { // the currency goes with the amounts that are kept
			winner, loser = rank(money)
		}
		switch u.values[c.at] = winner.values[c.at]; {
		case loser.values[c.at] == nil || loser.values[c.at] == winner.values[c.at]:
		case c.class == list:
			u.extend(c, loser.texts(c))
		case c.class == text && strings.EqualFold(winner.text(c), loser.text(c)), c.spill != nil && c.spill != c:
		case c.spill == c && !strings.Contains(winner.text(c), loser.text(c)):
			u.values[c.at] = strings.TrimLeft(winner.text(c)+"\n\n", "\n") + loser.text(c)
		case c.spill != c && !c.removed:
			dropped = append(dropped, fmt.Sprintf("%s %.80s", c.path, loser.Value(c.path)))
		}
	}
	for _, c := range k.fields() {
		for _, r := range []*Record{survivor, duplicate} {
			if c.spill != nil && c.spill != c && !strings.EqualFold(u.text(c), r.text(c)) {
				u.extend(c.spill, r.texts(c))
			}
		}
	}
	for _, c := range k.fields() {
		if u.values[c.at] == survivor.values[c.at] || u.values[c.at] == duplicate.values[c.at] {
			continue
		}
		if _, problems := c.Check(c.path, c.encode(nil, u.values[c.at]), schema.Strict); len(problems) > 0 {
			return nil, fault.Newf(fault.Conflict, "The two records do not fit in one. %s", problems[0]).
				WithRemediation("Shorten %s in one of them, and merge again.", c.path)
		}
	}
	if len(dropped) > 0 {
		w.tx.Warnf("These values were dropped, since the two records differ in them: %s. To keep the duplicate's, name the fields in prefer.", strings.Join(dropped, ", "))
	}
	return u, nil
}

// keptMoney returns a field in which a merge keeps an amount, or nil. It refuses
// to keep amounts in two currencies, since a record has one.
func (k *Kind) keptMoney(rank func(*column) (winner, loser *Record)) (first *column, err error) {
	for _, c := range k.fields() {
		holder, _ := rank(c)
		if k.currency == nil || c.item().Format != schema.Money || holder.values[c.at] == nil || c.removed {
			continue
		}
		first = cmp.Or(first, c)
		if other, _ := rank(first); other.text(k.currency) != holder.text(k.currency) {
			return nil, fault.Newf(fault.Conflict, "The merged record would hold %s in %s and %s in %s, but a record has one currency.",
				first.path, other.text(k.currency), c.path, holder.text(k.currency)).
				WithRemediation("Convert or empty one of the two amounts, and merge again.")
		}
	}
	return first, nil
}

// adds reports whether a record has something of its own to say in a column: a
// value, or in a group, any value that the other does not have too.
func (r *Record) adds(c *column, other *Record) bool {
	if c.group == "" {
		return r.values[c.at] != nil
	}
	return slices.ContainsFunc(r.Kind.fields(), func(part *column) bool {
		return part.group == c.group && r.values[part.at] != nil && !strings.EqualFold(r.text(part), other.text(part))
	})
}

// preferred returns the paths that a merge's caller has named, and their groups.
func (k *Kind) preferred(paths []string) (map[string]bool, error) {
	preferred := map[string]bool{}
	for i, path := range paths {
		c := k.column(path)
		if c == nil || !c.writable {
			writable := k.paths(func(c *column) bool { return c.writable })
			return nil, fault.InvalidFields(schema.NotAllowed(fmt.Sprintf("prefer[%d]", i), path, writable, "must name a field of %s", k.Name))
		}
		preferred[path], preferred[c.group] = true, true
	}
	return preferred, nil
}
