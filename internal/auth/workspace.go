package auth

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// WorkspaceColumns are what [ScanWorkspace] reads, from the table named w.
const WorkspaceColumns = `w.id, w.slug, w.modules, w.mcp_auth, w.rate_limit, w.quota_bytes, w.time_zone, w.currency, w.schema_version, w.created_at, w.archived_at`

func workspaceFields(w *op.Workspace) []any {
	return []any{&w.ID, &w.Slug, db.JSON(&w.Modules), &w.MCPAuth, &w.RateLimit, &w.Quota, &w.TimeZone, &w.Currency, &w.SchemaVersion, &w.CreatedAt, &w.ArchivedAt}
}

// ScanWorkspace reads a row of [WorkspaceColumns].
func ScanWorkspace(row db.Scanner) (w op.Workspace, err error) {
	err = row.Scan(workspaceFields(&w)...)
	return w, err
}

// FindWorkspace returns the workspace with a slug, archived or not. The suffix
// ends the query, and may lock the row.
func FindWorkspace(ctx context.Context, h db.Handle, slug, suffix string) (op.Workspace, error) {
	if !utf8.ValidString(slug) || strings.ContainsRune(slug, 0) { // it may come from a header
		return op.Workspace{}, NoWorkspace(slug)
	}
	w, err := ScanWorkspace(h.Global().Row(ctx, `SELECT `+WorkspaceColumns+` FROM workspaces w WHERE slug = ?`+suffix, slug))
	if errors.Is(err, db.ErrNoRows) {
		err = NoWorkspace(slug)
	}
	return w, err
}

// NoWorkspace returns the one answer for a workspace that does not exist and
// for one that the caller is not in.
func NoWorkspace(slug string) error {
	return fault.Newf(fault.WorkspaceNotFound, "You are not in a workspace named '%.100s'.", slug)
}
