package auditapi

import (
	"context"
	"time"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Usage counts a workspace's calls, reads included, in four ways.
type Usage struct {
	Since       time.Time `json:"since"`
	ByHour      []Count   `json:"by_hour" doc:"Oldest first; each name is an hour's start. Hours with no calls are left out."`
	ByAccount   []Count   `json:"by_account"`
	ByOperation []Count   `json:"by_operation"`
	ByCode      []Count   `json:"by_code" doc:"The calls that failed, by their error code."`
}

// A Count is the calls that have something in common.
type Count struct {
	Name   string `json:"name"`
	Calls  int64  `json:"calls"`
	Errors int64  `json:"errors"`
}

func usage() *op.Operation {
	type input struct {
		Hours   int    `json:"hours" is:"min=1,max=2160,default=24" doc:"How many hours to count, this one included."`
		Account string `json:"account" is:"max=100" doc:"Count only the calls of the account with this id or username."`
	}
	return handler.Query(op.Spec{
		ID: "usage.get", Route: "GET /v1/usage", Scope: op.AuditRead,
		Summary:     "Count recent calls and errors by hour, account, operation and code.",
		Description: "Counts lag by a few seconds.",
		Example:     `{"hours": 168}`,
	}, func(ctx context.Context, r *handler.Request, in input) (u Usage, err error) {
		u.Since = r.Now.Truncate(time.Hour).Add(-time.Duration(in.Hours-1) * time.Hour)
		account, err := accountID(ctx, r, in.Account)
		count := func(name, rest string, scan func(db.Scanner) (Count, error)) (counts []Count) {
			if err == nil {
				counts, err = db.All(ctx, r.DB, scan, `SELECT `+name+`, SUM(calls), SUM(CASE WHEN code = '' THEN 0 ELSE calls END)
					FROM call_counts WHERE workspace_id = :workspace AND hour >= ? AND (account_id = ? OR ?) `+rest, u.Since, account, in.Account == "")
			}
			return counts
		}
		u.ByHour = count(`hour`, `GROUP BY 1 ORDER BY 1`, scanHour)
		u.ByAccount = count(username, `GROUP BY account_id ORDER BY 2 DESC, 1`, scanCount)
		u.ByOperation = count(`operation`, `AND operation <> '' GROUP BY 1 ORDER BY 2 DESC, 1`, scanCount)
		u.ByCode = count(`code`, `AND code <> '' GROUP BY 1 ORDER BY 2 DESC, 1`, scanCount)
		return u, err
	})
}

func scanCount(row db.Scanner) (c Count, err error) {
	err = row.Scan(db.Null(&c.Name), &c.Calls, &c.Errors)
	return c, err
}

func scanHour(row db.Scanner) (c Count, err error) {
	var hour time.Time
	err = row.Scan(&hour, &c.Calls, &c.Errors)
	c.Name = hour.Format(time.RFC3339)
	return c, err
}
