package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/own"
)

// childArgument, as the only argument, makes the program a sandbox.
const childArgument = "__sandbox"

func isChild() bool { return len(os.Args) == 2 && os.Args[1] == childArgument }

// An order is what the parent writes to the child's standard input.
type order struct {
	Tool     string
	Manifest []byte
	Args     schema.Args
	Host     tool.Host
	// Reads is what may be read besides systemPaths, and Sockets the patterns
	// of the sockets that may be made outside the scratch folder.
	Reads, Sockets []string
	MemoryLimit    int64
	// Restart asks for the way of confining that works on every kernel. Confined
	// is set by a child that has taken it.
	Restart, Confined bool
}

// A message is one JSON value on the child's standard output. The last has a
// report or a failure.
type message struct {
	Progress float64       `json:",omitempty"`
	Report   *tool.Report  `json:",omitempty"`
	Failure  *tool.Failure `json:",omitempty"`
}

// Serve returns at once unless this process was started as a sandbox. Then it
// runs the tool asked for and exits. Call it first in main, and in the TestMain
// of any package whose tests run tools.
func Serve(tools func() []*op.Operation) {
	if !isChild() {
		return
	}
	out := &outbox{encoder: json.NewEncoder(os.Stdout)}
	os.Stdout = os.Stderr // a library that prints must not garble the messages
	// A write to a dead parent must fail, not kill this process before its engines.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var report tool.Report
	failure := tool.Attempt(func() (err error) {
		report, err = serve(tools(), out.progress)
		return err
	})
	if failure != nil {
		out.send(message{Failure: failure})
	} else {
		out.send(message{Report: &report})
	}
	os.Exit(0)
}

func serve(tools []*op.Operation, progress func(float64)) (tool.Report, error) {
	var work order
	if err := json.NewDecoder(orderSource()).Decode(&work); err != nil {
		return tool.Report{}, fmt.Errorf("read the order: %w", err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the parent does
		abandon()
	}()
	if err := moveIn(work.Host.Scratch); err != nil {
		return tool.Report{}, err
	}
	if work.Manifest != nil {
		added, err := own.Declare(work.Manifest)
		if err != nil {
			return tool.Report{}, err
		}
		tools = []*op.Operation{added}
	}
	i := slices.IndexFunc(tools, func(o *op.Operation) bool { return o.ID == work.Tool })
	if i < 0 {
		panic("sandbox: Serve was not given the tool " + work.Tool)
	}
	if err := confine(work); err != nil {
		return tool.Report{}, fmt.Errorf("enter the sandbox: %w", err)
	}
	// The collector works harder as the limit nears, so garbage never reaches it.
	debug.SetMemoryLimit(work.MemoryLimit / 4 * 3)
	if err := limit(work); err != nil {
		return tool.Report{}, fmt.Errorf("set resource limits: %w", err)
	}
	run := tool.NewRun(work.Host, progress)
	info, err := tools[i].Tool.Run(context.Background(), run, work.Args)
	report := run.Report()
	report.Info = info
	return report, err
}

// moveIn makes the scratch folder, which a child learns only from its order, its home.
func moveIn(scratch string) error {
	for _, variable := range environment(scratch) {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return os.Chdir(scratch)
}

// An outbox sends messages to the parent.
type outbox struct {
	mu      sync.Mutex
	encoder *json.Encoder
	done    float64
}

func (o *outbox) send(m message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if m.Progress > 0 {
		if m.Progress < min(o.done+0.005, 1) || m.Progress == o.done {
			return
		}
		o.done = m.Progress
	}
	if o.encoder.Encode(m) != nil {
		abandon()
	}
}

func (o *outbox) progress(done float64) { o.send(message{Progress: done}) }
