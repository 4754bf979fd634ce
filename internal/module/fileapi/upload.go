package fileapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

type named struct {
	Name string `json:"name" is:"required,max=255" doc:"The file's name with its extension, such as invoice.pdf. Any folder before it is dropped."`
}

// base returns the name without the folders that some senders put before it.
func (n named) base() (string, error) {
	name := strings.TrimSpace(n.Name[strings.LastIndexAny(n.Name, `/\`)+1:])
	if strings.Trim(name, ".") == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fault.InvalidFields(fault.Field("name", "must be a file's name, on one line"))
	}
	return name, nil
}

func (m module) upload() *op.Operation {
	type input struct {
		named
		ExpiresInSeconds int `json:"expires_in_seconds" is:"min=1,max=31536000" doc:"Delete the file after this long, unless it is attached or kept. By default never."`
	}
	return handler.Staged(op.Spec{
		ID: "files.upload", Route: "POST /v1/files", Status: http.StatusCreated, Body: true, Everyday: true,
		Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Upload a file, sent as the request's body.",
		Description: "Its id can then be a tool's input, or be attached to a record. Where no body can be sent, use files.upload_url or files.create.",
		Example:     `{"name": "invoice.pdf"}`,
	}, func(ctx context.Context, r *handler.Request, in input) (file.File, error) {
		f, err := m.receive(ctx, r, in.named, r.Body)
		if in.ExpiresInSeconds > 0 {
			f.ExpiresAt = r.Now.Add(time.Duration(in.ExpiresInSeconds) * time.Second)
		}
		return f, err
	}, m.add)
}

func (m module) receive(ctx context.Context, r *handler.Request, in named, body io.Reader) (file.File, error) {
	name, err := in.base()
	if err != nil {
		return file.File{}, err
	}
	if body == nil {
		return file.File{}, fault.Newf(fault.BadRequest, "This call carries no file.").
			WithRemediation("Get a URL to send the file to from files_upload_url, or send a small one inline with files_create.")
	}
	f, err := m.store.Stage(ctx, r, name, body)
	if err != nil {
		return file.File{}, err
	}
	r.Identify(f.SHA256)
	return f, nil
}

func (m module) add(ctx context.Context, tx *handler.Tx, f file.File) (file.Info, error) {
	err := m.store.Add(ctx, tx, &f)
	return f.Info, err
}

type inline struct {
	named
	Text   *string `json:"text" is:"format=text,max=700000" doc:"The content of a text file, such as a CSV. Give this or base64."`
	Base64 string  `json:"base64" is:"format=text,max=700000" doc:"The content of a binary file, of about 500 KB at most. It needs sha256."`
	SHA256 string  `json:"sha256" is:"max=64" doc:"The SHA-256 of the content in hex, which shows that it arrived undamaged."`
}

func (m module) create() *op.Operation {
	return handler.Staged(op.Spec{
		ID: "files.create", Route: "POST /v1/files/inline", Status: http.StatusCreated, Everyday: true,
		Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Make a small file from text or base64 given inline.",
		Description: "For a larger file, or one that you would have to copy out by hand, use files.upload_url.",
		Example:     `{"name": "leads.csv", "text": "name,email\nAna Ruiz,ana@example.com\n"}`,
	}, func(ctx context.Context, r *handler.Request, in inline) (file.File, error) {
		content, problem := in.content()
		if problem != nil {
			return file.File{}, fault.InvalidFields(*problem)
		}
		return m.receive(ctx, r, in.named, bytes.NewReader(content))
	}, m.add)
}

func (in inline) content() (content []byte, problem *fault.FieldError) {
	switch {
	case (in.Text == nil) == (in.Base64 == ""):
		return nil, new(fault.Field("text", "or base64 is required, and not both"))
	case in.Text != nil:
		content = []byte(*in.Text)
	case in.SHA256 == "":
		return nil, new(fault.Field("sha256", "is required with base64"))
	default:
		var err error
		if content, err = base64.StdEncoding.DecodeString(in.Base64); err != nil {
			return nil, new(fault.Field("base64", "must be standard base64, with its padding and no prefix"))
		}
	}
	if sum := sha256.Sum256(content); in.SHA256 != "" && !strings.EqualFold(in.SHA256, hex.EncodeToString(sum[:])) {
		return nil, new(fault.Field("sha256", "does not match the content, so one of them was damaged; send the file through files.upload_url"))
	}
	return content, nil
}
