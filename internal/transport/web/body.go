package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/fair"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/op"
)

const (
	// prompt is how long the server waits for a body that it has no room to wait
	// for, or no use for.
	prompt = 250 * time.Millisecond
	// largeBody is the size above which a body must have a turn to be held in
	// memory. There are largeBodies turns, of which one sender may have largeEach.
	largeBody              = 128 << 10
	largeBodies, largeEach = 16, 3
)

// Bodies makes what a request's body costs count against whoever sends it: the
// caller if the credential has been checked by then, and otherwise the address.
//
// A body holds one of its sender's slots while it arrives. One that gets no slot
// is still taken if it comes promptly, so stalled requests keep out only the same
// sender's other slow ones. It is safe for concurrent use.
type Bodies struct {
	pace               Pace
	callers, strangers *fair.Slots
	large              *fair.Turns[string]
	arriving           atomic.Int64
}

// NewBodies returns room for size bodies from callers, and as many from strangers.
func NewBodies(pace Pace, size int) *Bodies {
	return &Bodies{pace: pace, callers: fair.NewSlots(size), strangers: fair.NewSlots(size), large: fair.NewTurns[string](largeBodies, largeEach)}
}

// Arriving returns how many requests are reading their bodies.
func (b *Bodies) Arriving() int { return int(b.arriving.Load()) }

// Serve has next answer a request, whose body must arrive at the pace.
func (b *Bodies) Serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.ContentLength == 0 {
		next.ServeHTTP(w, r)
		return
	}
	body := &body{ReadCloser: r.Body, all: b, request: r, control: http.NewResponseController(w), credit: b.pace.credit()}
	body.awaitFor(prompt) // the server itself reads what a handler leaves unread
	defer body.end()
	// The server knows its own body by its type, so it must keep that one.
	paced := r.WithContext(op.ObserveCaller(r.Context(), func(c *op.Caller) { body.caller.Store(c) }))
	paced.Body = body
	next.ServeHTTP(w, paced)
}

// A body is one request's. It is begun by the first read, and has arrived once
// err is set.
type body struct {
	io.ReadCloser
	all     *Bodies
	request *http.Request
	control *http.ResponseController
	caller  atomic.Pointer[op.Caller]
	credit

	began  time.Time
	sender string
	// slots is where the body holds one, if it does.
	slots   *fair.Slots
	hasTurn bool
	err     error
}

func (b *body) begin() {
	if !b.began.IsZero() {
		return
	}
	b.began = time.Now()
	b.all.arriving.Add(1)
	if c := b.caller.Load(); c != nil {
		b.slots, b.sender = b.all.callers, c.Share()
	} else {
		b.slots, b.sender = b.all.strangers, network.Client(peer(b.request))
	}
	if !b.slots.Take(b.sender) {
		b.slots = nil
	}
}

func (b *body) awaitFor(d time.Duration) {
	_ = b.control.SetReadDeadline(time.Now().Add(d)) // on a closed connection the read fails too
}

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil { // at the body's end the server lifts the deadline, and a new one would cancel the request
		return 0, b.err
	}
	b.begin()
	if b.slots == nil {
		b.left = prompt - time.Since(b.began)
	}
	began := time.Now()
	b.awaitFor(b.left)
	n, err := b.ReadCloser.Read(p)
	b.charge(time.Since(began), n)
	if b.slots == nil && errors.Is(err, os.ErrDeadlineExceeded) {
		err = tooMany("slow")
	}
	if err != nil {
		b.stop(err)
	}
	return n, err
}

// takeTurn waits until the body may be held in memory, which it then may until
// the request has been answered.
func (b *body) takeTurn() error {
	if b.begin(); b.slots != nil {
		ctx, cancel := context.WithTimeout(b.request.Context(), b.most)
		defer cancel()
		b.hasTurn = b.all.large.Take(ctx, b.sender) == nil
	}
	if !b.hasTurn {
		return tooMany("large")
	}
	return nil
}

func tooMany(what string) error {
	return fault.RetryAfter(fault.RateLimited, time.Second, "This caller has too many %s requests in progress.", what)
}

// stop ends the wait for a body that was begun.
func (b *body) stop(err error) {
	b.err = err
	b.all.arriving.Add(-1)
	if b.slots != nil {
		b.slots.Give(b.sender)
	}
}

// end gives back what the body holds, when its request has been handled.
func (b *body) end() {
	if b.hasTurn {
		b.all.large.Give(b.sender)
	}
	if b.err != nil {
		return
	}
	b.awaitFor(prompt)
	if b.err = http.ErrBodyReadAfterClose; !b.began.IsZero() {
		b.stop(b.err)
	}
}

// ReadBody returns the body of a request that is not an upload.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if r.ContentLength <= limit {
		data, err := readAll(r, http.MaxBytesReader(w, r.Body, limit))
		if _, refused := errors.AsType[*fault.Error](err); err == nil || refused {
			return data, err
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); !over {
			return nil, fault.Newf(fault.BadRequest, "The body broke off before its end.").WithRemediation("Send the request again.").WithCause(err)
		}
	}
	return nil, fault.OverSize("The body", limit).WithRemediation("Send less at once; upload a file's bytes to /v1/files.")
}

// readAll reads a request's body from a reader of it, in its turn if it is large.
func readAll(r *http.Request, from io.Reader) (data []byte, err error) {
	if r.ContentLength <= largeBody { // or is not known
		if data, err = io.ReadAll(io.LimitReader(from, largeBody+1)); err != nil || len(data) <= largeBody {
			return data, err
		}
	}
	if b, ok := r.Body.(*body); ok {
		if err := b.takeTurn(); err != nil {
			return nil, err
		}
	}
	all := bytes.NewBuffer(slices.Grow(data, int(r.ContentLength)+bytes.MinRead))
	_, err = all.ReadFrom(from)
	return all.Bytes(), err
}
