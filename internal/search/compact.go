package search

import (
	"context"

	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// compactPages is how many pages of an index one transaction rewrites.
const compactPages = 100

// A Compactor drops the terms of deleted rows and of earlier versions, which FTS5
// only marks as gone; its secure-delete needs to be told a row's terms, and so does
// nothing for a table without content. PostgreSQL's vacuum does the same by itself.
type Compactor struct {
	db    *db.DB
	tasks *queue.Tasks[Index]
}

// NewCompactor declares the compactor's background work.
func NewCompactor(d *db.DB, q *queue.Queue) *Compactor {
	c := &Compactor{db: d}
	c.tasks = queue.Define(q, queue.Kind[Index]{Name: "search.compact", Workers: 1, Run: c.run})
	return c
}

// Compact rewrites an index, which is that of every workspace: a small one at once,
// and a larger one in short steps in the background.
func (c *Compactor) Compact(ctx context.Context, tx *db.Tx, x Index) error {
	if tx.Dialect() != db.SQLite {
		return nil
	}
	for _, pages := range []int{-compactPages, compactPages} { // a negative count begins a merge of everything
		if worked, err := x.merge(ctx, tx, pages); !worked || err != nil {
			return err
		}
	}
	return c.tasks.Enqueue(ctx, tx, x, queue.Options{Key: string(x)})
}

func (c *Compactor) run(ctx context.Context, t *queue.Task[Index]) (err error) {
	// A merge that was under way when the row went does not take in its deletion, so this begins another.
	for _, first := range []int{compactPages, -compactPages} {
		for pages, worked := first, true; worked && err == nil; pages = compactPages {
			err = c.db.Write(ctx, t.Workspace, func(tx *db.Tx) (err error) {
				worked, err = t.Args.merge(ctx, tx, pages)
				return err
			})
		}
	}
	return err
}

// merge has FTS5 merge some pages, and reports whether there were any to merge.
func (x Index) merge(ctx context.Context, tx *db.Tx, pages int) (worked bool, err error) {
	var before int64
	if err := tx.Global().Row(ctx, `SELECT total_changes()`).Scan(&before); err != nil {
		return false, err
	}
	if err := tx.Global().Exec(ctx, `INSERT INTO `+string(x)+`_search (`+string(x)+`_search, rank) VALUES ('merge', ?)`, pages); err != nil {
		return false, err
	}
	err = tx.Global().Row(ctx, `SELECT total_changes() - ? >= 2`, before).Scan(&worked)
	return worked, err
}
