package web

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/network"
)

// A Site is the server's public address, such as https://bureau.example.com.
type Site struct{ URL *url.URL }

// As returns the site under the name that a request calls it by, where that is
// only another name for this computer: see [network.Alias].
func (s Site) As(r *http.Request) Site {
	s.URL = network.Alias(s.URL, r.Host)
	return s
}

// CheckOrigin refuses a request that a browser made for another site's page.
func (s Site) CheckOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	if u, err := url.Parse(origin); err == nil && u.Host != "" && (strings.EqualFold(u.Host, r.Host) || strings.EqualFold(u.Host, s.URL.Host)) {
		return nil
	}
	return fault.Newf(fault.Forbidden, "Requests from the pages of other sites are refused.").
		WithRemediation("Call Bureau from a server, or start it with this page's origin in --allow-origins, or with --public-url set to the address that the browser uses.")
}

// CheckHost refuses a request that reached a loopback address under a foreign
// name, as it does when a page has rebound its own name to this machine.
func (s Site) CheckHost(r *http.Request) error {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	name := (&url.URL{Host: r.Host}).Hostname()
	if !ok || !local.IP.IsLoopback() || network.IsLocal(name) || strings.EqualFold(name, s.URL.Hostname()) {
		return nil
	}
	return fault.Newf(fault.Forbidden, "This server is not known by the name in the Host header.").
		WithRemediation("Start Bureau with --public-url set to the address that clients use.")
}
