package op

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// ToolHandler is the erased function of a tool, and what it needs to run.
type ToolHandler struct {
	// Engines must be installed. Optional ones are used when they are. The
	// sandbox lets the tool run no others.
	Engines, Optional []*engine.Engine
	// OneOf means that the input decides which of the Optional engines is needed,
	// and that the tool is of little use with none.
	OneOf bool
	// Manifest is what a tool that an operator has added is made of. It is nil for Bureau's own.
	Manifest []byte
	// Check says why a call cannot succeed on this machine, without reading its
	// files. It runs outside the sandbox; models is the folder of downloaded models.
	Check func(ctx context.Context, args schema.Args, models string) error
	// Run does the work, in the sandbox. Each file in args is a [File].
	// It returns the result's info, which is nil if there is nothing to tell.
	Run func(context.Context, *tool.Run, schema.Args) (json.RawMessage, error)
}

// Kind implements [Handler].
func (*ToolHandler) Kind() Kind { return KindTool }

// A Validator is a tool's input with rules that span its parameters. Validate
// is called before a job is queued, so files have only their Ref.
type Validator interface {
	Validate() error
}

// A ModelUser is a tool's input that decides which models the run needs.
// CheckModels is called before a job is queued, once the engines are found.
type ModelUser interface {
	CheckModels(ctx context.Context, folder string) error
}

// Tool declares an operation that processes files. The caller gets a job, and
// the function runs in the sandbox, where it can read its [File] parameters and
// write only through the [tool.Run]. In may be a [Validator] or a [ModelUser].
//
// The Info that the function returns becomes the job's result.info, unless it is
// the zero value, and its type describes that in OpenAPI and the reference.
//
// An error from the function discards its outputs; [tool.Each] is how some
// inputs fail while others succeed.
func Tool[In, Info any](spec Spec, fn func(context.Context, *tool.Run, In) (Info, error)) *Operation {
	spec.Scope = ToolsRun
	return Declare[In, JobState](spec, func(o *Operation) *ToolHandler {
		o.Info = schema.For[Info]()
		o.Tool = &ToolHandler{
			Check: func(ctx context.Context, args schema.Args, models string) error {
				return checkTool[In](ctx, o, args, models)
			},
			Run: func(ctx context.Context, r *tool.Run, args schema.Args) (json.RawMessage, error) {
				var in In
				if err := o.Input.Decode(args, &in); err != nil {
					return nil, err
				}
				info, err := fn(ctx, r, in)
				if err != nil || reflect.ValueOf(info).IsZero() {
					return nil, err
				}
				return schema.Marshal(info), nil
			},
		}
		return o.Tool
	})
}

func checkTool[In any](ctx context.Context, o *Operation, args schema.Args, models string) error {
	args, err := MapFiles(o, args, func(_, ref string) (File, error) { return File{Ref: ref}, nil })
	if err != nil {
		return err
	}
	var in In
	if err := o.Input.Decode(args, &in); err != nil {
		return err
	}
	if v, ok := any(&in).(Validator); ok {
		if err := v.Validate(); err != nil {
			return err
		}
	}
	if err := engine.Require(o.Tool.Engines...); err != nil {
		return err
	}
	if user, ok := any(&in).(ModelUser); ok {
		return user.CheckModels(ctx, models)
	}
	return nil
}

// Needs adds engines without which the tool cannot run, and returns o.
func (o *Operation) Needs(engines ...*engine.Engine) *Operation {
	o.Tool.Engines = append(o.Tool.Engines, engines...)
	return o
}

// MayUse adds engines that the tool runs when they are installed, or for some
// inputs only, and returns o.
func (o *Operation) MayUse(engines ...*engine.Engine) *Operation {
	o.Tool.Optional = append(o.Tool.Optional, engines...)
	return o
}

// NeedsOneOf adds engines among which the input decides, and returns o. The tool
// is listed as unavailable while none is installed, and a run names the one it lacks.
func (o *Operation) NeedsOneOf(engines ...*engine.Engine) *Operation {
	o.Tool.OneOf = true
	return o.MayUse(engines...)
}

// Label implements [tool.Input].
func (f File) Label() (ref, name string) { return f.Ref, f.Name }
