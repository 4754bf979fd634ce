package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// An exchange is one request and the answer that it must get.
type exchange struct {
	method, path string
	// headers are whole lines, each with its ending.
	headers, body string

	status int
	// want must occur in the answer exactly times times.
	want  string
	times int
}

// A workload makes its nth exchange. No n is given twice.
type workload struct {
	make func(n int) exchange
	made atomic.Int64
}

func each(n func(int) exchange) *workload { return &workload{make: n} }

// A turn is what one spell of load achieved.
type turn struct {
	perSecond float64
	latencies []time.Duration
}

// drive keeps requests in flight until the time is up or the workload has made
// limit of them. Any wrong answer is an error.
func (w *workload) drive(ctx context.Context, address string, connections int, duration time.Duration, limit int) (turn, error) {
	latencies := make([][]time.Duration, connections)
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for i := range connections {
		group.Go(func() error {
			socket, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			defer socket.Close()
			c := &connection{socket: socket, in: bufio.NewReaderSize(socket, 64<<10), host: address}
			for ctx.Err() == nil && time.Since(began) < duration {
				n := int(w.made.Add(1)) - 1
				if n >= limit {
					break
				}
				x, sent := w.make(n), time.Now()
				if err := c.do(x); err != nil {
					return fmt.Errorf("%s %s: %w", x.method, x.path, err)
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	all := slices.Concat(latencies...)
	return turn{float64(len(all)) / time.Since(began).Seconds(), all}, err
}

// A connection speaks just enough HTTP/1.1. The load shares its cores with the
// server, and package net/http's client would cost more than a fast answer does.
type connection struct {
	socket net.Conn
	in     *bufio.Reader
	host   string
	out    []byte
	answer bytes.Buffer
	// closing is set once the server has said that it closes the connection.
	closing bool
}

// roundTrip sends a request, and reads its answer into c.answer.
func (c *connection) roundTrip(x exchange) (status int, err error) {
	c.out = fmt.Appendf(c.out[:0], "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n%s\r\n%s",
		x.method, x.path, c.host, len(x.body), x.headers, x.body)
	if _, err := c.socket.Write(c.out); err != nil {
		return 0, err
	}
	return c.read()
}

func (c *connection) do(x exchange) error {
	status, err := c.roundTrip(x)
	if err != nil {
		return err
	}
	if found := bytes.Count(c.answer.Bytes(), []byte(x.want)); status != x.status || found != x.times {
		return fmt.Errorf("want status %d and %s %d times, got %d and %d: %.500s", x.status, x.want, x.times, status, found, &c.answer)
	}
	return nil
}

func (c *connection) read() (status int, err error) {
	length := -1
	for line := []byte(nil); len(line) != len("\r\n"); {
		if line, err = c.in.ReadSlice('\n'); err != nil {
			return 0, err
		}
		if rest, ok := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); ok {
			status, _ = strconv.Atoi(string(rest[:3]))
		} else if rest, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(rest)))
		} else if bytes.HasPrefix(line, []byte("Connection: close")) {
			c.closing = true
		}
	}
	if c.answer.Reset(); length >= 0 {
		_, err = io.CopyN(&c.answer, c.in, int64(length))
		return status, err
	}
	if _, err = c.answer.ReadFrom(httputil.NewChunkedReader(c.in)); err == nil {
		_, err = c.in.Discard(len("\r\n"))
	}
	return status, err
}
