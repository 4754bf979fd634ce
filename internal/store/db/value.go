package db

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Now returns the time at the precision that is stored, so that a value reads
// back equal to what was written.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Placeholders returns n placeholders for an IN list or a row: "?, ?, ?".
func Placeholders(n int) string { return strings.TrimSuffix(strings.Repeat("?, ", n), ", ") }

// Args turns a list into query arguments.
func Args[T any](values []T) []any {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = v
	}
	return args
}

// An Adapter is both a query argument and a destination for Scan.
type Adapter interface {
	driver.Valuer
	sql.Scanner
}

// JSON stores *v in a text column as JSON, and null as NULL.
func JSON[T any](v *T) Adapter { return jsonValue[T]{v} }

type jsonValue[T any] struct{ v *T }

func (j jsonValue[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	if err != nil || string(data) == "null" {
		return nil, err
	}
	return string(data), nil
}

func (j jsonValue[T]) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		*j.v = *new(T)
		return nil
	case string:
		return json.Unmarshal([]byte(src), j.v)
	default:
		return fmt.Errorf("db: JSON column holds %T", src)
	}
}

// Raw reads a text column that is known to hold JSON, without parsing it. NULL reads as nil.
func Raw(v *json.RawMessage) sql.Scanner { return rawValue{v} }

type rawValue struct{ v *json.RawMessage }

func (r rawValue) Scan(src any) error {
	var column sql.Null[[]byte]
	err := column.Scan(src)
	*r.v = column.V
	return err
}

// Null stores *v as it is, and its zero value as NULL.
func Null[T comparable](v *T) Adapter { return nullValue[T]{v} }

type nullValue[T comparable] struct{ v *T }

func (n nullValue[T]) Value() (driver.Value, error) {
	return sql.Null[T]{V: *n.v, Valid: *n.v != *new(T)}.Value()
}

func (n nullValue[T]) Scan(src any) error {
	var column sql.Null[T]
	err := column.Scan(src)
	*n.v = column.V
	return err
}

func toDriver(arg any) any {
	t, ok := arg.(time.Time)
	switch {
	case !ok:
		return arg
	case t.IsZero():
		return nil
	default:
		return t.UnixMilli()
	}
}

type timeValue time.Time

func (t *timeValue) Scan(src any) error {
	var millis sql.NullInt64
	err := millis.Scan(src)
	*t = timeValue{}
	if millis.Valid {
		*t = timeValue(time.UnixMilli(millis.Int64).UTC())
	}
	return err
}

// cursor is the [Scanner] over a result's current row.
type cursor struct{ rows *sql.Rows }

func (c cursor) Scan(dest ...any) error {
	for i, d := range dest {
		if t, ok := d.(*time.Time); ok {
			dest[i] = (*timeValue)(t)
		}
	}
	return c.rows.Scan(dest...)
}
