package fault

import (
	"encoding/json"
	"errors"
	"slices"
)

// fields is an Error without its methods, for the default JSON encoding.
type fields Error

// MarshalJSON writes the flat form: the common fields with the code's own
// beside them.
func (e *Error) MarshalJSON() ([]byte, error) {
	if e.Code != ExternalFailure {
		return json.Marshal((*fields)(e))
	}
	// A silent engine leaves stderr empty, but the field is still promised.
	return json.Marshal(struct {
		*fields
		Stderr string `json:"stderr"`
	}{(*fields)(e), e.Stderr})
}

// Envelope is the HTTP form of an error: {"error": {…}}. It differs from the
// flat form for tool errors, whose tagged fields go under "detail".
type Envelope struct {
	Error *Error
}

// detail is the tagged object of a tool error.
type detail struct {
	Code       Code    `json:"code"`
	Param      string  `json:"param,omitempty"`
	Message    string  `json:"message,omitempty"`
	ID         string  `json:"id,omitempty"`
	Dependency string  `json:"dependency,omitempty"`
	Hint       string  `json:"hint,omitempty"`
	Seconds    int     `json:"seconds,omitempty"`
	Program    string  `json:"program,omitempty"`
	ExitCode   int     `json:"exit_code,omitempty"`
	Stderr     *string `json:"stderr,omitempty"`
}

type envelope struct {
	Error struct {
		fields
		Detail *detail `json:"detail,omitempty"`
	} `json:"error"`
}

// MarshalJSON writes the HTTP form.
func (v Envelope) MarshalJSON() ([]byte, error) {
	var out envelope
	e, row := v.Error, v.Error.Code.Info()
	if !row.Tagged {
		out.Error.fields = fields(*e)
		return json.Marshal(out)
	}
	out.Error.fields = fields{
		Code: e.Code, Message: e.Summary(), RequestID: e.RequestID, DocsURL: e.DocsURL,
		Retryable: e.Retryable, Remediation: e.Remediation,
		FieldErrors: e.FieldErrors, JobID: e.JobID, Index: e.Index, Candidates: e.Candidates,
	}
	d := &detail{
		Code: e.Code, Param: e.Param, ID: e.ID, Dependency: e.Dependency, Hint: e.Hint,
		Seconds: e.Seconds, Program: e.Program, ExitCode: e.ExitCode,
	}
	if slices.Contains(row.Fields, "message") {
		d.Message = e.Message
	}
	if slices.Contains(row.Fields, "stderr") {
		d.Stderr = &e.Stderr
	}
	out.Error.Detail = d
	return json.Marshal(out)
}

// UnmarshalJSON reads the HTTP form, whether or not this version knows the
// code. It fails on JSON that holds no code.
func (v *Envelope) UnmarshalJSON(data []byte) error {
	var in struct {
		Error struct {
			fields
			Detail json.RawMessage `json:"detail"`
		} `json:"error"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Error.Code == "" {
		return errors.New("fault: the envelope holds no error code")
	}
	if in.Error.Detail != nil {
		// Tagged fields have their flat names, so they decode over the rest.
		if err := json.Unmarshal(in.Error.Detail, &in.Error.fields); err != nil {
			return err
		}
	}
	v.Error = (*Error)(&in.Error.fields)
	return nil
}
