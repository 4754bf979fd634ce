package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// parentVariable makes the test binary a parent that runs a tool which never
// ends, with the scratch folder that the variable names.
const parentVariable = "SANDBOX_TEST_PARENT"

func TestMain(m *testing.M) {
	if scratch := os.Getenv(parentVariable); scratch != "" {
		_, err := sandbox.Sandbox{Scratch: scratch}.Run(context.Background(), sandbox.Request{
			Operation: probe(), Args: schema.Args{"do": schema.Marshal("hang")},
			Progress: func(float64) { fmt.Println("running") },
		})
		panic(err)
	}
	tooltest.Main(m, func() []*op.Operation { return []*op.Operation{probe()} })
}

// shell stands for an engine.
var shell = &engine.Engine{Name: "sh", Packages: engine.Packages{Apt: "dash", Dnf: "bash", Brew: "dash"}}

type probeInput struct {
	Input []op.File `json:"input"`
	Do    string    `json:"do"`
	With  string    `json:"with"`
}

type params = tooltest.Params

// probe is a tool that does what a test asks of it.
func probe() *op.Operation {
	return op.Tool(op.Spec{ID: "test.probe"}, func(ctx context.Context, r *tool.Run, in probeInput) (tool.Infos[string], error) {
		if in.Do == "each" {
			return tool.Each(ctx, r, in.Input, echo)
		}
		return tool.Infos[string]{}, in.do(ctx, r)
	}).MayUse(shell)
}

func (in probeInput) do(ctx context.Context, r *tool.Run) error {
	switch in.Do {
	case "read":
		_, err := os.ReadFile(in.With)
		return denied(err)
	case "write":
		return denied(os.WriteFile(in.With, nil, 0o600))
	case "overwrite":
		return denied(os.WriteFile(in.Input[0].Path, nil, 0o600))
	case "dial":
		network, address, _ := strings.Cut(in.With, " ")
		_, err := net.Dial(network, address)
		return denied(err)
	case "listen":
		_, err := net.Listen("unix", in.With)
		return denied(err)
	case "script":
		out, err := r.Exec(ctx, shell, "-c", in.With)
		r.AddText(string(out))
		return err
	case "hang":
		return hang(ctx, r)
	case "panic":
		panic("a secret")
	case "crash":
		go panic("a secret")
		time.Sleep(time.Hour)
	case "hoard":
		hoard()
	case "fill":
		return errors.Join(os.WriteFile(r.Output("a"), make([]byte, 3000), 0o600), os.WriteFile(r.Output("b"), make([]byte, 3000), 0o600))
	case "link":
		return errors.Join(os.WriteFile(r.Output("good"), nil, 0o600), os.Symlink(in.With, r.Output("bad")))
	case "forget":
		r.Output("absent")
	}
	return nil
}

func denied(err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fault.New(fault.PermissionDenied)
	}
	return err
}

func echo(_ context.Context, r *tool.Run, in op.File) (string, error) {
	data, err := os.ReadFile(in.Path)
	if err != nil {
		return "", err
	}
	if err := r.Copy(in.Path, in.Name); err != nil {
		return "", err
	}
	r.AddText(string(data))
	switch string(data) {
	case "bad":
		return "", tool.BadInput(in, "is bad")
	case "panic":
		panic("a secret")
	}
	return filepath.Base(in.Path), nil
}

// hang starts an output and an engine with a helper of its own, and reports
// progress once they run.
func hang(ctx context.Context, r *tool.Run) error {
	if err := os.WriteFile(r.Output("partial"), []byte("half"), 0o600); err != nil {
		return err
	}
	return r.Command(ctx, tool.Command{
		Engine: shell, Args: []string{"-c", "sleep 600 & echo up; wait"},
		Stdout: tool.Lines(func(string) { r.Progress(0.5) }),
	})
}

func hoard() {
	var held [][]byte
	for range 64 {
		held = append(held, make([]byte, 128<<20))
	}
	runtime.KeepAlive(held)
}
