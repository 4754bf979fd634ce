// Package openapitest holds responses to the OpenAPI document, as judged by a
// validator that shares no code with Bureau.
package openapitest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/openapi"
)

// Check fails the test unless the document describes the response: its status,
// headers and body, with no field beyond those declared. A route that the
// document lacks must have answered with an error. The body must be unread, and
// can be read afterwards.
func Check(tb testing.TB, catalog *op.Catalog, response *http.Response) {
	tb.Helper()
	if err := Validate(catalog, response); err != nil {
		tb.Errorf("%s %s: the %d response breaks the OpenAPI document: %v", response.Request.Method, response.Request.URL.Path, response.StatusCode, err)
	}
}

// Validate is [Check], returning what is wrong.
func Validate(catalog *op.Catalog, response *http.Response) error {
	router, err := routerOf(catalog)
	if err != nil {
		return err
	}
	route, _, err := router.FindRoute(response.Request)
	if err != nil && response.StatusCode >= http.StatusBadRequest {
		// This route can give every error.
		route, _, err = router.FindRoute(&http.Request{Method: http.MethodPost, URL: &url.URL{Path: "/v1/operations/any"}})
	}
	if err != nil {
		return err
	}
	var body []byte
	isJSON := strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	if isJSON { // anything else may never end
		if body, err = io.ReadAll(response.Body); err != nil {
			return err
		}
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	err = openapi3filter.ValidateResponse(response.Request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: response.Request, Route: route},
		Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{
			IncludeResponseStatus: true, ExcludeResponseBody: !isJSON,
			SchemaValidationOptions: []openapi3.SchemaValidationOption{openapi3.EnableFormatValidation()},
		},
	})
	if err != nil {
		return fmt.Errorf("%w\nin %.800s", err, body)
	}
	return nil
}

// Load parses the catalogue's document.
func Load(catalog *op.Catalog) (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromData(openapi.Document(catalog, "http://localhost", "test"))
}

// loaded holds a router for each list of operations, since each is slow to make.
var loaded sync.Map // ids → func() (routers.Router, error)

func routerOf(catalog *op.Catalog) (routers.Router, error) {
	var ids strings.Builder
	for _, o := range catalog.All() {
		ids.WriteString(o.ID + " ")
	}
	load, _ := loaded.LoadOrStore(ids.String(), sync.OnceValues(func() (routers.Router, error) {
		document, err := Load(catalog)
		if err != nil {
			return nil, err
		}
		document.Servers = nil // so that any address will do
		if err := document.WalkSchemas(adapt); err != nil {
			return nil, err
		}
		return gorillamux.NewRouter(document)
	}))
	return load.(func() (routers.Router, error))()
}

func adapt(_ string, ref *openapi3.SchemaRef) error {
	switch s := ref.Value; {
	case len(s.Properties) > 0:
		// The document allows undeclared fields in responses, so that a client made
		// from it outlives a release that adds one. This release must send none.
		s.WithoutAdditionalProperties()
	case s.Type == nil && s.AnyOf == nil && s.OneOf == nil:
		// In 3.1 "anything" includes null, which the validator must be told.
		s.Type = &openapi3.Types{"object", "array", "string", "number", "boolean", "null"}
	}
	return nil
}
