package supervise

import (
	"context"
	"errors"
	"maps"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Review judges one attempt at a job that commits in chunks. Before the first, it is
// shown the job's dry run and clears the whole or none of it. It then charges each
// chunk, and stops the job if that does what was not cleared.
type Review struct {
	service *Service
	job     string
	// approval is the one that started the job, or nil.
	approval *Stored
	// preview has the changes of the dry run, and made those of the chunks.
	preview, made *tally
}

// Review begins the review of the job that a request started.
func (s *Service) Review(ctx context.Context, r *handler.Request, job string) (*Review, error) {
	v := &Review{service: s, job: job, preview: newTally(r), made: newTally(r)}
	switch a, err := Scan(r.DB.Row(ctx, Select+` AND a.job_id = ?`, r.Now, job)); {
	case err == nil:
		v.approval, v.preview.found = &a, map[uint64]bool{}
	case !errors.Is(err, db.ErrNoRows):
		return nil, err
	}
	return v, nil
}

// Preview adds the changes of one chunk of the dry run.
func (v *Review) Preview(tx *handler.Tx) { v.preview.addAll(tx) }

// Clear judges the dry run, and reserves the job's changes. If the job needs approval
// it requests that and returns it, and the transaction must still commit.
func (v *Review) Clear(ctx context.Context, tx *handler.Tx, args schema.Args) (*Stored, error) {
	if v.approval != nil && v.preview.Digest != v.approval.Preview.Digest {
		return nil, Changed("")
	}
	if err := reserve(ctx, tx, v.preview.Records, v.job); err != nil {
		return nil, err
	}
	if v.approval != nil {
		v.made.expected = v.preview.found
		return nil, nil
	}
	if len(v.preview.Counts) == 0 { // a dry run shows nothing of work such as a download
		v.preview.judge([]string{tx.Operation.ID}, handler.Change{})
	}
	held, ok := errors.AsType[*Held](v.preview.held())
	if !ok {
		return nil, nil
	}
	a, _, err := v.service.Request(ctx, tx, Call{Args: args}, held)
	if err != nil {
		return nil, err
	}
	return &a, tx.DB.Exec(ctx, `UPDATE idempotency_keys SET approval_id = ?, job_id = NULL WHERE workspace_id = :workspace AND account_id = ? AND job_id = ?`,
		a.ID, tx.Caller.AccountID, v.job)
}

// Chunk takes the place of [Gate] for one of the job's transactions. Call done once
// that has committed: until then it may run again.
func (v *Review) Chunk(ctx context.Context, tx *handler.Tx) (done func(), err error) {
	t := newTally(tx.Request)
	t.Records, t.earlier, t.expected = v.made.Records, v.made.touched, v.made.expected
	if err := charge(ctx, tx, t.addAll(tx), v.job); err != nil {
		return nil, err
	}
	if t.unexpected != "" {
		return nil, Changed(t.unexpected)
	}
	if v.approval == nil {
		err = t.held()
	}
	return func() {
		v.made.Records = t.Records
		maps.Copy(v.made.touched, t.touched)
	}, err
}
