package contract

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// A clientCall is a call for a client library to make, with no retry.
type clientCall struct {
	Server    string `json:"server"`
	Token     string `json:"token"`
	Workspace string `json:"workspace"`
	// Method is call, run or download.
	Method    string          `json:"method"`
	Operation string          `json:"operation"`
	Args      json.RawMessage `json:"args"`
}

// sendByClient makes the trial's call through a client library, and checks the error that it raises.
func (x *trial) sendByClient() {
	call := clientCall{Server: x.url, Token: x.token, Workspace: x.workspace, Method: "call", Operation: x.operation, Args: json.RawMessage(x.args)}
	if o := x.server.Catalog.ByID(x.operation); o != nil && o.Runs() {
		call.Method, x.followed = "run", true
	} else if x.operation == "files.download" {
		call.Method = "download"
	}
	send := x.sendByGo
	if s := x.scripts[x.way]; s != nil {
		s.Lock()
		defer s.Unlock()
		send = s.start(x.T)
	}
	defer x.beside(nil)()
	e, more := gjson.ParseBytes(send(call)), x.jobField()
	if x.cause != "no server" {
		x.checkFlat(e, more)
		return
	}
	x.checkMembers(e, commonFields) // there is no request to name
	x.equal("the error", e.Get("[code,retryable,request_id]").Raw, `["unavailable",true,""]`)
	x.matches("remediation", e.Get("remediation").Str, `^[A-Z].+\.$`)
}

func (x *trial) sendByGo(call clientCall) []byte {
	c := &client.Client{Server: call.Server, Token: call.Token, Workspace: call.Workspace, RetryFor: -1}
	var err error
	switch call.Method {
	case "run":
		_, err = c.Run(x.Context(), call.Operation, call.Args, nil)
	case "download":
		err = c.Download(x.Context(), gjson.GetBytes(call.Args, "id").Str, io.Discard)
	default:
		err = c.Call(x.Context(), call.Operation, call.Args, nil)
	}
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		x.Fatalf("got %v, want a *fault.Error", err)
	}
	return schema.Marshal(e)
}

// A script is the process of a client in another language. It reads a [clientCall] from
// each line, and writes the error on one. Trials take turns at it.
type script struct {
	sync.Mutex
	// command returns the process, or skips the test.
	command func(*testing.T) *exec.Cmd

	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// newScripts returns those of each way. They end with the test.
func newScripts(t *testing.T) map[way]*script {
	scripts := map[way]*script{
		viaTypeScript: {command: func(t *testing.T) *exec.Cmd {
			if _, err := os.Stat("../../../clients/typescript/dist"); err != nil {
				testenv.Missing(t, "needs 'npm ci' to have been run in clients/typescript")
			}
			return exec.Command(testenv.Program(t, "node"), "testdata/raise.mjs")
		}},
		viaPython: {command: func(t *testing.T) *exec.Cmd {
			python := testenv.Program(t, "python3")
			if exec.CommandContext(t.Context(), python, "-c", "import bureau").Run() != nil {
				testenv.Missing(t, "needs 'pip install -e clients/python'")
			}
			return exec.Command(python, "testdata/raise.py")
		}},
	}
	t.Cleanup(func() {
		for _, s := range scripts {
			if s.cmd != nil {
				must(t, errors.Join(s.in.Close(), s.cmd.Wait()))
			}
		}
	})
	return scripts
}

// start starts the process unless it is running, and returns the way to call it.
func (s *script) start(t *testing.T) func(clientCall) []byte {
	if s.cmd == nil {
		cmd := s.command(t)
		cmd.Env, cmd.Stderr = append(os.Environ(), "NO_PROXY=127.0.0.1"), os.Stderr
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		must(t, cmd.Start())
		s.cmd, s.in, s.out = cmd, in, bufio.NewReader(out)
	}
	return func(call clientCall) []byte {
		_, err := s.in.Write(append(schema.Marshal(call), '\n'))
		must(t, err)
		line, err := s.out.ReadBytes('\n')
		must(t, err)
		return line
	}
}
