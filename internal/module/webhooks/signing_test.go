package webhooks

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/lib/secret"
)

func TestAnOldSecretSignsOnlyIfItCanBeOpened(t *testing.T) {
	withNewKey := func() (*Module, string) {
		m := &Module{Config: Config{Key: secret.NewKey("", filepath.Join(t.TempDir(), "key"))}}
		_, stored, err := m.newSecret(Webhook{})
		if err != nil {
			t.Fatal(err)
		}
		return m, stored
	}
	_, lost := withNewKey()
	m, current := withNewKey()
	now := time.Now()
	for old, want := range map[string]int{current: 2, lost: 1} {
		header, err := m.sign(target{secret: current, oldSecret: old, oldSecretUntil: now.Add(time.Hour)}, "dlv_1", now, nil)
		if err != nil || len(strings.Fields(header)) != want {
			t.Errorf("got %q and %v, want %d signatures", header, err, want)
		}
	}
}
