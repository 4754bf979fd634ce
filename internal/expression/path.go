package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/bureauhq/bureau/internal/schema"
)

// An element is what # and a leading dot stand for, within any or count.
type element struct {
	*node
	used bool
	// outer is the first name in the condition that the element has too.
	outer *ast.IdentifierNode
}

func (c *checker) root() *node {
	return &node{op: opRoot, yields: &Field{Type: Object, Members: c.Scope}}
}

func (c *checker) identifier(n *ast.IdentifierNode) *node {
	if n.Value == "null" {
		return constant(spanOf(n), nil)
	}
	before := len(c.mistakes)
	found := c.member(spanOf(n), c.root(), n.Value)
	var ofElement bool
	if len(c.items) > 0 {
		item := c.items[len(c.items)-1]
		ofElement = item.yields.Members != nil && slices.Contains(item.yields.Members.Names(), n.Value)
		if ofElement && item.outer == nil {
			item.outer = n
		}
	}
	if len(c.mistakes) > before {
		switch m := c.mistakes[before]; {
		case ofElement:
			m.Message, m.mend, m.Allowed = dotMissing(n.Value), "."+n.Value, nil
		case n.Value == "me" || n.Value == "now" || n.Value == "today":
			m.Message, m.mend, m.Allowed = fmt.Sprintf("'%s' is a function", n.Value), n.Value+"()", nil
		}
	}
	return found
}

func dotMissing(name string) string {
	return fmt.Sprintf("a field of the list's element begins with a dot: .%s", name)
}

func (c *checker) pointer(n *ast.PointerNode) *node {
	if n.Name != "" || len(c.items) == 0 {
		return c.fail(spanOf(n), "this is not part of the language")
	}
	item := c.items[len(c.items)-1]
	item.used = true
	return &node{op: opItem, yields: item.yields, depth: item.depth, list: item.list, at: spanOf(n)}
}

// access checks a.b and a[b].
func (c *checker) access(n *ast.MemberNode) *node {
	at, parent := spanOf(n), c.check(n.Node)
	if name, ok := n.Property.(*ast.StringNode); ok {
		return c.member(spanOf(name), parent, name.Value)
	}
	if place, ok := n.Property.(*ast.IntegerNode); ok && parent.yields.Members != nil && !parent.yields.Many {
		return c.member(spanOf(place), parent, strconv.Itoa(place.Value))
	}
	index := c.check(n.Property)
	if !parent.yields.Many && !parent.yields.unknown() {
		return c.fail(at, "%s is %s, which has no index", parent.name(), parent.yields.noun())
	}
	found := c.build(at, opIndex, parent.yields.item(), parent, index)
	found.depth = parent.depth
	return c.inMemory(found, "an index")
}

func (c *checker) member(at span, parent *node, name string) *node {
	switch {
	case invalid(parent):
		return parent
	case parent.yields.Many:
		return c.fail(at, "%s is a list; ask about its elements, as in any(%s, .%s != nil)", parent.name(), parent.yields.Name, name)
	case parent.yields.Type == Any && !c.sql:
		return &node{op: opMember, yields: &Field{Name: name}, args: []*node{parent}, at: at, depth: parent.depth}
	case parent.yields.Type != Object:
		return c.notObject(at, parent)
	case parent.yields.Members == nil:
		return c.fail(at, "'%.64s' is not a field", name)
	}
	field, err := parent.yields.Members.Field(name)
	if err != nil {
		return c.abort(at, err)
	} else if field == nil {
		return c.report(unknownField(at, name, parent.yields.Members))
	}
	n := &node{op: opMember, yields: field, args: []*node{parent}, at: at, depth: parent.depth}
	if field.Type == Object && (field.Join != nil || field.Load != nil) {
		n.depth++
		if c.relations++; n.depth > maxDepth {
			return c.fail(at, "a path may follow %d relations", maxDepth)
		} else if c.relations > maxRelations {
			return c.fail(span{}, "an expression may follow %d relations in all", maxRelations)
		}
	}
	return n
}

// notObject reports a member of what has none, such as company_id.name.
func (c *checker) notObject(at span, parent *node) *node {
	m := &Mistake{at: at, Message: fmt.Sprintf("%s is %s, which has no fields", parent.name(), parent.yields.noun())}
	if relation, ok := strings.CutSuffix(parent.yields.Name, "_id"); ok {
		m.at, m.mend = parent.at, relation
	}
	return c.report(m)
}

// customFields is the one object whose members people take for the record's own.
const customFields = "custom_fields"

func unknownField(at span, name string, scope Scope) *Mistake {
	names := scope.Names()
	m := &Mistake{at: at, Message: fmt.Sprintf("'%.64s' is not a field", name), mend: schema.Nearest(name, names)}
	if custom, _ := scope.Field(customFields); custom != nil && custom.Members != nil && slices.Contains(custom.Members.Names(), name) {
		m.mend = customFields + "." + name
	}
	if m.mend == "" {
		m.Allowed = names
	} else {
		m.Message += fmt.Sprintf(", but '%s' is", m.mend)
	}
	return m
}

// over checks a condition of each element of a list, and makes the node that
// asks whether any meets it, or how many do.
func (c *checker) over(at span, op operator, list *node, test func(item *node) *node) *node {
	switch {
	case invalid(list):
		return list
	case !list.yields.Many && !list.yields.unknown():
		return c.fail(list.at, "%s is %s, where a list is needed", list.name(), list.yields.noun())
	case c.sql && list.op != opMember:
		return c.fail(list.at, "a query needs a field here")
	}
	item := &element{node: &node{op: opItem, yields: list.yields.item(), depth: list.depth, list: c.lists, at: list.at}}
	if c.lists++; len(c.items) == maxDepth+1 {
		return c.fail(at, "lists may be nested %d deep", maxDepth+1)
	}
	c.items = append(c.items, item)
	condition := test(item.node)
	c.items = c.items[:len(c.items)-1]
	if !item.used && item.outer != nil && !invalid(condition) {
		return c.report(&Mistake{at: spanOf(item.outer), Message: dotMissing(item.outer.Value), mend: "." + item.outer.Value})
	}
	n := &node{op: op, yields: aBoolean, args: []*node{list, condition}, list: item.list, at: at}
	if op == opCount {
		n.yields = aNumber
	}
	if invalid(condition) {
		return condition
	}
	return n
}
