package expression

// An operator says what a [node] does with its arguments.
type operator string

const (
	opInvalid  operator = "invalid"  // stands for a mistake that has been reported
	opConstant operator = "constant" // its value
	opRoot     operator = "root"     // the object of the scope's names
	opItem     operator = "#"        // the element that its any or count is at
	opMember   operator = "."        // the field of args[0] that the node yields
	opIndex    operator = "[]"       // args[0][args[1]]
	opList     operator = "list"

	opNot operator = "not"
	opAnd operator = "and" // of any number of arguments, as is or
	opOr  operator = "or"

	opEmpty          operator = "empty"
	opEqual          operator = "=="
	opIn             operator = "in" // args[0] equals one of the constants that follow it
	opLess           operator = "<"
	opLessOrEqual    operator = "<="
	opGreater        operator = ">"
	opGreaterOrEqual operator = ">="
	opContains       operator = "contains"
	opStartsWith     operator = "startsWith"
	opEndsWith       operator = "endsWith"

	opAny   operator = "any"   // args[1] holds of an element of args[0]
	opCount operator = "count" // of how many it holds

	opFold  operator = "fold"  // text with A to Z in lower case
	opLower operator = "lower" // a member as its Field.Lowered has it
	opDay   operator = "date"  // the day of a time

	opAdd      operator = "+"
	opSubtract operator = "-"
	opMultiply operator = "*"
	opDivide   operator = "/"
	opDefault  operator = "??"
	opChoose   operator = "?:"
)

// mirrored holds the operators of order, each with the one for swapped sides.
var mirrored = map[operator]operator{
	opLess: opGreater, opLessOrEqual: opGreaterOrEqual, opGreater: opLess, opGreaterOrEqual: opLessOrEqual,
}

// A node is one step of a checked expression. The checker leaves nothing implied:
// case, days and choices have become plain comparisons of like with like, except
// beneath [Any].
type node struct {
	op   operator
	args []*node
	// yields describes the result.
	yields *Field
	// value is that of a constant; see [evaluator.value].
	value any
	// at is where it was written.
	at span
	// depth counts the relations that lead to it.
	depth int
	// list numbers an any or count, and the element that belongs to it.
	list int
}

// A span is part of the source, in characters from zero.
type span struct{ from, to int }

// The results that are no field's.
var (
	anything = &Field{}
	aText    = &Field{Type: Text}
	aNumber  = &Field{Type: Number}
	aBoolean = &Field{Type: Boolean}
	aDate    = &Field{Type: Date}
	aTime    = &Field{Type: Time}
	aList    = &Field{Many: true}
)

func (n *node) isConstant() bool { return n.op == opConstant }

// name returns what a message calls the node.
func (n *node) name() string {
	if n.yields.Name != "" {
		return "'" + n.yields.Name + "'"
	}
	return "this"
}
