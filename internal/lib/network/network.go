// Package network reads the IP addresses and ranges that settings and URLs name,
// and guards the requests that the server makes for its callers.
package network

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Parse reads a list of addresses and ranges: "127.0.0.1, 10.0.0.0/8".
func Parse(text string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		network, err := netip.ParsePrefix(item)
		if address, notAddress := netip.ParseAddr(item); notAddress == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("'%s' is not an IP address, or a range such as 10.0.0.0/8", item)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}

// IsLocal reports whether a host is this computer, by name or by address.
func IsLocal(host string) bool { return strings.EqualFold(host, "localhost") || IsLoopback(host) }

// IsLoopback reports whether a host is written as a loopback address.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

// Alias returns a site's address with the host that a client called it by, if
// both are this computer at one port, as localhost:8484 and 127.0.0.1:8484 are.
// For any other host it returns the site's own.
func Alias(site *url.URL, host string) *url.URL {
	alias := &url.URL{Scheme: site.Scheme, Host: strings.ToLower(host)}
	if IsLocal(site.Hostname()) && IsLocal(alias.Hostname()) && alias.Port() == site.Port() && !strings.Contains(host, "%") {
		return alias
	}
	return site
}
