package record

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// stepSize is how many records one transaction of a rewrite changes.
const stepSize = 200

// A rewrite is the work that one change causes in any number of records. Its first
// step is part of that change. If more is left, it is stored with the change, and
// the request takes the other steps before it answers, each in a short transaction
// so that no writer waits long. After a crash, [Store.FinishRewrites] takes them.
//
// A workspace's rewrites are done in the order of their making.
type rewrite struct {
	Action action `json:"action"`
	// Kind is a kind's name, and Field is a [column.identity].
	Kind  string `json:"kind,omitempty"`
	Field string `json:"field,omitempty"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	// After is the id of the last record that was dealt with.
	After string `json:"after,omitempty"`
}

type action string

const (
	// repoint makes the references to the record From name the record To.
	repoint action = "repoint"
	// purgeRecord empties the references to the record From, and then erases it.
	purgeRecord action = "purge"
	// move replaces the choice From by To, and fill an empty field by its default.
	move action = "move"
	fill action = "fill"
	// buildIndex and dropIndex fill and empty the index From.
	buildIndex action = "build_index"
	dropIndex  action = "drop_index"
	// refreshSearch indexes a kind's texts anew, after a release has changed their terms.
	refreshSearch action = "refresh_search"
)

// identity names a column in a way that no renaming changes.
func (c *column) identity() string {
	if c.defined != nil {
		return c.defined.ID
	}
	return c.Name
}

// origin is the request that a stored rewrite's changes belong to.
type origin struct {
	Request    string       `json:"request"`
	Operation  string       `json:"operation"`
	Interface  op.Interface `json:"interface"`
	Account    string       `json:"account"`
	Credential string       `json:"credential"`
	Workspace  op.Workspace `json:"workspace"`
}

// ofMigration is true of a rewrite that an upgrade has left. No other has to wait for it.
const ofMigration = `(origin = '{}')`

// rewriter returns what takes the steps of rewrites in a transaction that holds [LockMany].
func (e *Engine) rewriter(tx *handler.Tx) *Definer { return &Definer{Engine: e, tx: tx} }

// rewrite begins a rewrite, and sees to it that it is finished.
func (d *Definer) rewrite(ctx context.Context, r rewrite) error {
	tx := d.tx
	var behind bool
	if err := tx.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM rewrites WHERE workspace_id = :workspace AND NOT `+ofMigration+`)`).Scan(&behind); err != nil {
		return err
	}
	if !behind {
		if done, err := d.step(ctx, &r); done || err != nil {
			return err
		}
	}
	if err := d.permitRest(ctx, r); err != nil {
		return err
	}
	by := origin{tx.ID, tx.Operation.ID, tx.Origin.Interface, tx.Caller.AccountID, tx.Caller.CredentialID, tx.Caller.Workspace}
	tx.DB.AfterCommit(func() {
		if d.store.finish(ctx, tx.DB.Workspace(), tx.Request) != nil {
			tx.Warnf("Some of the records that this affects are still being changed, in the background.")
		}
	})
	return tx.DB.Exec(ctx, `INSERT INTO rewrites (workspace_id, id, place, work, origin)
		VALUES (:workspace, ?, (SELECT coalesce(max(place), 0) + 1 FROM rewrites WHERE workspace_id = :workspace), ?, ?)`,
		ids.New("rw"), db.JSON(&r), db.JSON(&by))
}

// permitRest checks the caller's right to the changes that are left, and counts them.
func (d *Definer) permitRest(ctx context.Context, r rewrite) error {
	for _, l := range d.targets(r) {
		n, err := l.kind.countHaving(ctx, d.tx.DB.Handle, l.column, r.value(), l.after)
		if err != nil {
			return err
		} else if n == 0 {
			continue
		}
		verb, event := "update", "updated"
		if r.Action == purgeRecord && l.cascades() {
			verb, event = "delete", "purged"
		}
		if err := d.tx.Permit(l.kind.Right(verb)); err != nil {
			return err
		}
		d.deferred(l.kind.Noun+"."+event, n)
	}
	return nil
}

func (d *Definer) deferred(event string, n int) {
	if d.tx.Deferred == nil {
		d.tx.Deferred = map[string]int{}
	}
	d.tx.Deferred[event] += n
}

// value is what the records that a rewrite changes have in common.
func (r rewrite) value() any {
	if r.Action == fill {
		return nil
	}
	return r.From
}

// targets returns the fields in which a rewrite has yet to change records.
func (d *Definer) targets(r rewrite) (links []link) {
	switch r.Action {
	case repoint, purgeRecord:
		links = d.links(d.KindOf(r.From))
	case move, fill:
		links = d.field(r)
	case buildIndex, dropIndex, refreshSearch:
	}
	if at := slices.IndexFunc(links, func(l link) bool { return l.kind.Name == r.Kind && l.column.identity() == r.Field }); at >= 0 {
		links = links[at:]
		links[0].after = r.After
	}
	return links
}

// field returns the field that a rewrite names, unless its kind has been removed.
func (d *Definer) field(r rewrite) []link {
	if k := d.Kind(r.Kind); k != nil {
		return []link{{kind: k, column: k.columns[slices.IndexFunc(k.columns, func(c *column) bool { return c.identity() == r.Field })]}}
	}
	return nil
}

