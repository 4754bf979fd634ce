package job

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
)

// parallelStores is how many outputs are stored at once, which hides the wait for
// each one's fsync or round trip.
const parallelStores = 4

// runTool runs a tool in the sandbox and receives its outputs into the store.
func (a *attempt) runTool(ctx context.Context, o *op.Operation, args schema.Args, dir string) (outcome, error) {
	out := filepath.Join(dir, "out")
	if err := os.Mkdir(out, 0o700); err != nil {
		return outcome{}, err
	}
	var (
		inputs   []string
		extracts []sandbox.Extract
	)
	result, cause := a.q.Sandbox.Run(ctx, sandbox.Request{
		Operation: o, Args: args, Out: out, OutputName: a.payload.OutputName, Timeout: a.timeout, Progress: a.report,
		Extracted: func(e sandbox.Extract) { extracts = append(extracts, e) },
		Locate: func(_, id string) (string, string, error) {
			inputs = append(inputs, id)
			f, err := a.input(ctx, id, dir)
			return f.Name, f.Path, err
		},
	})
	// A job that may be started again keeps nothing, or its outputs would double.
	if cause != nil && (len(result.Failures) == 0 || fault.From(cause).Retryable) {
		return outcome{}, cause
	}
	outputs, err := a.receive(ctx, result.Files)
	if err != nil {
		return outcome{}, err
	}
	made := outcome{result: &result, outputs: outputs}
	if a.payload.Sealed == nil { // what took a password to read must not be found without it
		made.texts, made.originals = texts(extracts, inputs, outputs)
	}
	return made, cause
}

// input returns a held file, ready to read.
func (a *attempt) input(ctx context.Context, id, dir string) (op.File, error) {
	f, err := file.Load(ctx, a.q.DB.Read(a.workspace), id)
	if err != nil {
		return op.File{}, err
	}
	path, err := a.q.Files.Path(ctx, f, dir)
	return op.File{Ref: id, Name: f.Name, Path: path}, err
}

func (a *attempt) receive(ctx context.Context, made []op.FileInfo) ([]file.File, error) {
	outputs := make([]file.File, len(made))
	group, live := errgroup.WithContext(ctx)
	group.SetLimit(parallelStores)
	for i, info := range made {
		group.Go(func() (err error) {
			outputs[i], err = a.q.Files.ReceivePath(live, info.Name, info.Path)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		a.q.Files.Discard(ctx, slices.DeleteFunc(outputs, func(f file.File) bool { return f.ID == "" })...)
		return nil, err
	}
	return outputs, nil
}

// texts gives each text to the file that it was read in, and to that file's
// only output, such as a scan's searchable copy. A text that may come from any
// of several files is given to none.
func texts(extracts []sandbox.Extract, inputs []string, outputs []file.File) (byFile, originals map[string]string) {
	byFile, originals = map[string]string{}, map[string]string{}
	for _, e := range extracts {
		if e.Input == "" && len(inputs) == 1 {
			e.Input = inputs[0]
		}
		if !slices.Contains(inputs, e.Input) {
			continue
		}
		if byFile[e.Input] += " " + e.Text; len(e.Outputs) == 1 {
			id := outputs[e.Outputs[0]].ID
			byFile[id], originals[id] = byFile[e.Input], e.Input
		}
	}
	return byFile, originals
}
