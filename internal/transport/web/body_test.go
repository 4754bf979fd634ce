package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

func TestASenderHoldsOnlyAFewLargeBodiesInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bodies, answered := NewBodies(Pace(time.Minute), 64), make(chan struct{})
		defer close(answered)
		send := func(workspace string, size int, declared bool) <-chan error {
			read := make(chan error, 1)
			r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
			if !declared {
				r.ContentLength = -1
			}
			go bodies.Serve(httptest.NewRecorder(), r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				op.NoteCaller(r.Context(), &op.Caller{Workspace: op.Workspace{ID: workspace}})
				data, err := ReadBody(w, r, MaxBody)
				if err == nil && len(data) != size {
					t.Errorf("read %d of %d bytes", len(data), size)
				}
				read <- err
				<-answered
			}))
			return read
		}
		for i := range largeEach {
			if err := <-send("a", 2*largeBody, i%2 == 0); err != nil {
				t.Fatal(err)
			}
		}
		for _, declared := range []bool{true, false} {
			if err := <-send("a", largeBody+1, declared); !errors.Is(err, fault.RateLimited) {
				t.Errorf("one large body too many: %v", err)
			}
		}
		if err := errors.Join(<-send("a", largeBody, true), <-send("b", MaxBody, true)); err != nil || bodies.Arriving() != 2 {
			t.Errorf("a small body and another workspace's: %v, with %d unread", err, bodies.Arriving())
		}
	})
}
