package db

// Waiting returns how many scans and how many writes are waiting for their turn.
func (d *DB) Waiting() (scans, writes int) {
	r := d.backend.readers()
	scans = r.alike.Waiting() + r.slowScans.Waiting() + r.scans.Waiting()
	if b, ok := d.backend.(*sqliteBackend); ok {
		return scans, b.turn.Waiting()
	}
	return scans, d.backend.(*postgresBackend).turns.Waiting()
}

// IsCached reports whether the readers have a query compiled.
func (d *DB) IsCached(query string) bool { return d.backend.readers().cache.Contains(query) }

// IsBrief reports whether SQLite's readers run a query without watching its context.
func (d *DB) IsBrief(query string) bool {
	return d.backend.readers().statement(query).plan.Load() == planBrief
}
