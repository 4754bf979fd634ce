package op

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// An Operation is a declaration with its types erased. It must not be changed
// once it is in a [Catalog].
type Operation struct {
	Spec
	Kind Kind

	// Input is the object that the function takes. Args is what callers send:
	// Input with the [Options] that apply beside it.
	Input, Args *schema.Field
	// Output is the answer's data: for a list, an array of its items. It is nil
	// when the answer is a [Stream].
	Output *schema.Field
	// Info is the result.info of the job that the operation answers with. It is
	// nil unless the operation [Operation.Runs].
	Info *schema.Field
	// Paged means that the answer is a [Page].
	Paged bool

	// Handler is the function. For a tool it is also in Tool, with its own type.
	Handler Handler
	Tool    *ToolHandler

	inputFor func(*Catalog, *schema.Field) *schema.Field
}

// Group is the first half of the id: "contacts", or a tool's category.
func (o *Operation) Group() string {
	group, _, _ := strings.Cut(o.ID, ".")
	return group
}

// Name is the operation's MCP name: contacts_create.
func (o *Operation) Name() string { return strings.ReplaceAll(o.ID, ".", "_") }

// Command is the words after "bureau" that run the operation: pdf extract-pages.
func (o *Operation) Command() (group, verb string) {
	group, verb, _ = strings.Cut(strings.ReplaceAll(o.ID, "_", "-"), ".")
	return group, verb
}

// Endpoint is the operation's HTTP method and path.
func (o *Operation) Endpoint() (method, path string) {
	if o.Kind == KindTool {
		return "POST", "/v1/tools/" + o.ID + "/run"
	}
	method, path, _ = strings.Cut(o.Route, " ")
	return method, path
}

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

// PathFields names the input fields that are wildcards in the route.
func (o *Operation) PathFields() []string {
	var names []string
	for _, match := range wildcard.FindAllStringSubmatch(o.Route, -1) {
		names = append(names, match[1])
	}
	return names
}

// Runs reports whether the operation's answer is a job.
func (o *Operation) Runs() bool { return o.Kind == KindTool || o.Kind == KindJob }

// Offered reports whether the operation is served on an interface.
func (o *Operation) Offered(on Interface) bool { return o.Only == nil || slices.Contains(o.Only, on) }

// Bind validates a call's arguments, and parts the input from the options.
// Its errors are the operation's own: invalid_input for a tool, and
// validation_failed for any other.
func (o *Operation) Bind(data json.RawMessage, text url.Values, mode schema.Mode) (schema.Args, Options, error) {
	var options Options
	args, problems, err := o.Args.Bind(data, text, mode)
	if err != nil {
		return nil, options, err
	}
	if len(problems) > 0 {
		return nil, options, o.Invalid(problems[0], problems[1:]...)
	}
	given := schema.Args{}
	for _, option := range o.Args.Fields[len(o.Input.Fields):] {
		if value, ok := args[option.Name]; ok {
			given[option.Name] = value
			delete(args, option.Name)
		}
	}
	options.WaitSeconds = DefaultWaitSeconds
	if len(given) > 0 {
		err = json.Unmarshal(given.JSON(), &options)
	}
	return args, options, err
}

// Invalid returns the operation's error for bad fields.
func (o *Operation) Invalid(first fault.FieldError, more ...fault.FieldError) *fault.Error {
	if o.Kind == KindTool {
		return fault.InvalidParams(first, more...)
	}
	return fault.InvalidFields(append(more, first)...)
}

// Codes lists every code that a call of the operation may end in.
func (o *Operation) Codes() []fault.Code {
	codes := []fault.Code{
		fault.BadRequest, fault.TooLarge, fault.RateLimited, fault.Forbidden,
		fault.InternalError, fault.Internal, fault.Unavailable, fault.Timeout, fault.Cancelled,
	}
	add := func(applies bool, more ...fault.Code) {
		if applies {
			codes = append(codes, more...)
		}
	}
	add(o.Access != Public, fault.Unauthorized, fault.WorkspaceNotFound, fault.MCPAuthMethodNotAllowed,
		fault.ModuleNotEnabled, fault.MissingRequiredScope, fault.PermissionDenied)
	add(o.Kind != KindTool, fault.ValidationFailed)
	add(o.Kind != KindQuery, fault.IdempotencyConflict)
	add(o.Kind != KindQuery && o.Access != Public && o.Access != Personal, fault.ApprovalRequired, fault.ApprovalRejected, fault.BudgetExceeded)
	add(o.Runs(), fault.InvalidInput, fault.Timeout, fault.LimitExceeded, fault.Failed)
	add(o.Kind == KindTool, fault.ResourceNotFound, fault.MissingDependency, fault.Unsupported, fault.ExternalFailure)
	return slices.Compact(slices.Sorted(slices.Values(append(codes, o.Errors...))))
}
