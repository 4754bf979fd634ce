package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// run makes the operation's call, and shows or saves its answer.
func (d *derived) run(ctx context.Context, positional []string) error {
	if d.output == stdio && d.json {
		return misuse(d.command, "--json and -o - cannot share standard output.")
	}
	// A reader that leaves early, such as head, would end the program before it had
	// removed its temporary folders. With this, the write fails instead.
	closedPipe := make(chan os.Signal, 1)
	signal.Notify(closedPipe, syscall.SIGPIPE)
	defer signal.Stop(closedPipe)

	invoker, err := d.Invoker()
	if err != nil {
		return err
	}
	call := op.Call{Origin: d.Origin(), Operation: d.o.ID}
	if d.o.Runs() {
		return d.runJob(ctx, invoker, call, positional)
	}
	var sending *meter
	if d.o.Body {
		body, err := d.readWithBody(ctx, &call, positional)
		if call.Refusal = err; err == nil {
			defer body.Close()
			call.Body, sending = d.metered(ctx, body)
		}
	} else {
		var a arguments
		a, call.Refusal = d.arguments(ctx, positional)
		a.into(&call)
		d.fieldsChosen = d.o.Paged && a.has("fields")
	}
	if d.o.Output == nil {
		return d.runStream(ctx, invoker, call)
	}
	result := d.invoke(ctx, invoker, call)
	if sending.clear(); result.Err != nil {
		return result.Err
	}
	if err := d.print(result); err != nil {
		return err
	}
	if !d.json && d.o.Kind == op.KindMutation && !result.DryRun {
		d.Notef("Request %s", result.RequestID) // what undo and trace take
	}
	return nil
}

// readWithBody fills in the arguments of an operation whose last positional
// one is its body, and opens that.
func (d *derived) readWithBody(ctx context.Context, call *op.Call, positional []string) (io.ReadCloser, error) {
	if len(positional) <= len(d.wildcards) {
		return nil, misuse(d.command, "The command needs a FILE, or - for standard input.")
	}
	path := positional[len(d.wildcards)]
	a, err := d.arguments(ctx, slices.Delete(positional, len(d.wildcards), len(d.wildcards)+1))
	if err != nil {
		return nil, err
	}
	if d.o.Input.Lookup("name") != nil && !a.has("name") && path != stdio {
		a.text.Set("name", filepath.Base(path))
	}
	a.into(call)
	return d.open(ctx, "file", path)
}

func (d *derived) runStream(ctx context.Context, invoker op.Invoker, call op.Call) error {
	var delivery *localfile.Delivery
	if d.output != stdio && call.Refusal == nil {
		if delivery, call.Refusal = (localfile.Destination{Path: d.output, Force: d.force}).Prepare(); delivery != nil {
			defer delivery.Close()
		}
	}
	result := invoker.Invoke(ctx, call)
	if result.Err != nil {
		return result.Err
	}
	stream := *result.Stream
	defer stream.Content.Close()
	meter := d.newMeter(stream.Size)
	defer meter.clear()
	stream.Content = io.NopCloser(meter.reader(ctx, stream.Content))
	// An export is a result like any other, unless that would fill a terminal.
	if d.output == stdio || d.output == "" && stream.SHA256 == "" && !d.json && width(d.Out) == 0 {
		_, err := io.Copy(d.Out, stream.Content)
		return err
	}
	file, err := delivery.Stream(&stream)
	if meter.clear(); err != nil {
		return err
	}
	if d.json {
		result.Data = schema.Marshal(file)
		return d.printJSON(result)
	}
	return d.listFiles(d.Out, file)
}

func (d *derived) runJob(ctx context.Context, invoker op.Invoker, call op.Call, positional []string) (err error) {
	to := localfile.Destination{Path: d.output, Force: d.force}
	if piped := d.pipedInput(positional); piped != nil || d.output == stdio {
		scratch, err := os.MkdirTemp("", "bureau-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		if piped != nil {
			if *piped, err = d.spool(ctx, scratch); err != nil {
				return err
			}
		}
		if d.output == stdio {
			to.Path = filepath.Join(scratch, "out") + "/"
		}
	}
	var a arguments
	a, call.Refusal = d.arguments(ctx, positional)
	a.into(&call)
	to.Inputs = localfile.Root{}.Inputs(d.o, &call)
	var delivery *localfile.Delivery
	if call.Local = new(op.Local); call.Refusal == nil {
		if delivery, call.Refusal = to.Prepare(); delivery != nil {
			defer delivery.Close()
			call.Local = delivery.Local()
		}
	}

	meter := d.newMeter(0)
	if meter != nil {
		call.Progress, call.Transfer = meter.job, meter.show
	}
	result := d.invoke(ctx, invoker, call)
	meter.clear()
	if result.Err != nil && (result.Data == nil || delivery == nil || ctx.Err() != nil) {
		return result.Err
	}
	if result.Data, err = delivery.Job(result.Data); err != nil {
		return err
	}
	var job op.JobState
	if err := json.Unmarshal(result.Data, &job); err != nil {
		return err
	}
	return d.showJob(result, job.Result)
}
