package app

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAFullServerStillAnswersHealthChecks(t *testing.T) {
	t.Parallel()
	c := Defaults()
	c.DataDir, c.SecretKey = t.TempDir(), ""
	a, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	if err := a.DB.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	d, err := a.newAdmission()
	if err != nil {
		t.Fatal(err)
	}
	d.inside.Store(int64(admissionFactor * c.MaxRequests))
	for path, want := range map[string]int{"/v1/contacts": 429, "/healthz": 200, "/readyz": 200} {
		answer := httptest.NewRecorder()
		if d.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil)); answer.Code != want {
			t.Errorf("%s: got %d, want %d", path, answer.Code, want)
		}
	}
}
