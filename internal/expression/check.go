package expression

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/bureauhq/bureau/internal/schema"
)

// A checker turns the library's syntax tree into ours. It goes on after a
// mistake, so that all are reported at once.
type checker struct {
	Env
	use
	// items holds the element of each any or count that the checker is within.
	items []*element
	// nesting is how deep in the tree it is. The others count what it has met.
	nesting, relations, lists int

	mistakes []*Mistake
	err      error // of the scope
}

// syntax bounds the parser, and makes "if" an ordinary name.
var syntax = &conf.Config{MaxNodes: maxNodes, DisableIfOperator: true}

func (e Env) check(source string, u use) (*node, []*Mistake, error) {
	switch {
	case strings.TrimSpace(source) == "":
		return nil, []*Mistake{{Message: "the expression is empty"}}, nil
	case utf8.RuneCountInString(source) > MaxLength:
		return nil, []*Mistake{{Message: fmt.Sprintf("an expression may have %d characters", MaxLength), at: span{MaxLength, MaxLength}}}, nil
	}
	tree, err := parser.ParseWithConfig(source, syntax)
	if err != nil {
		return nil, []*Mistake{syntaxMistake(source, err)}, nil
	}
	c := &checker{Env: e, use: u}
	root := c.check(tree.Node)
	if u.condition {
		root = c.asCondition(root)
	}
	return root, c.mistakes, c.err
}

// syntaxMistake puts the parser's error in plain words.
func syntaxMistake(source string, err error) *Mistake {
	e, ok := errors.AsType[*file.Error](err)
	if !ok {
		return &Mistake{Message: "it cannot be read"}
	}
	text := []rune(source)
	to := min(max(e.To, 0), len(text))
	m := &Mistake{at: span{min(max(e.From, 0), to), to}}
	switch written := string(text[m.at.from:to]); {
	case strings.Contains(e.Message, "maximum"):
		m.Message = fmt.Sprintf("an expression may have %d names, values and operators", maxNodes)
	case strings.HasSuffix(e.Message, "EOF") || strings.Contains(e.Message, "unexpected end"):
		m.Message, m.at = "the expression ends too soon; a value or a closing bracket is missing", span{len(text), len(text)}
	case strings.Contains(e.Message, "not terminated"):
		m.Message = "a text has no closing quotation mark"
	case strings.Contains(e.Message, "arguments"):
		m.Message = `it takes a list and a condition, as in any(deals, .stage == "won")`
	case strings.Contains(e.Message, "literal") || strings.Contains(e.Message, "number"):
		m.Message = "this is not a number that can be read; text needs quotation marks"
	case written == "=":
		m.Message = "equality is written =="
	default:
		m.Message = fmt.Sprintf("'%.40s' cannot stand here", written)
	}
	return m
}

func spanOf(n ast.Node) span { return span{n.Location().From, n.Location().To} }

// fail reports a mistake, and returns a node that causes no further ones.
func (c *checker) fail(at span, format string, args ...any) *node {
	return c.report(&Mistake{at: at, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) report(m *Mistake) *node {
	if !slices.ContainsFunc(c.mistakes, func(other *Mistake) bool { return other.at == m.at }) {
		c.mistakes = append(c.mistakes, m)
	}
	return &node{op: opInvalid, yields: anything, at: m.at}
}

// abort keeps an error that is not the writer's mistake.
func (c *checker) abort(at span, err error) *node {
	if c.err == nil {
		c.err = err
	}
	return &node{op: opInvalid, yields: anything, at: at}
}

func invalid(nodes ...*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return n.op == opInvalid })
}

func constant(at span, value any) *node {
	n := &node{op: opConstant, value: value, at: at, yields: anything}
	switch value.(type) {
	case string:
		n.yields = aText
	case float64:
		n.yields = aNumber
	case bool:
		n.yields = aBoolean
	case day:
		n.yields = aDate
	case time.Time:
		n.yields = aTime
	case []any:
		n.yields = aList
	}
	return n
}

// build makes a node, and works it out at once if its arguments are constants.
func (c *checker) build(at span, op operator, yields *Field, args ...*node) *node {
	if invalid(args...) {
		return &node{op: opInvalid, yields: anything, at: at}
	}
	n := &node{op: op, yields: yields, args: args, at: at}
	if slices.ContainsFunc(args, func(arg *node) bool { return !arg.isConstant() }) {
		return n
	}
	value, err := (&evaluator{zone: c.zone()}).value(n)
	if err != nil {
		return c.fail(at, "this cannot be worked out")
	}
	return constant(at, value)
}

// inMemory refuses a node that SQL cannot compute, if SQL is wanted.
func (c *checker) inMemory(n *node, what string) *node {
	if c.sql && !n.isConstant() && !invalid(n) {
		return c.fail(n.at, "a query cannot use %s", what)
	}
	return n
}

