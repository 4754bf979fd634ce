package dispatch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/fair"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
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

func newSlots(size int) map[CallClass]*fair.Slots {
	// An upload to a bucket holds megabytes.
	return map[CallClass]*fair.Slots{Calls: fair.NewSlots(size), Waits: fair.NewSlots(size), Uploads: fair.NewSlots(max(2, size/4))}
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

// minPersonRate is the requests a minute that a person has however low the
// workspace's limit is, since one page of the console makes several.
const minPersonRate = 1200

// limit counts the call against its workspace's rate. Each person has a count of
// their own, which tokens cannot use up.
func (c *call) limit() error {
	w := &c.Caller.Workspace
	limit := *cmp.Or(w.RateLimit, &c.p.RateLimit)
	if limit == 0 || w.ID == "" || c.sent.Host || c.sent.As != nil {
		return nil
	}
	key, who := w.ID, "This workspace has made its"
	if c.Caller.Method == op.BySession {
		key, who, limit = w.ID+"/"+c.Caller.AccountID, "You have made your", max(limit, minPersonRate)
	}
	verdict := c.p.limiter.Take(key, limit)
	c.result.Rate = op.RateState{Limit: limit, Remaining: verdict.Remaining, ResetSeconds: int(math.Ceil(verdict.Reset.Seconds()))}
	if verdict.Allowed {
		return nil
	}
	return fault.RetryAfter(fault.RateLimited, verdict.Reset, "%s %d requests for the minute.", who, limit)
}

// slowBody is how long arguments may take to arrive before what was known of
// their caller counts as out of date.
const slowBody = 100 * time.Millisecond

// receive reads the arguments that the transport has left unread.
func (c *call) receive(ctx context.Context) error {
	if c.sent.Receive == nil || c.sent.Refusal != nil {
		return nil
	}
	c.sent.Args, c.sent.Refusal = c.sent.Receive()
	c.shed = errors.Is(c.sent.Refusal, fault.RateLimited)
	if c.sent.Refusal != nil || time.Since(c.event.Began) < slowBody {
		return nil
	}
	c.Now = db.Now()
	return c.authenticate(ctx)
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
	class, share := classOf(c.Operation, c.Options, args), c.Caller.Share()
	if slots := c.p.slots[class]; slots.Take(share) {
		c.slots, c.holder = slots, share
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
	slots, share, stream := c.slots, c.holder, c.result.Stream
	if stream == nil || c.result.Err != nil {
		slots.Give(share)
		return
	}
	held := slotStream{ReadCloser: stream.Content, release: sync.OnceFunc(func() { slots.Give(share) })}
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
