package network

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// A Guard keeps requests to the URLs that callers choose away from the server's
// own network. The zero Guard allows only public addresses.
type Guard struct {
	// Allow names the addresses that may be reached although they are not public.
	Allow []netip.Prefix
	// RootCAs, if not nil, are trusted in place of the system's.
	RootCAs *x509.CertPool
}

// Allows reports whether an address may be connected to.
func (g Guard) Allows(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	return contains(g.Allow, address) || isPublic(address)
}

// Client returns a client that reaches only the addresses that g allows, and
// keeps a number of idle connections to each host. It uses no proxy and follows
// no redirect, since either could lead elsewhere.
func (g Guard) Client(timeout time.Duration, idlePerHost int) *http.Client {
	return &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            (&net.Dialer{Timeout: timeout, Control: g.control}).DialContext,
			TLSClientConfig:        &tls.Config{RootCAs: g.RootCAs, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    timeout,
			ForceAttemptHTTP2:      true,
			DisableCompression:     true,
			MaxIdleConnsPerHost:    idlePerHost,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: 64 << 10,
		},
	}
}

// ErrNotPublic is why a request of a [Guard]'s client was not sent.
var ErrNotPublic = errors.New("the address is not public")

// control is the last step before a socket connects. It judges the very address
// that a name resolved to, so a name whose answer changes gains nothing.
func (g Guard) control(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !g.Allows(to.Addr()) {
		return ErrNotPublic
	}
	return nil
}

var (
	// globalIPv6 is the only part of IPv6 that is given out for public use.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 addresses stand for the IPv4 address in their last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// special ranges are not public, although [netip.Addr] does not say so.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers' and clouds' own networks
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4, which can wrap any IPv4 address
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !contains(special, address) &&
		(address.Is4() || globalIPv6.Contains(address))
}

func contains(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
