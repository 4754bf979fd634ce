package dispatch

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/store/db"
)

// EraseReplays is a [purge.Eraser]. It cuts stored answers down to their own id, if
// they have one. It keeps the keys, so that a late retry does not make the record again.
func EraseReplays(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	type replay struct {
		account, key string
		answer       struct {
			ID     string `json:"id,omitempty"`
			Purged bool   `json:"purged"`
		}
	}
	// A write that changed nothing has no event, and is found by the id in its answer.
	// Only the last record can have had one: those before it are entries that went with it.
	shows := `%"id":"` + p.IDs[len(p.IDs)-1] + `"%`
	replays, err := db.All(ctx, tx.Handle, func(row db.Scanner) (r replay, err error) {
		var data string
		err = row.Scan(&r.account, &r.key, &data)
		r.answer.ID, r.answer.Purged = gjson.Get(data, "id").Str, true
		return r, err
	}, `SELECT account_id, key, data FROM idempotency_keys WHERE workspace_id = :workspace AND data IS NOT NULL
		AND (request_id `+tx.InList()+` OR data LIKE ?)`, db.JSON(&p.Requests), shows)
	if err != nil {
		return err
	}
	for _, r := range replays {
		err := tx.Exec(ctx, `UPDATE idempotency_keys SET data = ?, warnings = NULL WHERE workspace_id = :workspace AND account_id = ? AND key = ?`,
			db.JSON(&r.answer), r.account, r.key)
		if err != nil {
			return err
		}
	}
	return nil
}
