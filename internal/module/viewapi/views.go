// Package viewapi stores the lists, boards and reports that people save in the console.
package viewapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxViews is how many one person may have in a workspace.
const maxViews = 200

// A View is a page of the console under a name. It holds no records: whoever opens
// it sees them under their own rights.
type View struct {
	ID        string `json:"id"`
	AccountID string `json:"account_id"`
	Settings
}

// Settings are what a person says of a view.
type Settings struct {
	Name   string `json:"name" is:"required,max=100" doc:"What it is called."`
	Kind   string `json:"kind" is:"required,max=100" doc:"The kind of record that it shows."`
	Layout string `json:"layout" is:"required,enum=list|board|report" doc:"How it shows them."`
	State  string `json:"state" is:"max=20000" doc:"The query of the page's address."`
	Shared bool   `json:"shared" doc:"Everyone in the workspace gets it."`
	OnHome bool   `json:"on_home" doc:"It is shown on the home page."`
}

// Operations returns the package's declarations.
func Operations() []*op.Operation { return []*op.Operation{create(), list(), remove()} }

func forConsole(spec op.Spec) op.Spec {
	spec.Only = []op.Interface{op.Console}
	return spec
}

const selectViews = `SELECT id, account_id, name, kind, layout, state, shared, on_home FROM views WHERE workspace_id = :workspace`

func scan(row db.Scanner) (v View, err error) {
	err = row.Scan(&v.ID, &v.AccountID, &v.Name, &v.Kind, &v.Layout, &v.State, &v.Shared, &v.OnHome)
	return v, err
}

func create() *op.Operation {
	return handler.Mutation(forConsole(op.Spec{
		ID: "views.create", Route: "POST /v1/views", Status: http.StatusCreated, Errors: []fault.Code{fault.Conflict},
		Summary: "Save a list, a board or a report. It replaces your own of the same name and kind.",
		Example: `{"name": "My deals", "kind": "deals", "layout": "board", "state": "mine=true"}`,
	}), func(ctx context.Context, tx *handler.Tx, in Settings) (View, error) {
		v := View{ID: ids.New("view"), AccountID: tx.Caller.AccountID, Settings: in}
		if err := tx.Permit(in.Kind + ".list"); err != nil {
			return v, err
		}
		if in.Shared && tx.Caller.Role == op.ReadOnly {
			return v, fault.Newf(fault.Forbidden, "The role %s may not share a view.", op.ReadOnly).WithRemediation("Save it for yourself.")
		}
		const own = ` FROM views WHERE workspace_id = :workspace AND account_id = ?`
		if err := tx.DB.Exec(ctx, `DELETE`+own+` AND kind = ? AND name = ?`, v.AccountID, in.Kind, in.Name); err != nil {
			return v, err
		}
		var saved int
		if err := tx.DB.Row(ctx, `SELECT count(*)`+own, v.AccountID).Scan(&saved); err != nil {
			return v, err
		} else if saved >= maxViews {
			return v, fault.Newf(fault.Conflict, "You have %d views, which is the limit.", maxViews).WithRemediation("Delete one first.")
		}
		tx.Record(handler.Change{Type: "view.created", SubjectID: v.ID})
		return v, tx.DB.Exec(ctx, `INSERT INTO views (workspace_id, id, account_id, name, kind, layout, state, shared, on_home)
			VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?)`, v.ID, v.AccountID, in.Name, in.Kind, in.Layout, in.State, in.Shared, in.OnHome)
	}).InputFor(record.KindNames("kind"))
}

func list() *op.Operation {
	return handler.Query(forConsole(op.Spec{
		ID: "views.list", Route: "GET /v1/views", Summary: "List your own views and the shared ones.", Example: `{}`,
	}), func(ctx context.Context, r *handler.Request, _ struct{}) (op.Page[View], error) {
		views, err := db.All(ctx, r.DB, scan, selectViews+` AND (shared OR account_id = ?) ORDER BY id`, r.Caller.AccountID)
		return op.Page[View]{Items: slices.DeleteFunc(views, func(v View) bool { return !r.May(v.Kind + ".list") })}, err
	})
}

func remove() *op.Operation {
	type input struct {
		ID string `json:"id" is:"required,max=100" doc:"The view's id."`
	}
	return handler.Mutation(forConsole(op.Spec{
		ID: "views.delete", Route: "DELETE /v1/views/{id}", Destructive: true, Errors: []fault.Code{fault.ResourceNotFound},
		Summary: "Delete a view of your own or, as an admin, a shared one.", Example: `{"id": "view_01jf3m8x5kq2v7w9y0z4a6b8cd"}`,
	}), func(ctx context.Context, tx *handler.Tx, in input) (View, error) {
		v, err := scan(tx.DB.Row(ctx, selectViews+` AND id = ? AND (account_id = ? OR shared AND ?)`, in.ID, tx.Caller.AccountID, tx.Caller.IsAdmin()))
		if errors.Is(err, db.ErrNoRows) {
			return v, fault.NoResource("view", in.ID)
		} else if err != nil {
			return v, err
		}
		tx.Record(handler.Change{Type: "view.deleted", SubjectID: v.ID})
		return v, tx.DB.Exec(ctx, `DELETE FROM views WHERE workspace_id = :workspace AND id = ?`, v.ID)
	})
}

// Erase is a [purge.Eraser]. It deletes the views that select by an erased record.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	views, err := db.All(ctx, tx.Handle, scan, selectViews)
	for _, v := range views {
		state, _ := url.ParseQuery(v.State) // what can be read of it is what the console would use
		if p.QuotedIn(schema.Marshal(slices.Concat(state["query"], state["filter"], state["expression"]))) {
			err = errors.Join(err, tx.Exec(ctx, `DELETE FROM views WHERE workspace_id = :workspace AND id = ?`, v.ID))
		}
	}
	return err
}
