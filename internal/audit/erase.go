package audit

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Erase is a [purge.Eraser]. It leaves in the log who changed each record and when,
// but not how. The note of a merge stays, since it holds only ids.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	for _, r := range p.Records {
		err := tx.Each(ctx, func(row db.Scanner) error {
			var event, state string
			if err := row.Scan(&event, db.Null(&state)); err != nil {
				return err
			}
			p.Requests = append(p.Requests, RequestOf(event))
			for _, label := range r.Labels {
				p.Mark(gjson.Get(state, label).Str)
			}
			return nil
		}, `SELECT id, after_state FROM audit_events WHERE `+OfSubject, r.ID)
		if err != nil {
			return err
		}
		err = tx.Exec(ctx, `UPDATE audit_events SET before_state = NULL, after_state = NULL WHERE `+OfSubject+` AND type NOT LIKE '%.merged'`, r.ID)
		if err == nil {
			err = tx.Exec(ctx, `DELETE FROM audit_texts WHERE subject_id = ? AND workspace_id = :workspace`, r.ID)
		}
		if err != nil {
			return err
		}
	}
	return p.RewordErrors(ctx, tx, "requests", `TRUE`)
}
