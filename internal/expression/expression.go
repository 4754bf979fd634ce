// Package expression is the one language of queries, conditions and templates: a
// subset of expr (https://expr-lang.org), checked against a [Scope] and then
// either evaluated on JSON or written as SQL. Both give the same answer.
//
//	stage == "won" and (amount_cents > 100000 or "vip" in tags)
//	none(activity, .occurred_at > ago("30d"))
//
// Logic has two values. An empty value (nil, "", [] or {}) equals only another
// empty one, and is neither less nor more than anything. Order, contains,
// startsWith and endsWith ignore the case of A to Z. A time that is compared with
// a date counts as its day in the [Env]'s zone.
//
// Compiling is cheap and fixes the clock, so compile for each use. A mistake is a
// validation error on the path that is given, with its position and, where that
// is clear, the mended expression as its suggestion.
package expression

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// The limits of one expression.
const (
	// MaxLength is how many characters it may have.
	MaxLength = 10_000
	maxNodes  = 2000
	// maxNesting is well within what SQLite's parser takes.
	maxNesting = 50
	// maxDepth is how many relations a path may follow, and maxRelations how many
	// all paths may follow together.
	maxDepth     = 3
	maxRelations = 20
)

// An Env is what an expression is compiled in.
type Env struct {
	// Scope holds the names that it may use.
	Scope Scope
	// Now is what now() gives, and today(), ago() and ahead() count from.
	Now time.Time
	// Zone is that of days, weeks and months. Nil is UTC.
	Zone *time.Location
	// Me is the id of the account that me() gives.
	Me string
}

func (e Env) zone() *time.Location { return cmp.Or(e.Zone, time.UTC) }

// An Expression has been checked. It is safe for concurrent use if its scope is.
type Expression struct {
	root *node
	zone *time.Location
	// path is the input field that it came from, which its errors name.
	path string
}

// Condition compiles an expression that is true or false, for [Expression.Holds].
func (e Env) Condition(path, source string) (*Expression, error) {
	return e.compile(path, source, use{condition: true})
}

// Where compiles a condition that can also be written as [Expression.SQL]. It
// refuses what only memory can do: arithmetic on fields, indexes, ?? and ?:.
func (e Env) Where(path, source string) (*Expression, error) {
	return e.compile(path, source, use{condition: true, sql: true})
}

// Operand compiles an expression of any type that can be written as
// [Expression.ValueSQL], unless it yields an [Object].
func (e Env) Operand(path, source string) (*Expression, error) {
	return e.compile(path, source, use{sql: true})
}

// Yields describes the expression's result. For a path, that is its scope's own field.
func (x *Expression) Yields() *Field { return x.root.yields }

// A use is what an expression is compiled for.
type use struct{ condition, sql bool }

// Holds evaluates a condition. Values is a JSON object whose members are the
// scope's names; one that is absent is empty.
func (x *Expression) Holds(values json.RawMessage) (bool, error) {
	return x.evaluator(values).holds(x.root)
}

func (x *Expression) evaluator(values json.RawMessage) *evaluator {
	return &evaluator{root: gjson.ParseBytes(values), zone: x.zone, path: x.path}
}

// Uses reports whether the expression reads one of its scope's names.
func (x *Expression) Uses(name string) bool {
	var uses func(*node) bool
	uses = func(n *node) bool {
		return n.op == opMember && n.args[0].op == opRoot && n.yields.Name == name || slices.ContainsFunc(n.args, uses)
	}
	return uses(x.root)
}
