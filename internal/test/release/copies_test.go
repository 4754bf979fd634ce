//go:build linux

package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/store/db"
)

// An original is a record that the first release made, and that is copied to make its
// store large. Each copy has a serial number, which ends its id and begins its natural
// key. After an n, it is the last word of its title.
type original struct {
	// The kind's name, and its columns for the title and the natural key.
	kind, title, key string
	// tenths is its share of all the copies.
	tenths int

	// state is the record as the release showed it.
	state gjson.Result
	// first is the serial number of the first copy.
	first, copies int64
}

// sharedWord finds every original, and so every copy.
const sharedWord = "tromso"

// stem is how much of a ULID is its time. A serial number takes the place of the rest.
const stem, serialDigits = 10, 16

func stemOf(id string) string { return id[:strings.Index(id, "_")+1+stem] }

// id returns that of the nth copy.
func (o original) id(n int64) string { return fmt.Sprint(stemOf(o.state.Get("id").Str), o.first+n) }

// replacements returns pairs of a value in the original's state and the same in a copy's.
func (o original) replacements(serial string) []string {
	id, title := o.state.Get("id").Str, o.state.Get(o.title).Str
	pairs := []string{id, stemOf(id) + serial, title, title + " n" + serial}
	if o.key != "" {
		pairs = append(pairs, o.state.Get(o.key).Str, serial+"."+o.state.Get(o.key).Str)
	}
	return pairs
}

// multiply adds about so many records to the first release's store, as that release
// would have stored them: each with its request, its audit event and its search terms.
func multiply(t *testing.T, store *db.DB, records int64) []original {
	originals := []original{
		{kind: "contacts", title: "name", key: "email", tenths: 4},
		{kind: "companies", title: "name", key: "domain", tenths: 1},
		{kind: "leads", title: "name", tenths: 1},
		{kind: "deals", title: "name", tenths: 1},
		{kind: "tasks", title: "title", tenths: 1},
		{kind: "activity", title: "subject", tenths: 1},
		{kind: "tickets", title: "subject", tenths: 1},
	}
	ctx := db.WithoutTimeout(t.Context())
	for i := range originals {
		o := &originals[i]
		o.first, o.copies = int64(i+1)*1e15, records*int64(o.tenths)/10
		must(t, store.Write(ctx, "ws_default", func(tx *db.Tx) error {
			copier{t, tx.Global(), o}.copyAll(ctx)
			return nil
		}))
	}
	if store.Dialect() == db.PostgreSQL { // as the server has done for a store that is in use
		execute(t, store, `ANALYZE`)
	}
	return originals
}

// A copier makes the copies of one original.
type copier struct {
	*testing.T
	tx *db.Tx
	*original
}

func (c copier) copyAll(ctx context.Context) {
	var event, state string
	must(c.T, c.tx.Row(ctx, `SELECT id, after_state FROM audit_events WHERE type LIKE '%.created'
		AND subject_id = (SELECT min(id) FROM `+c.kind+` WHERE workspace_id = :workspace)`).Scan(&event, &state))
	c.state = gjson.Parse(state)
	id, request := c.state.Get("id").Str, "req_"+event[len("evt_"):][:stem+serialDigits]
	numbered := func(id string) string { return `'` + stemOf(id) + `' || serial` }

	changed := map[string]string{"id": numbered(id), c.title: c.title + ` || ' n' || serial`}
	if c.key != "" {
		changed[c.key], changed["natural_key"] = `serial || '.' || `+c.key, `serial || '.' || natural_key`
	}
	c.copyRows(ctx, c.kind, `id = '`+id+`'`, changed)
	c.copyRows(ctx, "requests", `id = '`+request+`'`, map[string]string{"id": numbered(request)})
	const mark = "SERIAL"
	c.copyRows(ctx, "audit_events", `id = '`+event+`'`, map[string]string{
		"id": numbered(event) + ` || '00000001'`, "subject_id": numbered(id),
		"after_state": `replace(` + quoted(strings.NewReplacer(c.replacements(mark)...).Replace(state)) + `, '` + mark + `', serial)`,
	})
	if c.kind == "tickets" {
		c.copyRows(ctx, "ticket_messages", `ticket_id = '`+id+`' AND type = 'reply'`, map[string]string{"id": `substr(id, 1, 14) || serial`, "ticket_id": numbered(id)})
	}

	index := c.kind + "_search"
	if c.tx.Dialect() == db.PostgreSQL {
		c.copyRows(ctx, index, `id = '`+id+`'`, map[string]string{"id": numbered(id), "terms": `terms || array_to_tsvector(ARRAY['n' || serial])`})
		return
	}
	var terms string // SQLite keeps no documents, only which rows each term is in
	must(c.T, c.tx.Exec(ctx, `CREATE VIRTUAL TABLE temp.`+c.kind+`_terms USING fts5vocab (main, `+index+`, instance)`))
	must(c.T, c.tx.Row(ctx, `SELECT group_concat(term, ' ') FROM `+c.kind+`_terms WHERE doc = (SELECT seq FROM `+c.kind+` WHERE id = ?)`, id).Scan(&terms))
	must(c.T, c.tx.Exec(ctx, `INSERT INTO `+index+` (rowid, terms) SELECT seq, ? || ' n' || substr(id, ?) FROM `+c.kind+`
		WHERE id BETWEEN ? AND ? ORDER BY seq`, terms, -serialDigits, c.id(0), c.id(c.copies-1)))
}

// copyRows copies the rows that meet a condition once for each serial number. Changed
// has SQL for the columns in which a copy differs.
func (c copier) copyRows(ctx context.Context, table, condition string, changed map[string]string) {
	columns, err := db.All(ctx, c.tx.Handle, db.Column[string], c.tx.Dialect().Pick(
		`SELECT name FROM pragma_table_info(?) WHERE name <> 'seq'`,
		`SELECT column_name::text FROM information_schema.columns WHERE table_name = ?`), table)
	must(c.T, err)
	var values []string
	for _, column := range columns {
		values = append(values, cmp.Or(changed[column], column))
	}
	added, err := c.tx.Affect(ctx, fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n < %d),
			copied AS MATERIALIZED (SELECT * FROM %s WHERE %s)
		INSERT INTO %[3]s (%[5]s) SELECT %s FROM copied CROSS JOIN (SELECT CAST(n AS TEXT) AS serial FROM numbers) AS serials`,
		c.first, c.first+c.copies-1, table, condition, strings.Join(columns, ", "), strings.Join(values, ", ")))
	if must(c.T, err); added != c.copies {
		c.Fatalf("%s has gained %d rows, want %d", table, added, c.copies)
	}
}

func quoted(text string) string { return `'` + strings.ReplaceAll(text, `'`, `''`) + `'` }

// execute runs statements in one transaction.
func execute(t *testing.T, store *db.DB, statements ...string) {
	t.Helper()
	ctx := db.WithoutTimeout(t.Context())
	must(t, store.Write(ctx, "", func(tx *db.Tx) error {
		for _, statement := range statements {
			if err := tx.Global().Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	}))
}
