package model

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
)

func TestOnlyTheExpectedBytesAreInstalled(t *testing.T) {
	content := strings.Repeat("model", 20000)
	language := Language{Code: "xyz", Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := map[string]string{
			"/good": content, "/short": content[1:], "/long": content + "!", "/other": strings.ToUpper(content), "/stalled": content[:9],
		}[strings.TrimSuffix(r.URL.Path, "/xyz.traineddata")]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
		if strings.HasPrefix(r.URL.Path, "/stalled") {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	defer mirror.Close()

	store := Store{Folder: t.TempDir()}
	for path, problem := range map[string]string{"/short": "SHA-256", "/long": "SHA-256", "/other": "SHA-256", "/absent": "404"} {
		err := store.Download(t.Context(), mirror.URL+path, language, func(int64) {})
		if !errors.Is(err, fault.Failed) || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := store.Download(ctx, mirror.URL+"/stalled", language, func(int64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("stalled: got %v", err)
	}
	if left, _ := os.ReadDir(store.Folder); len(left) > 0 {
		t.Errorf("the failures left %v", left)
	}

	var arrived int64
	if err := store.Download(t.Context(), mirror.URL+"/good/", language, func(n int64) { arrived = n }); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(store.Installed()["xyz"].Path); string(data) != content || arrived != language.Size {
		t.Errorf("installed %d bytes, and reported %d", len(data), arrived)
	}
}
