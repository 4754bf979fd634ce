// Package mailtest runs a real SMTP server on loopback, for tests.
package mailtest

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/bureauhq/bureau/internal/lib/eml"
)

// A Server keeps the mail that it is given.
type Server struct {
	// URL is what --smtp takes.
	URL string

	t        testing.TB
	received chan Mail
	mu       sync.Mutex
	refusals []int
}

// A Mail is one that has arrived.
type Mail struct {
	*eml.Message
	// Recipients are those of the envelope.
	Recipients []string
	Raw        string
}

// Start starts a server, which the test's end stops.
func Start(tb testing.TB) *Server {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	s := &Server{URL: "smtp://" + listener.Addr().String(), t: tb, received: make(chan Mail, 1000)}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: s}, nil }))
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	tb.Cleanup(func() { server.Close() })
	return s
}

// Refuse has the server answer the next mails with these codes, though it keeps them.
func (s *Server) Refuse(codes ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = codes
}

// Next waits for a mail.
func (s *Server) Next() Mail {
	s.t.Helper()
	select {
	case m := <-s.received:
		return m
	case <-time.After(time.Minute):
		s.t.Fatal("no mail arrived")
		return Mail{}
	}
}

// Waiting returns how many mails [Server.Next] has yet to return.
func (s *Server) Waiting() int { return len(s.received) }

type session struct {
	server     *Server
	recipients []string
}

func (s *session) Reset()                             { s.recipients = nil }
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	var raw strings.Builder
	m, err := eml.Read(io.TeeReader(r, &raw))
	if err != nil {
		return err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received <- Mail{m, s.recipients, raw.String()}
	if refusals := s.server.refusals; len(refusals) > 0 {
		s.server.refusals = refusals[1:]
		return &smtp.SMTPError{Code: refusals[0], Message: "refused by the test"}
	}
	return nil
}
