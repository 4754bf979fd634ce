package record

import (
	"context"
	"encoding/json"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

type listInput struct {
	Selection
	View
	handler.Paging
	Count bool `json:"count" doc:"Also return the total."`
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
		columns = join(`SELECT ` + p.kind.sql.columns)
		targets = r.targets()
		last    position
	)
	if p.order.column != nil {
		columns, targets = join(columns, ", ", p.order.key), append(targets, &last.key)
	}
	for _, s := range p.ranges(after) {
		query := join(columns, p.from.and(s.where), s.order, condition{limitClause, []any{limit + 1}})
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
		}, query.sql, query.args...)
		if err != nil || next != nil {
			break
		}
	}
	return next, err
}

func (k *Kind) list(ctx context.Context, r *handler.Request, in listInput) (page op.Page[json.RawMessage], err error) {
	k = k.For(r)
	p, err := k.plan(ctx, r, in.Selection)
	shape, misshapen := k.Shape(r, in.View)
	if err := handler.JoinInvalid(err, misshapen); err != nil {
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
	if err != nil {
		return page, err
	}
	return page, shape.Apply(ctx, r, page.Items)
}
