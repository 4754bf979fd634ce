package dispatch

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A CallClass is a group of calls that has slots of its own, so that those which
// last for minutes cannot keep out those which take a millisecond.
type CallClass string

// The classes of call.
const (
	Calls   CallClass = "calls"
	Waits   CallClass = "waits" // for a job, or for a client to read a stream
	Uploads CallClass = "uploads"
)

// DefaultMaxRequests is the default of [Config.MaxRequests].
const DefaultMaxRequests = 1024

func newSlots(size int) map[CallClass]*rate.Slots {
	// An upload to a bucket holds megabytes.
	return map[CallClass]*rate.Slots{Calls: rate.NewSlots(size), Waits: rate.NewSlots(size), Uploads: rate.NewSlots(max(2, size/4))}
}

// InFlight returns how many calls are in a class.
func (p *Pipeline) InFlight(class CallClass) int { return p.slots[class].Taken() }

// ShareRates makes this process's counts against the workspaces' rate limits
// one with those of the other nodes; see [rate.Limiter.Share].
func (p *Pipeline) ShareRates(ctx context.Context) error { return p.limiter.Share(ctx, p.DB) }

func classOf(o *op.Operation, options op.Options, args schema.Args) CallClass {
	switch wait := string(args["wait_seconds"]); {
	case o.Body:
		return Uploads
	case o.Output == nil, o.Runs() && options.WaitSeconds > 0, wait != "" && wait != "0":
		return Waits
	default:
		return Calls
	}
}

// takeSlot takes a slot for the call, or refuses it at once: a queue would only
// turn overload into timeouts.
func (c *call) takeSlot(args schema.Args) error {
	if c.sent.Host || c.slots != nil {
		return nil
	}
	if c.p.Queue.Draining() {
		return fault.RetryAfter(fault.Unavailable, time.Second, "The server is shutting down.")
	}
	class := classOf(c.Operation, c.Options, args)
	if slots := c.p.slots[class]; slots.Take(c.Caller.Workspace.ID) {
		c.slots, c.holder = slots, c.Caller.Workspace.ID
		return nil
	}
	c.shed = true
	return fault.RetryAfter(fault.RateLimited, time.Second, "This workspace has too many %s in progress.", class)
}

// releaseSlot gives back the call's slot, or has its stream do so when it is closed.
func (c *call) releaseSlot(ctx context.Context) {
	if c.slots == nil {
		return
	}
	slots, workspace, stream := c.slots, c.holder, c.result.Stream
	if stream == nil || c.result.Err != nil {
		slots.Give(workspace)
		return
	}
	held := slotStream{ReadCloser: stream.Content, release: sync.OnceFunc(func() { slots.Give(workspace) })}
	held.broke = func(err error) { c.p.Audit.Broke(ctx, c.outcome(), err) }
	if seeker, ok := stream.Content.(io.Seeker); ok {
		stream.Content = struct {
			slotStream
			io.Seeker
		}{held, seeker}
	} else {
		stream.Content = held
	}
}

// A slotStream is an answer that is still being read after its call has ended.
type slotStream struct {
	io.ReadCloser
	release func()
	broke   func(error)
}

func (s slotStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		s.broke(err)
	}
	return n, err
}

func (s slotStream) Close() error {
	defer s.release()
	return s.ReadCloser.Close()
}
