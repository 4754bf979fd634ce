package record

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Selection says which records are wanted, and in what order.
type Selection struct {
	Query   string   `json:"query" is:"max=500" doc:"Words to search for."`
	Filter  []string `json:"filter" is:"max=20,itemmax=5000" doc:"field:op:value, with op one of eq ne lt lte gt gte in contains empty. All must hold."`
	Sort    string   `json:"sort" is:"max=100" doc:"A field, or -field to descend. Default: newest first."`
	Deleted bool     `json:"deleted" doc:"Only deleted records."`
}

type listInput struct {
	Selection
	handler.Paging
	Count bool `json:"count" doc:"Also return the total."`
}

// A plan is a selection as SQL.
type plan struct {
	kind *Kind
	// from is the FROM and WHERE clauses.
	from  condition
	order order
}

func (c condition) and(more condition) condition {
	return condition{c.sql + ` AND ` + more.sql, slices.Concat(c.args, more.args)}
}

// from returns the FROM and WHERE clauses for the live or deleted records, and
// only those that match if there is a query.
func (k *Kind) from(dialect db.Dialect, q *search.Query, deleted bool) condition {
	table, args := k.Name, []any(nil)
	if q != nil {
		matching, arg := k.index.Matching(dialect, *q)
		table, args = matching, []any{arg}
	}
	state := `deleted_at IS NULL`
	if deleted {
		state = `deleted_at IS NOT NULL`
	}
	return condition{` FROM ` + table + ` WHERE workspace_id = :workspace AND ` + state, args}
}

func (k *Kind) plan(ctx context.Context, h db.Handle, s Selection) (p plan, err error) {
	var q *search.Query
	if strings.TrimSpace(s.Query) != "" {
		q = new(search.Parse(s.Query))
	}
	p = plan{kind: k, from: k.from(h.Dialect(), q, s.Deleted)}
	fields, err := k.operands(ctx, h, s)
	if err != nil {
		return p, err
	}
	var problems []fault.FieldError
	for i, filter := range s.Filter {
		c, problem := fields.filter("filter["+strconv.Itoa(i)+"]", filter)
		if p.from = p.from.and(c); problem != nil {
			problems = append(problems, *problem)
		}
	}
	var problem *fault.FieldError
	if p.order, problem = fields.order(s.Sort); problem != nil {
		problems = append(problems, *problem)
	}
	if len(problems) > 0 {
		return p, fault.InvalidFields(problems...)
	}
	return p, nil
}

// operands reads as much of the workspace's settings as a selection needs.
func (k *Kind) operands(ctx context.Context, h db.Handle, s Selection) (o operands, err error) {
	o = operands{kind: k, dialect: h.Dialect(), choices: map[string][]string{}}
	for _, filter := range s.Filter {
		name, _, _ := strings.Cut(filter, ":")
		if read := k.Choices[name]; read != nil && !s.Deleted { // a deleted record may hold a choice that has gone
			if o.choices[name], err = read(ctx, h); err != nil {
				return o, err
			}
		}
	}
	if !k.declaresAll(s) {
		o.custom, err = k.CustomFields(ctx, h)
	}
	return o, err
}

// declaresAll reports whether a selection names only the kind's own fields.
func (k *Kind) declaresAll(s Selection) bool {
	foreign := func(term string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(term, "-"), ":")
		return name != "" && k.column(name) == nil
	}
	return !foreign(s.Sort) && !slices.ContainsFunc(s.Filter, foreign)
}

// Where returns the FROM and WHERE clauses of a selection and their arguments,
// for a query of the caller's own on the kind's table.
func (k *Kind) Where(ctx context.Context, h db.Handle, s Selection) (string, []any, error) {
	p, err := k.plan(ctx, h, s)
	return p.from.sql, p.from.args, err
}

// limitClause hides its argument from SQLite's planner, which would otherwise
// compile the query again for each use.
const limitClause = ` LIMIT CAST(? AS BIGINT)`

// page calls fn for up to limit records after a position, and returns the last
// one's position if more follow. The record is valid only during the call, and
// fn must run no query.
func (p plan) page(ctx context.Context, h db.Handle, after *position, limit int, fn func(*Record)) (next *position, err error) {
	var (
		r       = p.kind.blank()
		columns = p.kind.sql.columns
		targets = r.targets()
		from    = p.from
		last    position
	)
	if p.order.key != "" {
		columns, targets = columns+", "+p.order.key, append(targets, &last.key)
	}
	if after != nil {
		from = from.and(p.order.after(*after))
	}
	err = h.Each(ctx, func(row db.Scanner) error {
		if limit--; limit < 0 {
			next = &last
			return nil
		}
		if err := row.Scan(targets...); err != nil {
			return err
		}
		last.id = r.ID()
		fn(r)
		return nil
	}, `SELECT `+columns+from.sql+p.order.sql()+limitClause, append(slices.Clip(from.args), limit+1)...)
	return next, err
}

func (k *Kind) list(ctx context.Context, r *handler.Request, in listInput) (page op.Page[json.RawMessage], err error) {
	p, err := k.plan(ctx, r.DB, in.Selection)
	if err != nil {
		return page, err
	}
	var after *position
	if in.Cursor != "" {
		at, err := p.order.position(k, in.Cursor)
		if err != nil {
			return page, err
		}
		after = &at
	}
	next, err := p.page(ctx, r.DB, after, in.Limit, func(r *Record) { page.Items = append(page.Items, r.JSON()) })
	if next != nil {
		page.NextCursor = p.order.cursor(k, *next)
	}
	if err == nil && in.Count {
		page.Total = new(int64)
		err = r.DB.Row(ctx, `SELECT count(*)`+p.from.sql, p.from.args...).Scan(page.Total)
	}
	return page, err
}

// Source returns the kind as a search across kinds sees it.
func (k *Kind) Source() search.Source {
	find := func(ctx context.Context, r *handler.Request, q search.Query, before string, limit int) (hits []search.Hit, err error) {
		p := plan{kind: k, from: k.from(r.DB.Dialect(), &q, false), order: order{descending: true}}
		_, err = p.page(ctx, r.DB, &position{id: before}, limit, func(r *Record) {
			hits = append(hits, search.Hit{Kind: k.Name, ID: r.ID(), Name: r.Name(), Data: r.JSON()})
		})
		return hits, err
	}
	return search.Source{Kind: k.Name, Prefix: k.Prefix, Guard: k.Op("get"), Find: find}
}
