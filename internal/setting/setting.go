// Package setting keeps one value of a module's for each workspace, such as its sender.
package setting

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Of is the name of a setting whose value is a T, which is stored as JSON.
type Of[T any] string

// Load returns the workspace's value, or the zero T if none has been set.
func (name Of[T]) Load(ctx context.Context, h db.Handle) (value T, err error) {
	err = h.Row(ctx, `SELECT value FROM settings WHERE workspace_id = :workspace AND name = ?`, string(name)).Scan(db.JSON(&value))
	if errors.Is(err, db.ErrNoRows) {
		err = nil
	}
	return value, err
}

// Lock is [Of.Load], and keeps other transactions from the setting until this one ends.
func (name Of[T]) Lock(ctx context.Context, tx *db.Tx) (value T, err error) {
	if err := tx.Lock(ctx, "setting/"+string(name)); err != nil {
		return value, err
	}
	return name.Load(ctx, tx.Handle)
}

// Store replaces the workspace's value.
func (name Of[T]) Store(ctx context.Context, tx *db.Tx, value T) error {
	return tx.Exec(ctx, `INSERT INTO settings (workspace_id, name, value) VALUES (:workspace, ?, ?)
		ON CONFLICT (workspace_id, name) DO UPDATE SET value = excluded.value`, string(name), string(schema.Marshal(value)))
}
