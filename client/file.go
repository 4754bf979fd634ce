package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// A File describes a file that the server stores.
type File struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	MIME   string `json:"mime"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// ExpiresAt is when the file is deleted, unless it is attached or kept. It is
	// zero for a file that stays.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Upload stores the rest of content as a file. See [Request.Body].
func (c *Client) Upload(ctx context.Context, name string, content io.Reader) (File, error) {
	var file File
	body, release, err := rereadable(content)
	if err != nil {
		return file, err
	}
	defer release()
	response, err := c.send(ctx, message{
		method: http.MethodPost, path: "/v1/files", query: url.Values{"name": {name}},
		key: rand.Text(), mime: rawBytes, body: body,
	})
	if err == nil {
		err = response.Decode(&file)
	}
	return file, err
}

// Download writes a stored file's content to w, and checks it against its
// checksum. If the connection breaks, it goes on from where it stopped, for as
// long as it makes progress.
func (c *Client) Download(ctx context.Context, id string, w io.Writer) error {
	m := message{method: http.MethodGet, path: "/v1/files/" + url.PathEscape(id) + "/content"}
	hash, want := sha256.New(), ""
	err := c.resume(ctx, &m.offset, func() *fault.Error {
		response, e := c.attempt(ctx, m)
		if e != nil {
			return e
		}
		if response.Stream == nil {
			return final(fault.Newf(fault.InternalError, "The server did not answer with a file."))
		}
		defer response.Stream.Close()
		if want = response.Stream.SHA256; response.Status != http.StatusPartialContent {
			// A proxy may ignore Range, and start again.
			if _, err := io.CopyN(io.Discard, response.Stream, m.offset); err != nil {
				return fault.From(err)
			}
		}
		n, err := io.Copy(io.MultiWriter(w, hash), response.Stream)
		m.offset += n
		if e = fault.From(err); e != nil && e.Code == fault.InternalError {
			return final(fault.Newf(fault.InternalError, "The download could not be written.").WithCause(err))
		}
		return e
	})
	if err == nil && want != "" && want != hex.EncodeToString(hash.Sum(nil)) {
		return fault.Newf(fault.InternalError, "The download of %s was damaged on its way.", id)
	}
	return err
}

// final marks an error that another attempt would not mend.
func final(e *fault.Error) *fault.Error {
	e.Retryable = false
	return e
}

// A Stream is an answer made of bytes. Reading one that breaks off gives
// [fault.Unavailable], never a quiet end.
type Stream struct {
	// Name is the server's name for the file. Check it before using it as a path.
	Name, MIME string
	// Size is the length in bytes, or -1 if it is not known beforehand.
	Size int64
	// SHA256 is the checksum of a stored file, in hex.
	SHA256 string

	body io.ReadCloser
	lost func(error) error
}

func newStream(reply *http.Response, lost func(error) error) *Stream {
	s := &Stream{MIME: reply.Header.Get("Content-Type"), Size: reply.ContentLength, body: reply.Body, lost: lost}
	if _, params, err := mime.ParseMediaType(reply.Header.Get("Content-Disposition")); err == nil {
		s.Name = params["filename"]
	}
	if tag := strings.Trim(reply.Header.Get("ETag"), `"`); len(tag) == hex.EncodedLen(sha256.Size) {
		s.SHA256 = tag
	}
	return s
}

// Read implements [io.Reader].
func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.lost(err)
	}
	return n, err
}

// Close releases the connection.
func (s *Stream) Close() error { return s.body.Close() }
