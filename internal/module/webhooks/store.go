package webhooks

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Webhook is an endpoint and the events that it is sent.
type Webhook struct {
	ID             string    `json:"id"`
	URL            string    `json:"url"`
	Description    string    `json:"description"`
	Events         []string  `json:"events"`
	If             string    `json:"if,omitempty" doc:"The condition that an event must meet."`
	Enabled        bool      `json:"enabled" doc:"While false, no event is queued and those already queued wait."`
	DisabledReason string    `json:"disabled_reason,omitempty" doc:"Why Bureau turned it off, if it did."`
	MadeBy         string    `json:"made_by" doc:"The username of whoever made it, or last chose its URL or events or turned it on."`
	MakerID        string    `json:"account_id" doc:"That account's id. The webhook is paused when it leaves the workspace."`
	CredentialID   string    `json:"credential_id,omitempty" doc:"The token or grant that it used. The webhook is paused when that ends."`
	CreatedAt      time.Time `json:"created_at"`

	// account chose the events, as an admin if byAdmin.
	account string
	byAdmin bool
}

const selectWebhooks = `SELECT id, url, description, events, only_if, enabled, created_at, account_id, by_admin,
		disabled_reason, maker_id, credential_id, (SELECT username FROM accounts a WHERE a.id = maker_id)
	FROM webhooks WHERE workspace_id = :workspace`

func scanWebhook(row db.Scanner) (w Webhook, err error) {
	err = row.Scan(&w.ID, &w.URL, &w.Description, db.JSON(&w.Events), &w.If, &w.Enabled, &w.CreatedAt, &w.account, &w.byAdmin,
		&w.DisabledReason, &w.MakerID, &w.CredentialID, db.Null(&w.MadeBy))
	return w, err
}

// load reads an endpoint. The suffix may be that of [db.Tx.ForUpdate].
func load(ctx context.Context, h db.Handle, id, suffix string) (Webhook, error) {
	w, err := scanWebhook(h.Row(ctx, selectWebhooks+` AND id = ?`+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("webhook", id)
	}
	return w, err
}

// getForUpdate reads an endpoint that the transaction is about to change.
func getForUpdate(ctx context.Context, tx *handler.Tx, id string) (Webhook, error) {
	return load(ctx, tx.DB.Handle, id, tx.DB.ForUpdate())
}

// record notes a change to an endpoint, which did not exist where it is nil.
func record(tx *handler.Tx, verb, id string, before, after *Webhook) {
	tx.Record(handler.Change{Type: "webhook." + verb, SubjectID: id, Guard: "webhooks.get", Before: handler.StateOf(before), After: handler.StateOf(after)})
}

// DeliveryStatus says whether an event has reached its endpoint.
type DeliveryStatus string

// The statuses of a delivery. It has failed only once no attempt is left.
const (
	Pending   DeliveryStatus = "pending"
	Succeeded DeliveryStatus = "succeeded"
	Failed    DeliveryStatus = "failed"
)

// A Delivery is one event on its way to one endpoint.
type Delivery struct {
	ID            string            `json:"id" doc:"Also the webhook-id header, which is the same in every attempt."`
	WebhookID     string            `json:"webhook_id"`
	Type          string            `json:"type"`
	SubjectID     string            `json:"subject_id" doc:"The id of what the event is about."`
	RequestID     string            `json:"request_id" doc:"The request that caused the event."`
	Status        DeliveryStatus    `json:"status" is:"enum=pending|succeeded|failed"`
	Attempts      []DeliveryAttempt `json:"attempts" doc:"The latest attempts, oldest first."`
	NextAttemptAt time.Time         `json:"next_attempt_at,omitzero"`
	CreatedAt     time.Time         `json:"created_at"`

	// tries counts the attempts since the event was queued or redelivered.
	tries int
}

// A DeliveryAttempt is one try at sending an event. The endpoint's answer is not
// kept, apart from its status.
type DeliveryAttempt struct {
	At         time.Time `json:"at"`
	DurationMS int64     `json:"duration_ms"`
	HTTPStatus int       `json:"http_status,omitempty" doc:"The status that the endpoint answered with, if it answered."`
	Error      string    `json:"error,omitempty" doc:"Why the attempt failed, if it did."`
}

const selectDeliveries = `SELECT id, webhook_id, type, subject_id, request_id, status, log, next_attempt_at, created_at, attempts
	FROM webhook_deliveries WHERE workspace_id = :workspace AND webhook_id = ?`

func scanDelivery(row db.Scanner) (d Delivery, err error) {
	err = row.Scan(&d.ID, &d.WebhookID, &d.Type, &d.SubjectID, &d.RequestID, &d.Status, db.JSON(&d.Attempts),
		&d.NextAttemptAt, &d.CreatedAt, &d.tries)
	if d.Attempts == nil {
		d.Attempts = []DeliveryAttempt{}
	}
	return d, err
}

// retention is how long a delivery is kept, whatever became of it.
const retention = 30 * 24 * time.Hour

// sweep deletes old deliveries. Ids sort by age, so it reads no more rows than
// it deletes.
func (m *Module) sweep(ctx context.Context) error {
	return m.DB.Prune(ctx, "webhook_deliveries", "id", `id < ?`, ids.Floor("dlv", db.Now().Add(-retention)))
}
