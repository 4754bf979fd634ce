package app

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
)

// scheme is that of the server's own listener.
func (c *Config) scheme() string {
	if c.TLSCert != "" {
		return "https"
	}
	return "http"
}

// tlsWrapper returns what makes a listener speak TLS, or leaves it as it is if no
// certificate was given. It offers only HTTP/1.1, so that the limits on a
// connection are limits on a request, as they are without TLS.
func (c *Config) tlsWrapper() (func(net.Listener) net.Listener, error) {
	switch {
	case c.TLSCert == "" && c.TLSKey == "":
		return func(plain net.Listener) net.Listener { return plain }, nil
	case c.TLSCert == "" || c.TLSKey == "":
		return nil, misconfigured("--tls-cert and --tls-key must be given together")
	}
	files := &certificateFiles{cert: c.TLSCert, key: c.TLSKey, logger: c.Logger}
	if err := files.reload(); err != nil {
		return nil, misconfigured("--tls-cert and --tls-key cannot be used: %v", err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: files.current}
	return func(plain net.Listener) net.Listener { return tls.NewListener(plain, config) }, nil
}

// certificateFiles follows a certificate and its key on disk, so that a renewal
// needs no restart.
type certificateFiles struct {
	cert, key string
	logger    *slog.Logger

	mu sync.Mutex
	// version is the files' sizes and times when they were last read.
	version string
	loaded  *tls.Certificate
}

// current returns the newest pair that could be read. A renewal writes two
// files, and between them the old pair still serves.
func (f *certificateFiles) current(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reload(); err != nil {
		f.logger.WarnContext(hello.Context(), "cannot read the new TLS certificate, so the old one is served", "error", err)
	}
	return f.loaded, nil
}

// reload reads the files, unless they are as they were at the last try.
func (f *certificateFiles) reload() error {
	version := fileVersion(f.cert) + " " + fileVersion(f.key)
	if version == f.version {
		return nil
	}
	f.version = version
	pair, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err == nil {
		f.loaded = &pair
	}
	return err
}

func fileVersion(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "unreadable"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}
