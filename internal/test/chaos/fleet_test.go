//go:build linux

package chaos

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A fleet is the servers on one store. Each has a data folder of its own.
type fleet struct {
	t        *testing.T
	database string
	hosts    []*apptest.Host
	nodes    []atomic.Pointer[apptest.Node]

	token     string
	transport *http.Transport
}

// newFleet returns n hosts that have started nothing. Blobs may be empty if n is 1.
func newFleet(t *testing.T, n int, database, blobs string, env ...string) *fleet {
	f := &fleet{t: t, database: database, nodes: make([]atomic.Pointer[apptest.Node], n), transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	t.Cleanup(f.transport.CloseIdleConnections)
	env = slices.Concat(env, []string{"BUREAU_DATABASE=" + database, "BUREAU_BLOBS=" + blobs, "BUREAU_RATE_LIMIT=1000000", "BUREAU_SECRET_KEY=" + strings.Repeat("k", 32)})
	for range n {
		f.hosts = append(f.hosts, apptest.NewHost(t, env...))
	}
	return f
}

// start starts all the nodes at once, so that on a new database they race to migrate it.
func (f *fleet) start() *fleet {
	f.t.Helper()
	apptest.Binary(f.t)
	failures := make([]error, len(f.hosts))
	var starting sync.WaitGroup
	for i, host := range f.hosts {
		starting.Go(func() {
			node, err := host.TryServe()
			f.nodes[i].Store(node)
			failures[i] = err
		})
	}
	starting.Wait()
	if err := errors.Join(failures...); err != nil {
		f.t.Fatal(err)
	}
	if f.token == "" {
		f.token = f.hosts[0].Token("all")
	}
	return f
}

// crash kills a node and starts another in its place.
func (f *fleet) crash(i int) {
	f.t.Helper()
	f.nodes[i].Load().Kill()
	f.nodes[i].Store(f.hosts[i].Serve())
}

func (f *fleet) client() *client.Client {
	return &client.Client{Server: "http://localhost", Token: f.token, RetryFor: patience, HTTP: &http.Client{Transport: &balancer{fleet: f}}}
}

// open returns the fleet's database, to see what is really there.
func (f *fleet) open() db.Handle { return dbtest.Open(f.t, f.database).Global() }

// patience is far longer than anything takes that works.
const patience = 3 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// setting returns the number in a variable, if it is set.
func setting(t *testing.T, name string, otherwise int) int {
	text, set := os.LookupEnv(name)
	if !set {
		return otherwise
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
