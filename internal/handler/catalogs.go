package handler

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// Catalogs gives each workspace its own catalogue.
type Catalogs interface {
	// For returns one that is at least as new as the workspace's SchemaVersion.
	For(ctx context.Context, w *op.Workspace) (*op.Catalog, error)
	// Latest returns the one that is current, which costs a query.
	Latest(ctx context.Context, workspace string) (*op.Catalog, error)
}

// ErrStaleCatalog is the cause of [StaleCatalog].
var ErrStaleCatalog = errors.New("the workspace's kinds or fields changed during the call")

// StaleCatalog is the error of work that finds its catalogue out of date. The
// pipeline and the job queue then begin it again, so callers seldom see it.
func StaleCatalog() error {
	return fault.RetryAfter(fault.Unavailable, time.Second, "The workspace's kinds or fields are being changed.").WithCause(ErrStaleCatalog)
}
