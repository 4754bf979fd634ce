package webhooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A webhook must not outlast the access of whoever set it up. A worker checks that
// before each round, which is the guarantee. A revocation checks as well, so that
// the webhook shows as paused at once.

// setMaker makes a caller answer for the webhook. Signing out does not pause it.
func (w *Webhook) setMaker(c *op.Caller) {
	if w.MakerID, w.MadeBy, w.CredentialID = c.AccountID, c.Username, c.CredentialID; c.Method == op.BySession {
		w.CredentialID = ""
	}
}

// lostAccess says how the webhook's maker has lost their access, or returns "".
func (w Webhook) lostAccess(ctx context.Context, h db.Handle) (reason string, err error) {
	if w.MakerID == op.SystemAccount {
		return "", nil
	}
	err = h.Row(ctx, `SELECT 1 FROM members WHERE workspace_id = :workspace AND account_id = ?`, w.MakerID).Scan(new(int))
	if errors.Is(err, db.ErrNoRows) {
		return fmt.Sprintf("Its maker, %s, was removed from the workspace.", w.MadeBy), nil
	}
	if err != nil || w.CredentialID == "" {
		return "", err
	}
	noun, query := "token", `SELECT expires_at FROM tokens WHERE workspace_id = :workspace AND id = ? AND revoked_at IS NULL`
	if ids.Prefix(w.CredentialID) == auth.GrantPrefix {
		noun, query = "OAuth grant", `SELECT expires_at FROM grants WHERE workspace_id = :workspace AND id = ?`
	}
	var expires time.Time
	switch err = h.Row(ctx, query, w.CredentialID).Scan(&expires); {
	case errors.Is(err, db.ErrNoRows):
		return fmt.Sprintf("The %s with which %s set it up was revoked.", noun, w.MadeBy), nil
	case err == nil && !expires.IsZero() && expires.Before(time.Now()):
		return fmt.Sprintf("The %s with which %s set it up has expired.", noun, w.MadeBy), nil
	}
	return "", err
}

// pauseIfOrphaned turns an endpoint off if its maker has lost their access.
func (m *Module) pauseIfOrphaned(ctx context.Context, workspace, id string) (paused bool, err error) {
	orphaned := func(h db.Handle, suffix string) (w Webhook, reason string, err error) {
		if w, err = load(ctx, h, id, suffix); err == nil && w.Enabled {
			reason, err = w.lostAccess(ctx, h)
		}
		return w, reason, err
	}
	if _, reason, err := orphaned(m.DB.Read(workspace), ""); reason == "" {
		return false, err
	}
	return true, m.audit.WriteAsSystem(ctx, workspace, "webhooks.update", func(tx *handler.Tx) error {
		w, reason, err := orphaned(tx.DB.Handle, tx.DB.ForUpdate())
		if reason == "" {
			return err
		}
		return disable(ctx, tx, w, reason)
	})
}

func endsAccess(c handler.Change) bool {
	return c.Type == "account.deleted" || c.Type == "token.revoked" || c.Type == "grant.revoked"
}

// watchMakers has the endpoints checked after a transaction that ends someone's access.
func (m *Module) watchMakers(ctx context.Context, tx *handler.Tx, endpoints []Webhook) {
	if !slices.ContainsFunc(tx.Changes, endsAccess) {
		return
	}
	workspace := tx.DB.Workspace()
	tx.DB.AfterCommit(func() {
		for _, w := range endpoints {
			if _, err := m.pauseIfOrphaned(context.WithoutCancel(ctx), workspace, w.ID); err != nil {
				m.Logger.WarnContext(ctx, "cannot check a webhook's maker", "webhook_id", w.ID, "error", err)
			}
		}
	})
}
