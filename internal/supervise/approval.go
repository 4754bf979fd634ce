package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Status is how far an approval has come.
type Status string

// The statuses. All but Pending are final, except that an approved job can still fail.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Rejected Status = "rejected"
	Expired  Status = "expired"
	Failed   Status = "failed"
)

// ReadGuard is the operation whose permission is the right to hear of an approval.
const ReadGuard = "approvals.get"

// An Approval is a call that was held back for a person.
type Approval struct {
	ID        string          `json:"id"`
	Status    Status          `json:"status" is:"enum=pending|approved|rejected|expired|failed" doc:"It has failed if it was approved and the call then did not succeed."`
	Operation string          `json:"operation"`
	Arguments json.RawMessage `json:"arguments" doc:"Without secrets."`
	Changes   []Change        `json:"changes" doc:"The before and after of the first 100 changes that a rule holds, and of the first 100 others."`
	Counts    map[string]int  `json:"counts" doc:"How many changes there are of each type, listed or not."`
	Why       string          `json:"why" doc:"Why a person is asked."`
	AccountID string          `json:"account_id" doc:"Who asks."`
	Reason    string          `json:"reason" doc:"Why it was rejected."`
	DecidedBy string          `json:"decided_by,omitempty" doc:"The id of the person who decided."`
	Result    json.RawMessage `json:"result" doc:"The call's data once it is approved: for a run, its job."`
	Error     *fault.Error    `json:"error" doc:"What the call ended in, if it was rejected, expired or failed."`
	RequestID string          `json:"request_id,omitempty" doc:"The request that made the change, which can be traced and undone."`
	CreatedAt time.Time       `json:"created_at"`
	ExpiresAt time.Time       `json:"expires_at"`
	DecidedAt time.Time       `json:"decided_at,omitzero"`
}

// A Stored is an approval with what callers do not see.
type Stored struct {
	Approval
	CredentialID, JobID string
	Preview             Preview
	// AdminsOnly means that whether a person could make the call depends on whose
	// files or requests it names.
	AdminsOnly bool
}

// StatusSQL is the status of a row of [Select]. Its argument is the time.
const StatusSQL = `CASE WHEN a.status = 'pending' AND a.expires_at <= ? THEN 'expired' WHEN j.status = 'failed' THEN 'failed' ELSE a.status END`

// Select is the query whose rows [Scan] reads. Its argument is the time.
const Select = `SELECT a.id, ` + StatusSQL + `, a.operation, a.arguments, a.changes, a.account_id, a.reason, a.decided_by, a.result,
		COALESCE(a.error, j.error), a.request_id, a.created_at, a.expires_at, a.decided_at, a.credential_id, a.job_id, a.preview, a.admins_only
	FROM approvals a LEFT JOIN jobs j ON j.id = a.job_id WHERE a.workspace_id = :workspace`

// Scan reads a row of [Select].
func Scan(row db.Scanner) (a Stored, err error) {
	err = row.Scan(&a.ID, &a.Status, &a.Operation, db.JSON(&a.Arguments), db.JSON(&a.Changes), &a.AccountID, &a.Reason, db.Null(&a.DecidedBy), db.JSON(&a.Result),
		db.JSON(&a.Error), db.Null(&a.RequestID), &a.CreatedAt, &a.ExpiresAt, &a.DecidedAt, &a.CredentialID, db.Null(&a.JobID), db.JSON(&a.Preview), &a.AdminsOnly)
	if a.Counts, a.Why = a.Preview.Counts, a.Preview.Why; a.Changes == nil {
		a.Changes = []Change{}
	}
	return a, err
}

// Load returns an approval whoever asked for it.
func Load(ctx context.Context, h db.Handle, id string) (Stored, error) {
	a, err := Scan(h.Row(ctx, Select+` AND a.id = ?`, db.Now(), id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("approval", id)
	}
	return a, err
}

// Lock is [Load], and holds the approval until the transaction ends. Whoever waited
// for it sees the decision of the one before.
func Lock(ctx context.Context, tx *db.Tx, id string) (Stored, error) {
	if err := tx.Exec(ctx, `UPDATE approvals SET reason = reason WHERE workspace_id = :workspace AND id = ?`, id); err != nil {
		return Stored{}, err
	}
	return Load(ctx, tx.Handle, id)
}

// Refusal returns what the call is answered with now, or nil if it was made.
func (a Approval) Refusal(baseURL string) *fault.Error {
	switch a.Status {
	case Pending:
		return fault.NeedsApproval(a.ID, baseURL+"/console/approvals/"+a.ID, a.Why)
	case Rejected:
		return fault.NotApproved(a.ID, cmp.Or(a.Reason, "None was given."))
	case Expired:
		return fault.NotApproved(a.ID, cmp.Or(a.Reason, "Nobody decided within 7 days."))
	case Failed:
		return fault.From(a.Error)
	default:
		return nil
	}
}

// record makes the approval's event, which holds no record's data.
func (a Approval) record(tx *handler.Tx, event string) {
	tx.Record(handler.Change{Type: "approval." + event, SubjectID: a.ID, Guard: ReadGuard, Owner: a.AccountID, After: schema.Marshal(struct {
		ID        string `json:"id"`
		Status    Status `json:"status"`
		Operation string `json:"operation"`
		AccountID string `json:"account_id"`
	}{a.ID, a.Status, a.Operation, a.AccountID})})
}
