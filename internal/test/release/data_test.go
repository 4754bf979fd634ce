package release

import (
	"archive/zip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

// The files that a pinned data folder has beside Bureau's own.
const transcriptName, backupName, dumpName = "transcript.json", "backup.zip", "dump.sql"

// century is a lifetime that outlasts every run of these tests.
const century = 100 * 365 * 24 * time.Hour

var dialects = []db.Dialect{db.SQLite, db.PostgreSQL}

// A transcript is what a release answered about its store. Its secrets are good
// for that store alone.
type transcript struct {
	// Token is an operator's, with every scope.
	Token string `json:"token"`
	// Calls must be answered as they were.
	Calls []call `json:"calls"`
	// Undos are the requests to undo, in order.
	Undos []undo `json:"undos"`

	Password      string `json:"password"`
	Session       string `json:"session"`
	OAuthClient   string `json:"oauth_client"`
	AccessToken   string `json:"access_token"`
	RefreshToken  string `json:"refresh_token"`
	Webhook       string `json:"webhook"`
	WebhookSecret string `json:"webhook_secret"`
	// QueuedJob was accepted, but no worker had started it.
	QueuedJob string `json:"queued_job"`
}

// A call is an operation with its outcome.
type call struct {
	Token     string          `json:"token"`
	Operation string          `json:"operation"`
	Args      json.RawMessage `json:"args"`
	// Data is the answer, or the SHA-256 of a stream.
	Data     json.RawMessage `json:"data,omitempty"`
	Replayed bool            `json:"replayed,omitempty"`
	Code     fault.Code      `json:"code,omitempty"`
}

// An undo is a request, and what a read must find at a path once that is undone.
type undo struct {
	Request   string `json:"request"`
	Operation string `json:"operation"`
	Args      string `json:"args"`
	Path      string `json:"path"`
	Want      string `json:"want"`
}

func TestReleasedDataOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		for _, made := range dialects {
			archive := filepath.Join(folder, string(made)+".zip")
			t.Run(string(made)+" in place", func(t *testing.T) {
				t.Parallel()
				config := apptest.Config(t, "")
				then := unpack(t, archive, config.DataDir)
				if made == db.PostgreSQL {
					config.Database = loadDump(t, filepath.Join(config.DataDir, dumpName))
				}
				then.check(t, config)
			})
			for _, target := range dialects {
				t.Run(string(made)+" restored on "+string(target), func(t *testing.T) {
					t.Parallel()
					config, old := apptest.Config(t, dbtest.New(t, target)), t.TempDir()
					then := unpack(t, archive, old)
					var out strings.Builder
					args := []string{"restore", filepath.Join(old, backupName), "--data-dir", config.DataDir, "--database", config.Database}
					if app.Run(t.Context(), args, cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}) != 0 {
						t.Fatalf("bureau restore: %s", &out)
					}
					then.check(t, config)
				})
			}
		}
	})
}

func unpack(t *testing.T, archive, folder string) (then transcript) {
	files, err := zip.OpenReader(archive)
	must(t, err)
	defer files.Close()
	must(t, os.CopyFS(folder, files))
	readJSON(t, filepath.Join(folder, transcriptName), &then)
	return then
}

// loadDump returns the location of a new PostgreSQL database that has run a script.
func loadDump(t *testing.T, path string) string {
	script, err := os.ReadFile(path)
	must(t, err)
	location := dbtest.New(t, db.PostgreSQL)
	conn, err := pgx.Connect(t.Context(), location)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), string(script))
	must(t, err)
	return location
}

// check tries a store in two steps, so that the result does not depend on the date.
// What a server prunes with age, such as keys and finished jobs, is tried before one starts.
func (then transcript) check(t *testing.T, config app.Config) {
	deliveries := make(chan delivery, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part of it would fail the signature
		if gjson.GetBytes(body, "type").Str == "lead.deleted" {
			select {
			case deliveries <- delivery{r.Header, body}:
			default:
			}
		}
	}))
	t.Cleanup(endpoint.Close)
	config.WebhookAllow, config.RequestTTL = "127.0.0.1/32", century
	then.checkAtRest(t, config, endpoint.URL)

	s := apptest.StartWith(t, config)
	operator := apptest.Client{Server: s, Origin: op.Origin{Interface: op.REST, Token: then.Token}}
	s.Stranger().Do("auth.login", `{"username":"ana","password":%q}`, then.Password)
	operator.Do("jobs.get", `{"id":%q,"wait_seconds":300}`, then.QueuedJob).Want("status", "succeeded")
	for _, u := range then.Undos {
		operator.Do("requests.undo", `{"id":%q,"wait_seconds":300}`, u.Request).Want("status", "succeeded")
		operator.Do(u.Operation, u.Args).Want(u.Path, u.Want)
	}
	operator.Fail(fault.Conflict, "contacts.create", `{"name":"Twin","email":"ANA@example.com"}`)
	operator.Do("contacts.create", `{"name":"Newcomer","custom_fields":{"tier":"silver"}}`)
	operator.Do("contacts.list", `{"query":"newcomer","filter":["custom_fields.tier:eq:silver"]}`).Want("*.name", "Newcomer")

	operator.Do("leads.delete", `{"id":%q}`, operator.Do("leads.create", `{"name":"Passing"}`).ID())
	select {
	case d := <-deliveries:
		d.verify(t, then.WebhookSecret)
	case <-time.After(2 * time.Minute):
		t.Error("the webhook was sent nothing")
	}
}

