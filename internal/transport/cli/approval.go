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
)

// invoke makes a write. With --wait, one that is held back ends as its approval does.
func (d *derived) invoke(ctx context.Context, invoker op.Invoker, call op.Call) op.Result {
	if d.wait && !call.Text.Has("idempotency_key") && !gjson.GetBytes(call.Args, "idempotency_key").Exists() {
		call.IdempotencyKey = rand.Text()
	}
	held := invoker.Invoke(ctx, call)
	if !d.wait || held.Err == nil || held.Err.Code != fault.ApprovalRequired {
		return held
	}
	d.Notef("Waiting for approval at %s", held.Err.ApprovalURL)
	get := op.Call{Origin: call.Origin, Operation: "approvals.get", Text: url.Values{"id": {held.Err.ApprovalID}, "wait_seconds": {"25"}}}
	for {
		got := invoker.Invoke(ctx, get)
		if got.Err != nil && got.Err.Retryable {
			select {
			case <-time.After(time.Duration(max(1, got.Err.RetryAfterSeconds)) * time.Second):
				continue
			case <-ctx.Done():
			}
		}
		if got.Err != nil {
			got.Err = got.Err.WithRemediation("The call still waits, and runs once it is approved: see 'bureau approvals get %s'.", held.Err.ApprovalID)
			return got
		}
		var approval struct {
			Status, Operation string
			Result            json.RawMessage
			Error             *fault.Error
			RequestID         string `json:"request_id"`
		}
		switch err := json.Unmarshal(got.Data, &approval); {
		case err != nil:
			return op.Result{Err: fault.From(err)}
		case approval.Error != nil:
			return op.Result{Err: approval.Error}
		case approval.Status == "pending":
		case held.Err.Index != nil && approval.Operation != d.o.ID: // only one step of it was held
			got.Err = fault.Newf(fault.Conflict, "Step %d was approved and has been made. The steps after it have not.", *held.Err.Index).
				WithRemediation("Run the rest of the steps.").Stamp(held.RequestID, "")
			return got
		case d.o.Runs():
			return invoker.Invoke(ctx, call) // its key names the job, whose outputs are still to be fetched
		default:
			got.Data, got.RequestID = approval.Result, approval.RequestID
			return got
		}
	}
}
