package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// A Request is a call in full, for what [Client.Call] cannot say.
type Request struct {
	// Operation is the id, such as contacts.create.
	Operation string
	// Args marshals to the operation's arguments, a flat JSON object. It may be nil.
	Args any
	// Text holds further arguments as text, which the server reads by the type
	// of their field.
	Text url.Values
	// Body is the content, for an operation that takes raw bytes. One that
	// cannot seek is first copied to a temporary file, so that it can be resent.
	Body io.Reader
	// IdempotencyKey names the change. If neither it nor the arguments give a
	// key, the client makes one.
	IdempotencyKey string
	// Allow and Deny are patterns of ids, such as *.delete, that narrow the
	// token for this call and for all that it does on others' behalf.
	Allow, Deny []string

	// Await is for an operation that answers with a job. The call then lasts
	// until the job has ended, and cancels the job if its context ends first.
	Await bool
	// Progress, if not nil, is told of an awaited job about once a second.
	Progress func(Job)
	// AwaitApproval makes a call that is held back last until a person has decided.
	AwaitApproval bool
}

// Do makes a call. When an awaited job fails, Do returns both its error and a
// response that holds the job, with any outputs that it did make.
func (c *Client) Do(ctx context.Context, r Request) (*Response, error) {
	if r.IdempotencyKey == "" && !r.hasKey() {
		r.IdempotencyKey = rand.Text()
	}
	if r.Body != nil {
		body, release, err := rereadable(r.Body)
		if err != nil {
			return nil, err
		}
		defer release()
		r.Body = body
	}
	response, err := c.dispatch(ctx, r)
	if held := fault.From(err); r.AwaitApproval && errors.Is(err, fault.ApprovalRequired) {
		if err := c.WaitForApproval(ctx, held.ApprovalID, nil); err != nil {
			return nil, err
		}
		return c.dispatch(ctx, r) // its key now gives the result
	}
	return response, err
}

// dispatch makes a call that has its key, and whose Body, if any, is rereadable.
func (c *Client) dispatch(ctx context.Context, r Request) (*Response, error) {
	if r.Await {
		return c.await(ctx, r)
	}
	m, err := r.message()
	if err != nil {
		return nil, err
	}
	return c.send(ctx, m)
}

// message returns the HTTP form of a request whose Body, if any, is rereadable.
func (r Request) message() (m message, err error) {
	m = message{
		method: http.MethodPost,
		path:   "/v1/operations/" + url.PathEscape(strings.ReplaceAll(r.Operation, ".", "_")),
		query:  r.Text,
		key:    r.IdempotencyKey,
		allow:  r.Allow,
		deny:   r.Deny,
	}
	if body, ok := r.Body.(*io.SectionReader); ok {
		m.mime, m.body = rawBytes, body
		m.query, err = r.allAsText()
		return m, err
	}
	args, err := r.encode()
	m.mime, m.body = "application/json", io.NewSectionReader(bytes.NewReader(args), 0, int64(len(args)))
	return m, err
}

// encode returns Args as JSON. What is JSON already is left for the server to judge.
func (r Request) encode() ([]byte, error) {
	if raw, ok := r.Args.(json.RawMessage); ok || r.Args == nil {
		if len(raw) == 0 {
			return []byte("{}"), nil
		}
		return raw, nil
	}
	data, err := json.Marshal(r.Args)
	if err != nil {
		return nil, fault.Newf(fault.BadRequest, "The arguments cannot be written as JSON.").WithCause(err)
	}
	return data, nil
}

// members returns Args by name.
func (r Request) members() (map[string]json.RawMessage, error) {
	data, err := r.encode()
	if err != nil {
		return nil, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, fault.Newf(fault.BadRequest, "The input must be a JSON object.").WithCause(err)
	}
	return members, nil
}

func (r Request) hasKey() bool {
	members, _ := r.members() // arguments that cannot be read hold no key
	key := string(members["idempotency_key"])
	return key != "" && key != "null" && key != `""` || r.Text.Get("idempotency_key") != ""
}

// with returns a copy of r in which one argument is set, whatever it was before.
func (r Request) with(name, value string) (Request, error) {
	members, err := r.members()
	delete(members, name)
	text := url.Values{}
	maps.Copy(text, r.Text)
	text.Set(name, value)
	r.Args, r.Text = members, text
	return r, err
}

// allAsText returns Args and Text together, for a call whose body is taken.
func (r Request) allAsText() (url.Values, error) {
	members, err := r.members()
	query := url.Values{}
	maps.Copy(query, r.Text)
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		if text != "" {
			query.Add(name, text)
		}
	}
	return query, err
}

const rawBytes = "application/octet-stream"

// rereadable returns the rest of content in a form that each attempt can read
// for itself, and a function that releases it.
func rereadable(content io.Reader) (*io.SectionReader, func(), error) {
	if file, ok := content.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		start, startErr := file.Seek(0, io.SeekCurrent)
		end, endErr := file.Seek(0, io.SeekEnd)
		if cmp.Or(startErr, endErr) == nil { // a pipe has the methods, but they fail
			return io.NewSectionReader(file, start, end-start), func() {}, nil
		}
	}
	spool, err := os.CreateTemp("", "bureau-upload-")
	if err != nil {
		return nil, nil, fault.From(err)
	}
	release := func() {
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	}
	size, err := io.Copy(spool, content)
	if err != nil {
		release()
		return nil, nil, fault.From(err)
	}
	return io.NewSectionReader(spool, 0, size), release, nil
}
