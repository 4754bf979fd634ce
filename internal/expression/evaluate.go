package expression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
)

// maxSteps bounds the work of one evaluation, which nested lists multiply.
const maxSteps = 1_000_000

// An evaluator works out one expression in memory.
type evaluator struct {
	root gjson.Result
	zone *time.Location
	path string
	// items holds the element that each any or count is at, by its number.
	items map[int]any
	steps int
}

// fail returns the error for data that turned out not to fit the expression.
func (e *evaluator) fail(n *node, format string, args ...any) error {
	return fault.InvalidFields(fault.Field(e.path, "cannot be worked out at position %d: %s", n.at.from+1, fmt.Sprintf(format, args...)))
}

func (e *evaluator) holds(n *node) (bool, error) {
	v, err := e.value(n)
	truth, ok := v.(bool)
	if err == nil && !ok && !isEmpty(v) {
		err = e.fail(n, "%s is %s, where a condition is needed", n.name(), nounOf(v))
	}
	return truth && err == nil, err
}

// value works out a node. Those that need not look at every argument are here.
func (e *evaluator) value(n *node) (any, error) {
	if e.steps++; e.steps > maxSteps {
		return nil, e.fail(n, "it takes more than %d steps", maxSteps)
	}
	switch n.op {
	case opConstant:
		return n.value, nil
	case opRoot:
		return e.root, nil
	case opItem:
		return e.items[n.list], nil
	case opNot:
		truth, err := e.holds(n.args[0])
		return !truth, err
	case opAnd, opOr:
		for _, term := range n.args {
			if truth, err := e.holds(term); err != nil || truth == (n.op == opOr) {
				return truth, err
			}
		}
		return n.op == opAnd, nil
	case opAny, opCount:
		return e.over(n)
	case opChoose:
		truth, err := e.holds(n.args[0])
		if err != nil {
			return nil, err
		} else if truth {
			return e.value(n.args[1])
		}
		return e.value(n.args[2])
	}
	args := make([]any, len(n.args))
	for i, arg := range n.args {
		var err error
		if args[i], err = e.value(arg); err != nil {
			return nil, err
		}
	}
	return e.apply(n, args)
}

func (e *evaluator) apply(n *node, args []any) (any, error) {
	switch n.op {
	case opList:
		return args, nil
	case opMember:
		return e.member(args[0], n.yields)
	case opIndex:
		return e.index(args[0], args[1])
	case opEmpty:
		return isEmpty(args[0]), nil
	case opEqual, opIn:
		return slices.ContainsFunc(args[1:], func(other any) bool { return equal(args[0], other, e.zone) }), nil
	case opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		sign, ok := order(args[0], args[1], e.zone)
		if slices.ContainsFunc(args, isEmpty) {
			return false, nil
		} else if !ok {
			return nil, e.fail(n, "%s cannot be compared with %s", nounOf(args[0]), nounOf(args[1]))
		}
		return ordered(n.op, sign), nil
	case opContains, opStartsWith, opEndsWith:
		return e.match(n, args[0], args[1])
	case opFold:
		return changeCase(args[0], LowerASCII), nil
	case opLower:
		return changeCase(args[0], strings.ToLower), nil
	case opDay:
		if d := asDay(asMoment(args[0]), e.zone); d != "" {
			return d, nil
		} else if !isEmpty(args[0]) {
			return nil, e.fail(n, "date() takes a time, not %s", nounOf(args[0]))
		}
		return nil, nil
	case opDefault:
		if isEmpty(args[0]) {
			return args[1], nil
		}
		return args[0], nil
	default:
		return e.arithmetic(n, args[0], args[1])
	}
}

func changeCase(value any, change func(string) string) any {
	if text, ok := value.(string); ok {
		return change(text)
	}
	return value
}

func (e *evaluator) member(parent any, field *Field) (any, error) {
	object, ok := parent.(gjson.Result)
	switch list, isList := parent.([]any); {
	case isList: // a list that its scope describes place by place
		return e.index(list, gjson.Parse(field.Name).Value())
	case !ok:
		return nil, nil
	case field.Load != nil:
		data, err := field.Load([]byte(object.Raw))
		return decode(gjson.ParseBytes(data), field.Type), err
	}
	var found gjson.Result
	object.ForEach(func(name, value gjson.Result) bool {
		if name.Str == field.Name {
			found = value
		}
		return !found.Exists()
	})
	return decode(found, field.Type), nil
}

// index counts from the end if it is negative. What is not there is empty.
func (e *evaluator) index(parent, index any) (any, error) {
	list, isList := parent.([]any)
	if name, ok := index.(string); ok && !isList {
		return e.member(parent, &Field{Name: name})
	}
	place, ok := index.(float64)
	if place < 0 {
		place += float64(len(list))
	}
	if !ok || place < 0 || place >= float64(len(list)) || place != math.Trunc(place) {
		return nil, nil
	}
	return list[int(place)], nil
}

func (e *evaluator) over(n *node) (any, error) {
	v, err := e.value(n.args[0])
	list, ok := v.([]any)
	if err != nil {
		return nil, err
	} else if !ok && !isEmpty(v) {
		return nil, e.fail(n, "%s is %s, where a list is needed", n.args[0].name(), nounOf(v))
	}
	if e.items == nil {
		e.items = map[int]any{}
	}
	e.steps += len(list)
	count := 0.0
	for _, item := range list {
		e.items[n.list] = item
		truth, err := e.holds(n.args[1])
		if err != nil || truth && n.op == opAny {
			return truth, err
		} else if truth {
			count++
		}
	}
	if n.op == opAny {
		return false, nil
	}
	return count, nil
}

func (e *evaluator) match(n *node, whole, part any) (any, error) {
	if isEmpty(whole) || isEmpty(part) {
		return false, nil
	}
	if list, ok := whole.([]any); ok && n.op == opContains {
		return slices.ContainsFunc(list, func(item any) bool { return equal(changeCase(item, LowerASCII), part, e.zone) }), nil
	}
	text, isText := whole.(string)
	sought, ok := part.(string)
	switch {
	case !isText || !ok:
		return nil, e.fail(n, "'%s' takes text, not %s and %s", n.op, nounOf(whole), nounOf(part))
	case n.op == opStartsWith:
		return strings.HasPrefix(text, sought), nil
	case n.op == opEndsWith:
		return strings.HasSuffix(text, sought), nil
	default:
		return strings.Contains(text, sought), nil
	}
}

// arithmetic on an empty value gives an empty value.
func (e *evaluator) arithmetic(n *node, a, b any) (any, error) {
	if isEmpty(a) || isEmpty(b) {
		return nil, nil
	}
	x, isNumber := a.(float64)
	y, ok := b.(float64)
	switch {
	case !isNumber || !ok:
		return nil, e.fail(n, "'%s' takes numbers, not %s and %s", n.op, nounOf(a), nounOf(b))
	case n.op == opAdd:
		x += y
	case n.op == opSubtract:
		x -= y
	case n.op == opMultiply:
		x *= y
	default:
		x /= y
	}
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil, e.fail(n, "the result is too large, or is of a division by zero")
	}
	return x, nil
}
