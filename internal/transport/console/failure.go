package console

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A failure is an error as it is told to a person: with labels for fields, names for
// ids, and buttons for commands. Its code and request ID are the error's own.
type failure struct {
	*fault.Error
	Message, Remedy string
	Problems        []string
	Actions         []link
}

// remedies stand in for the advice that is meant for programs.
var remedies = map[fault.Code]string{
	fault.BadRequest:           "Open the page afresh, and try again.",
	fault.Unauthorized:         "Check what you typed, and sign in again.",
	fault.Forbidden:            "Ask an admin of the workspace if you need this.",
	fault.MissingRequiredScope: "Ask an admin of the workspace if you need this.",
	fault.PermissionDenied:     "Ask an admin of the workspace if you need this.",
	fault.ModuleNotEnabled:     "An admin can turn it on in the settings.",
	fault.WorkspaceNotFound:    "Choose another workspace.",
	fault.ResourceNotFound:     "It may have been deleted. Search for it by name.",
	fault.NotFound:             "It may have been deleted, or have expired.",
	fault.Conflict:             "Change the value that collides, or use what has it.",
	fault.IdempotencyConflict:  "This form was sent before with other values. Check what it did, and send it again if you still need to.",
	fault.VersionConflict:      "Look at it as it is now, and try again.",
	fault.TooLarge:             "Send less at once, or ask whoever runs Bureau to raise the limit.",
	fault.ValidationFailed:     "Fix the listed fields, and send the form again.",
	fault.InvalidInput:         "Change it, and try again.",
	fault.InternalError:        "Try again. If it goes on, give the request ID to whoever runs Bureau.",
	fault.MissingDependency:    "Whoever runs Bureau can install it with this command.",
	fault.MissingModel:         "The model has to be downloaded first.",
	fault.Unsupported:          "Choose another format or option.",
	fault.Timeout:              "Try again with a smaller input.",
	fault.Cancelled:            "Run it again if you still need the result.",
	fault.ExternalFailure:      "Read the program's reason below, then change the file or the options.",
}

// forProgramsOnly matches advice that names a command, a header or an error's own fields.
var forProgramsOnly = regexp.MustCompile(`'bureau |--[a-z]|/v1/|\b(existing_id|if_version|request_id|limit_bytes|idempotency key)\b`)

// explain words an error for a person. [visit.personalize] adds what only a visit knows.
func explain(e *fault.Error) *failure {
	f := &failure{Error: e, Message: e.Message, Remedy: e.Remediation}
	if e.Code == fault.InvalidInput && e.Param != "" {
		f.Message = sentence(fault.FieldError{Field: e.Param, Message: e.Message})
	}
	if e.Remediation == e.Code.Info().Remediation || forProgramsOnly.MatchString(e.Remediation) || e.Hint != "" {
		f.Remedy = cmp.Or(remedies[e.Code], e.Remediation)
	}
	switch wait := e.RetryAfterSeconds; {
	case wait == 1:
		f.Remedy = "Wait a second, then try again."
	case wait > 1:
		f.Remedy = fmt.Sprintf("Wait %d seconds, then try again.", wait)
	}
	for _, problem := range e.FieldErrors {
		f.Problems = append(f.Problems, sentence(problem))
	}
	return f
}

// verbatim presents an error as its caller got it, for a trace.
func verbatim(e *fault.Error) *failure {
	f := &failure{Error: e, Message: e.Message, Remedy: e.Remediation}
	for _, problem := range e.FieldErrors {
		f.Problems = append(f.Problems, problem.String())
	}
	return f
}

var pathIndex = regexp.MustCompile(`\[\d+\]`)

// sentence words a field error that has no control to stand beside.
func sentence(problem fault.FieldError) string {
	path := pathIndex.ReplaceAllString(problem.Field, "")
	return control.Sentence(label(path[strings.LastIndex(path, ".")+1:]), problem, true)
}

// explain words an error for the visitor.
func (v *visit) explain(e *fault.Error) *failure {
	if e == nil {
		return nil
	}
	f := explain(e)
	v.personalize(f)
	return f
}

var (
	anID        = regexp.MustCompile(`'?\b[a-z][a-z0-9]*_[0-9a-z]{26}\b'?`)
	anOperation = regexp.MustCompile(`\b[a-z_]+\.[a-z_]+\b`)
)

// personalize replaces ids with names, and adds the buttons that the visitor may use.
func (v *visit) personalize(f *failure) {
	if v.who == nil {
		return
	}
	offer := func(id, text, href string) {
		if v.may(id) {
			f.Actions = append(f.Actions, link{Text: text, Href: href})
		}
	}
	for _, id := range anOperation.FindAllString(f.Remedy, -1) {
		if o := v.Catalog.ByID(id); o != nil && o.Offered(op.Console) && o.Kind != op.KindQuery {
			g := v.groups.named(o.Group())
			if len(o.PathFields()) == 0 {
				offer(id, g.heading(o), doAddress(id))
			} else if v.groups.owning(f.ExistingID) == g {
				offer(id, g.heading(o), doAddress(id, subjectField(o), f.ExistingID))
			}
		}
	}
	switch f.Code { //nolint:exhaustive // the others have no button
	case fault.ModuleNotEnabled:
		offer("workspaces.update", "Open the settings", Root+"settings")
	case fault.MissingModel:
		offer("models.download", "Download a model", Root+"models")
	}
	if f.ExistingID != "" {
		if name := v.Describe(f.ExistingID).Text; v.pageOf(f.ExistingID) != "" {
			f.Actions = append(f.Actions, link{Text: "Open " + name, Href: v.pageOf(f.ExistingID)})
		}
	}
	f.Message, f.Remedy = v.nameIDs(f.Message), v.reword(f.Remedy)
	f.Problems = slices.Clone(f.Problems)
	for i, problem := range f.Problems {
		f.Problems[i] = v.reword(problem)
	}
}

// nameIDs returns prose with names for its ids.
func (v *visit) nameIDs(prose string) string {
	return anID.ReplaceAllStringFunc(prose, func(id string) string {
		id = strings.Trim(id, "'")
		if g := v.groups.owning(id); g == nil || g.Name == "requests" || g.Name == "jobs" {
			return id // by which people trace them
		}
		if name := v.Describe(id).Text; !v.names[id].missing {
			return "'" + name + "'"
		}
		return "given"
	})
}

// reword returns prose in the console's terms: with names for ids, and the
// headings of forms for operations.
func (v *visit) reword(prose string) string {
	return anOperation.ReplaceAllStringFunc(v.nameIDs(prose), func(word string) string {
		if o := v.Catalog.ByID(word); o != nil && o.Offered(op.Console) {
			return "“" + v.groups.named(o.Group()).heading(o) + "”"
		}
		return word
	})
}

var failureTitles = map[int]string{http.StatusNotFound: "Not found", http.StatusForbidden: "Not allowed"}

func (v *visit) showFailure(e *fault.Error) {
	v.unnamed, v.failures = nil, nil
	status := e.Code.Info().HTTPStatus
	if v.show("failure", page{Title: cmp.Or(failureTitles[status], "That did not work"), Failed: e, Body: v.explain(e)}) != nil {
		http.Error(v.w, e.Error(), status)
	}
}
