package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/localfile"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// Stdio serves one client that started this process and shares its files.
type Stdio struct {
	Config
	// Origin is the client's credential, and any patterns that narrow it.
	Origin op.Origin
	// Root is the folder that paths are confined to; the working folder if empty.
	Root string
	// Toolsets are listed in full, in place of the default list.
	Toolsets []string
}

// Serve answers the messages read from in, one to a line. It returns when in
// has ended and every request is answered, or when ctx ends; jobs on local
// paths that are still running are then cancelled.
func (c Stdio) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	p, local, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	life, end := context.WithCancel(p.in(ctx))
	defer local.runs.active.Wait()
	defer end()
	local.runs.life = life

	s := newServer(c.Config, local)
	conn := &lines{server: s, peer: p, out: out, messages: make(chan jsonrpc.Message), life: life, end: end}
	go conn.receive(bufio.NewReader(in))
	session, err := s.sdk.Connect(life, conn, nil)
	if err != nil {
		return err
	}
	return session.Wait()
}

// prepare refuses at once what would make every request fail.
func (c Stdio) prepare(ctx context.Context) (*peer, *localFiles, error) {
	folder, err := filepath.Abs(cmp.Or(c.Root, "."))
	if err != nil {
		return nil, nil, err
	}
	root, err := localfile.NewRoot(folder)
	if err != nil {
		return nil, nil, err
	}
	p := &peer{origin: c.Origin}
	p.origin.Interface = op.MCP
	if p.toolsets, err = c.readToolsets(ctx, p.origin, c.Toolsets); err != nil {
		return nil, nil, err
	}
	if failure := c.Invoker.Authenticate(ctx, p.origin); failure != nil {
		return nil, nil, failure
	}
	return p, &localFiles{root: root, folder: folder}, nil
}

// lines is the SDK's connection to the client. It differs from the SDK's own
// in that it answers a bad line and goes on, and in that the end of the input
// does not cancel the requests before it.
type lines struct {
	server *server
	peer   *peer
	life   context.Context
	end    context.CancelFunc

	messages chan jsonrpc.Message
	// version is the protocol that the client asked for.
	version string
	// pending maps the id of each request that is not yet answered to its batch, or nil.
	pending    sync.Map
	unanswered sync.WaitGroup

	writing sync.Mutex
	out     io.Writer
}

// receive passes on each good message, until the input ends.
func (c *lines) receive(in *bufio.Reader) {
	defer c.end()
	defer c.unanswered.Wait()
	for {
		line, err := readLine(in, web.MaxBody)
		switch {
		case errors.Is(err, errLongLine):
			err = c.reject(nil, &flaw{jsonrpc.CodeInvalidRequest, fault.OverSize("The message", web.MaxBody)}, nil)
		case len(bytes.TrimSpace(line)) > 0:
			err = c.receiveLine(line)
		}
		if err != nil {
			return
		}
	}
}

func (c *lines) receiveLine(line []byte) error {
	messages, f := splitBatch(line, c.version)
	if f != nil {
		return c.reject(nil, f, nil)
	}
	if messages == nil {
		return c.receiveMessage(line, nil)
	}
	batch := &batchAnswer{open: 1}
	for _, message := range messages {
		if err := c.receiveMessage(message, batch); err != nil {
			return err
		}
	}
	return c.answer(nil, batch)
}

// receiveMessage passes a message on, or answers that it is flawed. The batch is
// nil for a message that came alone.
func (c *lines) receiveMessage(message []byte, batch *batchAnswer) error {
	request, f := decode(message)
	if request != nil {
		if f = screen(request); f == nil {
			f = c.expect(request, batch)
		}
	}
	switch {
	case f != nil:
		return c.reject(request, f, batch)
	case request == nil:
		return nil
	case request.Method == "initialize":
		var params sdk.InitializeParams
		_ = json.Unmarshal(request.Params, &params) // it has been screened
		c.version = params.ProtocolVersion
	}
	select {
	case c.messages <- request:
		return nil
	case <-c.life.Done():
		return c.life.Err()
	}
}

func (c *lines) reject(request *jsonrpc.Request, f *flaw, batch *batchAnswer) error {
	if batch != nil {
		batch.expect()
	}
	return c.answer(errorMessage(request, c.server.reject(c.life, c.peer, request, f)), batch)
}

// answer sends a message, or keeps it until the rest of its batch is answered.
func (c *lines) answer(message []byte, batch *batchAnswer) error {
	if batch != nil {
		if message = batch.add(message); message == nil {
			return nil
		}
	}
	return c.send(message)
}

// expect notes that a request awaits its answer, unless its id is in use.
func (c *lines) expect(request *jsonrpc.Request, batch *batchAnswer) *flaw {
	if !request.IsCall() {
		return nil
	}
	if _, taken := c.pending.LoadOrStore(request.ID, batch); taken {
		return flawed(jsonrpc.CodeInvalidRequest, "A request with this id is still being answered.")
	}
	if c.unanswered.Add(1); batch != nil {
		batch.expect()
	}
	return nil
}

var errLongLine = errors.New("the line is too long")

// readLine reads a line. One that is over the limit is read past, not kept.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= limit {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > limit:
			return nil, errLongLine
		default:
			return line, err
		}
	}
}

func (c *lines) send(message []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(message, '\n'))
	return err
}

func (c *lines) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *lines) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.life.Done():
		return nil, io.EOF
	}
}

func (c *lines) Write(_ context.Context, message jsonrpc.Message) error {
	var batch *batchAnswer
	if response, ok := message.(*jsonrpc.Response); ok {
		if of, awaited := c.pending.LoadAndDelete(response.ID); awaited {
			batch = of.(*batchAnswer)
			defer c.unanswered.Done()
		}
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.answer(data, batch)
}

func (c *lines) Close() error {
	c.end()
	return nil
}

func (*lines) SessionID() string { return "" }
