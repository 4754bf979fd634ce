package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/schema"
)

// A client need not register: its id may be the https URL of a document that
// describes it (OAuth Client ID Metadata Document). That is read for each
// authorization request, and nothing is stored until a person consents.

const (
	documentTimeout    = 5 * time.Second
	maxDocumentBytes   = 16 << 10
	documentsPerMinute = 30 // for one address
	documentsAtOnce    = 16
	maxNameLength      = 100
)

// documents fetches clients' metadata documents. Anyone can make it do so, so it
// is bounded in address, rate, time and size.
type documents struct {
	http     *http.Client
	rate     *rate.Limiter
	inFlight chan struct{}
}

func newDocuments(guard network.Guard) *documents {
	return &documents{guard.Client(documentTimeout, 1), rate.New(time.Minute), make(chan struct{}, documentsAtOnce)}
}

func isDocument(clientID string) bool { return strings.HasPrefix(clientID, "https://") }

func badDocument(format string, args ...any) *fault.Error {
	return fault.Newf(fault.Unauthorized, "The client's metadata document "+format+".", args...).
		WithRemediation("Tell the app's maker, or connect it with a token.")
}

// client returns the client that a document describes, for a caller at an address.
func (d *documents) client(ctx context.Context, id, address string) (client, error) {
	u, err := url.Parse(id)
	if err != nil || !redirectable(id) || len(u.Path) < 2 || slices.ContainsFunc(strings.Split(u.Path, "/"), func(s string) bool { return s == "." || s == ".." }) {
		return client{}, badDocument("must be at an https URL that has a path, and no fragment, user or dot segment")
	}
	body, err := d.fetch(ctx, id, address)
	if err != nil {
		return client{}, err
	}
	var doc struct {
		ClientMetadata
		ID          string   `json:"client_id"`
		Secret      string   `json:"client_secret"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	switch err := json.Unmarshal(body, &doc); {
	case err != nil || !schema.IsText(doc.Name):
		return client{}, badDocument("is not a JSON object of client metadata")
	case doc.ID != id:
		return client{}, badDocument("must have its own URL as client_id")
	case doc.Secret != "" || cmp.Or(doc.AuthMethod, "none") != "none" && !slices.Contains(doc.AuthMethods, "none"):
		return client{}, badDocument("must have no client_secret, and the token_endpoint_auth_method none")
	case utf8.RuneCountInString(doc.Name) > maxNameLength:
		return client{}, badDocument("has a client_name of over %d characters", maxNameLength)
	}
	return client{id: id, name: cmp.Or(strings.TrimSpace(doc.Name), u.Hostname()), redirects: doc.RedirectURIs}, nil
}

// fetch gives one answer for every failure to connect, so that nobody can map a
// network with it.
func (d *documents) fetch(ctx context.Context, id, address string) ([]byte, error) {
	if v := d.rate.Take(network.Client(address), documentsPerMinute); !v.Allowed {
		return nil, fault.RetryAfter(fault.RateLimited, v.Reset, "This address has made its %d requests with a metadata document for the minute.", documentsPerMinute)
	}
	select {
	case d.inFlight <- struct{}{}:
		defer func() { <-d.inFlight }()
	default:
		return nil, fault.RetryAfter(fault.RateLimited, time.Second, "Too many metadata documents are being fetched.")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := d.http.Do(request)
	if err != nil {
		return nil, badDocument("cannot be fetched: it must be at a public address with a valid certificate").WithCause(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, badDocument("is answered with the status %d, and redirects are not followed", response.StatusCode)
	case err != nil:
		return nil, badDocument("broke off before its end").WithCause(err)
	case len(body) > maxDocumentBytes:
		return nil, badDocument("is over %d bytes", maxDocumentBytes)
	}
	return body, nil
}
