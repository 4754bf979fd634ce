package record

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Writers share the lock on a workspace's definitions, and whoever changes one
// holds it alone. So every write is checked against the definitions that are
// current when it commits. The function hold_definitions has this name too.
const definitionsLock = "definitions"

const isAtVersion = `SELECT 1 FROM workspaces WHERE id = :workspace AND schema_version = ?`

// lockDefinitions shares that lock, and makes sure that e is still current.
func (e *Engine) lockDefinitions(ctx context.Context, tx *handler.Tx) error {
	if tx.Model != nil {
		if tx.Model.Version() != e.version {
			return handler.StaleCatalog()
		}
		return nil
	}
	tx.Model = e
	query := tx.DB.Dialect().Pick(isAtVersion, `SELECT 1 WHERE hold_definitions(:workspace) = ?`)
	return tx.DB.Require(ctx, handler.StaleCatalog, query, e.version)
}

// LockMany is for a transaction that will change many records, before it touches
// any. Such transactions take turns, so they cannot deadlock.
func LockMany(ctx context.Context, tx *handler.Tx) error { return tx.DB.Lock(ctx, "many records") }

// A Definer changes a workspace's definitions within a transaction.
type Definer struct {
	// Engine has the definitions as the transaction has left them so far.
	*Engine
	tx *handler.Tx
}

// Redefine waits for the workspace's writers, and keeps others out until the
// transaction ends.
func Redefine(ctx context.Context, tx *handler.Tx) (*Definer, error) {
	if err := LockMany(ctx, tx); err != nil {
		return nil, err
	}
	if err := tx.DB.Lock(ctx, definitionsLock); err != nil {
		return nil, err
	}
	d := &Definer{Engine: Within(tx), tx: tx}
	if current, err := tx.DB.Exists(ctx, isAtVersion, d.version); current || err != nil {
		tx.Model = d.Engine
		return d, err
	}
	// Its caller has decided nothing yet, and starting again could lose the race again.
	return d, d.reread(ctx)
}

func (d *Definer) reread(ctx context.Context) (err error) {
	if d.Engine, err = d.store.read(ctx, d.tx.DB.Handle, func() {}); err == nil {
		d.tx.Model = d.Engine
	}
	return err
}

