package release

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// checkout is the root of the source under test.
const checkout = "../../.."

// eachRelease runs a test on the folder of each pinned release.
func eachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	t.Parallel()
	folders, _ := filepath.Glob("testdata/v*")
	if len(folders) == 0 {
		t.Fatal("no release is pinned")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON(t *testing.T, path string, value any) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(data, value))
}

func writeJSON(t *testing.T, path string, value any) {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "\t")
	must(t, err)
	must(t, os.WriteFile(path, append(data, '\n'), 0o666))
}

// An httpReply is a response that has been read to its end.
type httpReply struct {
	status int
	header http.Header
	body   []byte
}

// send makes one HTTP request and follows no redirect. The headers are pairs of a
// name and a value.
func send(t *testing.T, method, url string, body io.Reader, headers ...string) httpReply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	return httpReply{response.StatusCode, response.Header, content}
}
