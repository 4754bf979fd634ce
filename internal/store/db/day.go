package db

import (
	"database/sql/driver"
	"sync"
	"time"

	"modernc.org/sqlite"
)

// Day returns SQL for the date in a zone, as text like 2025-05-01, of SQL that
// gives a stored time. Its arguments follow any that the time has.
func (d Dialect) Day(millis string, zone *time.Location) (string, []any) {
	switch {
	case d == PostgreSQL:
		return `(to_char(to_timestamp(` + millis + ` / 1000.0) AT TIME ZONE CAST(? AS TEXT), 'YYYY-MM-DD') COLLATE "C")`, []any{postgresZone(zone)}
	case zone == time.UTC:
		return `date(` + millis + ` / 1000.0, 'unixepoch')`, nil
	}
	zones.LoadOrStore(zone.String(), zone)
	return `local_day(` + millis + `, ?)`, []any{zone.String()}
}

// postgresZone avoids the names that PostgreSQL reads as abbreviations, which
// have no summer time.
func postgresZone(zone *time.Location) string {
	switch name := zone.String(); name {
	case "CET", "MET":
		return "Europe/Brussels"
	case "EET":
		return "Europe/Athens"
	case "WET":
		return "Europe/Lisbon"
	default:
		return name
	}
}

// zones holds those that [Dialect.Day] has been given, since SQLite knows none.
var zones sync.Map // name → *time.Location

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("local_day", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		millis, isTime := args[0].(int64)
		zone, isZone := zones.Load(args[1])
		if !isTime || !isZone {
			return nil, nil
		}
		return time.UnixMilli(millis).In(zone.(*time.Location)).Format(time.DateOnly), nil
	})
}
