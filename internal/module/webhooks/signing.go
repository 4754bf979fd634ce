package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

const sealPurpose = "webhook secrets"

// A WebhookWithSecret is a webhook with the secret that signs its events.
type WebhookWithSecret struct {
	Secret string `json:"secret" is:"secret" doc:"The signing secret, which is shown only this once."`
	Webhook
}

// newSecret returns a secret for an endpoint: as it is shown, and as it is stored.
func (m *Module) newSecret(w Webhook) (shown WebhookWithSecret, stored string, err error) {
	key := make([]byte, 32)
	rand.Read(key)
	shown = WebhookWithSecret{"whsec_" + base64.StdEncoding.EncodeToString(key), w}
	sealed, err := m.Key.Seal(sealPurpose, key)
	return shown, base64.StdEncoding.EncodeToString(sealed), err
}

// sign returns the signature header: one signature for each secret in force. An
// old secret that was sealed with a lost instance key is left out.
func (m *Module) sign(to target, id string, now time.Time, body []byte) (string, error) {
	signer, err := m.signer(to.secret)
	if err != nil {
		return "", err
	}
	header, err := signer.Sign(id, now, body)
	if err != nil || !now.Before(to.oldSecretUntil) {
		return header, err
	}
	if old, unreadable := m.signer(to.oldSecret); unreadable == nil {
		second, err := old.Sign(id, now, body)
		return header + " " + second, err
	}
	return header, nil
}

func (m *Module) signer(stored string) (*standardwebhooks.Webhook, error) {
	sealed, err := base64.StdEncoding.DecodeString(stored)
	if err != nil {
		return nil, err
	}
	key, err := m.Key.Open(sealPurpose, sealed)
	if err != nil {
		return nil, err
	}
	return standardwebhooks.NewWebhookRaw(key)
}

func (m *Module) rotateSecret() *op.Operation {
	type input struct {
		byID
		OverlapSeconds int `json:"overlap_seconds" is:"min=0,max=2592000,default=86400" doc:"How long the old secret signs beside the new one."`
	}
	return handler.Mutation(op.Spec{
		ID: "webhooks.rotate_secret", Route: "POST /v1/webhooks/{id}/rotate-secret", Scope: op.Webhooks.Write(), Destructive: true,
		Summary: "Give a webhook a new signing secret, which is shown only once.",
		Example: `{"id": "whk_01jf3m8x5kq2v7w9y0z4a6b8cd"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in input) (WebhookWithSecret, error) {
		w, err := m.lockAndAuthorize(ctx, tx, in.ID)
		if err != nil {
			return WebhookWithSecret{}, err
		}
		shown, stored, err := m.newSecret(w)
		if err != nil {
			return WebhookWithSecret{}, err
		}
		record(tx, "secret_rotated", w.ID, nil, nil)
		return shown, tx.DB.Exec(ctx, `UPDATE webhooks SET old_secret = secret, old_secret_until = ?, secret = ? WHERE workspace_id = :workspace AND id = ?`,
			tx.Now.Add(time.Duration(in.OverlapSeconds)*time.Second), stored, w.ID)
	})
}
