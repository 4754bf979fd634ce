package console

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// mostParts bounds the controls and files of one form.
const mostParts = 10_000

// receive returns the fields of a form, and adopts its CSRF token. Each file is
// stored as it arrives, and its id takes its place. After a failure the fields
// are still all that could be read.
func (v *visit) receive() (url.Values, *fault.Error) {
	sent := url.Values{}
	if err := v.Site.CheckOrigin(v.r); err != nil {
		return sent, v.refuse(err)
	}
	if parts, err := v.r.MultipartReader(); err == nil && v.who != nil {
		return sent, v.receiveParts(parts, sent)
	}
	limit := int64(web.MaxBody)
	if v.who == nil {
		limit = web.SmallBody
	}
	body, err := web.ReadBody(v.w, v.r, limit)
	if err != nil {
		return sent, v.refuse(err)
	}
	if sent, err = url.ParseQuery(string(body)); err != nil {
		return sent, v.refuse(damagedForm(err))
	}
	v.origin.CSRF = sent.Get(csrfParam)
	return sent, nil
}

func (v *visit) receiveParts(parts *multipart.Reader, sent url.Values) (failure *fault.Error) {
	room := int64(web.MaxBody)
	for n := range mostParts {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return failure
		} else if err != nil {
			return v.refuse(damagedForm(err))
		}
		if part.FileName() != "" {
			failure = cmp.Or(failure, v.upload(part, sent, sent.Get(keyParam)+"/"+strconv.Itoa(n)))
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, room+1))
		if err != nil {
			return v.refuse(damagedForm(err))
		}
		if room -= int64(len(value)); room < 0 {
			return v.refuse(fault.OverSize("The form's text", web.MaxBody))
		}
		sent.Add(part.FormName(), string(value))
		v.origin.CSRF = sent.Get(csrfParam)
	}
	return v.refuse(fault.Newf(fault.BadRequest, "The form has over %d fields and files.", mostParts).WithRemediation("Send fewer files at once."))
}

func (v *visit) upload(part *multipart.Part, sent url.Values, key string) *fault.Error {
	result := v.invoke(op.Call{Operation: "files.upload", Text: values("name", part.FileName()), Body: part, IdempotencyKey: key})
	if result.Err == nil {
		sent.Add(part.FormName(), as[object](result.Data).text("id"))
	} else {
		result.Err.Message = "'" + part.FileName() + "' was not stored. " + result.Err.Message
	}
	return result.Err
}

func damagedForm(cause error) error {
	return fault.Newf(fault.BadRequest, "The form did not arrive whole.").WithRemediation("Send it again.").WithCause(cause)
}

// receiveFile stores one file that a script sends as soon as it is chosen, and
// answers with what its form is to list.
func (v *visit) receiveFile() *fault.Error {
	call := op.Call{Operation: "files.upload", Text: values("name", v.r.URL.Query().Get("name")), Body: v.r.Body}
	if err := v.Site.CheckOrigin(v.r); err != nil {
		call = op.Call{Refusal: err}
	}
	result := v.invoke(call)
	if result.Err != nil {
		web.Fail(v.w, result.Err)
		return nil
	}
	file := as[op.FileInfo](result.Data)
	web.JSON(v.w, http.StatusCreated, schema.Marshal(control.Option{Value: file.ID, Text: file.Name, Detail: size(file.Size)}))
	return nil
}
