package handler

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Paging is the input of a list that runs newest first, in the order of its ids.
type Paging struct {
	Limit  int    `json:"limit" is:"min=1,max=100,default=50" doc:"The most items to return."`
	Cursor string `json:"cursor" is:"max=1000" doc:"The next_cursor of the previous page."`
}

// A Listing is a query that [List] can page through.
type Listing[T any] struct {
	// Select is the query up to and including its WHERE clause, and Args are
	// its arguments.
	Select string
	Args   []any
	// IDColumn holds the ids that order the list, if it is not "id".
	IDColumn string
	Scan     func(db.Scanner) (T, error)
	ID       func(T) string
}

// Where adds a condition to the query.
func (l *Listing[T]) Where(condition string, args ...any) {
	l.Select += " AND " + condition
	l.Args = append(l.Args, args...)
}

// byID names the order of every [Listing] in its cursors.
const byID = "-id"

// List returns the page of a listing that p asks for.
func List[T any](ctx context.Context, h db.Handle, p Paging, l Listing[T]) (op.Page[T], error) {
	if l.IDColumn == "" {
		l.IDColumn = "id"
	}
	l.Args = slices.Clip(l.Args)
	if p.Cursor != "" {
		last, err := op.ParseCursor(p.Cursor, byID)
		if err != nil {
			return op.Page[T]{}, err
		}
		l.Where(l.IDColumn+" < ?", last.ID)
	}
	items, err := db.All(ctx, h, l.Scan, l.Select+" ORDER BY "+l.IDColumn+" DESC LIMIT ?", append(l.Args, p.Limit+1)...)
	if err != nil || len(items) <= p.Limit {
		return op.Page[T]{Items: items}, err
	}
	items = items[:p.Limit]
	return op.Page[T]{Items: items, NextCursor: op.Cursor{List: byID, ID: l.ID(items[p.Limit-1])}.String()}, nil
}
