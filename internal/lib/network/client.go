package network

import "net/netip"

// Client returns the key under which to count a client's IP address. Whoever
// has one IPv6 address has its whole /64.
func Client(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil || ip.Unmap().Is4() {
		return address
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}
