package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// timeout is how long an endpoint has to answer.
const timeout = 15 * time.Second

// A target is what a worker knows of the endpoint that it has claimed.
type target struct {
	*queue.Lease
	url string
	// The secrets are sealed.
	secret, oldSecret string
	oldSecretUntil    time.Time
}

// payload is an event as it is posted. It names what changed and has none of
// its data, which the receiver fetches under a token's rights.
type payload struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      struct {
		ID          string `json:"id"`
		RequestID   string `json:"request_id"`
		WorkspaceID string `json:"workspace_id"`
	} `json:"data"`
}

// send makes one attempt at a delivery.
func (m *Module) send(ctx context.Context, to target, d Delivery) outcome {
	o := outcome{Delivery: d, attempt: DeliveryAttempt{At: db.Now()}}
	response, err := m.post(ctx, to, d)
	o.attempt.DurationMS = time.Since(o.attempt.At).Milliseconds()
	if err != nil {
		m.Logger.DebugContext(ctx, "send webhook event", "delivery_id", d.ID, "error", errors.Unwrap(err))
		o.attempt.Error = reason(err)
		return o
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	switch o.attempt.HTTPStatus = response.StatusCode; {
	case response.StatusCode/100 == 2:
	case response.StatusCode/100 == 3:
		o.attempt.Error = "The endpoint redirects, and redirects are not followed. Give the webhook the final URL."
	case response.StatusCode == http.StatusGone:
		o.attempt.Error = "The endpoint says that it is gone, so the webhook was turned off."
	default:
		o.attempt.Error = "The endpoint did not answer with a 2xx status."
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
		o.retryAfter = time.Duration(seconds) * time.Second
	}
	return o
}

func (m *Module) post(ctx context.Context, to target, d Delivery) (*http.Response, error) {
	event := payload{Type: d.Type, Timestamp: d.CreatedAt}
	event.Data.ID, event.Data.RequestID, event.Data.WorkspaceID = d.SubjectID, d.RequestID, to.Workspace
	body, now := schema.Marshal(event), time.Now()
	signatures, err := m.sign(to, d.ID, now, body)
	if err != nil {
		return nil, errors.Join(errSealed, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Bureau-Webhooks")
	request.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signatures)
	return m.client.Do(request)
}

var errSealed = errors.New("the secret cannot be opened")

// reason says why a request got no answer. The error's own text is not shown,
// since it names the addresses of the server's network.
func reason(err error) string {
	_, badName := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	failure, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errSealed):
		return "The secret was sealed with another instance key. Make a new one with webhooks.rotate_secret."
	case errors.Is(err, network.ErrNotPublic):
		return "The endpoint's address is not public. The operator can allow it with 'bureau serve --webhook-allow'."
	case badName:
		return "The endpoint's host name was not found."
	case badCertificate:
		return "The endpoint's TLS certificate is not valid."
	case failure != nil && failure.Timeout():
		return "The endpoint did not answer within " + timeout.String() + "."
	default:
		return "The connection to the endpoint failed."
	}
}
