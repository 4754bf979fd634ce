package op

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
)

// An Answer is what an operation returned, encoded once for every interface.
type Answer struct {
	// Data is the answer as JSON. It is nil when Stream is set.
	Data json.RawMessage
	// NextCursor fetches a list's next page, if it has one.
	NextCursor string
	// Total is the size of the whole list, if it was asked for.
	Total *int64
	// Stream must be closed by whoever receives it.
	Stream *Stream
}

// A Stream is an answer made of bytes: a download or an export.
type Stream struct {
	Name, MIME string
	// Size is the length in bytes, or -1 if it is not known beforehand.
	Size int64
	// SHA256 and Modified are set for a stored file.
	SHA256   string
	Modified time.Time
	// Content is also an [io.Seeker] where ranges can be served.
	Content io.ReadCloser
}

// A Page is one part of a list.
type Page[T any] struct {
	Items      []T
	NextCursor string
	Total      *int64
}

type page interface {
	item() *schema.Field
	answer() (Answer, error)
}

func (Page[T]) item() *schema.Field { return schema.For[T]() }

func (p Page[T]) answer() (Answer, error) {
	items, encoded := any(p.Items).([]json.RawMessage)
	if !encoded {
		items = make([]json.RawMessage, len(p.Items))
		for i, item := range p.Items {
			var err error
			if items[i], err = encode(item); err != nil {
				return Answer{}, err
			}
		}
	}
	return Answer{Data: array(items), NextCursor: p.NextCursor, Total: p.Total}, nil
}

func array(items []json.RawMessage) json.RawMessage {
	size := len("[]")
	for _, item := range items {
		size += len(item) + len(",")
	}
	data := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, item...)
	}
	return append(data, ']')
}

// Encode encodes the results of an operation's function.
func Encode[Out any](out Out, err error) (Answer, error) {
	if err != nil {
		return Answer{}, err
	}
	switch out := any(out).(type) {
	case *Stream:
		return Answer{Stream: out}, nil
	case page:
		return out.answer()
	default:
		data, err := encode(out)
		return Answer{Data: data}, err
	}
}

// encode is json.Marshal, except that it trusts what is JSON already, and leaves
// & as it is: a model copies a URL out of an answer just as it is written.
func encode(v any) (json.RawMessage, error) {
	if raw, ok := v.(json.RawMessage); ok {
		return raw, nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
