package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A FieldError says what is wrong with one field of an input.
type FieldError struct {
	// Field is the path to the value, such as tags[2] or custom_fields.tier.
	Field         string   `json:"field"`
	Message       string   `json:"message"`
	AllowedValues []string `json:"allowed_values,omitempty"`
	// Suggestion is the name or the value that was probably meant.
	Suggestion string `json:"suggestion,omitempty"`
	// Hint says how to write what was meant: its unit, its place, its filter.
	Hint string `json:"hint,omitempty"`
	// Candidates are what the value may name, where an id was wanted.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// A Candidate is something that the caller may read, and may have meant by a
// name that it gave in place of an id.
type Candidate struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// listCandidates returns the sentence that lists them, after a space, or "".
func listCandidates(candidates []Candidate) string {
	if len(candidates) == 0 {
		return ""
	}
	items := make([]string, len(candidates))
	for i, c := range candidates {
		items[i] = fmt.Sprintf("%s (%q)", c.ID, c.Name)
	}
	return " Candidates: " + strings.Join(items, ", ") + "."
}

// MaxFieldErrors is how many bad fields an error lists. Its message says how
// many more there are.
const MaxFieldErrors = 100

// maxPathBytes is how much of a path an error repeats, since an unknown name can be any length.
const maxPathBytes = 300

const (
	fieldSubject = "This field "
	notKnown     = "is not known"
)

// Field describes one bad field. The format completes the sentence "This
// field …", as in "is required" or "must be at most %d".
func Field(path, format string, args ...any) FieldError {
	return FieldError{Field: path, Message: fieldSubject + fmt.Sprintf(format, args...) + "."}
}

// String returns the path and the message, with all that helps to mend it.
func (f FieldError) String() string {
	text := f.Field + ": " + f.Message
	if f.Suggestion != "" {
		text += " Did you mean '" + f.Suggestion + "'?"
	}
	if len(f.AllowedValues) > 0 {
		text += " Allowed: " + strings.Join(f.AllowedValues, ", ") + "."
	}
	if f.Hint != "" {
		text += " " + f.Hint
	}
	return text + listCandidates(f.Candidates)
}

// InvalidFields returns the [ValidationFailed] error for an operation's input.
func InvalidFields(fields ...FieldError) *Error {
	e := Newf(ValidationFailed, "%d fields are invalid.", len(fields))
	if len(fields) == 1 {
		e.Message = "1 field is invalid."
	}
	if more := len(fields) - MaxFieldErrors; more > 0 {
		e.Message += fmt.Sprintf(" The first %d are listed, and there are %d more.", MaxFieldErrors, more)
	}
	e.FieldErrors = listed(fields)
	return e
}

// InvalidParam returns the [InvalidInput] error for one parameter of a tool.
// The format reads on from the parameter's name: "must be at most 100".
func InvalidParam(param, format string, args ...any) *Error {
	e := Newf(InvalidInput, format, args...)
	e.Param = param
	return e
}

// InvalidParams returns the [InvalidInput] error for a tool's input. It names
// the first bad parameter, and lists them all when there are several.
func InvalidParams(first FieldError, more ...FieldError) *Error {
	fields := listed(append([]FieldError{first}, more...))
	first = fields[0]
	e := InvalidParam(first.Field, "%s", strings.TrimSuffix(strings.TrimPrefix(first.Message, fieldSubject), "."))
	if unlisted := 1 + len(more) - len(fields); unlisted > 0 {
		e.Message += fmt.Sprintf(" (the first %d bad parameters are listed, and there are %d more)", len(fields), unlisted)
	}
	if len(fields) > 1 {
		e.FieldErrors = fields
		return e
	}
	if len(first.AllowedValues) > 0 && (e.Message != notKnown || first.Suggestion == "") {
		if e.Message == notKnown {
			e.Message += "; the parameters are"
		}
		e.Message += ": " + strings.Join(first.AllowedValues, ", ")
	}
	if first.Suggestion != "" {
		e.Message += " (did you mean '" + first.Suggestion + "'?)"
	}
	e.Candidates = first.Candidates
	return e
}

// listed returns bad fields as an error lists them: in order, up to
// [MaxFieldErrors], and with the names that are known given only once.
func listed(fields []FieldError) []FieldError {
	fields = slices.SortedStableFunc(slices.Values(fields), func(a, b FieldError) int {
		return cmp.Compare(a.Field, b.Field)
	})
	fields = slices.Clip(fields[:min(len(fields), MaxFieldErrors)])
	var given []string
	for i, f := range fields {
		if len(f.Field) > maxPathBytes {
			fields[i].Field = strings.ToValidUTF8(f.Field[:maxPathBytes], "") + "…"
		}
		switch {
		case !f.Unknown() || f.Suggestion != "" || f.AllowedValues == nil:
		case slices.Equal(f.AllowedValues, given):
			fields[i].AllowedValues = nil
		default:
			given = f.AllowedValues
		}
	}
	return fields
}

// Unknown reports whether the field's name is the mistake, rather than its value.
func (f FieldError) Unknown() bool { return f.Message == fieldSubject+notKnown+"." }
