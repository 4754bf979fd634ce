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

// Pick returns the spelling of the database at hand.
func (d Dialect) Pick(sqlite, postgres string) string {
	if d == SQLite {
		return sqlite
	}
	return postgres
}
