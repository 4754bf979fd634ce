package fileapi

import (
	"context"
	"net/http"
	"net/url"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

func (m module) uploadURL() *op.Operation {
	type input struct {
		named
		auth.Lifetime
	}
	return handler.Mutation(op.Spec{
		ID: "files.upload_url", Route: "POST /v1/files/upload-url", Scope: op.Files.Write(), OrScope: op.ToolsRun, Everyday: true,
		Summary:     "Get a short-lived URL that takes one file, without a token.",
		Description: "Send the bytes with: curl -T FILE 'URL'. The answer has the file's id.",
		Example:     `{"name": "scan.pdf"}`,
	}, func(_ context.Context, tx *handler.Tx, in input) (auth.SignedURL, error) {
		name, err := in.base()
		if err != nil {
			return auth.SignedURL{}, err
		}
		tx.Record(handler.Change{Type: "file.invited", Guard: "files.get"})
		// The key is what makes the URL good for one file only.
		return m.auth.SignURL(tx.Request, http.MethodPut, "files.upload", url.Values{"name": {name}, "idempotency_key": {tx.ID}}, in.Lifetime)
	})
}

func (m module) downloadURL() *op.Operation {
	type input struct {
		byID
		auth.Lifetime
	}
	return handler.Query(op.Spec{
		ID: "files.download_url", Route: "GET /v1/files/{id}/download-url", Scope: op.Files.Read(), OrScope: op.ToolsRun, Everyday: true,
		Summary: "Get a short-lived URL that gives a file's bytes, without a token.",
		Example: example, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (auth.SignedURL, error) {
		if _, err := m.store.Get(ctx, r, r.DB, in.ID); err != nil {
			return auth.SignedURL{}, err
		}
		return m.auth.SignURL(r, http.MethodGet, "files.download", url.Values{"id": {in.ID}}, in.Lifetime)
	})
}
