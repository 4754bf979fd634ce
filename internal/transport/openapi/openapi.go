// Package openapi describes the REST interface as an OpenAPI 3.1 document. All
// of it derives from the catalogue and the table of error codes.
package openapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const about = `Business records, files, and tools that process files.

A success is {"data": …, "request_id": …}, and a failure is {"error": …}, whose code names its cause. Each operation lists the codes that it can give in x-error-codes, and /docs/errors explains them.

Give each write an idempotency key. Retry only an error that is retryable, with the same body and key: the change is made once.

Unknown fields in a request are errors. Answers may gain fields.`

// A builder is a document in the making.
type builder struct {
	document
	catalog *op.Catalog
	baseURL string
}

// Document describes the catalogue as the server at baseURL serves it.
func Document(catalog *op.Catalog, baseURL, version string) json.RawMessage {
	b := &builder{catalog: catalog, baseURL: baseURL, document: document{
		OpenAPI: "3.1.0",
		Info:    info{Title: "Bureau", Version: version, Description: about},
		Servers: []server{{baseURL}},
		Paths:   map[string]map[string]*operation{},
		Components: components{
			Schemas: map[string]*schema.JSONSchema{}, Responses: map[string]response{},
			Parameters: requestHeaders, Headers: responseHeaders, SecuritySchemes: securitySchemes,
		},
	}}
	b.defineErrors()
	for _, o := range catalog.All() {
		if o.Offered(op.REST) {
			b.addDeclared(o)
		}
	}
	b.addShared()
	b.addServer()
	return schema.Marshal(b.document)
}

func (b *builder) add(method, path string, o *operation) {
	if b.Paths[path] == nil {
		b.Paths[path] = map[string]*operation{}
	}
	b.Paths[path][strings.ToLower(method)] = o
	if group := (tag{o.Tags[0]}); !slices.Contains(b.Tags, group) {
		b.Tags = append(b.Tags, group)
	}
	for _, code := range o.Codes {
		status := code.Info().HTTPStatus
		o.Responses[status] = response{Ref: "#/components/responses/" + failureName(status)}
	}
}

// addDeclared adds an operation at its own route.
func (b *builder) addDeclared(o *op.Operation) {
	method, path := o.Endpoint()
	described := &operation{
		ID: o.Name(), Tags: []string{o.Group()}, Summary: o.Summary, Description: o.Description,
		Security: security(o), Responses: b.successes(o), Codes: o.Codes(),
	}
	described.Parameters, described.RequestBody = request(o)
	b.add(method, path, described)
	if o.Body {
		put := *described
		put.ID, put.Description = o.Name()+"_put", "The same as "+method+", for curl -T and signed URLs."
		b.add(http.MethodPut, path, &put)
	}
}

// addShared adds the two routes that name their operation in the path.
func (b *builder) addShared() {
	var every []fault.Code
	for _, row := range fault.All() {
		every = append(every, row.Code)
	}
	named := func(name, doc, example string) []parameter {
		return []parameter{
			{Name: name, In: "path", Required: true, Description: doc, Schema: text, Example: schema.Marshal(example)},
			sharedParameter(workspaceHeader), sharedParameter(keyHeader),
		}
	}
	anyone := []requirement{{bearerScheme: {}}, {sessionScheme: {}, csrfScheme: {}}}
	anyObject := &schema.JSONSchema{Type: schema.Object, AdditionalProperties: &schema.JSONSchema{}}

	anyTool := op.Tool[struct{}, struct{}](op.Spec{ID: "image.resize", Example: `{"input":["` + exampleFile + `"],"width":800}`}, nil)
	anyTool.Info = nil // it depends on the tool
	_, run := request(anyTool)
	run.Content[jsonType].Schema.Properties[0].Schema = anyObject
	b.add(http.MethodPost, "/v1/tools/{id}/run", &operation{
		ID: "run_tool", Tags: []string{"tools"}, Summary: "Run any tool by its id.",
		Description: "Each tool also has a path of its own here, where its parameters are typed.",
		Security:    security(anyTool), Parameters: named("id", "The tool's id.", anyTool.ID), RequestBody: run,
		Responses: b.successes(anyTool), Codes: every,
	})

	anything := content{"*/*": {}}
	maps.Copy(anything, jsonContent(envelope(&schema.JSONSchema{}, "next_cursor", "total", "replayed", "dry_run"), nil))
	answers := map[int]response{}
	for _, status := range []int{http.StatusOK, http.StatusCreated, http.StatusAccepted} {
		answers[status] = response{Description: "What the operation's own route answers.", Headers: headers("Idempotent-Replayed", "Content-Disposition", "ETag"), Content: anything}
	}
	b.add(http.MethodPost, "/v1/operations/{name}", &operation{
		ID: "call_operation", Tags: []string{"operations"}, Summary: "Call any operation by its name.",
		Description: "The name is the operationId. The arguments are flat: what its own route takes in the path, " +
			"in the query or under params goes in the body. An upload takes its bytes as the body and its arguments in the query.",
		Security: anyone, Parameters: named("name", "The operation's name.", "contacts_create"),
		RequestBody: &requestBody{Content: jsonContent(anyObject, json.RawMessage(`{"name":"Ana Ruiz"}`))},
		Responses:   answers, Codes: every,
	})
}

// addServer adds the routes that speak of the server itself.
func (b *builder) addServer() {
	health := jsonContent(&schema.JSONSchema{
		Type: schema.Object, Required: []string{"status"}, Properties: schema.Properties{{Name: "status", Schema: constant("ok")}},
	}, json.RawMessage(`{"status":"ok"}`))
	add := func(path, id, summary string, body content, codes ...fault.Code) {
		b.add(http.MethodGet, path, &operation{
			ID: id, Tags: []string{"server"}, Summary: summary, Security: []requirement{},
			Responses: map[int]response{http.StatusOK: {Description: "Success.", Content: body}}, Codes: codes,
		})
	}
	add("/healthz", "health", "Say whether the process is alive.", health)
	add("/readyz", "readiness", "Say whether this node should be sent requests.", health, fault.Unavailable)
	add("/v1/openapi.json", "openapi", "Get this document.", content{jsonType: {}})
	add("/docs/errors", "errors_page", "Read what each error code means.", content{"text/html": {}})
	add("/llms.txt", "guide", "Read the short guide for models.", content{"text/plain": {}})
}
