package record

import (
	"context"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// walkPage is how many records [Kind.Walk] holds at once.
const walkPage = 500

// Walk calls fn for each selected record, in order, and stops at its first
// error. No connection is locked while fn runs, so fn may be slow or run queries.
func (k *Kind) Walk(ctx context.Context, r *handler.Request, s Selection, fn func(*Record) error) error {
	p, err := k.plan(ctx, r, s)
	if err != nil {
		return err
	}
	pages := p.byKeyset(ctx, r.DB)
	if p.sorts {
		pages = p.byIDs(ctx, r.DB)
	}
	for more := true; more; {
		var records []*Record
		if records, more, err = pages(); err != nil {
			return err
		}
		for _, r := range records {
			if r.Deleted() != s.Deleted { // since its id was read
				continue
			}
			if err := fn(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// A pager returns the next records of a walk, and whether more follow.
type pager func() (records []*Record, more bool, err error)

func (p plan) byKeyset(ctx context.Context, h db.Handle) pager {
	var at *position
	return func() (records []*Record, more bool, err error) {
		at, err = p.page(ctx, h, at, walkPage, func(r *Record) { records = append(records, r.clone()) })
		return records, at != nil, err
	}
}

// byIDs serves the plans that no index orders. It sorts once and keeps the ids,
// where a keyset would sort again for each page.
func (p plan) byIDs(ctx context.Context, h db.Handle) pager {
	query := join(`SELECT id`, p.from, p.order.sql())
	ids, err := db.All(ctx, h, db.Column[string], query.sql, query.args...)
	return func() ([]*Record, bool, error) {
		if err != nil || len(ids) == 0 {
			return nil, false, err
		}
		page := ids[:min(walkPage, len(ids))]
		ids = ids[len(page):]
		records, err := p.kind.Several(ctx, h, page)
		return records, len(ids) > 0, err
	}
}
