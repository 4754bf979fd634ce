package webhooks

import (
	"context"
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func (m *Module) test() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "webhooks.test", Route: "POST /v1/webhooks/{id}/test", Status: http.StatusAccepted, Scope: op.Webhooks.Write(),
		Summary:     "Send a webhook.test event to a webhook.",
		Description: "It is queued like any other event; webhooks.deliveries shows how it fared.",
		Example:     example, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in byID) (Delivery, error) {
		w, err := getEnabledForUpdate(ctx, tx, in.ID)
		if err != nil {
			return Delivery{}, err
		}
		d := newDelivery(tx, w, handler.Change{Type: testEvent, SubjectID: w.ID})
		record(tx, "tested", w.ID, nil, nil)
		return d, m.enqueue(ctx, tx.DB, []Delivery{d})
	})
}

// getEnabledForUpdate locks an endpoint that something is about to be sent to.
func getEnabledForUpdate(ctx context.Context, tx *handler.Tx, id string) (Webhook, error) {
	w, err := getForUpdate(ctx, tx, id)
	if err == nil && !w.Enabled {
		err = fault.Exists(w.ID, "The webhook is turned off.").WithRemediation("Set enabled to true with webhooks.update, then try again.")
	}
	return w, err
}

func (m *Module) deliveries() *op.Operation {
	type input struct {
		byID
		Status DeliveryStatus `json:"status" is:"enum=pending|succeeded|failed" doc:"List only deliveries with this status."`
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "webhooks.deliveries", Route: "GET /v1/webhooks/{id}/deliveries", Scope: op.Webhooks.Read(),
		Summary:     "List the events of the last 30 days for a webhook, newest first, with each attempt to send them.",
		Description: "Events about what you may not read are left out.",
		Example:     `{"id": "whk_01jf3m8x5kq2v7w9y0z4a6b8cd", "status": "failed"}`, Errors: notFound,
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[Delivery], error) {
		w, err := load(ctx, r.DB, in.ID, "")
		if err != nil {
			return op.Page[Delivery]{}, err
		}
		l := handler.Listing[Delivery]{Select: selectDeliveries, Args: []any{w.ID}, Scan: scanDelivery, ID: func(d Delivery) string { return d.ID }}
		types := visibleTypes(r, w)
		l.Where(`type IN (`+db.Placeholders(len(types))+`)`, types...)
		if in.Status != "" {
			l.Where(`status = ?`, string(in.Status))
		}
		return handler.List(ctx, r.DB, in.Paging, l)
	})
}

func (m *Module) redeliver() *op.Operation {
	type input struct {
		byID
		DeliveryID string `json:"delivery_id" is:"max=100" doc:"The delivery to send again, whatever its status. Without it, all that have not succeeded are."`
	}
	type redelivery struct {
		Queued int64 `json:"queued" doc:"How many deliveries will be sent again."`
	}
	return handler.Mutation(op.Spec{
		ID: "webhooks.redeliver", Route: "POST /v1/webhooks/{id}/redeliver", Status: http.StatusAccepted, Scope: op.Webhooks.Write(),
		Summary:     "Send one of a webhook's events again now, or all those that have not got through.",
		Description: "Each keeps its webhook-id header, and starts its retries afresh.",
		Example:     example, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in input) (redelivery, error) {
		w, err := getEnabledForUpdate(ctx, tx, in.ID)
		if err != nil {
			return redelivery{}, err
		}
		which, value := `status <> ?`, string(Succeeded)
		if in.DeliveryID != "" {
			which, value = `id = ?`, in.DeliveryID
		}
		types := visibleTypes(tx.Request, w)
		queued, err := tx.DB.Affect(ctx, `UPDATE webhook_deliveries SET status = 'pending', attempts = 0, next_attempt_at = ?
			WHERE workspace_id = :workspace AND webhook_id = ? AND `+which+` AND type IN (`+db.Placeholders(len(types))+`)`,
			append([]any{tx.Now, w.ID, value}, types...)...)
		if err != nil {
			return redelivery{}, err
		}
		if queued == 0 && in.DeliveryID != "" {
			return redelivery{}, fault.NoResource("delivery", in.DeliveryID)
		}
		record(tx, "redelivered", w.ID, nil, nil)
		return redelivery{queued}, m.pool.Wake(ctx, tx.DB)
	})
}
