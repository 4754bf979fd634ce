package secret_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/internal/lib/secret"
)

func TestProcessesThatStartTogetherAgreeOnOneKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret.key")
	texts := make([]string, 8)
	var starting sync.WaitGroup
	for i := range texts {
		starting.Go(func() {
			var err error
			if texts[i], err = secret.NewKey("", path).Text(); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	if files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); len(slices.Compact(texts)) != 1 || len(files) != 1 {
		t.Errorf("the keys are %q, in %q", texts, files)
	}
}

func TestOnlyTheSameKeyAndPurposeOpens(t *testing.T) {
	key, other := secret.NewKey(secret.New("one_key"), ""), secret.NewKey(secret.New("other_key"), "")
	plain := []byte("a password")
	sealed, err := key.Seal("jobs", plain)
	if err != nil || bytes.Contains(sealed, plain) {
		t.Fatalf("sealed as %q: %v", sealed, err)
	}
	if opened, err := key.Open("jobs", sealed); err != nil || !bytes.Equal(opened, plain) {
		t.Errorf("opened as %q: %v", opened, err)
	}
	if _, err := key.Open("urls", sealed); err == nil {
		t.Error("it opens for another purpose")
	}
	if _, err := other.Open("jobs", sealed); err == nil {
		t.Error("it opens with another key")
	}
	if _, err := secret.NewKey("hunter2", "").Seal("jobs", plain); err == nil {
		t.Error("a short key is accepted")
	}
}
