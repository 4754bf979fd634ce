package mcp_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/transport/mcp"
)

// A gate is a job, gate.pass, that stops half-way until it is opened.
type gate struct {
	open               func()
	reached, cancelled chan struct{}
	// input is a file that the job can be given.
	input string
}

// eachGate runs a test over "http", where the job is the server's, and over
// "stdio", where it is on a path.
func eachGate(t *testing.T, ways string, test func(t *testing.T, c *client, g *gate)) {
	t.Parallel()
	for way := range strings.FieldsSeq(ways) {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			opened := make(chan struct{})
			g := &gate{open: sync.OnceFunc(func() { close(opened) }), reached: make(chan struct{}), cancelled: make(chan struct{}), input: "a.txt"}
			type input struct {
				Input op.File `json:"input" is:"required" doc:"Any file."`
			}
			pass := handler.Job(op.Spec{ID: "gate.pass", Route: "POST /v1/gate", Summary: "Wait.", Example: `{"input":"a.txt"}`},
				func(ctx context.Context, work handler.Work, _ input) (bool, error) {
					work.Progress(0.5)
					close(g.reached)
					select {
					case <-opened:
						return true, nil
					case <-ctx.Done():
						close(g.cancelled)
						return false, ctx.Err()
					}
				})
			owner := apptest.StartWith(t, apptest.Config(t, dbtest.New(t, db.SQLite)), pass).Owner()
			if way == "http" {
				g.input = owner.Upload(g.input, strings.NewReader("a"))
				test(t, overHTTP(t, owner, ""), g)
				return
			}
			stdio := mcp.Stdio{Config: mcp.Config{Invoker: owner.Server.Pipeline, Catalog: owner.Server.Catalog}, Origin: owner.Origin, Root: t.TempDir()}
			write(t, filepath.Join(stdio.Root, g.input), []byte("a"))
			test(t, overPipes(t, func(ctx context.Context, in io.Reader, out io.Writer) {
				if err := stdio.Serve(ctx, in, out); err != nil {
					t.Error(err)
				}
			}), g)
		})
	}
}

func TestProgressArrivesWhileTheJobRuns(t *testing.T) {
	eachGate(t, "http stdio", func(t *testing.T, c *client, g *gate) {
		last := -1.0
		c.notified = func(n gjson.Result) {
			want(t, n, "method", "notifications/progress", "params.progressToken", "p", "params.total", "1")
			progress := n.Get("params.progress").Num
			if progress <= last {
				t.Errorf("progress went from %v to %v", last, progress)
			}
			if last = progress; progress == 0.5 {
				g.open()
			}
		}
		result := c.ask("tools/call", fmt.Sprintf(`{"name":"gate_pass","arguments":{"input":%q},"_meta":{"progressToken":"p"}}`, g.input))
		want(t, result, "structuredContent.data.status", "succeeded")
	})
}

func TestAnUnfinishedJobCanBeAwaited(t *testing.T) {
	eachGate(t, "http stdio", func(t *testing.T, c *client, g *gate) {
		started := c.call("gate_pass", `{"input":%q,"wait_seconds":0}`, g.input)
		id := started.Get("structuredContent.data.id").Str
		contains(t, started.Get("content.1.text").Str, "do not start it again", "jobs_get", id)
		g.open()
		want(t, c.do("jobs_get", `{"id":%q,"wait_seconds":300}`, id), "status", "succeeded", "result.info", "true")
	})
}

func TestAnUnfinishedJobCanBeCancelled(t *testing.T) {
	eachGate(t, "http stdio", func(t *testing.T, c *client, g *gate) {
		id := c.do("gate_pass", `{"input":%q,"wait_seconds":0}`, g.input).Get("id")
		<-g.reached
		c.do("jobs_cancel", `{"id":%q}`, id)
		<-g.cancelled
		want(t, c.do("jobs_get", `{"id":%q,"wait_seconds":30}`, id), "status", "cancelled", "error.code", "cancelled")
	})
}

func TestCancellingARequestOnPathsStopsItsJob(t *testing.T) {
	eachGate(t, "stdio", func(_ *testing.T, c *client, g *gate) {
		c.send(request("tools/call", `{"name":"gate_pass","arguments":{"input":"a.txt"}}`))
		<-g.reached
		c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		<-g.cancelled
	})
}
