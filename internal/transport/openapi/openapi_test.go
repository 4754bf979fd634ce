package openapi_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/openapi"
	"github.com/bureauhq/bureau/internal/transport/openapi/openapitest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestValidatorAcceptsTheDocument(t *testing.T) {
	t.Parallel()
	document, err := openapitest.Load(apptest.Start(t).Catalog)
	if err != nil {
		t.Fatal(err)
	}
	// TestEveryExampleFitsItsSchema checks the examples, many times faster.
	if err := document.Validate(t.Context(), openapi3.EnableMultiError(), openapi3.DisableExamplesValidation()); err != nil {
		t.Error(err)
	}
}

func TestEveryOperationIsDescribedOnce(t *testing.T) {
	t.Parallel()
	catalog := apptest.Start(t).Catalog
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	if err := json.Unmarshal(openapi.Document(catalog, "http://localhost", "test"), &document); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, methods := range document.Paths {
		for _, o := range methods {
			if seen[o.OperationID] {
				t.Errorf("two operations have the id %s", o.OperationID)
			}
			seen[o.OperationID] = true
		}
	}
	for _, o := range catalog.All() {
		method, path := o.Endpoint()
		if described := document.Paths[path][strings.ToLower(method)].OperationID == o.Name(); described != o.Offered(op.REST) {
			t.Errorf("%s: described is %t", o.ID, described)
		}
	}
}

func TestEveryExampleFitsItsSchema(t *testing.T) {
	t.Parallel()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(openapi.Document(apptest.Start(t).Catalog, "http://localhost", "test")))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:document", document); err != nil {
		t.Fatal(err)
	}
	checked := 0
	walk(document, "urn:document#", func(at string, object map[string]any) {
		var values []any
		if value, ok := object["example"]; ok {
			values = append(values, value)
		}
		named, _ := object["examples"].(map[string]any)
		for _, example := range named {
			values = append(values, example.(map[string]any)["value"])
		}
		for _, value := range values {
			s, err := compiler.Compile(at + "/schema")
			if err == nil {
				err = s.Validate(value)
			}
			if checked++; err != nil {
				t.Error(err)
			}
		}
	})
	if checked < 300 {
		t.Errorf("found only %d examples", checked)
	}
}

// walk visits each object that has a schema, with its JSON pointer.
func walk(value any, at string, visit func(string, map[string]any)) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			walk(item, fmt.Sprintf("%s/%d", at, i), visit)
		}
	case map[string]any:
		if value["schema"] != nil {
			visit(at, value)
			return
		}
		for name, member := range value {
			if name != "schemas" {
				walk(member, at+"/"+strings.ReplaceAll(name, "/", "~1"), visit)
			}
		}
	}
}

func send(t *testing.T, c apptest.Client, route, body string, header ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, c.Server.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Origin.Token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestEachShapeOfResponseIsDescribed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t).Owner()
	contact, file := c.Do("contacts.create", `{"name":"Ana Ruiz"}`).ID(), c.Upload("a.txt", strings.NewReader("text"))
	input := fmt.Sprintf(`{"input":[%q]}`, file)
	job := c.Do("checksum.compute", "%s", input).ID()
	token := fmt.Sprintf(`{"name":"a","scopes":["crm:read"],"account":%q}`, c.Account)
	for _, call := range []struct {
		status      int
		route, body string
		header      []string
	}{
		{201, "POST /v1/contacts", `{"name":"Bo","email":"bo@example.com","tags":["a"]}`, nil},
		{200, "POST /v1/contacts", `{"name":"Cy","dry_run":true}`, nil},
		{409, "POST /v1/contacts", `{"name":"Bo","email":"bo@example.com"}`, nil},
		{422, "POST /v1/contacts", `{"emial":"a"}`, nil},
		{200, "GET /v1/contacts?limit=1&count=true", "", nil},
		{200, "GET /v1/contacts/export?format=jsonl", "", nil},
		{200, "PATCH /v1/contacts/" + contact, `{"email":null}`, nil},
		{200, "DELETE /v1/contacts/" + contact + "?if_version=1", "", nil},
		{201, "POST /v1/admin/tokens", token, []string{"Idempotency-Key", "k"}},
		{201, "POST /v1/admin/tokens", token, []string{"Idempotency-Key", "k"}},
		{201, "PUT /v1/files?name=a.txt", "text", nil},
		{200, "GET /v1/files/" + file + "/content", "", nil},
		{206, "GET /v1/files/" + file + "/content", "", []string{"Range", "bytes=0-1"}},
		{200, "POST /v1/tools/checksum.compute/run", `{"params":` + input + `}`, nil},
		{400, "POST /v1/tools/image.info/run", `{"params":` + input + `}`, nil},
		{404, "POST /v1/tools/image.nothing/run", `{}`, nil},
		{200, "GET /v1/jobs", "", nil},
		{200, "GET /v1/jobs/" + job + "/events", "", nil},
		{201, "POST /v1/operations/contacts_create", `{"name":"Di"}`, nil},
		{200, "POST /v1/operations/files_download", fmt.Sprintf(`{"id":%q}`, file), nil},
		{404, "POST /v1/operations/contact_create", `{}`, nil},
		{401, "GET /v1/contacts", "", []string{"Authorization", ""}},
		{404, "GET /v1/nothing", "", nil},
		{405, "PUT /v1/contacts", "", nil},
		{405, "POST /v1/openapi.json", "", nil},
		{200, "GET /readyz", "", nil},
	} {
		response := send(t, c, call.route, call.body, call.header...)
		if response.StatusCode != call.status {
			t.Errorf("%s: got %d, want %d", call.route, response.StatusCode, call.status)
		}
		openapitest.Check(t, c.Server.Catalog, response)
		response.Body.Close()
	}
}

func TestEveryListThatNeedsNoInputIsDescribed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t).Owner()
	for _, o := range c.Server.Catalog.All() {
		if strings.HasSuffix(o.ID, ".create") && o.Module != op.Webhooks { // whose example is no address of ours
			c.Try(o.ID, o.Example) // some name a record that is not there
		}
	}
	for _, o := range c.Server.Catalog.All() {
		if o.Kind == op.KindQuery && o.PathFields() == nil && o.Offered(op.REST) {
			response := send(t, c, o.Route, "")
			openapitest.Check(t, c.Server.Catalog, response)
			response.Body.Close()
		}
	}
}

func TestValidatorRefusesWhatIsNotDescribed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t).Owner()
	for _, damage := range []struct{ body, from, to string }{
		{`{"name":"Ana"}`, `"version":1`, `"version":"1"`},
		{`{"name":"Ana"}`, `"name":"Ana",`, ``},
		{`{"name":"Ana"}`, `"name":"Ana",`, `"name":"Ana","nickname":"A",`},
		{`{}`, `"validation_failed"`, `"conflict"`},
		{`{}`, `"field_errors"`, `"errors"`},
	} {
		response := send(t, c, "POST /v1/contacts", damage.body)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader(strings.Replace(string(body), damage.from, damage.to, 1)))
		if openapitest.Validate(c.Server.Catalog, response) == nil {
			t.Errorf("accepted %s with %s for %s", body, damage.to, damage.from)
		}
	}
}
