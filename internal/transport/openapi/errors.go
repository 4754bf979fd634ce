package openapi

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// flatError is the component for a [fault.Error] within an answer, as in a job.
const flatError = "Error"

var commonFields = []string{"message", "request_id", "docs_url", "retryable", "remediation"}

// failureHeaders names the headers that go with a status.
var failureHeaders = map[int][]string{
	http.StatusUnauthorized:       {"WWW-Authenticate"},
	http.StatusMethodNotAllowed:   {"Allow"},
	http.StatusTooManyRequests:    {"Retry-After"},
	http.StatusServiceUnavailable: {"Retry-After"},
}

func failureName(status int) string { return "Error" + strconv.Itoa(status) }

// defineErrors makes a schema for each code, and for each status a response
// that is one of its codes.
func (b *builder) defineErrors() {
	b.output(schema.For[fault.Error]())
	codes := &schema.JSONSchema{Type: schema.String, Description: "The cause of a failure. A later version may add codes."}
	byStatus := map[int][]fault.Info{}
	for _, row := range fault.All() {
		codes.Enum = append(codes.Enum, string(row.Code))
		byStatus[row.HTTPStatus] = append(byStatus[row.HTTPStatus], row)
	}
	b.Components.Schemas[flatError].Properties[0].Schema = b.share("ErrorCode", codes)

	for status, rows := range byStatus {
		cause, examples := &schema.JSONSchema{}, map[fault.Code]example{}
		var names []string
		for _, row := range rows {
			cause.OneOf = append(cause.OneOf, b.share("Error"+pascal(string(row.Code)), b.httpError(row)))
			examples[row.Code] = example{row.Cause, schema.Marshal(fault.Envelope{Error: ExampleError(row.Code, b.baseURL)})}
			names = append(names, string(row.Code))
		}
		wrapped := &schema.JSONSchema{Type: schema.Object, Required: []string{"error"}, Properties: schema.Properties{{Name: "error", Schema: cause}}}
		b.Components.Responses[failureName(status)] = response{
			Description: "An error: " + strings.Join(names, ", ") + ".",
			Headers:     headers(append(failureHeaders[status], "Idempotent-Replayed")...),
			Content:     content{jsonType: {Schema: wrapped, Examples: examples}},
		}
	}
}

// httpError describes one code as [fault.Envelope] writes it.
func (b *builder) httpError(row fault.Info) *schema.JSONSchema {
	required, optional := commonFields, []string{"job_id", "index"}
	switch {
	case row.Code == fault.Conflict: // not when it is a state that forbids the change
		optional = slices.Concat(row.Fields, optional)
	case row.Code == fault.InvalidInput:
		optional = append(optional, "field_errors")
	case row.Code == fault.ResourceNotFound:
		required, optional = slices.Concat(required, row.Fields), append(optional, "merged_into")
	case !row.Tagged:
		required = slices.Concat(required, row.Fields)
	}
	if slices.Contains(row.Fields, "id") || row.Code == fault.InvalidInput {
		optional = append(optional, "candidates")
	}
	s := b.errorObject(row.Code, required, optional)
	if s.Description = row.Cause; row.Tagged {
		detail := b.errorObject(row.Code, row.Fields, nil)
		detail.AdditionalProperties = false
		s.Properties, s.Required = append(s.Properties, schema.Property{Name: "detail", Schema: detail}), append(s.Required, "detail")
	}
	return s
}

// errorObject describes an object that has a code and some fields of [fault.Error].
func (b *builder) errorObject(code fault.Code, required, optional []string) *schema.JSONSchema {
	s := &schema.JSONSchema{
		Type: schema.Object, Required: append([]string{"code"}, required...),
		Properties: schema.Properties{{Name: "code", Schema: constant(string(code))}},
	}
	for _, name := range slices.Concat(required, optional) {
		s.Properties = append(s.Properties, schema.Property{Name: name, Schema: b.output(schema.For[fault.Error]().Lookup(name))})
	}
	return s
}

func pascal(snake string) (name string) {
	for word := range strings.SplitSeq(snake, "_") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}