// checkAtRest repeats the transcript without a server, and points the webhook at the test's own endpoint.
func (then transcript) checkAtRest(t *testing.T, config app.Config, endpoint string) {
	bureau, err := app.New(config)
	must(t, err)
	defer bureau.Close()
	for _, want := range then.Calls {
		got := bureau.Invoke(t.Context(), op.Call{Origin: op.Origin{Interface: op.REST, Token: want.Token}, Operation: want.Operation, Args: want.Args})
		if got.Stream != nil {
			got.Data = digest(t, got.Stream.Content)
		}
		if got.Err != nil {
			if got.Err.Code != want.Code {
				t.Errorf("%s %s: %v (cause: %v)", want.Operation, want.Args, got.Err, got.Err.Unwrap())
			}
		} else if want.Code != "" || got.Replayed != want.Replayed {
			t.Errorf("%s %s: it succeeded with replayed %t, want code %q and replayed %t", want.Operation, want.Args, got.Replayed, string(want.Code), want.Replayed)
		} else if lost := missing("data", gjson.ParseBytes(got.Data), gjson.ParseBytes(want.Data)); lost != "" {
			t.Errorf("%s %s: %s", want.Operation, want.Args, lost)
		}
	}
	do := func(from op.Origin, operation, format string, args ...any) gjson.Result {
		result := bureau.Invoke(t.Context(), op.Call{Origin: from, Operation: operation, Args: fmt.Appendf(nil, format, args...)})
		if result.Err != nil {
			t.Fatalf("%s: %v (cause: %v)", operation, result.Err, result.Err.Unwrap())
		}
		return gjson.ParseBytes(result.Data)
	}
	do(op.Origin{Interface: op.REST, Session: then.Session}, "auth.session", `{}`)
	do(op.Origin{Interface: op.MCP, Token: then.AccessToken}, "contacts.list", `{}`)
	tokens := do(op.Origin{Interface: op.OAuth}, "oauth.token", `{"grant_type":"refresh_token","client_id":%q,"refresh_token":%q}`, then.OAuthClient, then.RefreshToken)
	do(op.Origin{Interface: op.MCP, Token: tokens.Get("access_token").Str}, "contacts.list", `{}`)
	do(op.Origin{Interface: op.REST, Token: then.Token}, "webhooks.update", `{"id":%q,"url":%q}`, then.Webhook, endpoint)
}

// digest reads and closes a stream, and returns its SHA-256 as JSON.
func digest(t *testing.T, stream io.ReadCloser) json.RawMessage {
	defer stream.Close()
	content, err := io.ReadAll(stream)
	must(t, err)
	return schema.Marshal(fmt.Sprintf("%x", sha256.Sum256(content)))
}

var (
	// wording names the members of an answer that are not data.
	wording = []string{"docs_url", "remediation"}
	// growing names the lists to which a later version may add.
	growing = []string{"modules", "scopes"}
)

// missing describes the first thing in want that got lacks, or returns "".
// Objects may have gained members.
func missing(path string, got, want gjson.Result) string {
	differs := fmt.Sprintf("%s is %.300s, and was %.300s", path, got.Raw, want.Raw)
	switch {
	case want.IsArray():
		items := got.Array()
		if want.Get("0.summary").Exists() { // a timeline, which shows more than it did
			items = slices.DeleteFunc(items, func(item gjson.Result) bool { return !want.Get(`#(id==` + item.Get("id").Raw + `)`).Exists() })
		}
		if !got.IsArray() || len(items) != len(want.Array()) {
			return differs
		}
		for i, item := range want.Array() {
			if lost := missing(fmt.Sprint(path, ".", i), items[i], item); lost != "" {
				return lost
			}
		}
	case want.IsObject():
		if !got.IsObject() {
			return differs
		}
		members := got.Map()
		for name, value := range want.Map() {
			grown := slices.Contains(growing, name) && value.IsArray() &&
				!slices.ContainsFunc(texts(value), func(item string) bool { return !slices.Contains(texts(members[name]), item) })
			if lost := missing(path+"."+name, members[name], value); lost != "" && !grown && !slices.Contains(wording, name) {
				return lost
			}
		}
	case !got.Exists() || got.Type != want.Type || got.String() != want.String():
		return differs
	}
	return ""
}

// A delivery is what a webhook's endpoint received.
type delivery struct {
	header http.Header
	body   []byte
}

func (d delivery) verify(t *testing.T, secret string) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	must(t, err)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", d.header.Get("Webhook-Id"), d.header.Get("Webhook-Timestamp"), d.body)
	if signature := d.header.Get("Webhook-Signature"); signature != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		t.Errorf("the signature %q is not by the secret that the release gave out", signature)
	}
}
