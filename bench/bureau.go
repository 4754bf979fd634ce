package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// The work that servers are given.
const (
	get         = "Get one"
	list        = "List 50"
	search      = "Search a rare name"
	getOverMCP  = "Get one over MCP"
	refused401  = "Refused: 401"
	refused422  = "Refused: 422"
	refused429  = "Refused: 429"
	trivialJob  = "A trivial job, one at a time"
	create      = "Create"
	contactPath = "/v1/contacts"
)

// A store is the data folder and database that Bureau's commands work on.
type store struct {
	program   string
	variables []string
}

// do runs a command, and decodes the data of its answer if data is not nil.
func (s store) do(ctx context.Context, data any, args ...string) error {
	out, err := output(ctx, s.variables, s.program, append(args, "--json")...)
	if err != nil || data == nil {
		return err
	}
	return json.Unmarshal(out, &struct{ Data any }{data})
}

func (s store) header(ctx context.Context, args ...string) (string, error) {
	var made struct{ Token string }
	err := s.do(ctx, &made, append([]string{"tokens", "create", "--name", "bench", "--scopes", "crm:write,tools:run"}, args...)...)
	return "Authorization: Bearer " + made.Token + "\r\n", err
}

// bearer returns the value in a line of [store.header].
func bearer(header string) string {
	return strings.TrimSpace(strings.TrimPrefix(header, "Authorization:"))
}

// serve starts Bureau with its defaults, and only the rate limit lifted.
func (s store) serve(ctx context.Context, log string) (*server, error) {
	return start(ctx, log, "/readyz", func(address string) *exec.Cmd {
		command := exec.Command(s.program, "serve", "--listen", address, "--rate-limit", "0")
		command.Env = append(os.Environ(), s.variables...)
		return command
	})
}

// seed imports the contacts, and returns the id of each.
func (s store) seed(ctx context.Context, path string, contacts int) ([]string, error) {
	var rows bytes.Buffer
	for n := range contacts {
		fmt.Fprintf(&rows, "{%s}\n", nth(n).fields())
	}
	if err := os.WriteFile(path, rows.Bytes(), 0o600); err != nil {
		return nil, err
	}
	if err := s.do(ctx, nil, "contacts", "import", path); err != nil {
		return nil, err
	}
	stored, err := output(ctx, s.variables, s.program, "contacts", "export", "--format", "jsonl", "--sort", "id", "-o", "-")
	var ids []string
	for line := range bytes.Lines(stored) {
		var c struct{ ID string }
		if err := json.Unmarshal(line, &c); err != nil {
			return nil, err
		}
		ids = append(ids, c.ID)
	}
	if err == nil && len(ids) != contacts {
		err = fmt.Errorf("%d of %d contacts were imported", len(ids), contacts)
	}
	return ids, err
}

func (b *bench) startBureau(ctx context.Context, name, database string) (*contender, error) {
	s := store{b.bureau, []string{"BUREAU_DATA_DIR=" + b.path(name), "BUREAU_DATABASE=" + database}}
	ids, err := s.seed(ctx, b.path("contacts.jsonl"), b.contacts)
	if err != nil {
		return nil, err
	}
	if err := s.do(ctx, nil, "workspaces", "create", "limited", "--rate-limit", "1"); err != nil {
		return nil, err
	}
	token, err := s.header(ctx)
	if err != nil {
		return nil, err
	}
	limited, err := s.header(ctx, "--workspace", "limited")
	if err != nil {
		return nil, err
	}
	server, err := s.serve(ctx, b.path(name+".log"))
	if err != nil {
		return nil, err
	}
	c := &contender{name: name, server: server, work: b.bureauWork(ids, token, limited)}
	c.prepare = func(ctx context.Context, work string) error {
		switch work {
		case refused429: // uses up the one request, unless an earlier turn has
			_ = c.call(ctx, http.MethodGet, contactPath, bearer(limited), "", new(json.RawMessage))
		case trivialJob:
			var upload struct{ Data struct{ ID string } }
			err := c.call(ctx, http.MethodPost, "/v1/files?name=a.txt", bearer(token), "abc", &upload)
			c.work[work] = each(func(int) exchange {
				return exchange{http.MethodPost, "/v1/tools/checksum.compute/run", token, `{"params":{"input":["` + upload.Data.ID + `"]}}`, 200, `"succeeded"`, 1}
			})
			return err
		}
		return nil
	}
	return c, nil
}

func (b *bench) bureauWork(ids []string, token, limited string) map[string]*workload {
	stranger := "Authorization: Bearer bur_" + strings.ToLower(rand.Text()) + "\r\n"
	return map[string]*workload{
		get: each(func(n int) exchange {
			n = scatter(n, b.contacts)
			return exchange{http.MethodGet, contactPath + "/" + ids[n], token, "", 200, surname(n), 1}
		}),
		list: each(func(int) exchange {
			return exchange{http.MethodGet, contactPath + "?limit=50", token, "", 200, "@example.com", 50}
		}),
		search: each(func(n int) exchange {
			return exchange{http.MethodGet, contactPath + "?query=" + surname(scatter(n, b.contacts)), token, "", 200, "@example.com", 1}
		}),
		getOverMCP: each(func(n int) exchange {
			n = scatter(n, b.contacts)
			call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"contacts_get","arguments":{"id":"` + ids[n] + `"}}}`
			return exchange{http.MethodPost, "/mcp", token + "Accept: application/json, text/event-stream\r\n", call, 200, surname(n), 2}
		}),
		refused401: each(func(n int) exchange {
			return exchange{http.MethodGet, contactPath + "/" + ids[scatter(n, b.contacts)], stranger, "", 401, `"unauthorized"`, 1}
		}),
		refused422: each(func(int) exchange {
			return exchange{http.MethodPost, contactPath, token, `{"email":"jane@example.com"}`, 422, `"validation_failed"`, 1}
		}),
		refused429: each(func(int) exchange {
			return exchange{http.MethodGet, contactPath, limited, "", 429, `"rate_limited"`, 1}
		}),
		trivialJob: nil, // made once it has a file
		create: each(func(n int) exchange {
			n += b.contacts
			return exchange{http.MethodPost, contactPath, token + "Idempotency-Key: " + rand.Text() + "\r\n", "{" + nth(n).fields() + "}", 201, surname(n), 1}
		}),
	}
}
