package record

import (
	"context"
	"errors"
	"strings"

	"github.com/bureauhq/bureau/internal/store/db"
)

// A Colleague is as much of an account as the others in its workspace may know.
type Colleague struct {
	ID          string `json:"id"`
	Username    string `json:"username"`
	DisplayName string `json:"display_name"`
}

func scanColleague(row db.Scanner) (c Colleague, err error) {
	err = row.Scan(&c.ID, &c.Username, db.Null(&c.DisplayName))
	return c, err
}

// Members returns the workspace's members that have the ids.
func Members(ctx context.Context, h db.Handle, ids []string) ([]Colleague, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return db.All(ctx, h, scanColleague, selectMembers+` AND a.id `+h.InList(), db.JSON(&ids))
}

// AllMembers returns every member of the workspace.
func AllMembers(ctx context.Context, h db.Handle) ([]Colleague, error) {
	return db.All(ctx, h, scanColleague, selectMembers+` ORDER BY a.username`)
}

// Member returns the id of the workspace's member with an id or a username, or
// the caller's for "me". It returns "" if there is none.
func Member(ctx context.Context, h db.Handle, caller, name string) (string, error) {
	if name == caller || strings.EqualFold(name, "me") {
		return caller, nil
	}
	found, err := scanColleague(h.Row(ctx, selectMembers+` AND (a.id = ? OR a.username = ?)`, name, strings.ToLower(name)))
	if errors.Is(err, db.ErrNoRows) {
		err = nil
	}
	return found.ID, err
}
