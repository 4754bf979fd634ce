package handler

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A JobStarter queues the run that a transaction's request asks for.
type JobStarter interface {
	Start(ctx context.Context, tx *Tx, args schema.Args) (op.JobState, error)
}

// Mode says how to read the values that an operation validates for itself.
func (r *Request) Mode() schema.Mode {
	if r.Origin.Interface == op.REST {
		return schema.Strict
	}
	return schema.Lenient
}

// Read calls a query as part of this request, under its caller's rights.
func (r *Request) Read(ctx context.Context, id string, input json.RawMessage) (op.Answer, error) {
	o, args, err := r.accept(id, input)
	if err != nil {
		return op.Answer{}, err
	}
	query, ok := o.Handler.(QueryFunc)
	if !ok {
		return op.Answer{}, fault.Newf(fault.PermissionDenied, "%s is not a read.", id)
	}
	inner := *r
	inner.Operation = o
	answer, err := query(ctx, &inner, args)
	r.Permits, r.Warnings = inner.Permits, inner.Warnings
	return answer, err
}

// Call calls any operation as part of this transaction, with the checks that the
// pipeline makes of a call. A read sees the transaction's changes, a write joins
// them, and a run is queued with them and answers with its job.
//
// It is the one way in which an operation calls another; in a job, call it within
// [Work.Commit]. The input takes no idempotency key or dry run, which belong to
// the outer request. After an error the transaction must be rolled back.
func (tx *Tx) Call(ctx context.Context, id string, input json.RawMessage) (op.Answer, error) {
	o, args, err := tx.accept(id, input)
	if err != nil {
		return op.Answer{}, err
	}
	defer tx.markVia(id, len(tx.Changes))
	if stage, ok := o.Handler.(StageFunc); ok {
		commit, err := stage(ctx, tx.Request, args)
		if err != nil {
			return op.Answer{}, err
		}
		return commit(ctx, tx)
	}
	inner := *tx.Request
	inner.Operation, inner.DB = o, tx.DB.Handle
	defer func() { tx.Permits, tx.Warnings = inner.Permits, inner.Warnings }()
	if query, ok := o.Handler.(QueryFunc); ok {
		return query(ctx, &inner, args)
	}
	run := &Tx{Request: &inner, DB: tx.DB}
	defer func() { tx.Changes = append(tx.Changes, run.Changes...) }()
	return op.Encode(tx.Jobs.Start(ctx, run, args))
}

// markVia names the operation that made the changes from an index on.
func (tx *Tx) markVia(id string, from int) {
	for i := from; i < len(tx.Changes); i++ {
		tx.Changes[i].Via = cmp.Or(tx.Changes[i].Via, id)
	}
}

// accept finds an operation, checks the caller's right to it and validates its input.
func (r *Request) accept(id string, input json.RawMessage) (*op.Operation, schema.Args, error) {
	o := r.Catalog.ByID(id)
	if o == nil {
		return nil, nil, fault.NoSuch("operation", id)
	}
	if err := r.Permit(id); err != nil {
		return nil, nil, err
	}
	if o.Body || o.Output == nil || o.Access == op.Public || o.Access == op.Personal {
		return nil, nil, fault.Newf(fault.PermissionDenied, "%s cannot be part of another call.", id).WithRemediation("Call it by itself.")
	}
	args, problems, err := o.Input.Bind(input, nil, r.Mode())
	if len(problems) > 0 {
		err = o.Invalid(problems[0], problems[1:]...)
	}
	return o, args, err
}
