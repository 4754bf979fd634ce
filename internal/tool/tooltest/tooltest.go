// Package tooltest runs tools in tests, through the real sandbox and with
// nothing else of the application. A package that uses it needs:
//
//	func TestMain(m *testing.M) { tooltest.Main(m, Tools) }
package tooltest

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// Main runs the tests, or one of the tools if this process is a sandbox.
func Main(m *testing.M, tools func() []*op.Operation) {
	sandbox.Serve(tools)
	os.Exit(m.Run())
}

// Params are a tool's parameters, with files given by path.
type Params map[string]any

// A Runner runs tools with settings other than the usual. The zero value is
// what [Run] and [Try] use.
type Runner struct {
	Sandbox sandbox.Sandbox
	// Timeout defaults to five minutes.
	Timeout  time.Duration
	Progress func(float64)
}

// Try validates the parameters and runs the tool. It skips the test if an engine
// that the tool needs is not installed, unless [Hide] hid it, and fails the test
// if the run leaves a stray file or its info breaks its schema.
func (r Runner) Try(tb testing.TB, o *op.Operation, params Params) (op.JobResult, error) {
	tb.Helper()
	for _, e := range o.Tool.Engines {
		if os.Getenv(e.Variable()) == "" {
			Need(tb, e)
		}
	}
	args, _, err := o.Bind(schema.Marshal(params), nil, schema.Strict)
	if err != nil {
		return op.JobResult{}, err
	}
	if r.Timeout == 0 {
		r.Timeout = 5 * time.Minute
	}
	r.Sandbox.Scratch = tb.TempDir()
	out := tb.TempDir()
	result, err := r.Sandbox.Run(tb.Context(), sandbox.Request{Operation: o, Args: args, Out: out, Timeout: r.Timeout, Progress: r.Progress})
	for dir, want := range map[string]int{r.Sandbox.Scratch: 0, out: len(result.Files)} {
		if entries, _ := os.ReadDir(dir); len(entries) != want {
			tb.Errorf("%s left %v in %s, want %d files", o.ID, entries, dir, want)
		}
	}
	if result.Info != nil {
		checkInfo(tb, o.ID+" info", o.Info, gjson.ParseBytes(result.Info))
	}
	return result, err
}

// Run is [Runner.Try] for a run that must succeed.
func (r Runner) Run(tb testing.TB, o *op.Operation, params Params) op.JobResult {
	tb.Helper()
	result, err := r.Try(tb, o, params)
	if err != nil {
		tb.Fatalf("%s: %s", o.ID, explain(err))
	}
	return result
}

// Try is [Runner.Try] with the usual settings.
func Try(tb testing.TB, o *op.Operation, params Params) (op.JobResult, error) {
	tb.Helper()
	return Runner{}.Try(tb, o, params)
}

// Run is [Runner.Run] with the usual settings.
func Run(tb testing.TB, o *op.Operation, params Params) op.JobResult {
	tb.Helper()
	return Runner{}.Run(tb, o, params)
}

// Fail runs a tool that must end with the code, and returns its error.
func Fail(tb testing.TB, o *op.Operation, params Params, code fault.Code) fault.Error {
	tb.Helper()
	_, err := Try(tb, o, params)
	if !errors.Is(err, code) {
		tb.Fatalf("%s: got %s, want %s", o.ID, explain(err), code)
	}
	return *fault.From(err)
}

func explain(err error) string {
	if err == nil {
		return "success"
	}
	e := fault.From(err)
	text := e.Error() + " " + e.Stderr
	if cause := e.Unwrap(); cause != nil {
		text += "\ncause: " + cause.Error()
	}
	return text
}

// Need skips the test unless the engines are installed.
func Need(tb testing.TB, engines ...*engine.Engine) {
	tb.Helper()
	if err := engine.Require(engines...); err != nil {
		testenv.Missing(tb, "%v", err)
	}
}

// Hide makes engines count as missing for the rest of a test, which cannot be
// a parallel one.
func Hide(tb testing.TB, engines ...*engine.Engine) {
	for _, e := range engines {
		tb.Setenv(e.Variable(), filepath.Join(tb.TempDir(), "absent"))
	}
}

// Write makes a file in a folder of its own, and returns its path.
func Write(tb testing.TB, name string, data []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Read returns a file's content.
func Read(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Info decodes a result's info.
func Info[T any](tb testing.TB, result op.JobResult) T {
	tb.Helper()
	var info T
	if err := json.Unmarshal(result.Info, &info); err != nil {
		tb.Fatalf("info %s: %v", result.Info, err)
	}
	return info
}

// Infos decodes the info of a tool that works file by file.
func Infos[T any](tb testing.TB, result op.JobResult) []T {
	tb.Helper()
	return Info[tool.Infos[T]](tb, result).Files
}
