package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/bureauhq/bureau/fault"
)

const (
	// replyTimeout is above the longest wait_seconds that a server allows. It
	// turns a reply that vanished without a trace into a retry.
	replyTimeout = 6 * time.Minute
	// expectFrom is the size from which a body waits for the server's go-ahead,
	// so that a refusal arrives as such and not as a broken connection.
	expectFrom = 1 << 20
	// maxErrorBytes bounds what is read of a reply that reports a failure.
	maxErrorBytes = 16 << 20
)

var sharedHTTP = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:     true,
			MaxIdleConnsPerHost:   64,
			IdleConnTimeout:       time.Minute,
			TLSHandshakeTimeout:   10 * time.Second,
			ExpectContinueTimeout: time.Second,
			ResponseHeaderTimeout: replyTimeout,
		},
		// Following one would turn a write into a read that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// A message is an HTTP request that can be sent any number of times.
type message struct {
	method, path string
	query        url.Values
	key          string
	allow, deny  []string
	mime         string
	body         *io.SectionReader
	// offset asks for a stream from that byte on.
	offset int64
}

// send is attempt, under the retry policy.
func (c *Client) send(ctx context.Context, m message) (response *Response, err error) {
	err = c.retry(ctx, func() (e *fault.Error) {
		response, e = c.attempt(ctx, m)
		return e
	})
	return response, err
}

func (c *Client) attempt(ctx context.Context, m message) (*Response, *fault.Error) {
	request, e := c.newRequest(ctx, m)
	if e != nil {
		return nil, e
	}
	sender := c.HTTP
	if sender == nil {
		sender = sharedHTTP()
	}
	reply, err := sender.Do(request)
	if err != nil {
		return nil, c.lost(ctx, err)
	}
	response := &Response{Status: reply.StatusCode, RequestID: reply.Header.Get("X-Request-Id")}
	succeeded := reply.StatusCode/100 == 2
	if succeeded && (reply.Header.Get("Content-Disposition") != "" || reply.Header.Get("Content-Type") == "text/event-stream") {
		response.Stream = newStream(reply, func(err error) error { return c.lost(ctx, err) })
		return response, nil
	}
	defer reply.Body.Close()
	if !succeeded {
		return nil, c.refusal(ctx, reply)
	}
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, c.lost(ctx, err)
	}
	if json.Unmarshal(body, response) != nil || response.Data == nil {
		return nil, c.foreign(reply)
	}
	return response, nil
}

func (c *Client) newRequest(ctx context.Context, m message) (*http.Request, *fault.Error) {
	request, err := http.NewRequestWithContext(ctx, m.method, strings.TrimRight(c.Server, "/")+m.path, nil)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, fault.Newf(fault.BadRequest, "The server's address is not an http or https URL.").WithCause(err).
			WithRemediation("Give the server's address in full, such as http://localhost:8484.")
	}
	request.URL.RawQuery = m.query.Encode()
	headers := map[string]string{
		"Content-Type": m.mime, "X-Workspace": c.Workspace, "Bureau-Interface": c.Interface, "Idempotency-Key": m.key,
		"Bureau-Allow": strings.Join(m.allow, ","), "Bureau-Deny": strings.Join(m.deny, ","),
	}
	if token := strings.TrimSpace(c.Token); token != "" {
		headers["Authorization"] = "Bearer " + token
	}
	if m.offset > 0 {
		headers["Range"] = "bytes=" + strconv.FormatInt(m.offset, 10) + "-"
	}
	if m.body != nil && m.body.Size() > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(m.body, 0, m.body.Size())), nil }
		request.Body, _ = request.GetBody()
		if request.ContentLength = m.body.Size(); request.ContentLength >= expectFrom {
			headers["Expect"] = "100-continue"
		}
	}
	for name, value := range headers {
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fault.Newf(fault.BadRequest, "The value for %s has a control character.", name).
				WithRemediation("Remove the line break or other control character from it.")
		}
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}

// refusal reads the error in a reply.
func (c *Client) refusal(ctx context.Context, reply *http.Response) *fault.Error {
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes))
	if err != nil {
		return c.lost(ctx, err)
	}
	var envelope fault.Envelope
	if json.Unmarshal(body, &envelope) != nil || envelope.Error == nil {
		return c.foreign(reply)
	}
	return envelope.Error
}

// foreign explains a reply that Bureau did not write: a proxy's, or that of
// some other server at the address.
func (c *Client) foreign(reply *http.Response) *fault.Error {
	status := reply.StatusCode
	e := fault.Newf(fault.Unavailable, "Something other than Bureau answered at %s, with HTTP status %d.", c.address(), status)
	switch {
	case status == http.StatusRequestEntityTooLarge:
		e = fault.Newf(fault.TooLarge, "A proxy at %s refused the request as too large.", c.address()).
			WithRemediation("Send less, or ask the operator to raise the proxy's limit.")
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		e.RetryAfterSeconds, _ = strconv.Atoi(reply.Header.Get("Retry-After"))
		e.Remediation = "Check that Bureau is running behind its proxy, and try again."
	default:
		e.Retryable = false
		e.Remediation = "Check the server's address, and whether it should start with https."
	}
	return e.Stamp("", c.address())
}

// lost explains why no whole reply came.
func (c *Client) lost(ctx context.Context, cause error) *fault.Error {
	e := fault.Newf(fault.Unavailable, "The server at %s could not be reached, or its reply was lost.", c.address()).
		WithRemediation("Check the address and that the server is running, and try again.")
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		e.Message, e.Retryable = "The certificate of "+c.address()+" is not trusted.", false
		e.Remediation = "Use the name that the certificate was issued for, or trust its issuer on this machine."
	}
	switch ctx.Err() {
	case context.Canceled:
		e = fault.From(ctx.Err())
	case context.DeadlineExceeded:
		e.Message = "The server at " + c.address() + " had not answered by the deadline."
	}
	return e.WithCause(cmp.Or(ctx.Err(), cause)).Stamp("", c.address())
}

// address is the server's URL without any password in it.
func (c *Client) address() string {
	u, err := url.Parse(strings.TrimRight(c.Server, "/"))
	if err != nil {
		return ""
	}
	u.User = nil
	return u.String()
}
