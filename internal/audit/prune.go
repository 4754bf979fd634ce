package audit

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

const day = 24 * time.Hour

// DefaultRequestTTL is how long a stored request is kept.
const DefaultRequestTTL = 90 * day

const (
	keyTTL = 30 * day
	// countTTL outlasts the 90 days that can be asked for.
	countTTL = 100 * day

	failureTTL, anonymousFailureTTL = 14 * day, day
	// maxFailures is for each account and HTTP status, and so for all strangers
	// together. A flood pushes out only its own kind.
	maxFailures = 5000
)

// isRefusal is true of a request that failed and left nothing behind. A run
// whose job failed is kept like a write.
const isRefusal = `error IS NOT NULL AND job_id IS NULL`

// Prune forgets the idempotency keys, requests and counts that are too old by
// now, and the failures that are too many. A refusal's audit event goes with its
// request, so that a flood cannot fill the disk; those of changes are kept for good.
func (l *Log) Prune(ctx context.Context, now time.Time, requestTTL time.Duration) error {
	return errors.Join(
		l.db.Prune(ctx, "idempotency_keys", "workspace_id, account_id, key", `created_at < ?`, now.Add(-keyTTL)),
		l.db.Prune(ctx, "requests", "id", `id < ?`, ids.Floor("req", now.Add(-requestTTL))),
		l.pruneFailures(ctx, now),
		l.db.Prune(ctx, "audit_events", "workspace_id, id", `type = '`+Refused+`'
			AND NOT EXISTS (SELECT 1 FROM requests WHERE requests.id = 'req_' || substr(audit_events.id, 5, 26))`),
		l.db.Prune(ctx, "call_counts", "workspace_id, hour, account_id, operation, code",
			`workspace_id IN (SELECT id FROM workspaces UNION SELECT '') AND hour < ?`, now.Add(-countTTL)),
	)
}

// failures describes the stored failures of one account with one status.
type failures struct {
	workspace, account string
	status, count      int
	oldest             string
}

func (l *Log) pruneFailures(ctx context.Context, now time.Time) error {
	all, err := db.All(ctx, l.db.Global(), func(row db.Scanner) (f failures, err error) {
		err = row.Scan(&f.workspace, &f.account, &f.status, &f.count, &f.oldest)
		return f, err
	}, `SELECT workspace_id, account_id, status, COUNT(*), MIN(id) FROM requests WHERE `+isRefusal+` GROUP BY 1, 2, 3`)
	if err != nil {
		return err
	}
	const theirs = isRefusal + ` AND workspace_id = ? AND account_id = ? AND status = ?`
	for _, f := range all {
		first := ids.Floor("req", now.Add(-failureTTL))
		if f.account == "" {
			first = ids.Floor("req", now.Add(-anonymousFailureTTL))
		}
		if f.count > maxFailures {
			var last string
			err := l.db.Global().Row(ctx, `SELECT id FROM requests WHERE `+theirs+` ORDER BY id DESC LIMIT 1 OFFSET ?`,
				f.workspace, f.account, f.status, maxFailures-1).Scan(&last)
			if err != nil {
				return err
			}
			first = max(first, last)
		}
		if f.oldest < first {
			if err := l.db.Prune(ctx, "requests", "id", theirs+` AND id < ?`, f.workspace, f.account, f.status, first); err != nil {
				return err
			}
		}
	}
	return nil
}
