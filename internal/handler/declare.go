// Package handler declares the operations that work on stored data, and is what
// their functions work with. The constructor chosen decides the rest:
//
//   - [Query] reads.
//   - [Mutation] is one transaction, audited and safe to retry; [Staged] is one
//     with slow work to do first.
//   - [Job] is long work on records, committed in chunks.
//
// It is apart from package op so that transports and tools, which need only
// that one, cannot reach the database.
package handler

import (
	"context"
	"encoding/json"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The functions of operations with their types erased. Each is an [op.Handler].
type (
	// QueryFunc answers a read.
	QueryFunc func(context.Context, *Request, schema.Args) (op.Answer, error)
	// StageFunc does whatever a mutation must do before its transaction, and
	// returns the part that goes inside.
	StageFunc func(context.Context, *Request, schema.Args) (Commit, error)
	// JobFunc does long work on records, and returns its report.
	JobFunc func(context.Context, Work, schema.Args) (json.RawMessage, error)
)

// Kind implements [op.Handler].
func (QueryFunc) Kind() op.Kind { return op.KindQuery }

// Kind implements [op.Handler].
func (StageFunc) Kind() op.Kind { return op.KindMutation }

// Kind implements [op.Handler].
func (JobFunc) Kind() op.Kind { return op.KindJob }

// A Commit is the part of a mutation that runs in the transaction.
type Commit func(context.Context, *Tx) (op.Answer, error)

// Query declares a read. Out is a struct, an [op.Page] or an *[op.Stream].
func Query[In, Out any](spec op.Spec, fn func(context.Context, *Request, In) (Out, error)) *op.Operation {
	return op.Declare[In, Out](spec, func(o *op.Operation) QueryFunc {
		return func(ctx context.Context, r *Request, args schema.Args) (op.Answer, error) {
			var in In
			if err := o.Input.Decode(args, &in); err != nil {
				return op.Answer{}, err
			}
			return op.Encode(fn(ctx, r, in))
		}
	})
}

// Mutation declares a write. The function's changes, their audit events and
// the idempotency key commit together or not at all. It runs under the rules
// of [db.DB.Write], and for a dry run is rolled back.
func Mutation[In, Out any](spec op.Spec, fn func(context.Context, *Tx, In) (Out, error)) *op.Operation {
	return Staged(spec, func(_ context.Context, _ *Request, in In) (In, error) { return in, nil }, fn)
}

// Staged declares a [Mutation] with slow work that must not hold up other
// writers, such as receiving an upload or hashing a password. Stage runs
// first, outside the transaction, even for a call that proves to be a replay.
// See [Request.Identify] and [Request.OnAbort].
func Staged[In, Ready, Out any](spec op.Spec,
	stage func(context.Context, *Request, In) (Ready, error),
	commit func(context.Context, *Tx, Ready) (Out, error),
) *op.Operation {
	return op.Declare[In, Out](spec, func(o *op.Operation) StageFunc {
		return func(ctx context.Context, r *Request, args schema.Args) (Commit, error) {
			var in In
			if err := o.Input.Decode(args, &in); err != nil {
				return nil, err
			}
			ready, err := stage(ctx, r, in)
			if err != nil {
				return nil, err
			}
			return func(ctx context.Context, tx *Tx) (op.Answer, error) { return op.Encode(commit(ctx, tx, ready)) }, nil
		}
	})
}

// Job declares long work on records. The caller gets a job, and Report becomes
// the job's result.info. After a crash the function runs again, and must use
// its checkpoint to repeat nothing.
func Job[In, Report any](spec op.Spec, fn func(context.Context, Work, In) (Report, error)) *op.Operation {
	return op.Declare[In, op.JobState](spec, func(o *op.Operation) JobFunc {
		o.Info = schema.For[Report]()
		return func(ctx context.Context, work Work, args schema.Args) (json.RawMessage, error) {
			var in In
			if err := o.Input.Decode(args, &in); err != nil {
				return nil, err
			}
			a, err := op.Encode(fn(ctx, work, in))
			return a.Data, err
		}
	})
}