// Save stores a definition that has been checked by itself, and returns the kind.
// It refuses one that the stored records would break, gives them the default of
// a field that has become required, and keeps the indexes that the fields need.
func (d *Definer) Save(ctx context.Context, next Definition) (*Kind, error) {
	var old Definition
	k := d.named(next.Name)
	if k != nil {
		old = k.Definition
	}
	empty, err := d.isEmpty(ctx, k)
	if err != nil {
		return nil, err
	}
	var work []rewrite
	for i := range next.Fields {
		switch f := &next.Fields[i]; {
		case i < len(old.Fields) && old.Fields[i].Index != "" && (!f.wantsIndex() || f.Indexed != old.Fields[i].Indexed):
			work, f.Index, f.Building = append(work, rewrite{Action: dropIndex, From: f.Index}), "", false
			fallthrough
		case f.Index == "":
			if f.wantsIndex() && !f.Removed() {
				f.Index, f.Building = strings.ToLower(rand.Text()[:10]), !empty
			}
			if f.Building {
				work = append(work, rewrite{Action: buildIndex, Kind: next.Name, Field: f.ID, From: f.Index})
			}
		}
	}
	if k, err = d.put(ctx, next); err != nil {
		return nil, err
	}
	for i, c := range k.columns[k.stored:] {
		was := Field{}
		if i < len(old.Fields) && !old.Fields[i].Removed() {
			was = old.Fields[i]
		}
		switch f := c.defined; {
		case empty || c.removed:
		case f.Unique && !was.Unique:
			if err := k.refuseRepeats(ctx, d.tx, c); err != nil {
				return nil, err
			}
			fallthrough
		default:
			if f.Required && !was.Required && f.Default != nil && !f.Unique {
				work = append(work, rewrite{Action: fill, Kind: k.Name, Field: f.ID})
			} else if f.Required && !was.Required {
				err = k.refuseGaps(ctx, d.tx, c)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for _, r := range work {
		if err := d.rewrite(ctx, r); err != nil {
			return nil, err
		}
	}
	return d.named(next.Name), nil
}

// named returns the kind with a name, removed or not, or nil.
func (e *Engine) named(name string) *Kind {
	if i := slices.IndexFunc(e.slots, func(s *slot) bool { return s.name == name }); i >= 0 {
		return e.slots[i].kind()
	}
	return nil
}

// put writes a definition as it is, under a new version.
func (d *Definer) put(ctx context.Context, next Definition) (*Kind, error) {
	err := d.tx.DB.Exec(ctx, `INSERT INTO kinds (workspace_id, name, singular, prefix, removed, definition) VALUES (:workspace, ?, ?, ?, ?, ?)
		ON CONFLICT (workspace_id, name) DO UPDATE SET removed = excluded.removed, definition = excluded.definition`,
		next.Name, next.Singular, next.Prefix, !next.DeletedAt.IsZero(), string(schema.Marshal(next)))
	if err != nil {
		return nil, err
	}
	if err := d.tx.DB.Exec(ctx, `UPDATE workspaces SET schema_version = schema_version + 1 WHERE id = :workspace`); err != nil {
		return nil, err
	}
	d.tx.DB.AfterCommit(func() {
		// If this fails, the next call that meets the change loads it.
		_, _ = d.store.Latest(context.WithoutCancel(ctx), d.tx.DB.Workspace())
	})
	if err := d.reread(ctx); err != nil {
		return nil, err
	}
	return d.named(next.Name), nil
}

// isEmpty reports whether a kind, which may be nil, has no record, live or deleted.
func (d *Definer) isEmpty(ctx context.Context, k *Kind) (empty bool, err error) {
	if k == nil {
		return true, nil
	}
	rows := k.rows()
	err = d.tx.DB.Row(ctx, `SELECT NOT EXISTS (SELECT 1 FROM `+k.sql.table+` WHERE `+rows.sql+`)`, rows.args...).Scan(&empty)
	return empty, err
}

// Move gives every record that has one value of a choice, named by its path, another.
func (d *Definer) Move(ctx context.Context, kind, path, from, to string) error {
	return d.rewrite(ctx, rewrite{Action: move, Kind: kind, Field: d.Kind(kind).column(path).identity(), From: from, To: to})
}

// Holders returns the ids of a few live records that have a value in the field with a path.
func (d *Definer) Holders(ctx context.Context, kind, path, value string) ([]string, error) {
	k := d.Kind(kind)
	return k.liveHaving(ctx, d.tx.DB.Handle, k.column(path), value, "", inTheWay)
}

// inTheWay is how many records an error names.
const inTheWay = 10

// liveHaving returns the first ids of the live records among [Kind.having].
func (k *Kind) liveHaving(ctx context.Context, h db.Handle, c *column, value any, direction string, limit int) ([]string, error) {
	from, id := k.having(h.Dialect(), c, value)
	if id != "id" {
		from.sql = ` FROM ` + k.sql.table + ` WHERE workspace_id = :workspace AND id IN (SELECT ` + id + from.sql + `)`
	}
	return db.All(ctx, h, db.Column[string], `SELECT id`+from.sql+` AND deleted_at IS NULL ORDER BY id`+direction+limitClause, append(from.args, limit)...)
}

// refuseGaps returns a conflict if a live record lacks a field.
func (k *Kind) refuseGaps(ctx context.Context, tx *handler.Tx, c *column) error {
	ids, err := k.liveHaving(ctx, tx.DB.Handle, c, nil, "", inTheWay)
	if err != nil || len(ids) == 0 {
		return err
	}
	return fault.Exists(ids[0], "%s cannot be required, for these %s have none: %s.", c.path, k.Name, listed(ids)).
		WithRemediation("Give the field a default, which they then take; or leave it optional, fill it where the filter %s:empty finds it missing, and then make it required.", c.path)
}

// refuseRepeats returns a conflict if live records agree in a field.
func (k *Kind) refuseRepeats(ctx context.Context, tx *handler.Tx, c *column) error {
	if err := tx.Permit(k.Op("get")); err != nil { // the answer tells of their values
		return err
	}
	value, rows := c.sql(tx.DB.Dialect(), ""), k.rows()
	if c.class == text {
		value = `lower(` + value + `)`
	}
	pairs, err := db.All(ctx, tx.DB.Handle, func(row db.Scanner) (string, error) {
		var first, last string
		err := row.Scan(&first, &last)
		return first + " and " + last, err
	}, `SELECT min(id), max(id) FROM `+k.sql.table+` WHERE `+rows.sql+` AND deleted_at IS NULL AND `+value+` IS NOT NULL
		GROUP BY `+value+` HAVING count(*) > 1 ORDER BY 1 LIMIT ?`, append(rows.args, inTheWay)...)
	if err != nil || len(pairs) == 0 {
		return err
	}
	first, _, _ := strings.Cut(pairs[0], " ")
	return fault.Exists(first, "%s cannot be unique, for these %s share a value: %s.", c.path, k.Name, listed(pairs)).
		WithRemediation("Change or delete one of each pair, and try again; sorting by %s puts them side by side.", c.path)
}

func listed(items []string) string {
	if len(items) == inTheWay {
		items = append(items, "and perhaps more")
	}
	return strings.Join(items, ", ")
}
