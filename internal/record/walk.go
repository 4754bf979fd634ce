package record

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/internal/store/db"
)

// walkPage is how many records [Kind.Walk] holds at once.
const walkPage = 500

// Walk calls fn for each selected record, in order, and stops at its first
// error. No connection is locked while fn runs, so fn may be slow or run queries.
func (k *Kind) Walk(ctx context.Context, h db.Handle, s Selection, fn func(*Record) error) error {
	p, err := k.plan(ctx, h, s)
	if err != nil {
		return err
	}
	pages := p.byKeyset(ctx, h)
	if p.order.key != "" || s.Query != "" {
		pages = p.byIDs(ctx, h)
	}
	for more := true; more; {
		var records []*Record
		if records, more, err = pages(); err != nil {
			return err
		}
		for _, r := range records {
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
	ids, err := db.All(ctx, h, db.Column[string], `SELECT id`+p.from.sql+p.order.sql(), p.from.args...)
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

// Several returns the records with the ids, live or deleted, in that order.
func (k *Kind) Several(ctx context.Context, h db.Handle, ids []string) ([]*Record, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	places := make(map[string]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	records, err := db.All(ctx, h, k.scan, `SELECT `+k.sql.columns+` FROM `+k.Name+` WHERE workspace_id = :workspace AND id `+amongList(h.Dialect()),
		db.JSON(&ids))
	slices.SortFunc(records, func(a, b *Record) int { return places[a.ID()] - places[b.ID()] })
	return records, err
}

// amongList is IN for one argument that holds a JSON array of any length.
func amongList(dialect db.Dialect) string {
	if dialect == db.SQLite {
		return `IN (SELECT value FROM json_each(?))`
	}
	return `= ANY(ARRAY(SELECT json_array_elements_text(?::text::json)))`
}
