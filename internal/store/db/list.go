package db

// InList is IN for one argument that holds a JSON array of texts, of any length:
//
//	h.Each(ctx, fn, `SELECT … WHERE id `+h.InList(), db.JSON(&ids))
func (h Handle) InList() string {
	if h.Dialect() == SQLite {
		return `IN (SELECT value FROM json_each(?))`
	}
	return `= ANY(ARRAY(SELECT json_array_elements_text(?::text::json)))`
}

// Among stands, after FROM, for the workspace's rows of a table that have in a column any text of
// one argument, a JSON array. Lock is empty, [Tx.ForUpdate] or [Tx.ForShare]. It looks each text up,
// where PostgreSQL would answer [Handle.InList] by reading all of a workspace that it takes to be small.
func (h Handle) Among(table, column, lock string) string {
	rows := `SELECT * FROM ` + table + ` WHERE workspace_id = :workspace AND ` + column
	if h.Dialect() == SQLite {
		return `(` + rows + ` ` + h.InList() + `) AS ` + table
	}
	return `(SELECT DISTINCT json_array_elements_text(?::text::json) COLLATE "C" AS wanted ORDER BY 1) AS wanted
		CROSS JOIN LATERAL (` + rows + ` = wanted.wanted OFFSET 0` + lock + `) AS ` + table
}

// Member returns the SQL for a member, as text, of the JSON object in a column.
func (d Dialect) Member(column, name string) string {
	return `(` + column + d.Pick(``, `::json`) + ` ->> '` + name + `')`
}

// Pick returns the spelling of the database at hand.
func (d Dialect) Pick(sqlite, postgres string) string {
	if d == SQLite {
		return sqlite
	}
	return postgres
}
