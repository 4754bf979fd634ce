package release

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

const surfaceName = "surface.json.gz"

// A surface is all that a program can depend on, in the words of one version.
type surface struct {
	OpenAPI json.RawMessage `json:"openapi"`
	// Errors is the answer of errors.list.
	Errors json.RawMessage `json:"errors"`
	// Tools holds each MCP tool by name.
	Tools map[string]json.RawMessage `json:"tools"`
	// Pages holds the status of each of [plainRoutes].
	Pages map[string]string `json:"pages"`
	// Help holds each command's help.
	Help map[string]string `json:"help"`
	// API is what [goAPI] returns.
	API map[string]string `json:"api"`
}

// plainRoutes are the routes that OpenAPI does not describe.
var plainRoutes = []string{
	"GET /healthz", "GET /readyz", "GET /docs/errors",
	"GET /.well-known/oauth-authorization-server", "GET /.well-known/oauth-protected-resource", "GET /.well-known/oauth-protected-resource/mcp",
	"GET /oauth/authorize", "POST /oauth/register", "POST /oauth/token", "POST /oauth/revoke",
}

func TestReleasedSurfaceIsStillThere(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		then := readSurface(t, folder)
		s := apptest.Start(t)
		now := askServer(t, s.URL, s.SetUp("ana").WithScopes(op.Scopes()...).Origin.Token)
		now.API = goAPI(t, checkout)
		for command := range then.Help {
			var out strings.Builder
			app.Run(t.Context(), strings.Fields(command+" --help"), cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }})
			now.Help[command] = out.String()
		}
		for _, broken := range compareSurfaces(then, now) {
			t.Error(broken)
		}
	})
}

// TestLossesAreFound edits a copy of a release's surface, one item at a time.
func TestLossesAreFound(t *testing.T) {
	t.Parallel()
	then := readSurface(t, "testdata/v1.0")
	now := then
	now.Help, now.Tools, now.API = maps.Clone(then.Help), maps.Clone(then.Tools), maps.Clone(then.API)
	now.Help["backup"] = strings.ReplaceAll(now.Help["backup"], "--with-key", "--key")
	now.Help["serve"] = strings.ReplaceAll(now.Help["serve"], "$BUREAU_WORKERS", "")
	now.Help["trace"] = strings.ReplaceAll(now.Help["trace"], "trace ID", "trace ID MORE")
	now.Help["files keep"] = now.Help[""]
	now.OpenAPI = []byte(strings.NewReplacer(`"/v1/usage"`, `"/v1/use"`, `"overlap_seconds"`, `"overlap"`).Replace(string(now.OpenAPI)))
	now.Errors = bytes.ReplaceAll(now.Errors, []byte(`"too_large"`), []byte(`"too_big"`))
	delete(now.Tools, "deals_purge")
	now.API["client.File.Size"] = "int"
	breaks := strings.Join(compareSurfaces(then, now), "\n")
	for _, want := range []string{
		"bureau backup --with-key is gone", "bureau serve $BUREAU_WORKERS is gone", "bureau trace takes 2 to 2 arguments", "bureau files keep is gone",
		"GET /v1/usage is gone", "rotate-secret body.overlap_seconds is gone", "error too_large is gone", "MCP deals_purge is gone", "client.File.Size is int",
	} {
		if !strings.Contains(breaks, want) {
			t.Errorf("%q is not among:\n%s", want, breaks)
		}
	}
}

// askServer returns the part of a surface that a server describes to an operator.
func askServer(t *testing.T, url, token string) surface {
	s := surface{Tools: map[string]json.RawMessage{}, Pages: map[string]string{}, Help: map[string]string{}}
	s.OpenAPI = send(t, http.MethodGet, url+"/v1/openapi.json", nil).body
	s.Errors = send(t, http.MethodGet, url+"/v1/errors", nil, "Authorization", "Bearer "+token).body
	for _, route := range plainRoutes {
		method, path, _ := strings.Cut(route, " ")
		s.Pages[route] = strconv.Itoa(send(t, method, url+path, nil).status)
	}
	transport := &sdk.StreamableClientTransport{Endpoint: url + "/mcp?toolsets=all", HTTPClient: &http.Client{Transport: bearer(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "release", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		must(t, err)
		s.Tools[tool.Name] = schema.Marshal(tool)
	}
	return s
}

// A bearer is a token that adds itself to each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func readSurface(t *testing.T, folder string) (s surface) {
	packed, err := os.ReadFile(filepath.Join(folder, surfaceName))
	must(t, err)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	must(t, json.NewDecoder(text).Decode(&s))
	return s
}

func writeSurface(t *testing.T, folder string, s surface) {
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	must(t, json.NewEncoder(text).Encode(s))
	must(t, text.Close())
	must(t, os.WriteFile(filepath.Join(folder, surfaceName), packed.Bytes(), 0o666))
}

// compareSurfaces returns each thing that worked then and may not work now.
func compareSurfaces(then, now surface) []string {
	breaks := slices.Concat(
		compareRoutes(gjson.ParseBytes(then.OpenAPI), gjson.ParseBytes(now.OpenAPI)),
		compareTools(then.Tools, now.Tools),
		compareItems("error ", errorItems(then.Errors), errorItems(now.Errors)),
		compareItems("the status of ", then.Pages, now.Pages),
		compareItems("", then.API, now.API),
	)
	for command, help := range then.Help {
		breaks = append(breaks, compareHelp(command, help, now.Help[command])...)
	}
	slices.Sort(breaks)
	return slices.Compact(breaks)
}

// compareItems returns the items that are gone or have another value.
func compareItems(prefix string, then, now map[string]string) (breaks []string) {
	for name, was := range then {
		if is, ok := now[name]; !ok {
			breaks = append(breaks, prefix+name+" is gone")
		} else if is != was {
			breaks = append(breaks, prefix+name+" is "+is+", and was "+was)
		}
	}
	return breaks
}

// errorItems returns each code, with its statuses and the names of its fields.
func errorItems(list json.RawMessage) map[string]string {
	items := map[string]string{}
	for _, row := range gjson.GetBytes(list, "data").Array() {
		code := row.Get("code").Str
		items[code] = ""
		for name, value := range row.ForEach {
			if value.IsArray() {
				for _, item := range texts(value) {
					items[code+" "+name.Str+" "+item] = ""
				}
			} else if value.Type != gjson.String { // which is wording
				items[code+" "+name.Str] = value.Raw
			}
		}
	}
	return items
}

func compareTools(then, now map[string]json.RawMessage) (breaks []string) {
	c := newComparison(gjson.Result{}, gjson.Result{})
	for name := range then {
		was, is := gjson.ParseBytes(then[name]), gjson.ParseBytes(now[name])
		if !is.Exists() {
			breaks = append(breaks, "MCP "+name+" is gone")
			continue
		}
		breaks = append(breaks, c.schemas("MCP "+name, input, was.Get("inputSchema"), is.Get("inputSchema"))...)
		if hint := "annotations.readOnlyHint"; was.Get(hint).Bool() && !is.Get(hint).Bool() {
			breaks = append(breaks, "MCP "+name+" is no longer read-only")
		}
	}
	return breaks
}
