package expression

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// SQL returns an expression from [Env.Where] as a condition that can be joined to
// others with AND, on the row with a name. Every value is in the arguments.
func (x *Expression) SQL(dialect db.Dialect, row string) (string, []any) {
	w := &writer{dialect: dialect, zone: x.zone, root: row, items: map[int]string{}}
	return w.condition(x.root), w.args
}

// ValueSQL is [Expression.SQL] for the value of an expression from [Env.Operand].
func (x *Expression) ValueSQL(dialect db.Dialect, row string) (string, []any) {
	w := &writer{dialect: dialect, zone: x.zone, root: row, items: map[int]string{}}
	return w.value(x.root), w.args
}

// A writer makes SQL. Its methods add arguments as they are called, so they must
// be called in the order of the text.
//
// A condition may come out NULL where memory says false. That is the same to
// WHERE, AND and OR, and "not" is written so that it is the same to that too.
type writer struct {
	dialect db.Dialect
	zone    *time.Location
	root    string
	// items holds the alias of each any or count, by its number.
	items   map[int]string
	aliases int
	args    []any
}

func (w *writer) alias() string {
	w.aliases++
	return "r" + strconv.Itoa(w.aliases)
}

func (w *writer) condition(n *node) string {
	switch n.op {
	case opConstant:
		if n.value == true {
			return `1 = 1`
		}
		return `1 = 0`
	case opNot:
		if inner := n.args[0]; inner.op == opEmpty && !inner.args[0].yields.Many && inner.args[0].yields.Type != Object {
			return w.value(inner.args[0]) + ` IS NOT NULL`
		} else if inner.op == opAny && inner.args[0].depth <= 1 && inner.args[0].yields.Join != nil {
			return `NOT ` + w.condition(inner) // a plain EXISTS, of which PostgreSQL makes an anti-join
		}
		return `(` + w.condition(n.args[0]) + `) IS NOT TRUE`
	case opAnd, opOr:
		return w.connect(` `+strings.ToUpper(string(n.op))+` `, n.args)
	case opEmpty:
		if x := n.args[0]; x.op == opMember && (x.yields.Many || x.yields.Join != nil) {
			return `(` + w.over(`EXISTS (SELECT 1`, x, -1, nil) + `) IS NOT TRUE`
		} else if x.yields.Type == Object {
			return `1 = 0` // the element of a relation
		}
		return w.value(n.args[0]) + ` IS NULL`
	case opEqual:
		if !n.args[1].isConstant() {
			return w.value(n.args[0]) + ` IS NOT DISTINCT FROM ` + w.value(n.args[1])
		}
		return w.value(n.args[0]) + ` = ` + w.value(n.args[1])
	case opIn:
		return w.in(n.args[0], n.args[1:])
	case opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		return w.value(n.args[0]) + ` ` + string(n.op) + ` ` + w.value(n.args[1])
	case opContains:
		return w.dialect.Pick(`instr(`, `strpos(`) + w.value(n.args[0]) + `, ` + w.value(n.args[1]) + `) > 0`
	case opStartsWith:
		return `substr(` + w.value(n.args[0]) + `, 1, length(` + w.value(n.args[1]) + `)) = ` + w.value(n.args[1])
	case opEndsWith:
		return w.dialect.Pick(`substr(`, `right(`) + w.value(n.args[0]) + w.dialect.Pick(`, -`, `, `) + `length(` + w.value(n.args[1]) + `)) = ` + w.value(n.args[1])
	case opAny:
		return w.over(`EXISTS (SELECT 1`, n.args[0], n.list, n.args[1])
	default:
		return w.value(n) + ` = 1`
	}
}

// connect joins conditions in halves, since SQLite bounds the depth of its tree.
func (w *writer) connect(connective string, terms []*node) string {
	if len(terms) == 1 {
		return w.condition(terms[0])
	}
	return `(` + w.connect(connective, terms[:len(terms)/2]) + connective + w.connect(connective, terms[len(terms)/2:]) + `)`
}

