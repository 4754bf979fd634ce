package toolapi

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool/own"
)

// Added describes a tool of an operator's own.
type Added struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	Program string `json:"program" doc:"Where its program is on this machine."`
}

// OwnOperations returns those by which an operator on the host manages the tools in a folder.
func OwnOperations(folder own.Folder) []*op.Operation {
	type input struct {
		Manifest string `json:"manifest" is:"required,max=4096" doc:"The path of a TOML file."`
	}
	type named struct {
		ID string `json:"id" is:"required,max=100" doc:"The tool's id."`
	}
	spec := func(verb, route, summary, example string) op.Spec {
		return op.Spec{ID: "tools." + verb, Route: route, Summary: summary, Example: example, Access: op.Operators, Only: []op.Interface{op.CLI}, Errors: []fault.Code{fault.NotFound}}
	}
	const manifest = `{"manifest": "word-count.toml"}`
	return []*op.Operation{
		handler.Query(spec("check", "GET /v1/own-tools/{manifest}", "Say what is wrong with the manifest of a tool of your own.", manifest),
			func(_ context.Context, r *handler.Request, in input) (Added, error) {
				o, err := readManifest(r, in.Manifest)
				return describeAdded(r, o), err
			}),
		handler.Mutation(spec("add", "POST /v1/own-tools/{manifest}", "Add a program as a tool, from its manifest. A server has it from its next start.", manifest),
			func(_ context.Context, tx *handler.Tx, in input) (Added, error) {
				o, err := readManifest(tx.Request, in.Manifest)
				return change(tx, "tool.added", o, err, folder.Add)
			}),
		handler.Mutation(spec("remove", "DELETE /v1/own-tools/{id}", "Remove a tool of your own.", `{"id": "text.count_words"}`),
			func(_ context.Context, tx *handler.Tx, in named) (Added, error) {
				o, err := tx.Catalog.ByID(in.ID), onHost(tx.Request)
				if !isAdded(o) {
					err = cmp.Or[error](err, fault.NoSuch("tool of your own", in.ID))
				}
				return change(tx, "tool.removed", o, err, folder.Remove)
			}),
	}
}

func isAdded(o *op.Operation) bool { return o != nil && o.Tool != nil && o.Tool.Manifest != nil }

func onHost(r *handler.Request) error {
	if r.Caller.Method == op.ByHost {
		return nil
	}
	return fault.Newf(fault.Forbidden, "Only an operator on the host manages tools.").WithRemediation("Run the command there, without a token.")
}

func readManifest(r *handler.Request, path string) (*op.Operation, error) {
	if err := onHost(r); err != nil {
		return nil, err
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.InvalidFields(fault.Field("manifest", "must be the path of a file that can be read"))
	}
	o, err := own.Declare(source)
	if err != nil {
		return nil, err
	}
	clashes := func(other *op.Operation) bool {
		return other.Group() == o.Group() && !isAdded(other) || other.Name() == o.Name() && other.ID != o.ID
	}
	if slices.ContainsFunc(r.Catalog.All(), clashes) || slices.Contains(op.Commands(), o.Group()) {
		return nil, fault.InvalidFields(fault.Field("id", "must begin with a category of your own, and %s is taken", o.Group()))
	}
	return o, nil
}

// describeAdded describes a tool, which may be nil, and warns if its program is missing.
func describeAdded(r *handler.Request, o *op.Operation) Added {
	if o == nil {
		return Added{}
	}
	program, err := o.Tool.Engines[0].Find()
	if err != nil {
		r.Warnf("Its program %s is not installed.", o.Tool.Engines[0].Name)
	}
	group, verb := o.Command()
	return Added{o.ID, "bureau " + group + " " + verb, program}
}

func change(tx *handler.Tx, event string, o *op.Operation, refusal error, apply func(*op.Operation) error) (Added, error) {
	if refusal != nil {
		return Added{}, refusal
	}
	added := describeAdded(tx.Request, o)
	if tx.Record(handler.Change{Type: event, SubjectID: o.ID, Guard: "tools.get", After: schema.Marshal(added)}); tx.Options.DryRun {
		return added, nil
	}
	return added, apply(o)
}
