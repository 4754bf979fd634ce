package record

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// sortedLength is how many characters of a text decide its place, which keeps
// cursors short.
const sortedLength = 80

// An order is a total order of records: by a key, with empty keys last in both
// directions, and then by id.
type order struct {
	// name is the sort as callers write it.
	name string
	// key is an expression of the given class. It is empty if ids alone decide.
	key        string
	class      class
	descending bool
}

func (o operands) order(sort string) (order, *fault.FieldError) {
	by := order{name: cmp.Or(sort, "-id")}
	name, descending := strings.CutPrefix(by.name, "-")
	if by.descending = descending; name == "id" {
		return by, nil
	}
	field, problem := o.find("sort", name)
	switch {
	case problem != nil:
		return by, problem
	case field.class == list:
		return by, new(fault.Field("sort", "cannot have the field '%s', which is a list", name))
	case field.Enum != nil && o.kind.column(name) != nil:
		by.key, by.class = `CASE `+field.sql, integer
		for rank, value := range field.Enum { // ours, so safe to write into SQL
			by.key += fmt.Sprintf(` WHEN '%s' THEN %d`, value, rank)
		}
		by.key = `CAST(` + by.key + ` END AS BIGINT)`
	case field.class == text:
		by.key, by.class = `lower(substr(`+field.sql+`, 1, `+strconv.Itoa(sortedLength)+`))`, text
	case field.class == number:
		by.key, by.class = field.sql, number
	default:
		by.key, by.class = field.sql, integer
	}
	return by, nil
}

func (o order) sql() string {
	direction := ""
	if o.descending {
		direction = " DESC"
	}
	if o.key == "" {
		return ` ORDER BY id` + direction
	}
	return ` ORDER BY ` + o.key + direction + ` NULLS LAST, id` + direction
}

// A position is the place of a record in an order.
type position struct {
	key any
	id  string
}

// after is the condition that a record comes after a position.
func (o order) after(p position) condition {
	beyond := ` > ?`
	if o.descending {
		beyond = ` < ?`
	}
	switch {
	case o.key == "":
		return condition{`id` + beyond, []any{p.id}}
	case p.key == nil:
		return condition{o.key + ` IS NULL AND id` + beyond, []any{p.id}}
	default:
		return condition{`(` + o.key + beyond + ` OR ` + o.key + ` = ? AND id` + beyond + ` OR ` + o.key + ` IS NULL)`, []any{p.key, p.key, p.id}}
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
