package file

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Get returns a file that the caller may read: its own, any if it is an admin,
// a shared one, or one attached to a record that it may read. Any other is not_found.
func (s *Store) Get(ctx context.Context, r *handler.Request, h db.Handle, id string) (File, error) {
	f, err := Load(ctx, h, id)
	if err != nil {
		return File{}, err
	}
	if ok, err := s.readable(ctx, r, h, f); err != nil {
		return File{}, err
	} else if !ok {
		return File{}, missing(id)
	}
	return f, nil
}

// Own returns a file that the caller may change, locked for the transaction.
func (s *Store) Own(ctx context.Context, tx *handler.Tx, id string) (File, error) {
	f, err := lock(ctx, tx.DB, id)
	if err != nil || owns(tx.Request, f) {
		return f, err
	}
	if _, err := s.Get(ctx, tx.Request, tx.DB.Handle, id); err != nil {
		return File{}, err
	}
	return File{}, fault.Newf(fault.Forbidden, "The file belongs to another account.").
		WithRemediation("Ask its owner or an admin, or download the file and upload a copy of your own.")
}

// OwnEvenIfDeleted is [Store.Own], and also finds a file that can still be restored.
func (s *Store) OwnEvenIfDeleted(ctx context.Context, tx *handler.Tx, id string) (File, error) {
	f, err := scan(tx.DB.Row(ctx, selectFile+` AND id = ? AND restorable_until IS NOT NULL`+tx.DB.ForUpdate(), id))
	switch {
	case errors.Is(err, db.ErrNoRows):
		return s.Own(ctx, tx, id)
	case err == nil && !owns(tx.Request, f):
		return File{}, missing(id)
	}
	return f, err
}

func owns(r *handler.Request, f File) bool {
	return f.Owner == r.Caller.AccountID || r.Caller.Reads(f.Owner) && holds(r.Caller, op.Files.Write()) && ReadsShared(r)
}

// Digest returns the hash by which an idempotency key knows a file, even after
// it is deleted. It is empty for a file that is not the caller's to read.
func (s *Store) Digest(ctx context.Context, r *handler.Request, id string) (string, error) {
	f, err := scan(r.DB.Row(ctx, selectFile+` AND id = ?`, id))
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	if err != nil || f.deleted() {
		return f.SHA256, err
	}
	if ok, err := s.readable(ctx, r, r.DB, f); !ok {
		return "", err
	}
	return f.SHA256, nil
}

func (s *Store) readable(ctx context.Context, r *handler.Request, h db.Handle, f File) (bool, error) {
	switch {
	case f.Owner == r.Caller.AccountID && (holds(r.Caller, op.Files.Read()) || holds(r.Caller, op.ToolsRun)):
		return true, nil
	case !ReadsShared(r):
		return false, nil
	case f.Shared || r.Caller.Reads(f.Owner):
		return true, nil
	}
	records, err := s.attachedTo(ctx, r, h, f.ID, 1)
	return len(records) > 0, err
}

// A Detail is a file with the records that it is attached to.
type Detail struct {
	Info
	AttachedTo []string `json:"attached_to" doc:"The ids of the records that have it, of those that you may read; the first 100."`
}

// Describe returns the detail of a file that the caller may read.
func (s *Store) Describe(ctx context.Context, r *handler.Request, f File) (Detail, error) {
	records, err := s.attachedTo(ctx, r, r.DB, f.ID, 100)
	return Detail{f.Info, records}, err
}

// attachedTo returns up to limit records that have the file and that the caller may read.
func (s *Store) attachedTo(ctx context.Context, r *handler.Request, h db.Handle, id string, limit int) ([]string, error) {
	all, err := db.All(ctx, h, db.Column[string], `SELECT record_id FROM attachments WHERE workspace_id = :workspace AND file_id = ? ORDER BY record_id`, id)
	if err != nil {
		return nil, err
	}
	readable := []string{}
	for _, id := range all {
		if err := s.mayRead(ctx, r, h, id); err == nil {
			readable = append(readable, id)
		} else if _, refused := errors.AsType[*fault.Error](err); !refused {
			return nil, err
		}
		if len(readable) == limit {
			break
		}
	}
	return readable, nil
}

// ReadsShared reports whether the caller's credential reaches files other than
// its own. The scope tools:run alone does not.
func ReadsShared(r *handler.Request) bool {
	return holds(r.Caller, op.Files.Read()) && r.May(readGuard)
}

func holds(c *op.Caller, scope op.Scope) bool {
	return c.Workspace.Has(scope.Module()) && c.Holds(scope)
}
