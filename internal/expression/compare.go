package expression

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/schema"
)

// compare checks == and the operators of order. A constant ends up on the right.
func (c *checker) compare(at span, op operator, left, right *node) *node {
	if left.isConstant() && (!right.isConstant() || isEmpty(left.value) || left.yields.Type == Text) {
		if left, right = right, left; op != opEqual {
			op = mirrored[op]
		}
	}
	if right.isConstant() && isEmpty(right.value) {
		if op != opEqual {
			return c.fail(at, "nothing is less or more than an empty value; write == nil or != nil")
		}
		return c.empty(at, left)
	}
	if left.yields.Many && right.yields.Many && op == opEqual {
		return c.inMemory(c.build(at, op, aBoolean, left, right), "== on two lists")
	}
	right = c.alike(at, left, right)
	switch l, r := left.yields, right.yields; {
	case invalid(left, right):
	case l.Type == Time && r.Type == Date && right.isConstant():
		return c.withinDay(at, op, left, right.value.(day))
	case l.Type == Time && r.Type == Date || l.Type == Date && r.Type == Time:
		left, right = c.day(left), c.day(right)
	case op == opEqual:
		left, right = c.sameCase(left, right)
	case l.Type == Boolean || r.Type == Boolean:
		return c.fail(at, "true and false have no order")
	case l.Choices != nil || r.Choices != nil:
		return c.ranked(at, op, left, right)
	case l.Type == Text && r.Type == Text:
		left, right = c.fold(left), c.fold(right)
	}
	return c.build(at, op, aBoolean, left, right)
}

// alike returns right as something that left can be compared with.
func (c *checker) alike(at span, left, right *node) *node {
	for _, n := range []*node{left, right} {
		switch name := n.yields.Name; {
		case n.yields.Many:
			return c.fail(at, `%s is a list; ask what is in it, as in "vip" in tags, or for its count()`, n.name())
		case n.yields.Type == Object:
			return c.fail(n.at, "%s is a record; compare one of its fields, such as %s.id", n.name(), name)
		}
	}
	right = c.convert(right, left.yields)
	l, r := left.yields.Type, right.yields.Type
	if l == r || l == Any || r == Any || l == Time && r == Date || l == Date && r == Time {
		return right
	}
	m := &Mistake{at: right.at, Message: fmt.Sprintf("%s is %s, and cannot be compared with %s", left.name(), left.yields.noun(), right.yields.noun())}
	switch v := right.value.(type) {
	case string:
		if _, err := strconv.ParseFloat(v, 64); l == Number && err == nil || l == Boolean {
			m.mend = strings.ToLower(v)
		}
	case float64:
		if written := string(encode(v)); l == Text && len(written) == right.at.to-right.at.from { // 02134 is not "2134"
			m.mend = strconv.Quote(written)
		}
	}
	return c.report(m)
}

// convert reads a constant text as a value of a field: a date, a choice or an id.
func (c *checker) convert(n *node, as *Field) *node {
	text, ok := n.value.(string)
	switch {
	case !ok:
		return n
	case as.Type == Date || as.Type == Time:
		if moment, ok := parseMoment(text); ok {
			return constant(n.at, moment)
		}
		return c.fail(n.at, `'%.64s' is neither a date, such as "2025-05-01", nor a time with its zone, such as "2025-05-01T09:30:00Z"`, text)
	case as.Choices != nil:
		choice, problem := schema.Choose("", text, as.Choices)
		if problem == nil {
			return constant(n.at, choice)
		}
		m := &Mistake{at: n.at, Message: fmt.Sprintf("'%s' is never '%.64s'", as.Name, text), Allowed: as.Choices}
		if problem.Suggestion != "" {
			m.mend = strconv.Quote(problem.Suggestion)
		}
		return c.report(m)
	case as.Resolve != nil:
		stored, err := as.Resolve(text)
		if m, ok := errors.AsType[*Mistake](err); ok {
			return c.report(&Mistake{at: n.at, Message: m.Message, Allowed: m.Allowed, Candidates: m.Candidates})
		} else if err != nil {
			return c.abort(n.at, err)
		}
		return constant(n.at, stored)
	}
	return n
}

