package network

import "testing"

func TestParseRefusesWhatIsNoRange(t *testing.T) {
	for _, text := range []string{"localhost", "10.0.0.0/33", "10.0.0", "true", "127.0.0.1:80", "127.0.0.1,x"} {
		if networks, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, networks)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "127.0.0.1", "10.1.2.3/8, ::1", "::ffff:10.0.0.1", "fe80::1%eth0", "1/", ",,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		networks, _ := Parse(text)
		for _, network := range networks {
			if !network.IsValid() || !network.Contains(network.Addr()) {
				t.Errorf("%q gives %v, which does not hold its own first address", text, network)
			}
		}
	})
}
