package admin

import (
	"context"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Member is as much of an account as its colleagues may know.
type Member struct {
	ID       string `json:"id"`
	Username string `json:"username"`
}

// listMembers lets the console name who did a thing, and offer assignees. No
// token can call it, so none learns the names that people sign in with.
func listMembers() *op.Operation {
	return handler.Query(op.Spec{
		ID: "workspace.members", Route: "GET /v1/workspace/members", Only: []op.Interface{op.Console},
		Summary: "List the names of this workspace's accounts.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (page op.Page[Member], err error) {
		page.Items, err = db.All(ctx, r.DB, func(row db.Scanner) (Member, error) {
			a, err := scanAccount(row)
			return Member{a.ID, a.Username}, err
		}, selectAccounts+` ORDER BY username`)
		return page, err
	})
}
