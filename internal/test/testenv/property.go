package testenv

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seedOnce sync.Once

// Property checks that something holds for generated inputs. They are the same
// in every run, unless RAPID_SEED asks for others.
func Property(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	seedOnce.Do(func() {
		if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
			_ = seed.Set("1") // which is a number
		}
	})
	rapid.Check(t, holds)
}
