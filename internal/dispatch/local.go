package dispatch

import (
	"context"
	"path/filepath"
	"time"

	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
)

// needsNoStore reports whether the call is a tool run on the host's own files,
// with no token to enforce and no record to read or attach to.
func (c *call) needsNoStore() bool {
	if !c.sent.Host || c.sent.Token != "" || c.sent.Local == nil || c.Operation == nil || c.Operation.Kind != op.KindTool {
		return false
	}
	args, options, _ := c.Operation.Bind(c.sent.Args, c.sent.Text, c.mode()) // a mistake is reported in its turn
	return !c.Operation.UsesRecords(args, options)
}

// runOnPaths runs a tool from the caller's files to the caller's folder. Its job
// is never stored.
func (c *call) runOnPaths(ctx context.Context, args schema.Args) error {
	c.storeless = true
	box := c.p.Queue.Sandbox
	box.Scratch = "" // the system's, since the data folder need not exist
	if err := box.Check(ctx, c.Operation, args); err != nil {
		return err
	}
	j := c.newJob(ids.New("job"), args)
	j.Status = op.Running
	report := func(fraction float64) {
		if j.Progress = fraction; c.Progress != nil {
			c.Progress(j)
		}
	}
	report(0)
	result, err := box.Run(ctx, sandbox.Request{
		Operation: c.Operation, Args: args, Out: c.sent.Local.Outputs, OutputName: c.Options.OutputName, Progress: report,
		Timeout: time.Duration(c.Options.TimeoutSeconds) * time.Second,
	})
	made := &result
	if err != nil && len(result.Failures) == 0 {
		made = nil
	}
	job.SetOutcome(&j, made, err, c.BaseURL)
	return c.answer(j)
}

// uploadLocalInputs takes the caller's files into the store for one job, and returns the
// path that each id came from.
func (c *call) uploadLocalInputs(ctx context.Context, run *job.Run) (paths map[string]string, err error) {
	store, paths := c.p.Queue.Files, map[string]string{}
	run.Lent = []file.File{}
	run.Args, err = op.MapFiles(c.Operation, run.Args, func(param, path string) (string, error) {
		if err := sandbox.Readable(param, path); err != nil {
			return "", err
		}
		f, err := store.ReceivePath(ctx, filepath.Base(path), path)
		if err != nil {
			return "", err
		}
		c.OnAbort(func() { store.Discard(ctx, f) })
		run.Lent, paths[f.ID] = append(run.Lent, f), path
		return f.ID, nil
	})
	return paths, err
}

// downloadOutputs copies a stored job's outputs to the caller's folder, and names its
// failed inputs as the caller did.
func (c *call) downloadOutputs(ctx context.Context, j *op.JobState, paths map[string]string) error {
	if j.Result == nil {
		return nil
	}
	for i, failure := range j.Result.Failures {
		if path, ok := paths[failure.Input]; ok {
			j.Result.Failures[i].Input = path
		}
	}
	for i, output := range j.Result.Files {
		f, err := file.Load(ctx, c.DB, output.ID)
		if err == nil {
			j.Result.Files[i].Path, err = c.p.Queue.Files.Copy(ctx, f, c.sent.Local.Outputs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
