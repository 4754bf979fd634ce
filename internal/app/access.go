package app

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/internal/module/oauth"
)

// PruneAccess removes the sessions, and OAuth's codes, tokens and clients, that
// have expired by a time.
func (a *App) PruneAccess(ctx context.Context, now time.Time) error {
	return errors.Join(a.Auth.PruneSessions(ctx, now), oauth.Prune(ctx, a.DB, now))
}

// setupLines returns the greeting's lines with the setup link, which every start
// prints until there is an operator.
func (a *App) setupLines(ctx context.Context) string {
	token, err := a.Auth.SetupToken(ctx)
	if err != nil {
		a.config.Logger.WarnContext(ctx, "cannot make the setup link", "error", err)
	}
	if token == "" {
		return ""
	}
	return "Open this link to create the first operator. It works once, for whoever has it.\n\n  " + a.BaseURL + "/console/setup?token=" + token + "\n\n"
}
