package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/bureauhq/bureau/fault"
)

// A Server is where mail is handed over.
type Server struct {
	host    string
	options []gomail.Option
}

// ParseServer reads a URL such as smtp://user:password@host:587, or returns nil for "".
// With smtp:// the connection must turn to TLS, unless the host is this computer or the
// query says tls=optional. With smtps:// it begins so.
func ParseServer(address string, roots *x509.CertPool) (*Server, error) {
	if address == "" {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" || u.RawQuery != "" && u.RawQuery != "tls=optional" {
		return nil, errors.New("it must have the form smtp://user:password@host:587 or smtps://host, and may end in ?tls=optional")
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme])) // Parse has checked it
	s := &Server{host: u.Hostname(), options: []gomail.Option{
		gomail.WithTimeout(time.Minute), gomail.WithTLSConfig(&tls.Config{ServerName: u.Hostname(), RootCAs: roots, MinVersion: tls.VersionTLS12}),
	}}
	auth := gomail.SMTPAuthAutoDiscover
	switch ip, _ := netip.ParseAddr(s.host); {
	case u.Scheme == "smtps":
		s.options = append(s.options, gomail.WithSSL())
	case u.RawQuery != "" || s.host == "localhost" || ip.IsLoopback():
		s.options, auth = append(s.options, gomail.WithTLSPolicy(gomail.TLSOpportunistic)), gomail.SMTPAuthPlainNoEnc
	}
	if password, _ := u.User.Password(); u.User != nil {
		s.options = append(s.options, gomail.WithSMTPAuth(auth), gomail.WithUsername(u.User.Username()), gomail.WithPassword(password))
	}
	s.options = append(s.options, gomail.WithPort(port))
	return s, nil
}

// send hands a mail over. Its error is retryable unless the server has refused for good.
func (s *Server) send(ctx context.Context, m *gomail.Msg) error {
	client, err := gomail.NewClient(s.host, s.options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, m)
	}
	if err == nil || m.IsDelivered() { // a failure to say goodbye must not send it twice
		return nil
	}
	refusal, answered := errors.AsType[*gomail.SendError](err)
	switch {
	case answered && refusal.ErrorCode() >= 500:
		return fault.Newf(fault.Failed, "The mail server refused it: %.500s", refusal.Error())
	case answered && refusal.ErrorCode() != 0:
		return fault.Newf(fault.InternalError, "The mail server put it off: %.500s", refusal.Error())
	}
	return fault.Newf(fault.InternalError, "The mail server cannot be reached, or did not accept Bureau's sign-in.").WithCause(err)
}
