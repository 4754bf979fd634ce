package app_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

// newCertificate returns a certificate for 127.0.0.1 and its key, as PEM.
func newCertificate(t *testing.T) (cert, key []byte) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err, certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func TestTLSFollowsARenewal(t *testing.T) {
	t.Parallel()
	certFile, keyFile, written := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem"), time.Now()
	write := func(path string, content []byte) {
		written = written.Add(time.Minute)
		if err := errors.Join(os.WriteFile(path, content, 0o600), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	first, key := newCertificate(t)
	write(certFile, first)
	write(keyFile, key)
	s := idleServer(t, func(c *app.Config) { c.TLSCert, c.TLSKey = certFile, keyFile })
	wantServed := func(cert []byte) {
		t.Helper()
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(cert)
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(s.URL, "http:", "https:", 1)+"/healthz", nil)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("got %s", response.Status)
		}
	}
	wantServed(first)
	second, key := newCertificate(t)
	write(certFile, second)
	wantServed(first)
	write(keyFile, key)
	wantServed(second)
}

func TestUnusableHTTPSettingsStopTheServer(t *testing.T) {
	t.Parallel()
	absent := filepath.Join(t.TempDir(), "absent.pem")
	for want, change := range map[string]func(*app.Config){
		"must be given together":   func(c *app.Config) { c.TLSKey = absent },
		"--tls-key cannot be used": func(c *app.Config) { c.TLSCert, c.TLSKey = absent, absent },
		"'*' is not an origin":     func(c *app.Config) { c.AllowOrigins = "*" },
		"/app' is not an origin":   func(c *app.Config) { c.AllowOrigins = "https://example.com/app" },
	} {
		c := apptest.Config(t, "")
		change(&c)
		a, err := app.New(c)
		listener, listenErr := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err := errors.Join(err, listenErr); err != nil {
			t.Fatal(err)
		}
		err = a.Serve(t.Context(), listener, func() { t.Fatalf("it started, want %s", want) })
		if !errors.Is(err, fault.BadRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	}
}
