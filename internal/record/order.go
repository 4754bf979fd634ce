package record

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// sortedLength is how many characters of a text decide its place, which keeps
// cursors and indexes small.
const sortedLength = 80

// An order is a total order of records: by a key, with empty keys last in both
// directions, and then by id.
type order struct {
	// name is the sort as callers write it.
	name string
	// column is nil if ids alone decide. Otherwise key is an expression of the given class.
	column     *column
	key        condition
	class      class
	descending bool
}

func (k *Kind) order(dialect db.Dialect, sort string) (order, *fault.FieldError) {
	by := order{name: cmp.Or(sort, "-id")}
	name, descending := strings.CutPrefix(by.name, "-")
	if by.descending = descending; name == "id" {
		return by, nil
	}
	c, problem := k.find("sort", name)
	if problem != nil {
		return by, problem
	}
	switch by.column, by.key, by.class = c, join(c.sortKey(dialect)), c.class; {
	case c.class == list:
		return by, new(fault.Field("sort", "cannot have the field '%s', which is a list", name))
	case c.options() != nil:
		by.key, by.class = rank(by.key, c.options()), integer
	case c.class == boolean || c.class == instant:
		by.class = integer
	}
	return by, nil
}

// sortKey returns what orders a column's values, and what its index holds.
func (c *column) sortKey(dialect db.Dialect) string {
	if c.foldsToSort() {
		return `lower(substr(` + c.sql(dialect, "") + `, 1, ` + strconv.Itoa(sortedLength) + `))`
	}
	return c.sql(dialect, "")
}

func (c *column) foldsToSort() bool {
	return c.class == text && c.ref == "" && c.Format != schema.Date && c.options() == nil
}

// direction is the suffix of ORDER BY, and beyond the comparison that goes on in it.
func (o order) direction() string {
	if o.descending {
		return ` DESC`
	}
	return ""
}

func (o order) beyond() string {
	if o.descending {
		return ` < `
	}
	return ` > `
}

func (o order) sql() condition {
	if o.column == nil {
		return join(` ORDER BY id` + o.direction())
	}
	return join(` ORDER BY `, o.key, o.direction()+` NULLS LAST, id`+o.direction())
}

// A position is the place of a record in an order.
type position struct {
	key any
	id  string
}

// after is the condition that a record comes after a position.
func (o order) after(p position) condition {
	later := join(`id`+o.beyond(), bind(p.id))
	switch {
	case o.column == nil:
		return later
	case p.key == nil:
		return join(o.key, ` IS NULL`).and(later)
	default:
		return join(`(`, o.key, o.beyond(), bind(p.key), ` OR `, o.key, ` = `, bind(p.key), ` AND `, later, ` OR `, o.key, ` IS NULL)`)
	}
}

func (o order) cursor(k *Kind, p position) string {
	c := op.Cursor{List: k.Prefix + ":" + o.name, ID: p.id}
	if p.key != nil {
		c.Key = schema.Marshal(p.key)
	}
	return c.String()
}

func (o order) position(k *Kind, cursor string) (position, error) {
	c, err := op.ParseCursor(cursor, k.Prefix+":"+o.name)
	if err != nil {
		return position{}, err
	}
	key, err := o.class.decode(c.Key)
	if err != nil {
		return position{}, op.DamagedCursor()
	}
	return position{key, c.ID}, nil
}
