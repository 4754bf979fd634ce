package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// invoke makes a call. With --wait, one that needs approval lasts until a person has decided.
func (d *derived) invoke(ctx context.Context, invoker op.Invoker, call op.Call) op.Result {
	if !d.wait {
		return invoker.Invoke(ctx, call)
	}
	if !call.Text.Has("idempotency_key") && !gjson.GetBytes(call.Args, "idempotency_key").Exists() {
		call.IdempotencyKey = rand.Text()
	}
	first := invoker.Invoke(ctx, call)
	held := first.Err
	if held == nil || held.Code != fault.ApprovalRequired {
		return first
	}
	d.Notef("Waiting for approval at %s", held.ApprovalURL)
	decided, failure := awaitDecision(ctx, invoker, call.Origin, held.ApprovalID)
	switch {
	case failure != nil:
		return op.Result{Err: failure.WithRemediation("The call still waits, and runs once it is approved: see 'bureau approvals get %s'.", held.ApprovalID)}
	case d.o.Runs() && decided.Operation == d.o.ID && decided.Result != nil:
		job := invoker.Invoke(ctx, call) // its key names the job, which has outputs to fetch even if it partly failed
		job.Replayed = false             // to the user this is still the first call
		return job
	case decided.Error != nil:
		return op.Result{Err: decided.Error}
	case held.Index != nil && decided.Operation != d.o.ID: // only one step of it was held
		e := fault.Newf(fault.Conflict, "Step %d was approved and has been made. Any steps after it have not.", *held.Index)
		return op.Result{Err: e.WithRemediation("Run the rest of the steps.").Stamp(first.RequestID, d.baseURL())}
	}
	// A write is not sent again, since its body may have come from standard input.
	return op.Result{RequestID: decided.RequestID, Answer: op.Answer{Data: schema.Marshal(decided.Result)}}
}

// An approval is what the command line reads of the answer of approvals.get.
type approval struct {
	Status    string           `json:"status"`
	Operation string           `json:"operation"`
	Result    *json.RawMessage `json:"result"`
	Error     *fault.Error     `json:"error"`
	RequestID string           `json:"request_id"`
}

// awaitDecision returns an approval once it is no longer pending. A person may take
// days, so it outlasts any retryable failure. It cannot be the client's WaitForApproval,
// because a command on the store has no server to ask.
func awaitDecision(ctx context.Context, invoker op.Invoker, from op.Origin, id string) (approval, *fault.Error) {
	get := op.Call{Origin: from, Operation: "approvals.get", Text: url.Values{"id": {id}, "wait_seconds": {"25"}}}
	for {
		var a approval
		switch got := invoker.Invoke(ctx, get); {
		case got.Err == nil:
			if err := json.Unmarshal(got.Data, &a); err != nil || a.Status != "pending" {
				return a, fault.From(err)
			}
		case !got.Err.Retryable:
			return a, got.Err
		default:
			select {
			case <-time.After(time.Duration(max(1, got.Err.RetryAfterSeconds)) * time.Second):
			case <-ctx.Done():
				return a, fault.From(ctx.Err())
			}
		}
	}
}
