package openapi

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

const bearerScheme, sessionScheme, csrfScheme, signatureScheme = "token", "session", "csrf", "signature"

var securitySchemes = map[string]securityScheme{
	bearerScheme:  {Type: "http", Scheme: "bearer", Description: "A token (bur_…), as 'bureau tokens create' makes."},
	sessionScheme: {Type: "apiKey", In: "cookie", Name: web.SessionCookie, Description: "The cookie that auth_login sets."},
	csrfScheme:    {Type: "apiKey", In: "header", Name: "X-CSRF-Token", Description: "The csrf_token of the session, which each of its writes needs."},
	signatureScheme: {
		Type: "apiKey", In: "query", Name: "signature",
		Description: "The credential within a URL from files_upload_url or files_download_url.",
	},
}

// security lists the credentials, any one of which allows a caller.
func security(o *op.Operation) []requirement {
	if o.Access == op.Public {
		return []requirement{}
	}
	session := requirement{sessionScheme: {}}
	if o.Kind != op.KindQuery {
		session[csrfScheme] = []string{}
	}
	if o.Access == op.Personal {
		return []requirement{session}
	}
	either := []requirement{{bearerScheme: {}}}
	if o.Scope != "" {
		either[0][bearerScheme] = []string{string(o.Scope)}
	}
	if o.Scope == op.SchemaWrite || o.OrScope == op.SchemaWrite {
		either = append(either, requirement{bearerScheme: {string(op.SettingsAdmin)}})
	}
	if o.OrScope != "" {
		either = append(either, requirement{bearerScheme: {string(o.OrScope)}})
	}
	if o.Body || isDownload(o) {
		either = append(either, requirement{signatureScheme: {}})
	}
	return append(either, session)
}

const workspaceHeader, keyHeader, rangeHeader = "X-Workspace", "Idempotency-Key", "Range"

var requestHeaders = map[string]parameter{
	workspaceHeader: {
		Name: workspaceHeader, In: "header", Schema: text,
		Description: "The slug of the workspace to act in. A token has only one, so it can leave this out.",
	},
	keyHeader: {
		Name: keyHeader, In: "header", Schema: text,
		Description: "The same as idempotency_key: any unique text of up to 255 characters.",
	},
	rangeHeader: {Name: rangeHeader, In: "header", Schema: text, Description: "The bytes to send.", Example: schema.Marshal("bytes=0-1023")},
}

func sharedParameter(name string) parameter {
	return parameter{Ref: "#/components/parameters/" + name}
}

// request shares an operation's arguments out among the path, the query and
// the body, and its example with them.
func request(o *op.Operation) ([]parameter, *requestBody) {
	method, _ := o.Endpoint()
	bodiless := method == http.MethodGet || method == http.MethodDelete
	example, body := exampleOf(o), &schema.Field{Type: schema.Object}
	var parameters []parameter
	for _, field := range o.Args.Fields {
		switch {
		case slices.Contains(o.PathFields(), field.Name):
			parameters = append(parameters, fieldParameter(field, "path", example[field.Name]))
			delete(example, field.Name)
		case bodiless || o.Body:
			parameters = append(parameters, fieldParameter(field, "query", example[field.Name]))
		case o.Kind != op.KindTool || o.Input.Lookup(field.Name) == nil:
			body.Fields = append(body.Fields, field)
		}
	}
	if o.Access != op.Public {
		parameters = append(parameters, sharedParameter(workspaceHeader))
	}
	if o.Args.Lookup("idempotency_key") != nil {
		parameters = append(parameters, sharedParameter(keyHeader))
	}
	if isDownload(o) {
		parameters = append(parameters, sharedParameter(rangeHeader))
	}
	switch {
	case o.Body:
		return parameters, upload
	case o.Kind == op.KindTool:
		params := o.Input.Clone()
		params.Name, params.Doc, params.Required = "params", "The tool's own parameters.", true
		body.Fields, example = slices.Insert(body.Fields, 0, params), schema.Args{"params": example.JSON()}
	case len(body.Fields) == 0:
		return parameters, nil
	}
	s := input(body)
	return parameters, &requestBody{Required: len(s.Required) > 0, Content: jsonContent(s, example.JSON())}
}

func fieldParameter(f *schema.Field, in string, example json.RawMessage) parameter {
	p := parameter{Name: f.Name, In: in, Description: f.Doc, Required: f.Required, Schema: input(f), Example: example}
	if p.Schema.Description = ""; f.Type == schema.Object { // it is sent as JSON
		p.Content, p.Schema, p.Example = jsonContent(p.Schema, example), nil, nil
	}
	return p
}

// upload is the body of an operation that takes a file.
var upload = &requestBody{Required: true, Content: content{
	"application/octet-stream": {Schema: binary},
	"multipart/form-data": {Schema: &schema.JSONSchema{
		Type: schema.Object, Required: []string{"file"}, Properties: schema.Properties{{Name: "file", Schema: binary}},
		Description: "One file, last in the form. Its own name serves if the query has none.",
	}},
}}

func exampleOf(o *op.Operation) schema.Args {
	example := schema.Args{}
	if o != nil {
		_ = json.Unmarshal([]byte(o.StoredExample()), &example) // a test of the catalogue holds it to be an object
	}
	return example
}
