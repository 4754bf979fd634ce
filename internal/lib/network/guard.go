package webhooks

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

// Networks are ranges of addresses.
type Networks []netip.Prefix

func (n Networks) contain(address netip.Addr) bool {
	return slices.ContainsFunc(n, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Allows reports whether an address may be sent to: it is public, or within n.
func (n Networks) Allows(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	return n.contain(address) || isPublic(address)
}

var errNotPublic = errors.New("the address is not public")

// control is the last step before a socket connects. It judges the very address
// that a name resolved to, so a name whose answer changes gains nothing.
func (n Networks) control(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !n.Allows(to.Addr()) {
		return errNotPublic
	}
	return nil
}

var (
	// globalIPv6 is the only part of IPv6 that is given out for public use.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 addresses stand for the IPv4 address in their last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// special ranges are not public, although [netip.Addr] does not say so.
	special = Networks{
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
	return address.IsGlobalUnicast() && !address.IsPrivate() && !special.contain(address) &&
		(address.Is4() || globalIPv6.Contains(address))
}