func (c *checker) check(written ast.Node) *node {
	at := spanOf(written)
	if c.nesting++; c.nesting > maxNesting {
		c.nesting--
		return c.fail(span{}, "an expression may be nested %d deep", maxNesting)
	}
	defer func() { c.nesting-- }()
	switch n := written.(type) {
	case *ast.NilNode:
		return constant(at, nil)
	case *ast.BoolNode:
		return constant(at, n.Value)
	case *ast.IntegerNode:
		if n.Value > schema.MaxInteger {
			return c.fail(at, "this number is too large")
		}
		return constant(at, float64(n.Value))
	case *ast.FloatNode:
		return constant(at, n.Value)
	case *ast.StringNode:
		if !schema.IsText(n.Value) {
			return c.fail(at, "text must be UTF-8 without NUL characters")
		}
		return constant(at, n.Value)
	case *ast.ArrayNode:
		return c.inMemory(c.build(at, opList, aList, c.checkEach(n.Nodes)...), "a list of fields, except after 'in'")
	case *ast.IdentifierNode:
		return c.identifier(n)
	case *ast.PointerNode:
		return c.pointer(n)
	case *ast.ChainNode: // every path may be empty, so ?. is the same as .
		return c.check(n.Node)
	case *ast.MemberNode:
		return c.access(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		test, yes, no := c.asCondition(c.check(n.Cond)), c.check(n.Exp1), c.check(n.Exp2)
		return c.inMemory(c.build(test.at, opChoose, either(yes, no), test, yes, no), "?:")
	case *ast.BuiltinNode:
		return c.call(at, n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(at, name.Value, n.Arguments)
		}
		return c.fail(at, `values have no methods; write name contains "x", name startsWith "x" or "x" in tags`)
	default:
		return c.fail(at, "this is not part of the language")
	}
}

func (c *checker) checkEach(written []ast.Node) []*node {
	nodes := make([]*node, len(written))
	for i, n := range written {
		nodes[i] = c.check(n)
	}
	return nodes
}

// either describes a result that is one of two.
func either(a, b *node) *Field {
	if a.yields.Type != b.yields.Type || a.yields.Many != b.yields.Many || a.yields.Type == Object {
		return anything
	}
	return &Field{Type: a.yields.Type, Many: a.yields.Many}
}

func (c *checker) asCondition(n *node) *node {
	if n.yields.may(Boolean) && (!n.isConstant() || n.value != nil) {
		return n
	}
	return c.fail(n.at, "%s is %s, where a condition is needed; compare it with something", n.name(), n.yields.noun())
}

func (c *checker) not(n *node) *node { return c.build(n.at, opNot, aBoolean, n) }

func (c *checker) unary(n *ast.UnaryNode) *node {
	at, operand := spanOf(n), c.check(n.Node)
	switch {
	case n.Operator == "-" || n.Operator == "+":
		return c.arithmetic(at, operator(n.Operator), constant(at, 0.0), operand)
	case !operand.yields.may(Boolean):
		return c.fail(at, "'%s' applies only to %s here, which is %s; put the whole condition in brackets after it", n.Operator, operand.name(), operand.yields.noun())
	default:
		return c.not(c.asCondition(operand))
	}
}

var connectives = map[string]operator{"and": opAnd, "&&": opAnd, "or": opOr, "||": opOr}

func (c *checker) binary(n *ast.BinaryNode) *node {
	at, op := spanOf(n), operator(n.Operator)
	if connective := connectives[n.Operator]; connective != "" {
		return c.build(at, connective, aBoolean, c.terms(connective, n)...)
	}
	left := c.check(n.Left)
	if list, ok := n.Right.(*ast.ArrayNode); ok && op == opIn {
		values := make([]*node, len(list.Nodes))
		for i, value := range list.Nodes {
			values[i] = c.beside(left, value)
		}
		return c.among(at, left, values)
	}
	right := c.beside(left, n.Right)
	switch op {
	case opEqual, opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		return c.compare(at, op, left, right)
	case "!=":
		return c.not(c.compare(at, opEqual, left, right))
	case opIn:
		return c.has(at, right, left)
	case opContains, opStartsWith, opEndsWith:
		return c.match(at, op, left, right)
	case opAdd, opSubtract, opMultiply, opDivide:
		return c.arithmetic(at, op, left, right)
	case opDefault:
		return c.inMemory(c.build(at, op, either(left, right), left, right), "??")
	default:
		return c.fail(at, "the operator '%s' is not part of the language", op)
	}
}

// terms checks the conditions of a run of one connective, however long.
func (c *checker) terms(connective operator, written ast.Node) []*node {
	if n, ok := written.(*ast.BinaryNode); ok && connectives[n.Operator] == connective {
		return append(c.terms(connective, n.Left), c.terms(connective, n.Right)...)
	}
	return []*node{c.asCondition(c.check(written))}
}

// beside checks what is compared with another node. A word there that names no
// field is probably text without its quotation marks.
func (c *checker) beside(other *node, written ast.Node) *node {
	before := len(c.mistakes)
	n := c.check(written)
	if word, ok := written.(*ast.IdentifierNode); ok && len(c.mistakes) > before && other.yields.Type == Text && !other.isConstant() {
		if m := c.mistakes[before]; m.mend == "" || other.yields.Choices != nil {
			m.Message, m.mend, m.Allowed = m.Message+"; text needs quotation marks", strconv.Quote(word.Value), other.yields.Choices
		}
	}
	return n
}

func (c *checker) arithmetic(at span, op operator, left, right *node) *node {
	for _, n := range []*node{left, right} {
		switch {
		case n.yields.Type == Time || n.yields.Type == Date:
			return c.fail(at, `'%s' takes numbers; for another time, write ago("7d") or ahead("7d")`, op)
		case !n.yields.may(Number):
			return c.fail(at, "'%s' takes numbers, and %s is %s", op, n.name(), n.yields.noun())
		}
	}
	return c.inMemory(c.build(at, op, aNumber, left, right), "arithmetic on fields")
}
