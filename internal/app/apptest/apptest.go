// Package apptest runs the whole of Bureau inside a test: a real store, its
// workers, and a server on loopback.
package apptest

import (
	"context"
	"net"
	"os"
	"testing"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// Main is the TestMain of a package whose tests run tools: the test binary then
// serves as the sandbox's child.
func Main(m *testing.M) {
	sandbox.Serve(app.Tools)
	os.Exit(m.Run())
}

// A Server is one running Bureau.
type Server struct {
	*app.App
	Config app.Config
	// URL is where it listens, without a final slash.
	URL string
	// Stop shuts it down as a signal would. The test's end does so too.
	Stop func()

	t testing.TB
}

// Each runs test on a server with each kind of database, in parallel.
func Each(t *testing.T, test func(t *testing.T, s *Server)) {
	t.Helper()
	dbtest.EachMigrated(t, func(t *testing.T, location string) { test(t, StartWith(t, Config(t, location))) })
}

// Start starts a server on SQLite, for a test that does not depend on the database.
func Start(tb testing.TB) *Server {
	tb.Helper()
	return StartWith(tb, Config(tb, dbtest.Migrated(tb, db.SQLite)))
}

// Config returns the default settings, with a new data folder and no rate limit.
func Config(tb testing.TB, database string) app.Config {
	c := app.Defaults()
	c.DataDir, c.Database, c.SecretKey, c.RateLimit = tb.TempDir(), database, "", 0
	return c
}

// StartWith starts a server that has any further operations beside Bureau's own.
func StartWith(tb testing.TB, c app.Config, more ...*op.Operation) *Server {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	s := &Server{t: tb, URL: "http://" + listener.Addr().String()}
	if s.Config = c; c.PublicURL == "" {
		s.Config.PublicURL = s.URL
	}
	if s.App, err = app.New(s.Config, more...); err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	ready, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		if err := s.Serve(ctx, listener, func() { close(ready) }); err != nil {
			tb.Errorf("serve: %v", err)
		}
		if err := s.Close(); err != nil {
			tb.Errorf("close: %v", err)
		}
	}()
	s.Stop = func() {
		cancel()
		<-done
	}
	tb.Cleanup(s.Stop)
	select {
	case <-ready:
	case <-done:
		tb.FailNow()
	}
	return s
}

// For returns the same server for a subtest, to which its clients then report.
func (s *Server) For(tb testing.TB) *Server {
	shared := *s
	shared.t = tb
	return &shared
}

// System returns the client of the host's own operator, in the default workspace.
func (s *Server) System() Client {
	return Client{Server: s, Origin: op.Origin{Interface: op.CLI, Host: true}}
}

// Owner returns a client with every scope, as a new owner of the default workspace.
func (s *Server) Owner() Client {
	s.t.Helper()
	return s.System().Member(op.Owner)
}