func (w *writer) in(x *node, values []*node) string {
	if len(values) == 0 {
		return `1 = 0`
	}
	left, list := w.value(x), make([]string, len(values))
	for i, v := range values {
		list[i] = w.value(v)
	}
	return left + ` IN (` + strings.Join(list, ", ") + `)`
}

func (w *writer) value(n *node) string {
	switch n.op {
	case opConstant:
		return w.bind(n.value)
	case opItem:
		return w.element(w.items[n.list]+`.value`, n.yields.Type)
	case opMember:
		return w.within(n.args[0], n.yields.Column)
	case opLower:
		return w.within(n.args[0].args[0], n.yields.Lowered)
	case opFold:
		return `lower(` + w.value(n.args[0]) + `)`
	case opDay:
		day, args := w.dialect.Day(w.value(n.args[0]), w.zone)
		w.args = append(w.args, args...)
		return day
	case opCount:
		return `COALESCE(` + w.over(`(SELECT count(*)`, n.args[0], n.list, n.args[1]) + `, 0)`
	default:
		return `CASE WHEN ` + w.condition(n) + ` THEN 1 ELSE 0 END`
	}
}

func (w *writer) bind(value any) string {
	value, sqlType := stored(value)
	w.args = append(w.args, value)
	return `CAST(? AS ` + sqlType + `)`
}

// stored returns a constant as SQL has it, and its type there.
func stored(value any) (any, string) {
	switch v := value.(type) {
	case bool:
		if v {
			return int64(1), `BIGINT`
		}
		return int64(0), `BIGINT`
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= schema.MaxInteger {
			return int64(v), `BIGINT`
		}
		return v, `DOUBLE PRECISION`
	case time.Time:
		return v.UnixMilli(), `BIGINT`
	case day:
		return string(v), `TEXT`
	}
	if isEmpty(value) {
		return nil, `TEXT`
	}
	return value, `TEXT`
}

// element gives an element of a JSON array the type that a column would have.
func (w *writer) element(value string, t Type) string {
	switch t {
	case Number:
		return `CAST(` + value + ` AS DOUBLE PRECISION)`
	case Boolean:
		return w.dialect.Pick(value, value+`::boolean::int`)
	case Time:
		return w.dialect.Pick(`CAST(round(unixepoch(`+value+`, 'subsec') * 1000) AS BIGINT)`, `(extract(epoch FROM `+value+`::timestamptz) * 1000)::bigint`)
	default:
		return w.dialect.Pick(value, `(`+value+` COLLATE "C")`)
	}
}

// within returns what body makes of the row of an object, or NULL if there is none.
func (w *writer) within(object *node, body func(row string) string) string {
	switch {
	case object.op == opRoot:
		return body(w.root)
	case object.op == opItem:
		return body(w.items[object.list])
	case object.yields.Join == nil:
		return w.within(object.args[0], body)
	}
	return w.within(object.args[0], func(row string) string {
		alias := w.alias()
		return `(SELECT ` + body(alias) + ` FROM ` + object.yields.Join(row, alias) + `)`
	})
}

// over completes a subquery of the elements of a list that meet a condition.
func (w *writer) over(selection string, list *node, number int, test *node) string {
	return w.within(list.args[0], func(row string) string {
		alias := w.alias()
		w.items[number] = alias
		var from string
		if list.yields.Join != nil {
			from = list.yields.Join(row, alias)
		} else {
			from = Elements(w.dialect, list.yields.Column(row), alias) + ` WHERE 1 = 1`
		}
		if test != nil {
			from += ` AND ` + w.condition(test)
		}
		return selection + ` FROM ` + from + `)`
	})
}

// Elements returns a table of the elements of a JSON array, in the column "value".
func Elements(dialect db.Dialect, array, alias string) string {
	if dialect == db.SQLite {
		return `json_each(` + array + `) ` + alias
	}
	return `jsonb_array_elements_text((` + array + `)::jsonb) ` + alias + `(value)`
}
