package record

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Criteria say which records are wanted.
type Criteria struct {
	Query  string   `json:"query" is:"max=500" doc:"Words to search for."`
	Where  string   `json:"where" is:"format=expression,max=10000" doc:"A condition, such as: \"vip\" in tags and updated_at > ago(\"7d\")."`
	Filter []string `json:"filter" is:"max=20,itemmax=5000" doc:"field:op:value, with op one of eq ne lt lte gt gte in contains empty. All must hold."`
}

// A Selection is criteria and an order.
type Selection struct {
	Criteria
	Sort    string `json:"sort" is:"max=100" doc:"A field, or -field to descend. Default: newest first."`
	Deleted bool   `json:"deleted" doc:"Only deleted records."`
	// matching takes the place of Query.
	matching *search.Query
}

// A plan is a selection as SQL.
type plan struct {
	kind *Kind
	// from is the FROM and WHERE clauses, and where all of the latter.
	from, where condition
	order       order
	// bounds are what the selection says of single columns.
	bounds map[*column][]expression.Bound
	// by, if not nil, is the index that has the records in order. If sorts is set
	// instead, each page costs as much as the whole list.
	by    *index
	sorts bool
	// searches means that from begins with the matches of a query.
	searches bool
}

// compile turns a selection into a plan that leaves every choice to the database.
func (l *lookup) compile(k *Kind, s Selection) (p plan, err error) {
	dialect := l.r.DB.Dialect()
	p = plan{kind: k, where: join(`deleted_at IS NULL AND `, k.rows())}
	if s.Deleted {
		p.where = join(`deleted_at IS NOT NULL AND `, k.rows())
	}
	var problems []fault.FieldError
	require := func(x *expression.Expression, failure error) {
		if errors.Is(failure, fault.ValidationFailed) {
			problems = append(problems, fault.From(failure).FieldErrors...)
		} else if err = cmp.Or(err, failure); failure == nil {
			p.require(l, x)
		}
	}
	for i, filter := range s.Filter {
		require(scope{lookup: l, kind: k}.filter("filter["+strconv.Itoa(i)+"]", filter, s.Deleted))
	}
	if strings.TrimSpace(s.Where) != "" {
		require(l.env(k).Where("where", s.Where))
	}
	var problem *fault.FieldError
	if p.order, problem = k.order(dialect, s.Sort); problem != nil {
		problems = append(problems, *problem)
	}
	if err == nil && len(problems) > 0 {
		err = fault.InvalidFields(problems...)
	}
	if strings.TrimSpace(s.Query) != "" {
		s.matching = new(search.Parse(s.Query))
	}
	table := join(k.sql.table)
	if p.searches = s.matching != nil; p.searches {
		table = k.matches(l.r, *s.matching)
	}
	p.from, p.sorts = join(` FROM `, table, ` WHERE `, p.where), p.searches || p.order.column != nil
	return p, err
}

func (p *plan) require(l *lookup, x *expression.Expression) {
	sql, args := x.SQL(l.r.DB.Dialect(), p.kind.sql.table)
	p.where = p.where.and(condition{sql, args})
	for _, b := range x.Bounds() {
		if p.bounds == nil {
			p.bounds = map[*column][]expression.Bound{}
		}
		c := l.origins[b.Field].column
		p.bounds[c] = append(p.bounds[c], b)
	}
}

// matches stands for the table's rows that a search finds.
func (k *Kind) matches(r *handler.Request, q search.Query) condition {
	if k.Parts != nil && r.May(k.Parts.Guard) {
		from, args := k.index.MatchingWithParts(r.DB.Dialect(), q)
		return condition{from, args}
	}
	from, arg := k.index.Matching(r.DB.Dialect(), q)
	return condition{from, []any{arg}}
}

// plan compiles a selection, and chooses the index to read it by.
func (k *Kind) plan(ctx context.Context, r *handler.Request, s Selection) (plan, error) {
	p, err := newLookup(ctx, r).compile(k, s)
	if err != nil || p.searches || s.Deleted {
		return p, err
	}
	dialect := r.DB.Dialect()
	for _, c := range k.columns {
		if p.bounds[c] == nil || c == p.order.column {
			continue
		}
		if done, err := p.narrow(ctx, r.DB, c); done || err != nil {
			return p, err
		}
	}
	if c := p.order.column; c != nil && (c.seekable || c.defined != nil && c.defined.Indexed) {
		if x := k.indexOf(dialect, c); x != nil {
			p.readBy(dialect, x)
		}
	}
	return p, nil
}

// usable returns the bounds of an index's column that it can be asked for.
func (p *plan) usable(x *index) []expression.Bound {
	return slices.DeleteFunc(slices.Clone(p.bounds[x.column]), func(b expression.Bound) bool { return !x.fits(b) })
}

// narrow makes the plan begin with a column's index, if that has the records in order
// or leaves few of them. It reports whether it did.
func (p *plan) narrow(ctx context.Context, h db.Handle, c *column) (bool, error) {
	x := p.kind.indexOf(h.Dialect(), c)
	if x == nil || len(p.usable(x)) == 0 {
		return false, nil
	}
	bounds := p.usable(x)
	if p.order.column == nil && len(p.bounds) == 1 && len(bounds[0].Values) == 1 {
		p.readBy(h.Dialect(), x)
		return true, nil
	}
	found, err := x.few(ctx, h, x.within(bounds))
	if found != nil {
		p.from, p.sorts = p.from.and(condition{`id ` + h.InList(), []any{db.JSON(&found)}}), true
	}
	return found != nil, err
}

// readBy makes the plan read an index in its order.
func (p *plan) readBy(dialect db.Dialect, x *index) {
	if p.by, p.sorts = x, false; !x.isTables() {
		p.from = join(` FROM `, x.records(dialect), ` WHERE `, p.where)
	}
	if bounds := p.usable(x); len(bounds) > 0 {
		p.from = p.from.and(x.within(bounds))
	}
}

// ranges returns those that follow a position, which may be nil.
func (p plan) ranges(after *position) []keyRange {
	switch {
	case p.by != nil:
		all := p.by.ranges(p.order, after)
		if len(p.bounds[p.by.column]) > 0 { // no empty value is within a bound
			all = slices.DeleteFunc(all, func(s keyRange) bool { return strings.HasPrefix(s.where.sql, p.by.empty) })
		}
		return all
	case after != nil:
		return []keyRange{{p.order.after(*after), p.order.sql()}}
	}
	return []keyRange{{join(`1 = 1`), p.order.sql()}}
}

// Where returns the FROM and WHERE clauses of a selection and their arguments,
// for a query of the caller's own on the kind's table.
func (k *Kind) Where(ctx context.Context, r *handler.Request, s Selection) (string, []any, error) {
	p, err := newLookup(ctx, r).compile(k, s)
	return p.from.sql, p.from.args, err
}
