package mcp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// withoutBatches is the first protocol that has no JSON-RPC batches.
	withoutBatches = "2025-06-18"
	maxBatch       = 100
)

// splitBatch returns the messages of a batch. For anything that is not a JSON array
// it returns neither messages nor a flaw. The version is "" if the client named none,
// as those of 2025-03-26 do not.
func splitBatch(data []byte, version string) ([]json.RawMessage, *flaw) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) || !utf8.Valid(data) || !json.Valid(data) {
		return nil, nil
	}
	if version >= withoutBatches {
		return nil, flawed(jsonrpc.CodeInvalidRequest, "Protocol %.20s has no batches of messages.", version)
	}
	var messages []json.RawMessage
	items := json.NewDecoder(bytes.NewReader(data))
	for _, err := items.Token(); err == nil && items.More() && len(messages) <= maxBatch; {
		messages = append(messages, nil)
		err = items.Decode(&messages[len(messages)-1])
	}
	if len(messages) == 0 || len(messages) > maxBatch {
		return nil, flawed(jsonrpc.CodeInvalidRequest, "A batch must have from 1 to %d messages.", maxBatch)
	}
	return messages, nil
}

// serveBatch answers each message as if it had come alone, in order. Answers are
// sent as they are made, so that a batch holds no more memory than one call.
func (x *httpCall) serveBatch(messages []json.RawMessage) {
	r := x.r.Clone(x.r.Context())
	r.Header.Set("Accept", "application/json") // a stream of progress cannot be part of an array
	separator := "["
	for _, message := range messages {
		if r.Context().Err() != nil {
			return
		}
		answer, p := &recorder{header: http.Header{}}, *x.peer
		p.called = nil // the headers can speak for only one call
		(&httpCall{handler: x.handler, w: answer, r: r, peer: &p}).serveOne(message)
		if answer.Len() > 0 {
			x.w.Header().Set("Content-Type", "application/json")
			_, _ = x.w.Write(append([]byte(separator), answer.Bytes()...)) // a client that has gone needs no answer
			separator = ","
		}
	}
	if separator == "[" {
		x.w.WriteHeader(http.StatusAccepted)
		return
	}
	_, _ = x.w.Write([]byte("]"))
}

// A recorder keeps the body of one message's answer.
type recorder struct {
	bytes.Buffer
	header http.Header
}

func (r *recorder) Header() http.Header { return r.header }

func (*recorder) WriteHeader(int) {}

// A batchAnswer gathers the answers to a batch that came over stdio, where its
// requests run side by side.
type batchAnswer struct {
	mu      sync.Mutex
	answers [][]byte
	// open counts the requests that are not answered, and the batch while it is read.
	open int
}

func (b *batchAnswer) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open++
}

// add takes an expected answer, which may be nil. After the last it returns them
// all as an array, unless there are none.
func (b *batchAnswer) add(answer []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open--; answer != nil {
		b.answers = append(b.answers, answer)
	}
	if b.open > 0 || b.answers == nil {
		return nil
	}
	return append(append([]byte("["), bytes.Join(b.answers, []byte(","))...), ']')
}
