package fileapi

import (
	"context"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

func (m module) delete() *op.Operation {
	type deletion struct {
		ID              string    `json:"id"`
		Deleted         bool      `json:"deleted"`
		RestorableUntil time.Time `json:"restorable_until,omitzero" doc:"When the file is purged, unless its space is needed sooner."`
	}
	return handler.Mutation(op.Spec{
		ID: "files.delete", Route: "DELETE /v1/files/{id}", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Delete a file, also from the records that it is attached to.",
		Description: "files.restore brings it back within 7 days. A file that an unfinished job needs cannot be deleted.",
		Example:     example, Errors: []fault.Code{fault.NotFound, fault.Conflict}, Destructive: true,
	}, func(ctx context.Context, tx *handler.Tx, in byID) (deletion, error) {
		f, err := m.store.Own(ctx, tx, in.ID)
		if err == nil {
			err = m.store.Delete(ctx, tx, &f)
		}
		return deletion{f.ID, true, f.RestorableUntil}, err
	})
}

func (m module) restore() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.restore", Route: "POST /v1/files/{id}/restore", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Bring back a deleted file, onto the records that had it.",
		Description: "files.list with deleted shows what can be restored. The file then never expires.",
		Example:     example, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in byID) (file.Info, error) {
		f, err := m.store.OwnEvenIfDeleted(ctx, tx, in.ID)
		if err == nil {
			err = m.store.Restore(ctx, tx, &f)
		}
		return f.Info, err
	})
}

func (m module) purge() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.purge", Route: "POST /v1/files/{id}/purge", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Erase a file for good, whether or not it has been deleted.",
		Description: "This cannot be undone. Its bytes and its text go at once, and its name leaves the audit log.",
		Example:     example, Errors: []fault.Code{fault.NotFound, fault.Conflict}, Destructive: true,
	}, func(ctx context.Context, tx *handler.Tx, in byID) (file.Removal, error) {
		f, err := m.store.OwnEvenIfDeleted(ctx, tx, in.ID)
		if err == nil {
			err = m.store.Purge(ctx, tx, f)
		}
		return file.Removal{ID: f.ID, Purged: true}, err
	})
}
