package fileapi_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes a request, with pairs of a header's name and value.
func send(t *testing.T, method, url string, body io.Reader, headers ...string) response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response{t, reply.StatusCode, reply.Header, string(content)}
}

func sendAs(t *testing.T, c apptest.Client, method, path string, body io.Reader, headers ...string) response {
	t.Helper()
	return send(t, method, c.Server.URL+path, body, append(headers, "Authorization", "Bearer "+c.Origin.Token)...)
}

// want checks the status, and pairs of a path in the body and its value. The
// empty path is the whole body.
func (r response) want(status int, pairs ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %.500s, want %d", r.status, r.body, status)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s is %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
	return r
}

func (r response) get(path string) string {
	if path == "" {
		return r.body
	}
	return gjson.Get(r.body, path).String()
}

// form returns a body and its type. Each part is NAME=VALUE, or @FILENAME=CONTENT.
func form(parts ...string) (io.Reader, string) {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for _, part := range parts {
		name, value, _ := strings.Cut(part, "=")
		if filename, isFile := strings.CutPrefix(name, "@"); isFile {
			content, _ := w.CreateFormFile("file", filename)
			_, _ = io.WriteString(content, value)
		} else {
			_ = w.WriteField(name, value)
		}
	}
	_ = w.Close()
	return &body, w.FormDataContentType()
}

// wantBlobs waits for the count, since a blob goes just after the commit that frees it.
func wantBlobs(t *testing.T, s *apptest.Server, want int) {
	t.Helper()
	var found []string
	for limit := time.Now().Add(10 * time.Second); time.Now().Before(limit); time.Sleep(10 * time.Millisecond) {
		found = nil
		_ = filepath.WalkDir(filepath.Join(s.Config.DataDir, "blobs"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				found = append(found, path)
			}
			return nil
		})
		if len(found) == want {
			return
		}
	}
	t.Errorf("the blobs are %q, want %d", found, want)
}

func TestUploads(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c, sum := s.Owner(), fmt.Sprintf("%x", sha256.Sum256([]byte("%PDF-1.7")))
		raw := func(name, content string) response {
			return sendAs(t, c, "POST", "/v1/files?name="+name, strings.NewReader(content), "Idempotency-Key", name, "Content-Type", "text/html")
		}
		id := raw("..%2Fa%20b.pdf", "%PDF-1.7").want(201, "data.name", "a b.pdf", "data.mime", "application/pdf", "data.size", "8", "data.sha256", sum, "data.expires_at", "").get("data.id")
		raw("..%2Fa%20b.pdf", "%PDF-1.7").want(201, "data.id", id, "replayed", "true")
		raw("..%2Fa%20b.pdf", "%PDF-1.8").want(409, "error.code", "idempotency_conflict")
		raw("empty", "").want(201, "data.size", "0")
		raw("..", "a").want(422, "error.field_errors.0.field", "name")
		raw("a%0Ab", "a").want(422, "error.field_errors.0.field", "name")
		raw("a&dry_run=true", "a").want(200, "dry_run", "true")

		multi := func(parts ...string) response {
			body, kind := form(parts...)
			return sendAs(t, c, "POST", "/v1/files", body, "Content-Type", kind)
		}
		multi("@Åse.pdf=%PDF-1.7").want(201, "data.name", "Åse.pdf", "data.sha256", sum)
		multi("name=b.txt", "@a.txt=a").want(201, "data.name", "b.txt")
		multi("name=b.txt").want(400, "error.code", "bad_request")
		multi("@a.txt=a", "@b.txt=b").want(400, "error.code", "bad_request")
		body, kind := form("@a.txt=" + strings.Repeat("a", 1000))
		sendAs(t, c, "POST", "/v1/files", io.LimitReader(body, 500), "Content-Type", kind).want(400, "error.code", "bad_request")

		c.Do("files.create", `{"name":"c.pdf","base64":"JVBERi0xLjc=","sha256":%q}`, sum).Want("size", "8")
		c.Invalid("sha256", "files.create", `{"name":"c.pdf","base64":"JVBERi0xLjg=","sha256":%q}`, sum)
		c.Invalid("text", "files.create", `{"name":"c.txt"}`)

		c.Do("files.list", `{}`).Want("*.name", "c.pdf|b.txt|Åse.pdf|empty|a b.pdf")
		wantBlobs(t, s, 5)
	})
}

func TestUploadLimit(t *testing.T) {
	config := apptest.Config(t, dbtest.New(t, db.SQLite))
	config.MaxUpload = 100
	s := apptest.StartWith(t, config)
	c, over := s.Owner(), strings.Repeat("a", 101)
	sendAs(t, c, "POST", "/v1/files?name=a", strings.NewReader(over[1:])).want(201)
	inForm, kind := form("@a=" + over)
	for _, refused := range []response{
		sendAs(t, c, "POST", "/v1/files?name=a", strings.NewReader(over)),
		sendAs(t, c, "POST", "/v1/files?name=a", io.MultiReader(strings.NewReader(over))), // of no declared length
		sendAs(t, c, "POST", "/v1/files", inForm, "Content-Type", kind),
	} {
		refused.want(413, "error.code", "too_large", "error.limit_bytes", "100")
	}
	wantBlobs(t, s, 1)
}

func TestQuota(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.Owner()
		s.System().Do("workspaces.update", `{"slug":"default","quota":35}`)
		var racing sync.WaitGroup
		for range 10 {
			racing.Go(func() {
				if e := c.Try("files.create", `{"name":"a.csv","text":"town\nLyon\n"}`).Err; e != nil && (e.Code != fault.TooLarge || e.LimitBytes != 35) {
					t.Error(e)
				}
			})
		}
		racing.Wait()
		stored := c.Do("files.list", `{}`).Want("*.size", "10|10|10")
		convert := `{"input":["` + stored.Get("0.id") + `"],"format":"jsonl"}`
		c.Fail(fault.TooLarge, "table.convert", convert)
		wantBlobs(t, s, 3)

		c.Do("files.delete", `{"id":%q}`, stored.Get("1.id"))
		c.Do("files.delete", `{"id":%q}`, stored.Get("2.id"))
		c.Do("table.convert", convert).Want("result.files.0.size", "16")
		c.Do("workspace.get", `{}`).Want("storage_bytes", "26")
		wantBlobs(t, s, 2)
	})
}

func TestDownloads(t *testing.T) {
	const page, name = "<html><script>alert(1)</script>", `"Åse"; x.html`
	c := apptest.Start(t).Owner()
	path := "/v1/files/" + c.Upload(name, strings.NewReader(page)) + "/content"
	whole := sendAs(t, c, "GET", path, nil).want(200, "", page)
	disposition, params, _ := mime.ParseMediaType(whole.header.Get("Content-Disposition"))
	if disposition != "attachment" || params["filename"] != name || !strings.HasPrefix(whole.header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("a browser may run or misname it: %v", whole.header)
	}
	if part := sendAs(t, c, "GET", path, nil, "Range", "bytes=1-4").want(206, "", "html"); part.header.Get("Content-Range") != "bytes 1-4/31" {
		t.Errorf("the headers are %v", part.header)
	}
	sendAs(t, c, "GET", path, nil, "Range", "bytes=-7").want(206, "", "script>")
	sendAs(t, c, "GET", path, nil, "Range", "bytes=1-4", "If-Range", `"another"`).want(200, "", page)
	sendAs(t, c, "GET", path, nil, "Range", "bytes=31-").want(400, "error.code", "bad_request")
	sendAs(t, c, "GET", path, nil, "If-None-Match", whole.header.Get("ETag")).want(304)
}
