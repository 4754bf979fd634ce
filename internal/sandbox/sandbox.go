// Package sandbox runs each tool in a child process: this same program, which
// confines itself before it touches an input. That one mechanism gives time and
// memory limits, cancellation and crash isolation, to built-in tools and engines
// alike.
//
// The child can read its inputs and the system's programs, libraries and fonts,
// and write one scratch folder. It has no network and none of the parent's
// environment. Its parameters arrive over a pipe, and when that pipe closes it
// kills its process group, so nothing outlives the parent. [Protections] says
// how much of this the machine enforces.
//
// The parent treats what comes back as a stranger's.
package sandbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// The limits of a [Sandbox] that sets none.
const (
	DefaultMemoryLimit = 4 << 30
	DefaultOutputLimit = 16 << 30
)

// A Sandbox runs tools. The zero value is ready to use, in a program that calls
// [Serve].
type Sandbox struct {
	// Scratch is where each run gets its folder: by default, the system's
	// temporary folder. It is made if need be.
	Scratch string
	// Models is the folder of downloaded models, if there is one.
	Models string
	// MemoryLimit bounds each process of a run, and OutputLimit all that a run
	// writes. Both are in bytes.
	MemoryLimit, OutputLimit int64
	// Spares, if not nil, has children that are ready for a run.
	Spares *Spares

	// restart makes a child confine itself as it must on older kernels.
	restart bool
}

// A Request is one run of a tool.
type Request struct {
	Operation *op.Operation
	// Args is the bound input, without options. Its files are ids or paths.
	Args schema.Args
	// Locate turns a file's id or path into the user's name for it and a path
	// on this machine. Nil means that files are given by path.
	Locate func(param, ref string) (name, path string, err error)
	// Out is an empty folder for the outputs. They are moved there when the run
	// has ended, at no cost if it is on the file system of Scratch.
	Out string
	// OutputName, if not empty, names the outputs; see [tool.Rename].
	OutputName string
	// Timeout is the time limit; zero means none.
	Timeout time.Duration
	// Progress, if not nil, is called with rising values from 0 to 1, one call
	// at a time and never after Run has returned.
	Progress func(float64)
	// Extracted, if not nil, is given each piece of the result's text before Run
	// returns it.
	Extracted func(Extract)
}

// An Extract is text that a tool read, and where it came from.
type Extract struct {
	// Input is the file's id or path. It is empty if the tool did not work file
	// by file.
	Input string
	// Outputs are the indexes, in the result's files, of those made from Input.
	Outputs []int
	Text    string
}

// Check says why a call cannot succeed here, without reading its files: its
// parameters conflict, or an engine or model is missing. [Sandbox.Run] checks
// too; call this to refuse a job before it is queued.
func (s Sandbox) Check(ctx context.Context, o *op.Operation, args schema.Args) error {
	return o.Tool.Check(ctx, args, s.Models)
}

// Run runs a tool to its end. No process and no scratch file is left behind.
//
// Each file of the result is directly in Out, under a neutral name that Path
// gives. Its Name is the user's: a relative path with slashes that stays inside
// whatever folder it is joined to, and differs from the others even where
// letter case is ignored.
//
// If some inputs failed, the result has Failures and the others' outputs, and
// the error is that of the first failure. After any other error the result is
// zero and Out is as it was.
func (s Sandbox) Run(ctx context.Context, req Request) (op.JobResult, error) {
	if err := s.Check(ctx, req.Operation, req.Args); err != nil {
		return op.JobResult{}, err
	}
	dir, err := s.newFolder()
	if err != nil {
		return op.JobResult{}, err
	}
	defer dir.remove()
	work, err := s.prepare(dir, req)
	if err != nil {
		return op.JobResult{}, err
	}
	if req.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, req.Timeout, fault.TimedOut(req.Timeout))
		defer cancel()
	}
	report, err := s.supervise(ctx, work, req.Progress)
	if err != nil {
		return op.JobResult{}, err
	}
	return collect(report, work.Host, req)
}

// prepare stages a request's inputs and finds its engines.
func (s Sandbox) prepare(dir *folder, req Request) (order, error) {
	work := order{
		Tool:        req.Operation.ID,
		Manifest:    req.Operation.Tool.Manifest,
		MemoryLimit: cmp.Or(s.MemoryLimit, DefaultMemoryLimit),
		Restart:     s.restart,
		Host: tool.Host{
			Scratch:     dir.scratch(),
			Engines:     map[string]string{},
			OutputLimit: cmp.Or(s.OutputLimit, DefaultOutputLimit),
		},
	}
	for _, e := range slices.Concat(req.Operation.Tool.Engines, req.Operation.Tool.Optional) {
		if path, err := e.Find(); err == nil {
			s.allowEngine(&work, e, path)
		}
	}
	var err error
	work.Args, err = op.MapFiles(req.Operation, req.Args, func(param, ref string) (op.File, error) {
		file, err := dir.stage(req.Locate, param, ref)
		work.Reads = append(work.Reads, file.Path)
		return file, err
	})
	return work, err
}
