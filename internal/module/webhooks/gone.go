package webhooks

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
)

// turnOff disables an endpoint that has answered 410, unless it has moved to
// another URL since the request was sent.
func turnOff(ctx context.Context, tx *handler.Tx, to target) (moved bool, err error) {
	before, err := getForUpdate(ctx, tx, to.ID)
	switch {
	case errors.Is(err, fault.ResourceNotFound):
		return false, nil
	case err != nil:
		return false, err
	case before.URL != to.url:
		return true, nil
	case !before.Enabled:
		return false, nil
	}
	return false, disable(ctx, tx, before, "Its URL answered 410 Gone.")
}

func disable(ctx context.Context, tx *handler.Tx, before Webhook, reason string) error {
	w := before
	w.Enabled, w.DisabledReason = false, reason
	record(tx, "disabled", w.ID, &before, &w)
	return tx.DB.Exec(ctx, `UPDATE webhooks SET enabled = FALSE, disabled_reason = ? WHERE workspace_id = :workspace AND id = ?`, reason, w.ID)
}
