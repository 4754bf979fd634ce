package network_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/lib/network"
)

// The rule is a pure function: nothing here opens a socket.
func TestGuardAllows(t *testing.T) {
	const private = `0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1
		169.254.0.1 169.254.255.255 100.64.0.1 100.127.255.255 192.0.0.8 192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12:3456::1 fec0::1 ff02::1 2001:db8::1 2001::1 2001:db8::1%eth0
		::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1::1`
	const public = `1.2.3.4 172.15.255.255 172.32.0.1 100.63.255.255 100.128.0.1 223.255.255.1
		2600::1 2a00:1::1 ::ffff:1.2.3.4 64:ff9b::1.2.3.4`
	tests := []struct{ allow, allowed, refused string }{
		{"", public, private},
		{"127.0.0.1", "127.0.0.1 ::ffff:127.0.0.1 1.2.3.4", "127.0.0.2 ::1 10.0.0.1"},
		{"10.1.2.3/16, fd00::/8", "10.1.0.1 10.1.255.255 fd12::1 fd12::1%eth0", "10.2.0.1 127.0.0.1 fc00::1"},
		{"0.0.0.0/0,::/0", public + " " + private, ""},
	}
	for _, test := range tests {
		allow, err := network.Parse(test.allow)
		if err != nil {
			t.Fatal(err)
		}
		for addresses, want := range map[string]bool{test.allowed: true, test.refused: false} {
			for address := range strings.FieldsSeq(addresses) {
				if got := (network.Guard{Allow: allow}).Allows(netip.MustParseAddr(address)); got != want {
					t.Errorf("with %q allowed, Allows(%s) = %t", test.allow, address, got)
				}
			}
		}
	}
}
