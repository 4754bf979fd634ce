package clients

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// A command names a method of a client, with whichever arguments that takes.
type command struct {
	Method        string          `json:"method"`
	Operation     string          `json:"operation"`
	Args          json.RawMessage `json:"args"`
	ID            string          `json:"id"`
	Text          string          `json:"text"`
	Count         int             `json:"count"`
	AwaitApproval bool            `json:"await_approval"`
}

// A driver has a client carry out a command, and returns {"data": …} or {"error": …}.
type driver func(command) gjson.Result

var drivers = map[string]func(t *testing.T, server, token string) driver{
	"go": goDriver,
	"typescript": func(t *testing.T, server, token string) driver {
		if _, err := os.Stat("../../../clients/typescript/dist"); err != nil {
			testenv.Missing(t, "needs 'npm ci' to have been run in clients/typescript")
		}
		return processDriver(t, server, token, testenv.Program(t, "node"), "testdata/driver.mjs")
	},
	"python":       func(t *testing.T, server, token string) driver { return pythonDriver(t, server, token, "sync") },
	"python async": func(t *testing.T, server, token string) driver { return pythonDriver(t, server, token, "async") },
}

func pythonDriver(t *testing.T, server, token, mode string) driver {
	python := testenv.Program(t, "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import bureau.operations").Run() != nil {
		testenv.Missing(t, "needs 'pip install -e clients/python'")
	}
	return processDriver(t, server, token, python, "testdata/driver.py", mode)
}

func processDriver(t *testing.T, server, token, program string, args ...string) driver {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "BUREAU_SERVER="+server, "BUREAU_TOKEN="+token, "NO_PROXY=127.0.0.1"), t.Output()
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewReader(out)
	return func(c command) gjson.Result {
		_, _ = in.Write(append(schema.Marshal(c), '\n'))
		line, err := lines.ReadBytes('\n')
		if err != nil {
			t.Errorf("%s: the driver has ended", c.Method)
		}
		return gjson.ParseBytes(line)
	}
}

func goDriver(t *testing.T, server, token string) driver {
	return func(c command) gjson.Result {
		data, err := carryOut(t.Context(), &client.Client{Server: server, Token: token}, c)
		if err != nil {
			return gjson.ParseBytes(schema.Args{"error": schema.Marshal(fault.From(err))}.JSON())
		}
		return gjson.ParseBytes(schema.Args{"data": schema.Marshal(data)}.JSON())
	}
}

func carryOut(ctx context.Context, bureau *client.Client, c command) (any, error) {
	var text strings.Builder
	var all []any
	switch c.Method {
	case "items":
		for item, err := range client.Items[json.RawMessage](ctx, bureau, c.Operation, c.Args) {
			if all = append(all, item); err != nil {
				return nil, err
			}
		}
		return all, nil
	case "run":
		return bureau.Run(ctx, c.Operation, c.Args, nil)
	case "upload":
		return bureau.Upload(ctx, c.ID, strings.NewReader(c.Text))
	case "download":
		err := bureau.Download(ctx, c.ID, &text)
		return text.String(), err
	case "verify":
		header := http.Header{}
		for name, value := range gjson.ParseBytes(c.Args).ForEach {
			header.Set(name.Str, value.Str)
		}
		return json.RawMessage(c.Text), client.VerifyWebhook(c.ID, header, []byte(c.Text))
	case "follow":
		for page, err := range bureau.Follow(ctx, c.ID, c.Text) {
			for _, change := range page.Changes {
				all = append(all, change)
			}
			if err != nil || len(all) >= c.Count {
				return all, err
			}
		}
	}
	response, err := bureau.Do(ctx, client.Request{Operation: c.Operation, Args: c.Args, AwaitApproval: c.AwaitApproval})
	if err != nil {
		return nil, err
	} else if response.Stream == nil {
		return response.Data, nil
	}
	defer response.Stream.Close()
	_, err = io.Copy(&text, response.Stream)
	return text.String(), err
}
