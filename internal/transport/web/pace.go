package web

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/internal/lib/fair"
)

// slowestRate is the bytes a second that a client must keep up, on average.
const slowestRate = 1 << 10

// A Pace is how long a client may keep the server waiting for it to send or
// read. Each byte that moves earns some of that back. So a transfer of any size
// may take any time, while one that stalls or only trickles is ended. Time in
// which the server is not waiting, as between a stream's events, is not counted.
type Pace time.Duration

// credit is what a client has left of a [Pace].
type credit struct{ left, most time.Duration }

func (p Pace) credit() credit { return credit{time.Duration(p), time.Duration(p)} }

func (c *credit) charge(waited time.Duration, moved int) {
	c.left = min(c.most, c.left-waited+time.Duration(moved)*(time.Second/slowestRate))
}

// Listener returns a listener whose clients must read at the pace, and whose
// connections linger when they are closed.
func (p Pace) Listener(l net.Listener) net.Listener {
	open, stop := context.WithCancel(context.Background())
	return &pacedListener{Listener: l, pace: p, lingering: fair.NewSlots(maxLingering), open: open, stop: stop}
}

type pacedListener struct {
	net.Listener
	pace      Pace
	lingering *fair.Slots
	// open ends when the listener is closed.
	open context.Context
	stop context.CancelFunc
}

func (l *pacedListener) Close() error {
	l.stop()
	return l.Listener.Close()
}

func (l *pacedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &pacedConn{Conn: conn, credit: l.pace.credit(), listener: l}, nil
}

type pacedConn struct {
	net.Conn
	credit
	listener *pacedListener
	closed   atomic.Bool
}

// Write looks at the socket several times within the pace, because the kernel
// wakes a writer only when much of its buffer is free.
func (c *pacedConn) Write(p []byte) (written int, err error) {
	for {
		began := time.Now()
		_ = c.SetWriteDeadline(began.Add(c.most / 4)) // on a closed connection the write fails too
		n, err := c.Conn.Write(p[written:])
		written += n
		if c.charge(time.Since(began), n); !errors.Is(err, os.ErrDeadlineExceeded) || c.left <= 0 {
			return written, err
		}
	}
}

// CloseWrite tells the client that nothing more will be sent.
func (c *pacedConn) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}

const (
	// maxLingering is how many connections may linger at once.
	maxLingering = 2048
	// A connection lingers for maxLinger, or until its client is silent for lingerSilence.
	maxLinger, lingerSilence = 10 * time.Minute, 5 * time.Second
)

// Close returns at once, but lets the connection linger: what the client still
// sends is read and dropped. Otherwise the kernel would answer it with a reset,
// and a client that reads only after sending its whole upload, as most do, would
// never see why that was refused.
func (c *pacedConn) Close() error {
	l, client := c.listener, address(c.RemoteAddr().String()).String()
	if c.closed.Swap(true) || l.open.Err() != nil || !l.lingering.Take(client) {
		return c.Conn.Close()
	}
	_ = c.CloseWrite() // if the client has gone, the first read says so
	go func(conn net.Conn) {
		defer l.lingering.Give(client)
		defer conn.Close()
		defer context.AfterFunc(l.open, func() { _ = conn.Close() })()
		_, _ = io.Copy(io.Discard, lingerer{conn, time.Now().Add(maxLinger)}) // however it ends, it has ended
	}(c.Conn)
	return nil
}

// A lingerer reads a closed connection for as long as that may linger.
type lingerer struct {
	conn  net.Conn
	until time.Time
}

func (l lingerer) Read(p []byte) (int, error) {
	if err := l.conn.SetReadDeadline(time.Now().Add(min(lingerSilence, time.Until(l.until)))); err != nil {
		return 0, err
	}
	return l.conn.Read(p)
}
