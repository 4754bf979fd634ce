package content

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A publicKind is the input that names a publishing kind of some workspace.
type publicKind struct {
	Workspace string `json:"site" is:"required,max=100" doc:"The workspace's slug."`
	Kind      string `json:"kind" is:"required,max=100" doc:"A kind that is defined with publishing."`
}

type publicRecord struct {
	publicKind
	Slug string `json:"slug" is:"required,max=1000" doc:"The slug that it was published with."`
}

// isPublic is true of the kind k of the workspace w, if those are open to the public. Its arguments are a [publicKind].
const isPublic = `w.slug = ? AND k.workspace_id = w.id AND k.name = ? AND NOT k.removed AND w.archived_at IS NULL
	AND w.modules LIKE '%"content"%' AND w.modules LIKE '%"custom"%'`

// fromLive follows SELECT for the live revisions r of a [publicKind]. Nothing public reads anything else.
const fromLive = ` FROM workspaces w CROSS JOIN kinds k CROSS JOIN revisions r WHERE ` + isPublic + ` AND r.workspace_id = w.id AND r.kind = k.name AND r.status = 'live'`

// notPublic is the one answer for whatever is not public, so that none tells what else there is.
func notPublic(err error, name string) error {
	if errors.Is(err, db.ErrNoRows) {
		return fault.NoSuch("page", name).WithRemediation("Check the address. Only what has been published is here.")
	}
	return err
}

func publicListOp() *op.Operation {
	type input struct {
		publicKind
		handler.Paging
	}
	type listed struct{ place, public string }
	return handler.Query(publicSpec(op.Spec{
		ID: "public.list", Route: "GET /v1/public/{site}/{kind}", Summary: "List what is published of a kind, newest first.",
		Example: `{"site": "default", "kind": "posts"}`,
	}), func(ctx context.Context, r *handler.Request, in input) (page op.Page[json.RawMessage], _ error) {
		found, err := handler.List(ctx, r.DB.Global(), in.Paging, handler.Listing[listed]{
			Select: `SELECT r.place, r.public` + fromLive, Args: []any{in.Workspace, in.Kind}, IDColumn: "r.place", ID: func(l listed) string { return l.place },
			Scan: func(row db.Scanner) (l listed, err error) {
				err = row.Scan(&l.place, &l.public)
				return l, err
			},
		})
		if err == nil && len(found.Items) == 0 {
			var definition record.Definition
			err = r.DB.Global().Row(ctx, `SELECT k.definition FROM workspaces w CROSS JOIN kinds k WHERE `+isPublic, in.Workspace, in.Kind).Scan(db.JSON(&definition))
			if err == nil && !definition.Publishing {
				err = db.ErrNoRows
			}
		}
		for _, l := range found.Items {
			page.Items = append(page.Items, json.RawMessage(l.public))
		}
		page.NextCursor = found.NextCursor
		return page, notPublic(err, in.Kind)
	})
}

func publicGetOp() *op.Operation {
	return handler.Query(publicSpec(op.Spec{
		ID: "public.get", Route: "GET /v1/public/{site}/{kind}/{slug}", Summary: "Get a record as it was published.",
		Example: `{"site": "default", "kind": "posts", "slug": "hello"}`,
	}), func(ctx context.Context, r *handler.Request, in publicRecord) (json.RawMessage, error) {
		var public string
		err := r.DB.Global().Row(ctx, `SELECT r.public`+fromLive+` AND r.slug = ?`, in.Workspace, in.Kind, in.Slug).Scan(&public)
		return json.RawMessage(public), notPublic(err, in.Slug)
	})
}

func (m *Module) publicFileOp() *op.Operation {
	type input struct {
		publicRecord
		ID string `json:"id" is:"required,max=100" doc:"The id of a file in one of its fields."`
	}
	return handler.Query(publicSpec(op.Spec{
		ID: "public.download", Route: "GET /v1/public/{site}/{kind}/{slug}/files/{id}", Summary: "Download a file of a record that is published.",
		Example: `{"site": "default", "kind": "posts", "slug": "hello", "id": "file_01jf3m8x5e9v7q2r4t6y8b0c1d"}`,
	}), func(ctx context.Context, r *handler.Request, in input) (*op.Stream, error) {
		var workspace string
		var files []string
		err := r.DB.Global().Row(ctx, `SELECT w.id, r.files`+fromLive+` AND r.slug = ?`, in.Workspace, in.Kind, in.Slug).Scan(&workspace, db.JSON(&files))
		if err != nil || !slices.Contains(files, in.ID) {
			return nil, notPublic(cmp.Or(err, db.ErrNoRows), in.ID)
		}
		f, err := file.Load(ctx, m.DB.Read(workspace), in.ID)
		if err != nil {
			return nil, err
		}
		return m.Files.Stream(ctx, f)
	})
}
