package openapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

var responseHeaders = map[string]parameter{
	"X-Request-Id":        {Schema: text, Required: true, Description: "The request's id, by which it can be traced."},
	"RateLimit-Policy":    {Schema: text, Description: "The workspace's limit, while one is on."},
	"RateLimit":           {Schema: text, Description: "The requests that remain (r), and the seconds until the limit resets (t)."},
	"Idempotent-Replayed": {Schema: text, Description: "Is true when an earlier call with this key made the change."},
	"Retry-After":         {Schema: &schema.JSONSchema{Type: schema.Integer}, Description: "The seconds to wait before retrying."},
	"WWW-Authenticate":    {Schema: text, Description: "How to get a credential."},
	"Allow":               {Schema: text, Description: "The methods that the route takes."},
	"Content-Disposition": {Schema: text, Description: "The name to save the content under."},
	"Content-Range":       {Schema: text, Description: "The bytes that were sent."},
	"ETag":                {Schema: text, Description: "The file's SHA-256, in quotes."},
}

// headers refers to those that every response has, and to any more.
func headers(more ...string) map[string]parameter {
	refs := map[string]parameter{}
	for _, name := range append(more, "X-Request-Id", "RateLimit-Policy", "RateLimit") {
		refs[name] = parameter{Ref: "#/components/headers/" + name}
	}
	return refs
}

// isDownload reports whether an operation answers with a stored file.
func isDownload(o *op.Operation) bool { return o.Output == nil && o.Streams == nil }

// successes describes an operation's answers, by status.
func (b *builder) successes(o *op.Operation) map[int]response {
	if o.Output == nil {
		return streams(o)
	}
	var beside, sent []string
	if o.Paged {
		beside = append(beside, "next_cursor")
	}
	if o.Args.Lookup("count") != nil && o.Paged {
		beside = append(beside, "total")
	}
	if o.Args.Lookup("idempotency_key") != nil {
		beside, sent = append(beside, "replayed"), append(sent, "Idempotent-Replayed")
	}
	previews := o.Args.Lookup("dry_run") != nil
	if previews {
		beside = append(beside, "dry_run")
	}
	answer := func(description string, data json.RawMessage) response {
		example := op.Result{RequestID: exampleRequest, Answer: op.Answer{Data: data}}.AppendBody(nil)
		return response{Description: description, Headers: headers(sent...), Content: jsonContent(envelope(b.output(dataOf(o)), beside...), example)}
	}
	if o.Runs() {
		return map[int]response{
			http.StatusOK:       answer("The job, which has succeeded.", exampleJob(o, op.Succeeded)),
			http.StatusAccepted: answer("The job, which has not ended yet. Wait for it with jobs_get.", exampleJob(o, op.Queued)),
		}
	}
	answers, data := map[int]response{}, b.exampleData(o)
	if previews {
		answers[http.StatusOK] = answer("The preview of a dry run.", data)
	}
	answers[cmp.Or(o.Status, http.StatusOK)] = answer("Success.", data)
	return answers
}

func streams(o *op.Operation) map[int]response {
	if isDownload(o) {
		anything := content{"*/*": {}}
		return map[int]response{
			http.StatusOK:             {Description: "The file.", Headers: headers("Content-Disposition", "ETag"), Content: anything},
			http.StatusPartialContent: {Description: "The range asked for.", Headers: headers("Content-Disposition", "ETag", "Content-Range"), Content: anything},
			http.StatusNotModified:    {Description: "The file is as If-None-Match or If-Modified-Since says.", Headers: headers("ETag")},
		}
	}
	types := content{}
	for _, mimeType := range o.Streams {
		base, _, _ := strings.Cut(mimeType, ";")
		types[base] = media{}
	}
	return map[int]response{http.StatusOK: {Description: "The content, sent as it is made.", Headers: headers("Content-Disposition"), Content: types}}
}

// body is what [op.Result.AppendBody] writes beside the data.
type body struct {
	NextCursor string   `json:"next_cursor" doc:"Pass it as cursor for the next page. The last page has none."`
	Total      int64    `json:"total" doc:"The size of the whole list, if count was given."`
	Warnings   []string `json:"warnings" doc:"What the call has dropped, guessed or left undone."`
	Replayed   bool     `json:"replayed" doc:"An earlier call with this idempotency key made the change."`
	DryRun     bool     `json:"dry_run" doc:"The data is a preview, and nothing was changed."`
	RequestID  string   `json:"request_id"`
}

// envelope describes the body of a success, which may have the members named.
func envelope(data *schema.JSONSchema, beside ...string) *schema.JSONSchema {
	s := &schema.JSONSchema{Type: schema.Object, Required: []string{"data", "request_id"}, Properties: schema.Properties{{Name: "data", Schema: data}}}
	for _, name := range append(beside, "warnings", "request_id") {
		s.Properties = append(s.Properties, schema.Property{Name: name, Schema: schema.For[body]().Lookup(name).JSONSchema()})
	}
	return s
}

// dataOf describes an operation's data. A job has the operation's own info, and
// a component named after the operation: PdfMergeJob, PdfMergeResult, PdfMergeInfo.
func dataOf(o *op.Operation) *schema.Field {
	if o.Info == nil {
		return o.Output
	}
	name := pascal(o.Name())
	result := o.Output.Lookup("result")
	info := result.Lookup("info").Clone()
	info.Type, info.Fields, info.Items, info.Title, info.Nullable = o.Info.Type, o.Info.Fields, o.Info.Items, name+"Info", true
	info.Doc = "Facts about the inputs or outputs. It is null if the job failed before it had any."
	result = result.Replacing(info)
	job := o.Output.Replacing(result)
	job.Title, result.Title = name+"Job", name+"Result"
	return job
}
