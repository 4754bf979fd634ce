package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// readKeyHeader makes the key that came in a header one of the call's options.
func (c *call) readKeyHeader() error {
	header, field := c.sent.IdempotencyKey, c.Operation.Args.Lookup("idempotency_key")
	switch {
	case header == "" || field == nil:
		return nil
	case c.Options.IdempotencyKey != "" && c.Options.IdempotencyKey != header:
		return fault.Newf(fault.BadRequest, "The Idempotency-Key header and the field idempotency_key differ.").
			WithRemediation("Send the key in only one of the two places.")
	}
	if _, problems := field.Check(field.Name, schema.Marshal(header), schema.Strict); problems != nil {
		return c.Operation.Invalid(problems[0])
	}
	c.Options.IdempotencyKey = strings.ToValidUTF8(header, "\uFFFD")
	return nil
}

// A key is an idempotency key with the input that it stands for. The zero key
// is that of a call which has none, and is never found or stored.
type key struct{ text, fingerprint string }

// keyFor returns the call's key. A dry run has none.
func (c *call) keyFor(args schema.Args) (key, error) {
	if c.Options.IdempotencyKey == "" || c.Options.DryRun {
		return key{}, nil
	}
	input := slices.Concat([]byte(c.Operation.ID), args.JSON(), []byte(strings.Join(c.Identity, "\n")))
	plain := sha256.Sum256(input)
	digest := plain[:]
	if c.Operation.Input.HasSecret(args) { // which a plain hash would let a reader guess at
		var err error
		if digest, err = c.p.Key.Sign("idempotency", input); err != nil {
			return key{}, err
		}
	}
	return key{c.Options.IdempotencyKey, hex.EncodeToString(digest)}, nil
}

// A storedResult is what a key remembers of the request that first used it.
type storedResult struct {
	request string
	status  int
	// A write has data, and a run has a job.
	data     json.RawMessage
	job      string
	warnings []string
	// approval is set in their place for a call that was held back and not made.
	approval string
}

// claim holds the key until the transaction ends, so that concurrent requests
// with it take turns. It returns the storedResult if there is one, having checked
// that the caller may still do all that the first request did.
func (k key) claim(ctx context.Context, tx *handler.Tx) (*storedResult, error) {
	if k.text == "" {
		return nil, nil
	}
	if err := tx.DB.LockLater(ctx, "key/"+tx.Caller.AccountID+"/"+k.text); err != nil {
		return nil, err
	}
	const stored = ` FROM idempotency_keys WHERE workspace_id = :workspace AND account_id = ? AND key = ?`
	if used, err := tx.DB.Exists(ctx, `SELECT 1`+stored, tx.Caller.AccountID, k.text); !used { // as nearly every key is not
		return nil, err
	}
	var first storedResult
	var fingerprint string
	var permits []string
	err := tx.DB.Row(ctx, `SELECT fingerprint, request_id, status, data, job_id, permits, warnings, approval_id`+stored, tx.Caller.AccountID, k.text).
		Scan(&fingerprint, &first.request, &first.status, db.JSON(&first.data), db.Null(&first.job), db.JSON(&permits), db.JSON(&first.warnings), db.Null(&first.approval))
	switch {
	case errors.Is(err, db.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case fingerprint != k.fingerprint:
		return nil, fault.KeyReused(k.text)
	}
	for _, id := range permits {
		if err := tx.Permit(id); err != nil {
			return nil, err
		}
	}
	if first.approval == "" {
		return &first, audit.Expand(ctx, tx.DB.Handle, gjson.GetBytes(first.data, "id").Str, &first.data)
	}
	a, err := supervise.Load(ctx, tx.DB.Handle, first.approval)
	if err != nil {
		return nil, err
	}
	if refusal := a.Refusal(tx.BaseURL); refusal != nil {
		return nil, refusal
	}
	// It was approved between the two reads, and the key now has its result.
	return nil, fault.RetryAfter(fault.Unavailable, time.Second, "The call is being approved at this moment.")
}

// store writes the storedResult for a key that the transaction has claimed.
func (k key) store(ctx context.Context, tx *handler.Tx, r storedResult) error {
	if k.text == "" {
		return nil
	}
	short, err := audit.Shorten(ctx, tx.DB, r.data)
	if err != nil {
		return err
	}
	data := string(short)
	return tx.DB.ExecLater(ctx, `INSERT INTO idempotency_keys (workspace_id, account_id, key, fingerprint, request_id, status, data, job_id, permits, warnings, approval_id, created_at)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		tx.Caller.AccountID, k.text, k.fingerprint, tx.ID, r.status, db.Null(&data), db.Null(&r.job), db.JSON(&tx.Permits), db.JSON(&tx.Warnings), db.Null(&r.approval), tx.Now)
}
