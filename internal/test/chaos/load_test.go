//go:build linux

package chaos

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
)

const clients = 16

// A write is one that a server acknowledged.
type write struct {
	kind, id string
	// mark is the name that no other write has, and also the idempotency key.
	mark string
	// version is a record's after the write, sha256 is an upload's, and input a run's.
	version       int
	sha256, input string
}

// A load is clients that write until they are stopped, each retrying every call
// until it is acknowledged.
type load struct {
	t                *testing.T
	stopping, broken atomic.Bool
	running          sync.WaitGroup
	// replays counts the writes that were made although their first answer was lost.
	retries, replays atomic.Int64

	mu     sync.Mutex
	writes []write
}

func startLoad(t *testing.T, f *fleet, seed uint64) *load {
	l := &load{t: t}
	for n := range clients {
		w := &writer{load: l, name: fmt.Sprint("c", n), dice: rand.New(rand.NewPCG(seed, uint64(n))), client: f.client()}
		w.client.OnRetry = func(*fault.Error, time.Duration) { l.retries.Add(1) }
		l.running.Go(func() {
			for !l.stopping.Load() {
				if err := w.step(t.Context()); err != nil && t.Context().Err() == nil {
					t.Errorf("%s: %v", w.mark, err)
					l.broken.Store(true)
					return
				}
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

// stop returns once each client's last write has been acknowledged.
func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}

func (l *load) acknowledged() []write {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.writes)
}

// await returns once n more writes have been acknowledged.
func (l *load) await(n int) {
	l.t.Helper()
	n += len(l.acknowledged())
	eventually(l.t, "writes were acknowledged", func() bool { return len(l.acknowledged()) >= n || l.broken.Load() })
	if l.broken.Load() {
		l.t.FailNow()
	}
}

// A writer is one client. It alone changes the records that it made.
type writer struct {
	*load
	client *client.Client
	dice   *rand.Rand
	name   string
	steps  int
	mark   string

	contacts []write
	upload   string
}

func (w *writer) step(ctx context.Context) error {
	w.steps++
	w.mark = fmt.Sprintf("%sx%dx", w.name, w.steps)
	switch roll := w.dice.IntN(100); {
	case roll < 30 || w.contacts == nil:
		return w.create(ctx)
	case roll < 60:
		return w.update(ctx)
	case roll < 78:
		return w.batch(ctx)
	case roll < 90 || w.upload == "":
		return w.store(ctx, &w.upload)
	case roll < 95:
		return w.storeAndDelete(ctx)
	default:
		return w.run(ctx)
	}
}

func (w *writer) do(ctx context.Context, r client.Request, result any) error {
	if r.IdempotencyKey == "" {
		r.IdempotencyKey = w.mark
	}
	response, err := w.client.Do(ctx, r)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Operation, err)
	}
	if response.Replayed {
		w.replays.Add(1)
	}
	return response.Decode(result)
}

func (w *writer) note(done write) write {
	done.mark = w.mark
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, done)
	return done
}

func request(operation, format string, args ...any) client.Request {
	return client.Request{Operation: operation, Args: json.RawMessage(fmt.Sprintf(format, args...))}
}

type made struct{ ID string }

// create makes a contact with no email, so that only its key prevents a second.
func (w *writer) create(ctx context.Context) error {
	var contact made
	if err := w.do(ctx, request("contacts.create", `{"name":%q}`, w.mark), &contact); err != nil {
		return err
	}
	w.contacts = append(w.contacts, w.note(write{kind: "contact", id: contact.ID, version: 1}))
	return nil
}

// update names the version, so that it would fail if it were made a second time.
func (w *writer) update(ctx context.Context) error {
	contact := &w.contacts[w.dice.IntN(len(w.contacts))]
	if err := w.do(ctx, request("contacts.update", `{"id":%q,"title":%q,"if_version":%d}`, contact.id, w.mark, contact.version), nil); err != nil {
		return err
	}
	*contact = w.note(write{kind: "contact", id: contact.id, version: contact.version + 1})
	return nil
}

func (w *writer) batch(ctx context.Context) error {
	var batch struct{ Results [2]made }
	err := w.do(ctx, request("batch.run", `{"steps":[{"operation":"companies.create","arguments":{"name":%q}},
		{"operation":"contacts.create","arguments":{"name":%[1]q,"company_id":"$0.id"}}]}`, w.mark), &batch)
	if err == nil {
		w.note(write{kind: "company", id: batch.Results[0].ID, version: 1})
		w.note(write{kind: "contact", id: batch.Results[1].ID, version: 1})
	}
	return err
}

// store uploads a table: most are small, and a few take several writes to store.
func (w *writer) store(ctx context.Context, id *string) error {
	content := []byte("mark,n\n")
	for range 1 + w.dice.IntN(1<<w.dice.IntN(13)) {
		content = fmt.Appendf(content, "%s,%d\n", w.mark, w.dice.IntN(1e9))
	}
	var file made
	r := client.Request{Operation: "files.upload", Text: url.Values{"name": {w.mark + ".csv"}}, Body: bytes.NewReader(content)}
	if err := w.do(ctx, r, &file); err != nil {
		return err
	}
	*id = w.note(write{kind: "upload", id: file.ID, sha256: fmt.Sprintf("%x", sha256.Sum256(content))}).id
	return nil
}

func (w *writer) storeAndDelete(ctx context.Context) error {
	var id string
	if err := w.store(ctx, &id); err != nil {
		return err
	}
	r := request("files.delete", `{"id":%q}`, id)
	r.IdempotencyKey = w.mark + "delete"
	err := w.do(ctx, r, nil)
	if err == nil {
		w.note(write{kind: "deletion", id: id})
	}
	return err
}

func conversion(input, key string) client.Request {
	r := request("table.convert", `{"input":[%q],"format":"jsonl","wait_seconds":0}`, input)
	r.IdempotencyKey = key
	return r
}

// run does not wait for its job, which would idle the client for a lease whenever
// the job was lost.
func (w *writer) run(ctx context.Context) error {
	var job made
	err := w.do(ctx, conversion(w.upload, w.mark), &job)
	if err == nil {
		w.note(write{kind: "job", id: job.ID, input: w.upload})
	}
	return err
}

// A balancer sends each request, and so each retry, to the next node.
type balancer struct {
	fleet *fleet
	turn  atomic.Int64
}

func (b *balancer) RoundTrip(r *http.Request) (*http.Response, error) {
	node := b.fleet.nodes[int(b.turn.Add(1))%len(b.fleet.nodes)].Load()
	r = r.Clone(r.Context())
	r.URL.Host, r.Host = node.URL[len("http://"):], ""
	return b.fleet.transport.RoundTrip(r)
}
