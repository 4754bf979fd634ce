package auth

import (
	"context"
	"encoding/hex"
	"errors"

	"github.com/bureauhq/bureau/internal/store/db"
)

// SetupToken returns the secret that makes the first operator, or "" if there
// has been one. It is derived from the instance key rather than stored, so every
// node and every start has the same, and a copy of the database does not.
func (s *Service) SetupToken(ctx context.Context) (string, error) {
	var since string
	err := s.DB.Global().Row(ctx, `SELECT CAST(since AS TEXT) FROM pending_setup`).Scan(&since)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	mac, err := s.Key.Sign("setup", []byte(since))
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(mac[:16]), nil
}

// CloseSetup makes the setup token worthless, and reports whether it still was good.
func CloseSetup(ctx context.Context, tx *db.Tx) (bool, error) {
	pending, err := tx.Global().Affect(ctx, `DELETE FROM pending_setup`)
	return pending > 0, err
}