func (c *checker) fold(n *node) *node {
	if !n.yields.may(Text) {
		return n
	}
	return c.build(n.at, opFold, n.yields, n)
}

// sameCase returns two sides of == as they are compared.
func (c *checker) sameCase(left, right *node) (_, _ *node) {
	if text, ok := right.value.(string); ok && left.yields.Lowered != nil && left.op == opMember {
		return c.build(left.at, opLower, left.yields, left), constant(right.at, strings.ToLower(text))
	}
	if (left.yields.AnyCase || right.yields.AnyCase) && left.yields.may(Text) && right.yields.may(Text) {
		return c.fold(left), c.fold(right)
	}
	return left, right
}

func (c *checker) empty(at span, n *node) *node {
	if n.yields.Type == Object && n.yields.Join == nil {
		return c.inMemory(c.build(at, opEmpty, aBoolean, n), n.name()+" as a whole")
	}
	return c.build(at, opEmpty, aBoolean, n)
}

// withinDay compares a time with the bounds of a day, which an index can seek.
func (c *checker) withinDay(at span, op operator, t *node, d day) *node {
	start, end := d.bounds(c.zone())
	switch op {
	case opLess, opGreaterOrEqual:
		return c.build(at, op, aBoolean, t, constant(at, start))
	case opLessOrEqual:
		return c.build(at, opLess, aBoolean, t, constant(at, end))
	case opGreater:
		return c.build(at, opGreaterOrEqual, aBoolean, t, constant(at, end))
	default:
		return c.build(at, opAnd, aBoolean, c.withinDay(at, opGreaterOrEqual, t, d), c.withinDay(at, opLessOrEqual, t, d))
	}
}

// ranked compares a choice by its place among the choices.
func (c *checker) ranked(at span, op operator, field, choice *node) *node {
	text, ok := choice.value.(string)
	if !ok {
		return c.fail(at, "a choice can be ordered only against one of its values")
	}
	args, place := []*node{field}, slices.Index(field.yields.Choices, text)
	for i, other := range field.yields.Choices {
		if ordered(op, i-place) {
			args = append(args, constant(at, other))
		}
	}
	return c.build(at, opIn, aBoolean, args...)
}

// among checks x in [a, b]. Plain constants make one IN.
func (c *checker) among(at span, x *node, values []*node) *node {
	var in, others []*node
	for _, value := range values {
		switch test := c.compare(at, opEqual, x, value); {
		case x.isConstant() || test.op != opEqual || !test.args[1].isConstant() || x.yields.Type == Any:
			others = append(others, test)
		case in == nil:
			in = test.args
		default:
			in = append(in, test.args[1])
		}
	}
	if in != nil {
		others = append(others, c.build(at, opIn, aBoolean, in...))
	}
	if len(others) == 1 {
		return others[0]
	}
	return c.build(at, opOr, aBoolean, others...)
}

// has checks x in list, where the list is not written out.
func (c *checker) has(at span, list, x *node) *node {
	if !list.yields.Many && list.yields.Type == Text {
		return c.fail(at, `%s is text, not a list; write a in ["x", "y"] for one of several, or a contains "x" for a part`, list.name())
	}
	return c.over(at, opAny, list, func(item *node) *node { return c.compare(at, opEqual, item, x) })
}

// match checks contains, startsWith and endsWith.
func (c *checker) match(at span, op operator, whole, part *node) *node {
	if whole.yields.Many && op == opContains {
		return c.has(at, whole, part)
	}
	for _, n := range []*node{whole, part} {
		if !n.yields.may(Text) {
			return c.fail(n.at, "'%s' takes text, and %s is %s", op, n.name(), n.yields.noun())
		}
	}
	if part.isConstant() && isEmpty(part.value) {
		return c.fail(part.at, "'%s' needs some text; != nil finds what is not empty", op)
	}
	return c.build(at, op, aBoolean, c.fold(whole), c.fold(part))
}
