package clients

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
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
	// Server, if set, is called in place of the usual one, and retried for a second.
	Server string `json:"server"`
}

// A driver has a client carry out a command, and returns {"data": …} or {"error": …, "text": …}.
type driver func(command) gjson.Result

var drivers = map[string]func(t *testing.T, server, token string) driver{
	"go": goDriver,
	"typescript": func(t *testing.T, server, token string) driver {
		buildTypeScript(t)
		return processDriver(t, program(t, server, token, "node", "testdata/driver.mjs"))
	},
	"python": func(t *testing.T, server, token string) driver {
		return processDriver(t, python(t, server, token, "testdata/driver.py", "sync"))
	},
	"python async": func(t *testing.T, server, token string) driver {
		return processDriver(t, python(t, server, token, "testdata/driver.py", "async"))
	},
}

func processDriver(t *testing.T, cmd *exec.Cmd) driver {
	cmd.Stderr = t.Output()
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
		bureau := &client.Client{Server: server, Token: token}
		if c.Server != "" {
			bureau.Server, bureau.RetryFor = c.Server, time.Second
		}
		data, err := carryOut(t.Context(), bureau, c)
		if err != nil {
			return gjson.ParseBytes(schema.Args{"error": schema.Marshal(fault.From(err)), "text": schema.Marshal(err.Error())}.JSON())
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
	case "not_a_number":
		return nil, bureau.Call(ctx, c.Operation, map[string]any{"id": c.ID, c.Text: math.NaN()}, nil)
	case "run":
		return bureau.Run(ctx, c.Operation, c.Args, nil)
	case "upload":
		return bureau.Upload(ctx, c.ID, io.MultiReader(strings.NewReader(c.Text))) // which cannot seek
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
	} else if c.Method == "call" {
		return &response.Data, response.Decode(new(any))
	}
	defer response.Stream.Close()
	_, err = io.Copy(&text, response.Stream)
	return text.String(), err
}
