// Package reference writes what Bureau says about itself: the pages that the
// server offers without a credential, and those under docs/reference. Each is
// a view of the catalogue and the table of error codes, so none can drift.
package reference

import (
	"bytes"
	"embed"
	"encoding/json"
	htmltemplate "html/template"
	"io"
	"net/http"
	"strconv"
	"sync"
	"text/template"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/openapi"
)

//go:embed templates
var templates embed.FS

// A Source is what the pages describe.
type Source struct {
	Catalog *op.Catalog
	// BaseURL is the server's public address, without a final slash.
	BaseURL, Version string
}

// OpenAPI serves the OpenAPI document.
func (s Source) OpenAPI() http.Handler {
	return serve("application/json", func() []byte { return openapi.Document(s.Catalog, s.BaseURL, s.Version) })
}

// OpenAPIOf returns the OpenAPI document of a workspace's own catalogue.
func (s Source) OpenAPIOf(catalog *op.Catalog) json.RawMessage {
	return openapi.Document(catalog, s.BaseURL, s.Version)
}

// ErrorsPage serves the page that each error's docs_url points into.
func (s Source) ErrorsPage() http.Handler {
	return serve("text/html; charset=utf-8", func() []byte {
		return s.execute(htmltemplate.Must(htmltemplate.ParseFS(templates, "templates/errors.html")))
	})
}

// Guide serves llms.txt, the short guide for models.
func (s Source) Guide() http.Handler {
	return serve("text/plain; charset=utf-8", func() []byte { return s.Text("llms.txt") })
}

// Text returns llms.txt, or a page of docs/reference such as errors.md.
func (s Source) Text(name string) []byte {
	return s.execute(template.Must(template.New(name).Funcs(functions).ParseFS(templates, "templates/"+name, "templates/operation.md")))
}

func (s Source) execute(t interface{ Execute(io.Writer, any) error }) []byte {
	var out bytes.Buffer
	if err := t.Execute(&out, s); err != nil {
		panic(err) // the templates and their data are fixed when the program is built
	}
	return out.Bytes()
}

// serve answers with a page that is made when it is first asked for.
func serve(contentType string, render func() []byte) http.Handler {
	page := sync.OnceValue(render)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		h := w.Header()
		h.Set("Content-Type", contentType)
		h.Set("Content-Length", strconv.Itoa(len(page())))
		h.Set("Cache-Control", "public, max-age=300")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
		_, _ = w.Write(page()) // a client that has gone needs no answer
	})
}

// A Code is a row of the table of errors, with an example of its HTTP form.
type Code struct {
	fault.Info
	Example string
}

// Codes returns the tool errors, or else the request errors.
func (s Source) Codes(tagged bool) []Code {
	var codes []Code
	for _, row := range fault.All() {
		if row.Tagged == tagged {
			var example bytes.Buffer
			_ = json.Indent(&example, schema.Marshal(fault.Envelope{Error: openapi.ExampleError(row.Code, s.BaseURL)}), "", "  ") // it is JSON
			codes = append(codes, Code{row, example.String()})
		}
	}
	return codes
}
