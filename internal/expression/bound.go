package expression

import (
	"fmt"
	"slices"
)

// A Bound is something that is true of one field in every row that meets a
// condition. An index can find those rows, among which the condition still decides.
type Bound struct {
	Field *Field
	// Values, if not nil, are the only ones that the field, or one of its items, can
	// have. Otherwise it lies between Low and High, of which one may be nil. They are
	// as SQL has them, and a text may be in another letter case.
	Values    []any
	Low, High any
}

// Bounds returns those of a condition on fields of its own row.
func (x *Expression) Bounds() []Bound { return bounds(x.root) }

// lastRune sorts after every character.
const lastRune = "\U0010ffff"

func bounds(n *node) (found []Bound) {
	switch n.op {
	case opAnd:
		for _, term := range n.args {
			found = append(found, bounds(term)...)
		}
		return found
	case opAny:
		if b, of := bound(n.args[1]); of != nil && of.op == opItem && b.Values != nil && isColumn(n.args[0]) {
			return []Bound{{Field: n.args[0].yields, Values: b.Values}}
		}
	default:
		if b, of := bound(n); of != nil && isColumn(of) {
			return []Bound{b}
		}
	}
	return nil
}

// bound reads a comparison with constants, and returns what is compared, or nil.
func bound(n *node) (b Bound, of *node) {
	if len(n.args) < 2 || slices.ContainsFunc(n.args[1:], func(arg *node) bool { return !arg.isConstant() || isEmpty(arg.value) }) {
		return b, nil
	}
	if of = n.args[0]; of.op == opFold {
		of = of.args[0]
	}
	b.Field = of.yields
	switch first, _ := stored(n.args[1].value); n.op {
	case opEqual, opIn:
		for _, arg := range n.args[1:] {
			value, _ := stored(arg.value)
			b.Values = append(b.Values, value)
		}
	case opLess, opLessOrEqual:
		b.High = first
	case opGreater, opGreaterOrEqual:
		b.Low = first
	case opStartsWith:
		b.Low, b.High = first, fmt.Sprint(first, lastRune)
	default:
		return b, nil
	}
	return b, of
}

// isColumn reports whether a node is a field that is reached without a relation.
func isColumn(n *node) bool { return n.op == opMember && n.depth == 0 && n.yields.Column != nil }
