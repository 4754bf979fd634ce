package supervise

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Erase is a [purge.Eraser]. An approval that quotes an erased record loses all that
// it shows, and if it is still pending it expires.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	var quoting []string
	err := tx.Each(ctx, func(row db.Scanner) error {
		var id string
		var shown [4]json.RawMessage
		err := row.Scan(&id, db.JSON(&shown[0]), db.JSON(&shown[1]), db.JSON(&shown[2]), db.JSON(&shown[3]))
		if slices.ContainsFunc(shown[:], p.QuotedIn) {
			quoting = append(quoting, id)
		}
		return err
	}, `SELECT id, arguments, changes, result, error FROM approvals WHERE workspace_id = :workspace`)
	if err != nil || quoting == nil {
		return err
	}
	return tx.Exec(ctx, `UPDATE approvals SET arguments = '{}', changes = '[]', result = NULL, error = NULL, payload = NULL,
			reason = 'A record that it was about has been purged.', expires_at = CASE WHEN status = 'pending' THEN ? ELSE expires_at END
		WHERE workspace_id = :workspace AND id `+tx.InList(), db.Now(), db.JSON(&quoting))
}
