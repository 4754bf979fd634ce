package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// An abuse is one way in which a caller can be hard on a server. It goes on until
// ctx ends, and fails on an answer that such a caller should not get.
type abuse struct {
	name string
	run  func(ctx context.Context) error
	// rateLimit is the abusing workspace's meanwhile; 0 is none.
	rateLimit int
}

const (
	// stalledStrangers and stalledCallers are how many requests stall with a bad
	// token, and with a good one.
	stalledStrangers, stalledCallers = 4200, 600
	defaultRateLimit                 = 6000
)

func (s *scene) abuses() []abuse {
	var names strings.Builder
	for n := range 300_000 {
		fmt.Fprintf(&names, `"k%d":1,`, n)
	}
	tags, unknown := `{"name":"A","tags":[`+strings.Repeat("1,", 1_900_000)+`1]}`, `{`+names.String()+`"name":"A"}`
	overMCP := func(arguments string) exchange {
		call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"contacts_create","arguments":` + arguments + `}}`
		return exchange{method: http.MethodPost, path: "/mcp", headers: s.abuser, body: call, status: 200}
	}
	overREST := func(method, path, body string, status int) exchange {
		return exchange{method: method, path: path, headers: s.abuser, body: body, status: status}
	}
	merge := overREST(http.MethodPost, "/v1/companies/"+s.survivor+"/merge", `{"duplicate_id":"`+s.duplicate+`","dry_run":true}`, 200)
	return []abuse{
		{name: "Stalled bodies", run: s.stall},
		{name: "A loop past the rate limit", run: s.repeat(4, overREST(http.MethodGet, contactPath, "", 200)), rateLimit: defaultRateLimit},
		{name: "32 sorts at once", run: s.repeat(32, overREST(http.MethodGet, contactPath+"?sort=name", "", 200))},
		{name: "Merges of a company with many deals", run: s.repeat(1, merge)},
		{name: "8 huge inputs at once", run: s.repeat(2,
			overREST(http.MethodPost, contactPath, tags, 422), overREST(http.MethodPost, contactPath, unknown, 422), overMCP(tags), overMCP(unknown))},
	}
}

// together returns all the abuses as one. No rate limit holds any of them back.
func together(abuses []abuse) abuse {
	return abuse{name: "All five", run: func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, a := range abuses {
			group.Go(func() error { return a.run(ctx) })
		}
		return group.Wait()
	}}
}

// stall begins requests whose bodies never come, and reads no answers.
func (s *scene) stall(ctx context.Context) error {
	for n := range stalledStrangers + stalledCallers {
		header := "Authorization: Bearer bur_wrong\r\n"
		if n >= stalledStrangers {
			header = s.abuser
		}
		c, err := dial(ctx, s.address)
		if err == nil {
			_, err = fmt.Fprintf(c.socket, "POST %s HTTP/1.1\r\nHost: %s\r\n%sContent-Length: 999\r\n\r\n{", contactPath, s.address, header)
		}
		if err != nil {
			return unlessEnded(ctx, err)
		}
	}
	<-ctx.Done()
	return nil
}

// repeat returns an abuse that makes each exchange over and over, on so many
// connections. An exchange may also be refused for the caller's load.
func (s *scene) repeat(connections int, exchanges ...exchange) func(context.Context) error {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, x := range slices.Repeat(exchanges, connections) {
			group.Go(func() error {
				c, err := dial(ctx, s.address)
				for status := 0; err == nil; {
					status, err = c.roundTrip(x)
					if err == nil && status != x.status && status != http.StatusTooManyRequests {
						err = fmt.Errorf("%s %s: want status %d, got %d: %.500s", x.method, x.path, x.status, status, &c.answer)
					}
					if err == nil && c.closing {
						_ = c.socket.Close() // the server has closed it already
						c, err = dial(ctx, s.address)
					}
				}
				return unlessEnded(ctx, err)
			})
		}
		return group.Wait()
	}
}

// dial returns a connection that is closed when ctx ends.
func dial(ctx context.Context, address string) (*connection, error) {
	socket, err := (&net.Dialer{Timeout: time.Minute}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return &connection{socket: socket, in: bufio.NewReader(socket), host: address}, nil
}

// unlessEnded returns err, unless that only comes of ctx having ended.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
