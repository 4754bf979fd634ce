package backup

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/bureauhq/bureau/internal/store/db"
)

// A table is described alike whichever database it is in.
type table struct {
	Name    string   `json:"name"`
	Columns []column `json:"columns"`
	Rows    int64    `json:"rows"`
}

type column struct {
	Name string `json:"name"`
	// Type is SQLite's name for it.
	Type string `json:"type"`
}

// local matches the tables that belong to one database and not to its data:
// those of the libraries and of SQLite, and those about the running processes.
var local = regexp.MustCompile(`^(migrations|river_.*|sqlite_.*|.*_search_(data|idx|docsize|config)|blob_namespace|blob_holds|rate_windows)$`)

// indexSuffix marks a search index; see package search. Each database keeps one
// in its own way, and a backup has the terms of each row.
const indexSuffix = "_search"

var indexColumns = []column{{"workspace_id", "TEXT"}, {"id", "TEXT"}, {"terms", "TEXT"}}

// listColumns yields the table, name and type of every column. An index sorts
// after its table. The column seq only ties a SQLite table to its index.
var listColumns = map[db.Dialect]string{
	db.SQLite: `SELECT t.name, c.name, c.type FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND NOT (c.name = 'seq' AND t.name || '_search' IN (SELECT name FROM sqlite_schema)) ORDER BY 1, 2`,
	db.PostgreSQL: `SELECT table_name::text, column_name::text, CASE data_type
			WHEN 'bigint' THEN 'INTEGER' WHEN 'double precision' THEN 'REAL' WHEN 'bytea' THEN 'BLOB' ELSE upper(data_type) END
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' ORDER BY table_name, column_name`,
}

// describe returns the schema's version and the tables that hold data.
func describe(ctx context.Context, h db.Handle) (version int64, tables []table, err error) {
	if err := h.Row(ctx, `SELECT MAX(version_id) FROM migrations`).Scan(&version); err != nil {
		return 0, nil, err
	}
	err = h.Each(ctx, func(row db.Scanner) error {
		var name string
		var c column
		if err := row.Scan(&name, &c.Name, &c.Type); err != nil || local.MatchString(name) {
			return err
		}
		if len(tables) == 0 || tables[len(tables)-1].Name != name {
			tables = append(tables, table{Name: name})
		}
		switch t := &tables[len(tables)-1]; {
		case t.indexed() != "":
			t.Columns = indexColumns
		case c.cell() == nil:
			return fmt.Errorf("the column %s.%s has the type %s, which cannot be backed up", name, c.Name, c.Type)
		default:
			t.Columns = append(t.Columns, c)
		}
		return nil
	}, listColumns[h.Dialect()])
	return version, tables, err
}

// indexed returns the table that t is the search index of, or "".
func (t table) indexed() string {
	if name, ok := strings.CutSuffix(t.Name, indexSuffix); ok {
		return name
	}
	return ""
}

func (t table) entry() string { return "tables/" + t.Name + ".jsonl" }

func (t table) columnList() string {
	var names []string
	for _, c := range t.Columns {
		names = append(names, `"`+c.Name+`"`)
	}
	return strings.Join(names, ", ")
}

// cell returns a place for one of the column's values, or for NULL. It serves as
// it is for scanning, for JSON and as a query's argument.
func (c column) cell() any {
	switch c.Type {
	case "TEXT":
		return new(*string)
	case "INTEGER":
		return new(*int64)
	case "REAL":
		return new(*float64)
	case "BOOLEAN":
		return new(*bool)
	case "BLOB":
		return new([]byte)
	}
	return nil
}

func (t table) cells() []any {
	cells := make([]any, len(t.Columns))
	for i, c := range t.Columns {
		cells[i] = c.cell()
	}
	return cells
}