// step does some of a rewrite, notes in it how far that came, and reports whether it is done.
func (d *Definer) step(ctx context.Context, r *rewrite) (done bool, err error) {
	if err := d.lockDefinitions(ctx, d.tx); err != nil {
		return false, err
	}
	switch r.Action {
	case buildIndex:
		return d.buildIndex(ctx, r)
	case dropIndex:
		return d.dropIndex(ctx, r.From)
	case refreshSearch:
		return d.refreshSearch(ctx, r)
	case purgeRecord:
		return d.purgeSome(ctx, r)
	case repoint, move, fill:
	}
	return d.visit(ctx, r, stepSize, func(w *Writer, c *column, locked *Record) error {
		after := locked.clone()
		if r.Action != fill {
			after.replace(c, r.From, r.To)
		} else if err := w.set(after, c, c.Default); err != nil {
			return err
		}
		if r.Action != repoint { // the rules may have more to say; what else is wrong with the record, this does not make worse
			if _, err := w.check(ctx, locked, after, true); err != nil {
				return err
			}
		}
		return w.saveOrWarn(ctx, locked, after)
	})
}

// visit holds the next records that a rewrite is to change, calls fn for each, and
// reports whether those were the last.
func (d *Definer) visit(ctx context.Context, r *rewrite, limit int, fn func(*Writer, *column, *Record) error) (done bool, err error) {
	for _, l := range d.targets(*r) {
		found, err := l.kind.idsHaving(ctx, d.tx.DB.Handle, l.column, r.value(), l.after, limit)
		if err != nil {
			return false, err
		}
		records, err := l.kind.several(ctx, d.tx.DB.Handle, found, d.tx.DB.ForUpdate())
		if err != nil {
			return false, err
		}
		w := l.kind.writer(d.tx)
		for _, locked := range records {
			if r.Action == fill && locked.values[l.column.at] == nil || slices.Contains(locked.texts(l.column), r.From) {
				if err := fn(w, l.column, locked); err != nil {
					return false, err
				}
			}
		}
		if limit -= len(found); limit == 0 {
			r.Kind, r.Field, r.After = l.kind.Name, l.column.identity(), found[len(found)-1]
			return false, nil
		}
	}
	return true, nil
}

// saveOrWarn stores a change that another has caused, unless the record refuses it.
func (w *Writer) saveOrWarn(ctx context.Context, before, after *Record) error {
	_, err := w.save(ctx, before, after)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == fault.Conflict {
		w.tx.Warnf("%s was left as it is. %s", before.ID(), refusal.Message)
		return nil
	}
	return err
}

// FinishRewrites takes the steps that crashes and cancelled requests have left.
func (s *Store) FinishRewrites(ctx context.Context) error {
	// A young one is still its request's to finish.
	workspaces, err := db.All(ctx, s.DB.Global(), db.Column[string], `SELECT DISTINCT workspace_id FROM rewrites WHERE id < ? OR `+ofMigration,
		ids.Floor("rw", time.Now().Add(-time.Second)))
	for _, workspace := range workspaces {
		err = errors.Join(err, s.finish(ctx, workspace, new(handler.Request)))
	}
	return err
}

// finish takes the steps of a workspace's rewrites until none is left that the given
// request, if it is one, must wait for. Its own add to its warnings.
func (s *Store) finish(ctx context.Context, workspace string, asker *handler.Request) error {
	for {
		var id string
		var by origin
		err := s.DB.Read(workspace).Row(ctx, `SELECT id, origin FROM rewrites WHERE workspace_id = :workspace ORDER BY `+ofMigration+`, place LIMIT 1`).
			Scan(&id, db.JSON(&by))
		if errors.Is(err, db.ErrNoRows) || err == nil && by.Request == "" && asker.ID != "" {
			return nil
		} else if err != nil {
			return err
		}
		catalog, err := s.Latest(ctx, workspace)
		if err != nil {
			return err
		}
		by.Workspace.ID = workspace
		request := by.request(catalog)
		request.DB = s.DB.Read(workspace)
		err = s.Write(ctx, request, func(tx *handler.Tx) error { return nextStep(ctx, tx, id) })
		if err != nil && !errors.Is(err, handler.ErrStaleCatalog) {
			return err
		}
		for _, warning := range request.Warnings {
			if request.ID == asker.ID {
				asker.Warnf("%s", warning)
			}
		}
	}
}

// request returns the request in whose name a step is taken. Its caller's rights
// were checked for the whole rewrite, which must now be finished whatever they are.
func (o origin) request(catalog *op.Catalog) *handler.Request {
	o.Workspace.Modules = op.Modules()
	return &handler.Request{
		ID: o.Request, Origin: op.Origin{Interface: o.Interface}, Now: db.Now(), Catalog: catalog,
		Judged: true, Operation: &op.Operation{Spec: op.Spec{ID: o.Operation}, Kind: op.KindMutation},
		Caller: &op.Caller{AccountID: o.Account, CredentialID: o.Credential, Role: op.Owner, Scopes: op.Scopes(), Workspace: o.Workspace},
	}
}

// nextStep takes a step of a stored rewrite, unless another process has finished it.
func nextStep(ctx context.Context, tx *handler.Tx, id string) error {
	const row = ` WHERE workspace_id = :workspace AND id = ?`
	tx.Continues = true
	if err := LockMany(ctx, tx); err != nil {
		return err
	}
	var r rewrite
	if err := tx.DB.Row(ctx, `SELECT work FROM rewrites`+row, id).Scan(db.JSON(&r)); errors.Is(err, db.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	done, err := Of(tx.Request).rewriter(tx).step(ctx, &r)
	switch {
	case err != nil:
		return err
	case done:
		return tx.DB.Exec(ctx, `DELETE FROM rewrites`+row, id)
	}
	return tx.DB.Exec(ctx, `UPDATE rewrites SET work = ?`+row, db.JSON(&r), id)
}
