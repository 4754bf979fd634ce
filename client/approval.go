package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/bureauhq/bureau/fault"
)

// WaitForApproval waits until a person has decided on a call that ended in
// [fault.ApprovalRequired], whose ApprovalID is the id. If they approve, it decodes
// the call's data into result unless that is nil. Otherwise it returns why the call
// was not made, such as [fault.ApprovalRejected].
func (c *Client) WaitForApproval(ctx context.Context, id string, result any) error {
	m := message{method: http.MethodGet, path: "/v1/approvals/" + url.PathEscape(id), query: url.Values{"wait_seconds": {longWait}}}
	for {
		var approval struct {
			Status    string          `json:"status"`
			Result    json.RawMessage `json:"result"`
			Error     *fault.Error    `json:"error"`
			RequestID string          `json:"request_id"`
		}
		response, err := c.send(ctx, m)
		if err == nil {
			err = response.Decode(&approval)
		}
		switch {
		case err != nil:
			return err
		case approval.Error != nil:
			return approval.Error
		case approval.Status != "pending":
			return (&Response{Data: approval.Result, RequestID: approval.RequestID}).Decode(result)
		}
	}
}
