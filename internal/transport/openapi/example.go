package openapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const (
	exampleSuffix   = "_01jf3m8x5e9v7q2r4t6y8b0c1d"
	exampleRequest  = "req" + exampleSuffix
	exampleApproval = "apr" + exampleSuffix
	exampleFile     = "file" + exampleSuffix
	exampleContact  = "con" + exampleSuffix
)

var exampleTime = time.Date(2025, 5, 1, 9, 30, 0, 0, time.UTC)

// ExampleError returns an error with the code and all of its own fields, as the
// server at baseURL would give it.
func ExampleError(code fault.Code, baseURL string) *fault.Error {
	examples := []*fault.Error{
		fault.NeedsScope("crm:write"),
		fault.NeedsModule("support"),
		fault.NeedsAuthMethod("oauth"),
		fault.NeedsApproval(exampleApproval, baseURL+"/console/approvals/"+exampleApproval, "the rule '*.delete' applies"),
		fault.NotApproved(exampleApproval, "She is still a customer."),
		fault.OverBudget("daily_changes", 3, 1, exampleTime.Add(870*time.Minute)),
		fault.NoResource("contact", exampleContact),
		fault.NoOperation("contact_create", []string{"contacts_create"}),
		fault.Exists(exampleContact, "A contact with this email exists."),
		fault.KeyReused("order-1042"),
		fault.StaleVersion(exampleContact, 3),
		fault.OverSize("The body", 4<<20),
		fault.InvalidFields(fault.FieldError{Field: "emial", Message: "This field is not known.", Suggestion: "email"}, fault.Field("name", "is required")),
		fault.RetryAfter(fault.RateLimited, 12*time.Second, "This workspace has made its 6000 requests for the minute."),
		fault.RetryAfter(fault.Unavailable, time.Second, "The server is shutting down."),
		fault.InvalidParam("quality", "must be at most 100"),
		fault.NoSuch("file", exampleFile),
		fault.NeedsEngine("ffmpeg", "sudo apt-get install ffmpeg"),
		fault.TimedOut(time.Minute),
		fault.EngineFailed("ffmpeg", 1, "Conversion failed!"),
		fault.New(code),
	}
	return examples[slices.IndexFunc(examples, func(e *fault.Error) bool { return e.Code == code })].Stamp(exampleRequest, baseURL)
}

func exampleJob(o *op.Operation, status op.JobStatus) json.RawMessage {
	job := op.JobState{
		ID: "job" + exampleSuffix, Tool: o.ID, Status: status, Params: json.RawMessage(o.StoredExample()),
		RequestID: exampleRequest, CreatedAt: exampleTime,
	}
	if status.Ended() {
		job.Progress, job.FinishedAt = 1, new(exampleTime.Add(time.Second))
		job.Result = &op.JobResult{Files: []op.FileInfo{}, Warnings: []string{}, Failures: []op.Failure{}}
	}
	return schema.Marshal(job)
}

// exampleData shows the shape of an operation's answer. Its values come from
// the example inputs of the operation and its siblings, where they have them.
func (b *builder) exampleData(o *op.Operation) json.RawMessage {
	known := exampleOf(b.catalog.ByID(o.Group() + ".create"))
	maps.Copy(known, exampleOf(b.catalog.ByID(o.Group()+".get")))
	maps.Copy(known, exampleOf(o))
	return sample(o.Output, known)
}

var sampleByFormat = map[schema.Format]string{
	schema.DateTime: exampleTime.Format(time.RFC3339), schema.Date: exampleTime.Format(time.DateOnly),
	schema.Email: "ana@example.com", schema.URL: "https://example.com",
}

func sample(f *schema.Field, known schema.Args) json.RawMessage {
	if given, ok := known[f.Name]; ok && f.Type != schema.Object && (f.Items == nil || f.Items.Type != schema.Object) {
		if value, _ := f.Check(f.Name, given, schema.Strict); value != nil {
			return value
		}
	}
	switch {
	case f.Nullable || f.Type == schema.Any:
		return json.RawMessage("null")
	case f.Enum != nil:
		return schema.Marshal(f.Enum[0])
	case f.Type == schema.String:
		return schema.Marshal(cmp.Or(sampleByFormat[f.Format], "…"))
	case f.Type == schema.Boolean:
		return json.RawMessage("false")
	case f.Type == schema.Array && f.Items.Type == schema.Object:
		return schema.Marshal([]json.RawMessage{sample(f.Items, known)})
	case f.Type == schema.Array:
		return json.RawMessage("[]")
	case f.Type != schema.Object:
		return json.RawMessage("1")
	}
	var members []string
	for _, member := range f.Fields {
		if !member.Omittable || known[member.Name] != nil {
			members = append(members, string(schema.Marshal(member.Name))+":"+string(sample(member, known)))
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
