// Package oauth is the OAuth 2.1 authorization server of one resource, /mcp.
//
// A client registers or publishes a metadata document, and sends a person to be asked for consent. Consent makes
// a grant, which the client redeems with its code and keeps alive with one
// refresh token after another. The protocol's own endpoints are operations like
// any other, offered only on [op.OAuth]; their transport reads an unauthorized
// error as invalid_client, and a forbidden one as invalid_grant.
package oauth

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// How long things last. A refresh token's time starts again with each new one,
// and a client's with each token that it gets.
const (
	requestLife    = 30 * time.Minute
	codeLife       = 5 * time.Minute
	accessLife     = time.Hour
	refreshLife    = 30 * 24 * time.Hour
	unapprovedLife = 24 * time.Hour
	clientLife     = 90 * 24 * time.Hour
	// refreshGrace is how long a refresh token still works once it has been used.
	// A client's sessions share one, and each finds out by itself that it is due.
	refreshGrace = 2 * time.Minute
)

type module struct {
	auth   *auth.Service
	audit  *audit.Log
	logger *slog.Logger

	registrations, refreshes *rate.Limiter
	documents                *documents
}

// Operations returns the package's declarations. The guard says where clients'
// metadata documents may be fetched from.
func Operations(service *auth.Service, log *audit.Log, guard network.Guard, logger *slog.Logger) []*op.Operation {
	m := module{service, log, logger, rate.New(time.Hour), rate.New(time.Minute), newDocuments(guard)}
	return []*op.Operation{
		m.register(), m.authorize(), m.token(), m.revoke(),
		m.describe(), m.approve(), m.deny(),
		listGrants(), m.revokeGrant(),
	}
}

// endpoint completes the spec of one of the protocol's own endpoints.
func endpoint(spec op.Spec) op.Spec {
	spec.Access, spec.Only = op.Public, []op.Interface{op.OAuth}
	return spec
}

// Prune removes the codes, tokens and clients that have had their time.
func Prune(ctx context.Context, d *db.DB, now time.Time) error {
	return errors.Join(
		d.Prune(ctx, "grants", "id", `expires_at <= ?`, now),
		d.Prune(ctx, "access_tokens", "secret_hash", `expires_at <= ?`, now),
		d.Prune(ctx, "oauth_answers", "request_hash", `expires_at <= ?`, now),
		d.Prune(ctx, "oauth_clients", "id", `NOT approved AND used_at <= ? OR used_at <= ?`, now.Add(-unapprovedLife), now.Add(-clientLife)))
}
