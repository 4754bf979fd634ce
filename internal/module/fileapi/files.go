// Package fileapi declares the operations on stored files.
package fileapi

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

const (
	exampleID = "file_01jf3m8x5kq2v7w9y0z4a6b8cd"
	example   = `{"id": "` + exampleID + `"}`
)

// Operations returns the operations on files.
func Operations(store *file.Store, signer *auth.Service, reader *Reader) []*op.Operation {
	m := module{store, signer}
	return []*op.Operation{
		m.upload(), m.create(), m.get(), m.list(), m.update(), reader.read(store), m.download(), m.keep(),
		m.delete(), m.restore(), m.purge(), m.attach(), m.detach(), m.uploadURL(), m.downloadURL(),
	}
}

type module struct {
	store *file.Store
	auth  *auth.Service
}

type byID struct {
	ID string `json:"id" is:"required,max=100" doc:"The file's id."`
}

func (m module) get() *op.Operation {
	return handler.Query(op.Spec{
		ID: "files.get", Route: "GET /v1/files/{id}", Scope: op.Files.Read(), OrScope: op.ToolsRun,
		Summary: "Get a file's name, type, size and hash, and the records that it is attached to.",
		Example: example, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, r *handler.Request, in byID) (file.Detail, error) {
		f, err := m.store.Get(ctx, r, r.DB, in.ID)
		if err != nil {
			return file.Detail{}, err
		}
		return m.store.Describe(ctx, r, f)
	})
}

func (m module) list() *op.Operation {
	return handler.Query(op.Spec{
		ID: "files.list", Route: "GET /v1/files", Scope: op.Files.Read(), OrScope: op.ToolsRun,
		Summary:     "List or search your files and the shared ones, or those attached to a record.",
		Description: "An admin's list has all of the workspace's files.",
		Example:     `{"query": "invoice", "limit": 20}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, m.store.List)
}

func (m module) download() *op.Operation {
	return handler.Query(op.Spec{
		ID: "files.download", Route: "GET /v1/files/{id}/content", Scope: op.Files.Read(), OrScope: op.ToolsRun,
		Summary:     "Download a file's bytes.",
		Description: "Over HTTP it takes a Range header. For a link that needs no token, use files.download_url.",
		Example:     example, Errors: []fault.Code{fault.NotFound},
	}, m.stream)
}

func (m module) stream(ctx context.Context, r *handler.Request, in byID) (*op.Stream, error) {
	f, err := m.store.Get(ctx, r, r.DB, in.ID)
	if err != nil {
		return nil, err
	}
	return m.store.Stream(ctx, f)
}

func (m module) keep() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.keep", Route: "POST /v1/files/{id}/keep", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Keep a file that would otherwise be deleted at its expires_at.",
		Description: "Attached files, and uploads that were given no expiry, are kept already.",
		Example:     example, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, tx *handler.Tx, in byID) (file.Info, error) {
		f, err := m.store.Own(ctx, tx, in.ID)
		if err == nil {
			err = file.Keep(ctx, tx, &f)
		}
		return f.Info, err
	})
}
