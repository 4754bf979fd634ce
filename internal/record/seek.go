package record

import (
	"context"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// This file is how a list finds its page without reading the rest. No query can seek
// the whole of an order that has empty values last, or choices in their own order. So
// a page is read in parts, each of which is one range of one index.

// A keyRange is part of a list: more conditions, and the ORDER BY clause.
type keyRange struct{ where, order condition }

// An index holds a column's values in the order of its sort key, and then of id.
// It is the table's own, or the rows of field_values.
type index struct {
	kind   *Kind
	column *column
	// key and id name its two parts. Filled and empty are the conditions for its
	// entries that have a value, and for the others.
	key, id       string
	filled, empty string
}

// indexOf returns that of a column, or nil if it has none.
func (k *Kind) indexOf(dialect db.Dialect, c *column) *index {
	switch key := c.sortKey(dialect); {
	case c.seekable:
		return &index{k, c, key, "id", key + ` IS NOT NULL`, key + ` IS NULL`}
	case !c.indexed():
		return nil
	}
	x := &index{k, c, `text_value`, "hit", `filled = 1 AND number_value = 0`, `filled = 0 AND number_value = 0 AND text_value = ''`}
	if c.class != text && c.class != list {
		x.key, x.filled = `number_value`, `filled = 1`
	}
	return x
}

func (x *index) isTables() bool { return x.column.defined == nil }

// entries is the FROM and WHERE clauses of the index by itself.
func (x *index) entries() condition {
	if x.isTables() {
		return join(` FROM `+x.kind.sql.table+` WHERE deleted_at IS NULL AND `, x.kind.rows())
	}
	return join(` FROM `, x.table(), ` WHERE 1 = 1`)
}

func (x *index) table() condition {
	return join(`(SELECT record_id AS hit, filled, number_value, text_value FROM field_values
		WHERE workspace_id = :workspace AND index_id = `, bind(x.column.defined.Index), `) AS entries`)
}

// records is the table with each row beside its entry, to be read in the index's order.
func (x *index) records(dialect db.Dialect) condition {
	table := x.kind.sql.table
	if dialect == db.SQLite {
		return join(x.table(), ` CROSS JOIN `+table+` ON id = hit`)
	}
	return join(x.table(), ` CROSS JOIN LATERAL (SELECT * FROM `+table+` WHERE workspace_id = :workspace AND id = hit OFFSET 0) AS `+table)
}

// value returns a field's value as the index has it.
func (x *index) value(v any) any {
	switch e := entryOf(v); {
	case x.isTables() && !x.column.foldsToSort():
		return v
	case x.key == `number_value`:
		return e.number
	default:
		return e.text
	}
}

// holding is the condition for the entries with one of some values.
func (x *index) holding(values ...any) condition {
	keys := make([]any, len(values))
	for i, v := range values {
		keys[i] = x.value(v)
	}
	c := join(x.filled+` AND `+x.key, oneOf(keys))
	if x.key == `number_value` {
		c.sql += ` AND text_value = ''`
	}
	return c
}

// within is the condition for the entries that may meet some bounds.
func (x *index) within(bounds []expression.Bound) condition {
	c := join(x.filled)
	for _, b := range bounds {
		if b.Values != nil {
			c = c.and(x.holding(b.Values...))
		}
		for comparison, limit := range []any{b.Low, b.High} {
			if limit != nil {
				c = c.and(join(x.key+[]string{` >= `, ` <= `}[comparison], bind(x.value(limit))))
			}
		}
	}
	return c
}

// fits reports whether the index can be asked for a bound's values. A column of
// whole numbers takes no fraction, and a list's numbers are indexed as text.
func (x *index) fits(b expression.Bound) bool {
	return !slices.ContainsFunc(append([]any{b.Low, b.High}, b.Values...), func(v any) bool {
		_, isText := v.(string)
		_, isFraction := v.(float64)
		return v != nil && x.column.class == list && (!isText || x.column.item().Format == schema.DateTime) || isFraction && x.isTables()
	})
}

// fewEntries is how many records are sorted sooner than an index in the wanted order finds a page of them.
const fewEntries = 500

// few returns the ids of the entries that meet a condition, or nil if there are many.
func (x *index) few(ctx context.Context, h db.Handle, where condition) (found []string, err error) {
	var n int
	query := join(`SELECT `+x.id, x.entries().and(where), ` LIMIT `+strconv.Itoa(fewEntries))
	if err := h.Row(ctx, `SELECT count(*) FROM (`+query.sql+`) AS found`, query.args...).Scan(&n); err != nil || n == fewEntries {
		return nil, err
	}
	if found, err = db.All(ctx, h, db.Column[string], query.sql, query.args...); len(found) == fewEntries {
		return nil, err
	}
	return found, err
}

// ranges returns those that follow a position, which may be nil, in an order
// that is the index's own, or by id where the plan has fixed the index's value.
func (x *index) ranges(o order, after *position) (all []keyRange) {
	byID := join(` ORDER BY ` + x.id + o.direction())
	run := func(where condition, key any) {
		if after != nil && after.key == key {
			where = where.and(join(x.id+o.beyond(), bind(after.id)))
		}
		all = append(all, keyRange{where, byID})
	}
	switch options := x.column.options(); {
	case o.column == nil:
		run(join(`1 = 1`), nil)
		return all
	case after != nil && after.key == nil:
	case options != nil:
		for i := range len(options) + 1 {
			place := int64(i)
			if o.descending {
				place = int64(len(options) - i)
			}
			if after == nil || after.key == place || (after.key.(int64) < place) != o.descending {
				run(x.option(options, int(place)), place)
			}
		}
	default:
		rest, order := join(x.filled), x.key+o.direction()
		if after != nil {
			run(x.holding(after.key), after.key)
			rest = rest.and(join(x.key+o.beyond(), bind(x.value(after.key))))
		}
		if x.key == `number_value` {
			order += `, text_value` + o.direction()
		}
		all = append(all, keyRange{rest, join(` ORDER BY ` + order + `, ` + x.id + o.direction())})
	}
	if !x.column.needed && x.column.at >= stamps || !x.isTables() {
		run(join(x.empty), nil)
	}
	return all
}

// option is the condition for the records with the choice at a place. Past the last
// are those with a choice that has gone, which only a rewrite under way can have left.
func (x *index) option(options []string, place int) condition {
	if place < len(options) {
		return x.holding(options[place])
	}
	return join(`EXISTS (SELECT 1 FROM rewrites WHERE workspace_id = :workspace) AND `+x.filled+` AND NOT (`, x.holding(db.Args(options)...), `)`)
}
