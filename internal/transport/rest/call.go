package rest

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// newCall returns a call with all that the request's headers say.
func newCall(r *http.Request) op.Call {
	on := op.REST
	if named := op.Interface(r.Header.Get("Bureau-Interface")); named == op.CLI || named == op.MCP {
		on = named // a bridge, which is recorded and policed as what it bridges
	}
	from := web.Origin(r, on)
	from.Bridged = on == op.MCP
	return op.Call{Origin: from, Name: r.Method + " " + r.URL.Path, IdempotencyKey: web.IdempotencyKey(r)}
}

// read returns the call that a request makes of an operation. It judges
// nothing: what it cannot read becomes the call's refusal.
func (h *handler) read(w http.ResponseWriter, r *http.Request, o *op.Operation) op.Call {
	call := newCall(r)
	call.Operation = o.ID
	if call.Text, call.Refusal = web.ReadQuery(r); call.Refusal != nil {
		return call
	}
	if signature := call.Text.Get("signature"); signature != "" {
		call.Signature = signature
		call.Text.Del("signature")
	}
	if r.Header["Idempotency-Key"] != nil && call.IdempotencyKey == "" && o.Args.Lookup("idempotency_key") != nil {
		call.Text.Add("idempotency_key", "") // to be refused, since its sender believes a retry is safe
	}
	switch call.Refusal = h.Site.CheckOrigin(r); {
	case call.Refusal != nil:
	case o.Body:
		call.Refusal = h.readUpload(r, &call)
	case o.Access == op.Public || o.Access == op.Personal:
		call.Receive = receiver(w, r, web.SmallBody)
	default:
		call.Receive = receiver(w, r, web.MaxBody)
	}
	return call
}

// receiver leaves a body for the pipeline to read when it knows the caller, so
// that strangers can neither fill the server's memory nor keep it waiting.
func receiver(w http.ResponseWriter, r *http.Request, limit int64) func() (json.RawMessage, error) {
	if r.ContentLength == 0 {
		return nil
	}
	return func() (json.RawMessage, error) { return web.ReadBody(w, r, limit) }
}

// loggedError is a refusal that the pipeline has made and recorded already.
type loggedError struct{ failure *fault.Error }

func (t loggedError) Error() string { return t.failure.Error() }

// maxFormFields and maxFormValue bound what comes before a form's file.
const maxFormFields, maxFormValue = 20, 4096

// readUpload gives the call its raw body: the request's own, or a form's one file.
func (h *handler) readUpload(r *http.Request, call *op.Call) error {
	form, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		if call.Body = r.Body; r.ContentLength > h.MaxUpload {
			return fault.OverSize("The upload", h.MaxUpload)
		}
		return nil
	}
	for fields := 0; err == nil && fields < maxFormFields; fields++ {
		var part *multipart.Part
		if part, err = form.NextPart(); err != nil {
			break
		}
		if name := part.FileName(); name != "" {
			if call.Body = (lastPart{part, form}); !call.Text.Has("name") {
				call.Text.Set("name", name)
			}
			return nil
		}
		var value []byte
		if value, err = io.ReadAll(io.LimitReader(part, maxFormValue+1)); len(value) > maxFormValue {
			return fault.OverSize("A field of the form", maxFormValue)
		}
		call.Text.Add(part.FormName(), string(value))
	}
	return badForm("The form holds no file, or is damaged.").WithCause(err)
}

func badForm(message string) *fault.Error {
	return fault.Newf(fault.BadRequest, "%s", message).WithRemediation("Send one file in each request, after any other fields of the form.")
}

// lastPart reads a form's file, and fails rather than ignore what follows it.
type lastPart struct {
	part *multipart.Part
	form *multipart.Reader
}

func (p lastPart) Read(buffer []byte) (int, error) {
	n, err := p.part.Read(buffer)
	if errors.Is(err, io.EOF) {
		if _, next := p.form.NextPart(); next == nil {
			return n, badForm("The form has more after its file.")
		}
	}
	return n, err
}

// flatten turns the body of a tool's run, in which the tool's own parameters
// are under "params" and the options beside it, into flat arguments.
func flatten(o *op.Operation, body json.RawMessage) (json.RawMessage, error) {
	outer, ok := schema.Members(body)
	if !ok {
		return body, nil // the pipeline says what is wrong with it
	}
	var params schema.Args
	if given := outer["params"]; given != nil {
		if params, ok = schema.Members(given); !ok && given[0] == '{' {
			return given, nil // as it does of far too many parameters
		} else if !ok {
			return nil, fault.InvalidParam("params", "must be an object")
		}
	}
	delete(outer, "params")
	for _, name := range slices.Sorted(maps.Keys(outer)) {
		if o.Input.Lookup(name) != nil {
			return nil, fault.InvalidParam(name, `belongs inside "params"`)
		}
		if params[name] != nil {
			return nil, fault.InvalidParam(name, `is given both inside "params" and beside it`)
		}
	}
	flat := schema.Args{}
	maps.Copy(flat, outer)
	maps.Copy(flat, params)
	return flat.JSON(), nil
}
