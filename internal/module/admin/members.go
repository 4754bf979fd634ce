package admin

import (
	"cmp"
	"context"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Member is as much of an account as its colleagues may know.
type Member struct {
	ID          string `json:"id"`
	Username    string `json:"username"`
	DisplayName string `json:"display_name" doc:"What colleagues call it, or empty."`
	Kind        string `json:"kind" is:"enum=person|agent"`
}

func (a Account) member() Member { return Member{a.ID, a.Username, a.DisplayName, a.Kind} }

func scanMember(row db.Scanner) (Member, error) {
	a, err := scanAccount(row)
	return a.member(), err
}

func listMembers() *op.Operation {
	return handler.Query(op.Spec{
		ID: "members.list", Route: "GET /v1/members", Example: `{}`,
		Summary: "List the people and agents in this workspace, to whom work can be assigned.",
	}, func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Member], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Member]{Select: selectAccounts, Scan: scanMember, ID: func(m Member) string { return m.ID }})
	})
}

// nameMembers gives the console every member at once, to name who did a thing
// and to offer assignees.
func nameMembers() *op.Operation {
	return handler.Query(op.Spec{
		ID: "workspace.members", Route: "GET /v1/workspace/members", Only: []op.Interface{op.Console},
		Summary: "List the names of this workspace's accounts.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (page op.Page[Member], err error) {
		page.Items, err = db.All(ctx, r.DB, scanMember, selectAccounts+` ORDER BY username`)
		return page, err
	})
}

func (m module) setDisplayName() *op.Operation {
	type input struct {
		DisplayName string `json:"display_name" is:"max=100" doc:"What colleagues call you. Leave it out to go by your username."`
	}
	return handler.Mutation(op.Spec{
		ID: "auth.set_display_name", Route: "POST /v1/auth/display-name", Access: op.Personal, Only: inBrowsers,
		Summary: "Set your display name in this workspace.", Example: `{"display_name": "Ana Ruiz"}`, Errors: []fault.Code{fault.NotFound},
	}, func(ctx context.Context, tx *handler.Tx, in input) (Member, error) {
		if tx.Caller.Workspace.ID == "" {
			return Member{}, auth.NoWorkspace(tx.Origin.Workspace)
		}
		if err := cmp.Or(auth.Live(tx.Caller), lockMembers(ctx, tx)); err != nil {
			return Member{}, err
		}
		before, err := findAccount(ctx, tx.DB.Handle, tx.Caller.AccountID)
		if err != nil {
			return Member{}, err
		}
		a := before
		a.DisplayName = oneLine(in.DisplayName)
		record(m, tx, handler.Change{Type: "account.updated", SubjectID: a.ID, Guard: "accounts.get"}, &before, &a)
		return a.member(), saveMember(ctx, tx.DB, a)
	})
}

// oneLine returns a name with single spaces between its words, and none around.
func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }
