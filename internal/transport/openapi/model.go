package openapi

import (
	"encoding/json"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// These types are the parts of OpenAPI 3.1 that the document uses.

type document struct {
	OpenAPI    string                           `json:"openapi"`
	Info       info                             `json:"info"`
	Servers    []server                         `json:"servers"`
	Tags       []tag                            `json:"tags"`
	Paths      map[string]map[string]*operation `json:"paths"` // by path, then by method
	Components components                       `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type server struct {
	URL string `json:"url"`
}

type tag struct {
	Name string `json:"name"`
}

type components struct {
	Schemas         map[string]*schema.JSONSchema `json:"schemas"`
	Responses       map[string]response           `json:"responses"`
	Parameters      map[string]parameter          `json:"parameters"`
	Headers         map[string]parameter          `json:"headers"`
	SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
}

type securityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme,omitempty"`
	In          string `json:"in,omitempty"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

// A requirement maps a security scheme to the scopes that it must hold.
type requirement map[string][]string

type operation struct {
	ID          string           `json:"operationId"`
	Tags        []string         `json:"tags"`
	Summary     string           `json:"summary"`
	Description string           `json:"description,omitempty"`
	Security    []requirement    `json:"security"`
	Parameters  []parameter      `json:"parameters,omitempty"`
	RequestBody *requestBody     `json:"requestBody,omitempty"`
	Responses   map[int]response `json:"responses"`
	Codes       []fault.Code     `json:"x-error-codes,omitempty"`
}

// A parameter without a name and a place is a header of a response.
type parameter struct {
	Ref         string             `json:"$ref,omitempty"`
	Name        string             `json:"name,omitempty"`
	In          string             `json:"in,omitempty"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *schema.JSONSchema `json:"schema,omitempty"`
	Content     content            `json:"content,omitempty"`
	Example     json.RawMessage    `json:"example,omitempty"`
}

type requestBody struct {
	Required bool    `json:"required,omitempty"`
	Content  content `json:"content"`
}

type response struct {
	Ref         string               `json:"$ref,omitempty"`
	Description string               `json:"description,omitempty"`
	Headers     map[string]parameter `json:"headers,omitempty"`
	Content     content              `json:"content,omitempty"`
}

// content describes a body in each media type that it may have.
type content map[string]media

type media struct {
	Schema   *schema.JSONSchema     `json:"schema,omitempty"`
	Example  json.RawMessage        `json:"example,omitempty"`
	Examples map[fault.Code]example `json:"examples,omitempty"`
}

type example struct {
	Summary string          `json:"summary"`
	Value   json.RawMessage `json:"value"`
}

const jsonType = "application/json"

func jsonContent(s *schema.JSONSchema, example json.RawMessage) content {
	return content{jsonType: {Schema: s, Example: example}}
}
