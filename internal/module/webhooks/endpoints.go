package webhooks

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxEndpoints is how many webhooks a workspace may have. It is well under the
// number of workers, so that one workspace cannot occupy them all.
const maxEndpoints = 20

const example = `{"id": "whk_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

var notFound = []fault.Code{fault.ResourceNotFound}

type byID struct {
	ID string `json:"id" is:"required,max=100" doc:"The webhook's id."`
}

func (m *Module) create() *op.Operation {
	type input struct {
		URL         string   `json:"url" is:"required,format=uri,max=2000" doc:"Where events are posted. Its address must be public, unless the operator allows it."`
		Events      []string `json:"events" is:"required,max=200" doc:"The event types to send. You must be able to read what each is about."`
		If          string   `json:"if" is:"format=expression,max=10000" doc:"Send only the events that meet this expression, such as after.stage == 'won' and before.stage != 'won'."`
		Description string   `json:"description" is:"max=500" doc:"What the webhook is for."`
	}
	return handler.Mutation(op.Spec{
		ID: "webhooks.create", Route: "POST /v1/webhooks", Status: http.StatusCreated, Scope: op.Webhooks.Write(),
		Summary:     "Have events posted to a URL as they happen.",
		Description: "An event has the id of what changed, not its data. The answer has the secret that signs events, which is shown only once.",
		Example:     `{"url": "https://example.com/bureau", "events": ["job.failed"]}`, Errors: []fault.Code{fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in input) (WebhookWithSecret, error) {
		w := Webhook{ID: ids.New("whk"), URL: in.URL, If: in.If, Description: in.Description, Enabled: true, CreatedAt: tx.Now}
		w.setMaker(tx.Caller)
		if err := m.subscribe(tx, &w, in.Events); err != nil {
			return WebhookWithSecret{}, err
		}
		if err := cmp.Or(checkURL(w.URL), checkCondition(tx.Request, w)); err != nil {
			return WebhookWithSecret{}, err
		}
		if err := checkRoom(ctx, tx.DB); err != nil {
			return WebhookWithSecret{}, err
		}
		shown, sealed, err := m.newSecret(w)
		if err != nil {
			return WebhookWithSecret{}, err
		}
		record(tx, "created", w.ID, nil, &w)
		tx.DB.AfterCommit(awaitEmptyCaches)
		return shown, tx.DB.Exec(ctx, `INSERT INTO webhooks
			(id, workspace_id, account_id, by_admin, url, description, events, only_if, enabled, secret, created_at, maker_id, credential_id)
			VALUES (?, :workspace, ?, ?, ?, ?, ?, ?, TRUE, ?, ?, ?, ?)`,
			w.ID, w.account, w.byAdmin, w.URL, w.Description, db.JSON(&w.Events), w.If, sealed, w.CreatedAt, w.MakerID, w.CredentialID)
	}).InputFor(event.Patterns("events"))
}

// subscribe sets the endpoint's events, under the caller's own rights.
func (m *Module) subscribe(tx *handler.Tx, w *Webhook, events []string) error {
	w.Events = slices.Compact(slices.Sorted(slices.Values(events)))
	w.account, w.byAdmin = tx.Caller.AccountID, tx.Caller.IsAdmin()
	return permit(tx.Request, *w, w.Events...)
}

// checkURL refuses a password, which anyone who lists webhooks would see.
func checkURL(address string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.User != nil {
		return fault.InvalidFields(fault.Field("url", "must not hold a user name or password; check the signature instead"))
	}
	return nil
}

func checkRoom(ctx context.Context, tx *db.Tx) error {
	if err := tx.Lock(ctx, "webhooks"); err != nil {
		return err
	}
	existing, err := db.All(ctx, tx.Handle, db.Column[string], `SELECT id FROM webhooks WHERE workspace_id = :workspace ORDER BY id`)
	if err == nil && len(existing) >= maxEndpoints {
		return fault.Exists(existing[0], "A workspace can have at most %d webhooks.", maxEndpoints).
			WithRemediation("Delete a webhook, or add these events to one that exists.")
	}
	return err
}

func get() *op.Operation {
	return handler.Query(op.Spec{
		ID: "webhooks.get", Route: "GET /v1/webhooks/{id}", Scope: op.Webhooks.Read(),
		Summary: "Get a webhook, without its secret.", Example: example, Errors: notFound,
	}, func(ctx context.Context, r *handler.Request, in byID) (Webhook, error) {
		return load(ctx, r.DB, in.ID, "")
	})
}

func list() *op.Operation {
	return handler.Query(op.Spec{
		ID: "webhooks.list", Route: "GET /v1/webhooks", Scope: op.Webhooks.Read(),
		Summary: "List the workspace's webhooks, newest first.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Webhook], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Webhook]{Select: selectWebhooks, Scan: scanWebhook, ID: func(w Webhook) string { return w.ID }})
	})
}

type updateInput struct {
	byID
	URL         *string  `json:"url" is:"format=uri,max=2000" doc:"Where events are posted, including those that are still pending."`
	Events      []string `json:"events" is:"min=1,max=200" doc:"The event types to send, in place of the present ones. Pending events of other types are dropped."`
	If          *string  `json:"if" is:"format=expression,max=10000" doc:"Send only the events that meet this expression, such as after.stage == 'won' and before.stage != 'won'."`
	Description *string  `json:"description" is:"max=500" doc:"What the webhook is for."`
	Enabled     *bool    `json:"enabled" doc:"While false, no event is queued and those already queued wait."`
	Clear       []string `json:"clear" is:"option,enum=description|if" doc:"The fields to empty."`
}

func (m *Module) update() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "webhooks.update", Route: "PATCH /v1/webhooks/{id}", Scope: op.Webhooks.Write(), Destructive: true,
		Summary:     "Change a webhook's URL or events, or turn it off or on.",
		Description: "You must be able to read what its events are about.",
		Example:     `{"id": "whk_01jf3m8x5kq2v7w9y0z4a6b8cd", "enabled": false}`, Errors: notFound,
	}, func(ctx context.Context, tx *handler.Tx, in updateInput) (Webhook, error) {
		before, err := m.lockAndAuthorize(ctx, tx, in.ID)
		if err != nil {
			return Webhook{}, err
		}
		w := in.applyTo(before)
		if err := checkURL(w.URL); err != nil {
			return Webhook{}, err
		}
		if in.Events != nil {
			if err := m.resubscribe(ctx, tx, &w, in.Events); err != nil {
				return Webhook{}, err
			}
		}
		if in.If != nil || in.Events != nil {
			if err := checkCondition(tx.Request, w); err != nil {
				return Webhook{}, err
			}
		}
		if w.Enabled {
			w.DisabledReason = ""
		}
		if w.URL != before.URL || in.Events != nil || in.Enabled != nil && w.Enabled {
			w.setMaker(tx.Caller)
		}
		record(tx, "updated", w.ID, &before, &w)
		return w, tx.DB.Exec(ctx, `UPDATE webhooks SET account_id = ?, by_admin = ?, url = ?, description = ?, events = ?, only_if = ?, enabled = ?,
			disabled_reason = ?, maker_id = ?, credential_id = ? WHERE workspace_id = :workspace AND id = ?`,
			w.account, w.byAdmin, w.URL, w.Description, db.JSON(&w.Events), w.If, w.Enabled, w.DisabledReason, w.MakerID, w.CredentialID, w.ID)
	}).InputFor(event.Patterns("events"))
}

func (in updateInput) applyTo(w Webhook) Webhook {
	if in.URL != nil {
		w.URL = *in.URL
	}
	if in.Description != nil {
		w.Description = *in.Description
	}
	if in.Enabled != nil {
		w.Enabled = *in.Enabled
	}
	if in.If != nil {
		w.If = *in.If
	}
	if slices.Contains(in.Clear, "description") {
		w.Description = ""
	}
	if slices.Contains(in.Clear, "if") {
		w.If = ""
	}
	return w
}

// lockAndAuthorize locks an endpoint for a caller who may read all that it hears of.
func (m *Module) lockAndAuthorize(ctx context.Context, tx *handler.Tx, id string) (Webhook, error) {
	w, err := getForUpdate(ctx, tx, id)
	if err != nil {
		return Webhook{}, err
	}
	return w, permit(tx.Request, w, w.Events...)
}

// resubscribe replaces an endpoint's events. What is pending for the old ones is
// dropped, or it would go wherever someone with fewer rights next points it.
func (m *Module) resubscribe(ctx context.Context, tx *handler.Tx, w *Webhook, events []string) error {
	if err := m.subscribe(tx, w, events); err != nil {
		return err
	}
	query := `DELETE FROM webhook_deliveries WHERE workspace_id = :workspace AND webhook_id = ? AND next_attempt_at IS NOT NULL AND type <> ?`
	args := []any{w.ID, testEvent}
	for _, event := range w.Events {
		query, args = query+` AND type NOT LIKE ?`, append(args, strings.ReplaceAll(event, "*", "%"))
	}
	return tx.DB.Exec(ctx, query, args...)
}

func (m *Module) remove() *op.Operation {
	type deletion struct {
		ID      string `json:"id"`
		Deleted bool   `json:"deleted"`
	}
	return handler.Mutation(op.Spec{
		ID: "webhooks.delete", Route: "DELETE /v1/webhooks/{id}", Scope: op.Webhooks.Write(), Destructive: true,
		Summary:     "Delete a webhook for good, with its deliveries.",
		Description: "You must be an admin, or be able to read what its events are about.",
		Example:     example, Errors: notFound,
	}, func(ctx context.Context, tx *handler.Tx, in byID) (deletion, error) {
		w, err := getForUpdate(ctx, tx, in.ID)
		if err == nil && !tx.Caller.IsAdmin() { // or nobody could delete one whose module is off
			err = permit(tx.Request, w, w.Events...)
		}
		if err != nil {
			return deletion{}, err
		}
		record(tx, "deleted", w.ID, &w, nil)
		return deletion{w.ID, true}, tx.DB.Exec(ctx, `DELETE FROM webhooks WHERE workspace_id = :workspace AND id = ?`, w.ID)
	})
}
