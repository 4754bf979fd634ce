package fileapi

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

const exampleAttachment = `{"id": "` + exampleID + `", "record_id": "con_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

type attachment struct {
	byID
	RecordID string `json:"record_id" is:"required,max=100" doc:"The id of a record of any kind, which you may update."`
}

func (m module) attach() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.attach", Route: "POST /v1/files/{id}/attach", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Attach a file of yours to a record.",
		Description: "The file then never expires, and whoever may read the record and holds files:read may read it. Attaching it again changes nothing.",
		Example:     exampleAttachment, Errors: []fault.Code{fault.NotFound, fault.ResourceNotFound}, Everyday: true,
	}, func(ctx context.Context, tx *handler.Tx, in attachment) (file.Info, error) {
		f, err := m.store.Own(ctx, tx, in.ID)
		if err == nil {
			err = m.store.Attach(ctx, tx, &f, in.RecordID)
		}
		return f.Info, err
	})
}

func (m module) detach() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.detach", Route: "POST /v1/files/{id}/detach", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Take a file off a record.",
		Description: "The file itself stays with its owner. Detaching a file that is not attached changes nothing.",
		Example:     exampleAttachment, Errors: []fault.Code{fault.NotFound, fault.ResourceNotFound}, Destructive: true,
	}, func(ctx context.Context, tx *handler.Tx, in attachment) (file.Info, error) {
		f, err := m.store.Get(ctx, tx.Request, tx.DB.Handle, in.ID)
		if err == nil {
			err = m.store.Detach(ctx, tx, f, in.RecordID)
		}
		return f.Info, err
	})
}
