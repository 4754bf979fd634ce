package automation

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const chainID = "chain.run"

// A ChainReport is what each step of a chain answered with.
type ChainReport struct {
	Steps []ChainStep `json:"steps"`
}

// A ChainStep is one call of a chain. Its data is left to the last, and to requests.get.
type ChainStep struct {
	Index     int             `json:"index"`
	Operation string          `json:"operation"`
	Status    string          `json:"status" is:"enum=succeeded|skipped"`
	RequestID string          `json:"request_id,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
}

func (m *Module) chainOp() *op.Operation {
	type input struct {
		Steps []Step      `json:"steps" is:"required,max=50" doc:"What to do, in order. A tool's input takes \"{{ steps[0].result.files }}\"."`
		Input schema.Args `json:"input" is:"max=1000" doc:"What its expressions read as input."`
	}
	return handler.Job(op.Spec{
		ID: chainID, Outward: true, Route: "POST /v1/chain", Destructive: true,
		Summary: "Run several operations and tools in order, each with what the earlier ones made.",
		Description: "The result's files are the last step's. Each step is a call of your own, so it is checked, approved and undone by itself, " +
			"and a step that fails leaves those before it done. A dry run only checks the steps.",
		Example: `{"steps": [{"operation": "companies.create", "arguments": {"name": "Initech"}}, ` +
			`{"operation": "tasks.create", "arguments": {"title": "Call {{ steps[0].name }}", "record_id": "{{ steps[0].id }}"}}]}`,
		Errors: slices.DeleteFunc(codes(), func(c fault.Code) bool { return c == fault.MethodNotAllowed || c == fault.ToolNotFound }),
	}, func(ctx context.Context, work handler.Work, in input) (report ChainReport, err error) {
		r := work.Request()
		x := &execution{compiler: compiler{r: r}, steps: in.Steps, values: values{Input: in.Input.JSON()}}
		if err := x.check(in.Steps); err != nil || r.Options.DryRun {
			return ChainReport{Steps: []ChainStep{}}, err
		}
		if x.journal, err = loadJournal(ctx, r.DB, r.ID); err != nil {
			return report, err
		}
		// Its tools run on the chain's own worker, so that chains cannot take every worker and wait.
		x.invoke = m.invokeAs(op.Call{Origin: op.Origin{Interface: op.Automation, Patterns: r.Origin.Patterns}, As: r.Caller, Here: true, Name: r.ID})
		x.commit = func(ctx context.Context) error {
			work.Progress(float64(len(x.values.Steps)) / float64(len(in.Steps)))
			return work.Commit(ctx, func(tx *handler.Tx) (any, error) { return len(x.values.Steps), x.save(ctx, tx.DB) })
		}
		if err := x.run(ctx); errors.Is(err, errWaiting) {
			return report, heldStep(x.list())
		} else if err != nil {
			return report, err
		}
		return deliver(work, x.list()), work.Commit(ctx, func(tx *handler.Tx) (any, error) { return len(in.Steps), x.save(ctx, tx.DB) })
	})
}

func codes() (all []fault.Code) {
	for _, row := range fault.All() {
		all = append(all, row.Code)
	}
	return all
}

// heldStep returns the error of a chain whose last call waits for approval.
func heldStep(calls []Call) error {
	held := calls[len(calls)-1]
	held.Error.Index = &held.Index
	return held.Error.WithRemediation("Tell your user that step %d waits for approval at %s. The steps before it are done; once it is, run those after it.", held.Index, held.Error.ApprovalURL)
}

// deliver makes the files of the last step the chain's own.
func deliver(work handler.Work, calls []Call) ChainReport {
	report := ChainReport{Steps: []ChainStep{}}
	var files []op.FileInfo
	for _, c := range calls {
		step := ChainStep{Index: c.Index, Operation: c.Operation, Status: c.Status, RequestID: c.RequestID, Warnings: c.Warnings}
		var made struct {
			op.FileInfo
			Result op.JobResult `json:"result"`
		}
		_ = json.Unmarshal(c.Data, &made) // data of another shape has no files
		if step.Warnings = append(step.Warnings, made.Result.Warnings...); c.Index == calls[len(calls)-1].Index {
			if step.Data, files = c.Data, append(files, made.Result.Files...); ids.Prefix(made.ID) == "file" {
				files = append(files, made.FileInfo)
			}
		}
		report.Steps = append(report.Steps, step)
	}
	work.Deliver(files)
	return report
}
