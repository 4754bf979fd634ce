package app

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/store/db"
)

// newKey returns the instance key, which refuses to be used on a database whose
// servers have another. What it sealed there, nobody else could open.
func newKey(c Config, d *db.DB) *secret.Key {
	key := secret.NewKey(c.SecretKey, c.path(keyFile))
	key.Vet = func(fingerprint string) error {
		if !d.Opened() {
			return nil
		}
		stored, err := storedFingerprint(context.Background(), d)
		if err != nil || stored == "" || stored == fingerprint {
			return err
		}
		return fault.Newf(fault.BadRequest, "The instance key is not the one that this database was used with.").
			WithRemediation("Give every node the same BUREAU_SECRET_KEY or secret.key; if the key is lost, run 'bureau serve --replace-key' once.")
	}
	return key
}

const keyFile = "secret.key"

// storedFingerprint returns "" for a database that no server has run on.
func storedFingerprint(ctx context.Context, d *db.DB) (fingerprint string, err error) {
	err = d.Global().Row(ctx, `SELECT fingerprint FROM instance_key`).Scan(&fingerprint)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	return fingerprint, err
}

// agreeOnKey makes this server's key the database's if that has none, and
// otherwise checks that it is.
func (a *App) agreeOnKey(ctx context.Context) error {
	fingerprint, err := a.Key.Fingerprint()
	if err != nil {
		return err
	}
	if stored, err := storedFingerprint(ctx, a.DB); err != nil || stored == fingerprint {
		return err // without a write, so that a server can start on a full disk
	}
	err = a.DB.Write(ctx, "", func(tx *db.Tx) error {
		return tx.Global().Exec(ctx, `INSERT INTO instance_key (one, fingerprint) VALUES (1, ?)
			ON CONFLICT (one) DO UPDATE SET fingerprint = excluded.fingerprint WHERE ?`, fingerprint, a.config.ReplaceKey)
	})
	if err != nil {
		return err
	}
	return a.Key.Vet(fingerprint)
}

// checkKey says why the instance key is not the database's, or returns nil.
func (a *App) checkKey() error {
	fingerprint, err := a.Key.Fingerprint()
	if err != nil {
		return err
	}
	return a.Key.Vet(fingerprint)
}
