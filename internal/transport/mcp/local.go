package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// localFiles is what a server needs when its client shares this machine's
// files, and so names them by path.
type localFiles struct {
	root localfile.Root
	// folder is the root as the instructions name it.
	folder string
	// made maps the URI of each file that a call delivered to its op.FileInfo.
	made sync.Map
	runs runs
}

func (l *localFiles) instructions() string {
	return "- Wherever a file is asked for, give a path inside " + l.folder + ". Results are saved there too, or where output says, and replace nothing without force. " +
		"A tool can take the ids of stored files instead, and then stores its results. files_upload stores a file from its path."
}

// destination holds the arguments that say where a call's files go.
type destination struct {
	Output string `json:"output" is:"max=4096" doc:"The file to save to, or a folder ending in /."`
	Force  bool   `json:"force" doc:"Replace files that exist."`
}

// source holds the argument that stands for an operation's raw body.
type source struct {
	Path string `json:"path" is:"required,max=4096" doc:"The path of the file to send."`
}

// makesFiles reports whether the operation's answer may be saved as files.
func makesFiles(o *op.Operation) bool { return o.Kind == op.KindTool || o.Output == nil }

// localArgs returns the operation's arguments with those that paths add.
func localArgs(o *op.Operation) *schema.Field {
	switch {
	case makesFiles(o):
		return o.Args.With(schema.For[destination]().Fields...)
	case o.Body:
		args := o.Args.With(schema.For[source]().Fields...)
		if i := slices.Index(args.Names(), "name"); i >= 0 {
			args.Fields[i] = args.Fields[i].Clone()
			args.Fields[i].Required = false // the path has one
		}
		return args
	default:
		return o.Args
	}
}

// callLocal makes a call whose files may be on this machine.
func (s *server) callLocal(ctx context.Context, p *peer, o *op.Operation, call op.Call) reply {
	call.Origin = p.origin
	var result op.Result
	switch {
	case o.Body:
		result = s.upload(ctx, p, o, call)
	case makesFiles(o) || slices.ContainsFunc(o.Input.Fields, (*schema.Field).IsFile):
		result = s.process(ctx, p, o, call)
	default:
		var followed bool
		if result, followed = s.local.runs.follow(ctx, o, call); !followed {
			result = s.invoke(ctx, p, call)
		}
	}
	return s.render(ctx, p, o, result)
}

// split validates a call's arguments, and moves those that paths add into
// extra. It returns the rest, which it also leaves in the call.
func split[T any](o *op.Operation, call *op.Call, extra *T) (schema.Args, error) {
	args, problems, err := localArgs(o).Bind(call.Args, nil, schema.Lenient)
	if len(problems) > 0 {
		err = o.Invalid(problems[0], problems[1:]...)
	}
	if err == nil {
		err = schema.For[T]().Decode(args, extra)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range schema.For[T]().Names() {
		delete(args, name)
	}
	call.Args = args.JSON()
	return args, nil
}

// refused reports a fault in a call's paths, in the place of its parsing.
func (s *server) refused(ctx context.Context, p *peer, call op.Call, cause error) op.Result {
	call.Refusal = cause
	return s.invoke(ctx, p, call)
}

// upload calls an operation with a file as its raw body.
func (s *server) upload(ctx context.Context, p *peer, o *op.Operation, call op.Call) op.Result {
	var from source
	args, err := split(o, &call, &from)
	if err != nil {
		return s.refused(ctx, p, call, err)
	}
	file, err := s.local.openInput("path", from.Path)
	if err != nil {
		return s.refused(ctx, p, call, err)
	}
	defer file.Close()
	if o.Args.Lookup("name") != nil && args["name"] == nil {
		args["name"] = schema.Marshal(filepath.Base(from.Path))
	}
	call.Args, call.Body = args.JSON(), file
	return s.invoke(ctx, p, call)
}

// process calls an operation that reads or makes files.
func (s *server) process(ctx context.Context, p *peer, o *op.Operation, call op.Call) op.Result {
	var to destination
	args, err := split(o, &call, &to)
	stored := err == nil && takesStored(o, args)
	switch {
	case err != nil:
		return s.refused(ctx, p, call, err)
	case to.Output == "" && (stored || !o.Runs()):
		return s.invoke(ctx, p, call) // it has no business with this machine's files
	case stored:
		return s.refused(ctx, p, call, o.Invalid(fault.Field("output", "applies only when the inputs are paths")).
			WithRemediation("Leave out output, then save each stored result with files_download."))
	case call.ReadOnly && !o.Runs():
		return s.refused(ctx, p, call, o.Invalid(fault.Field("output", "writes a file, which call_read never does")).
			WithRemediation("Make the same call with call_write."))
	}
	work := func(ctx context.Context, progress func(op.JobState)) op.Result {
		call.Progress = progress
		return s.onPaths(ctx, p, o, call, to)
	}
	if !o.Runs() || call.ReadOnly {
		return work(ctx, call.Progress)
	}
	wait := patience(args, op.DefaultWaitSeconds)
	if !p.origin.Patterns.Allows(waitOperation) {
		wait = math.MaxInt64 // the client could not come back for the result
	}
	result, err := s.local.runs.start(ctx, keyOf(o, args, to), wait, call.Progress, work)
	if err != nil {
		return s.refused(ctx, p, call, err)
	}
	return result
}

// onPaths makes a call whose inputs are paths, and delivers its files.
func (s *server) onPaths(ctx context.Context, p *peer, o *op.Operation, call op.Call, to destination) op.Result {
	inputs := s.local.root.Inputs(o, &call)
	delivery, err := localfile.Destination{Root: s.local.root, Path: to.Output, Force: to.Force, Inputs: inputs}.Prepare()
	if err != nil {
		return s.refused(ctx, p, call, inArguments(err))
	}
	defer delivery.Close()
	if o.Runs() {
		call.Local = delivery.Local()
	}
	return s.deliver(ctx, p, o, delivery, s.invoke(ctx, p, call))
}

// takesStored reports whether a call has files, and names them all by id.
func takesStored(o *op.Operation, args schema.Args) bool {
	var refs []string
	_, err := op.MapFiles(o, args, func(_, ref string) (string, error) {
		refs = append(refs, ref)
		return ref, nil
	})
	return err == nil && len(refs) > 0 && !slices.ContainsFunc(refs, func(ref string) bool { return !ids.Valid(ref) || ids.Prefix(ref) != "file" })
}

// deliver moves a result's files to their destination, and says where they are.
func (s *server) deliver(ctx context.Context, p *peer, o *op.Operation, d *localfile.Delivery, result op.Result) op.Result {
	var files []op.FileInfo
	var err error
	if result.Stream != nil {
		var file op.FileInfo
		file, err = d.Stream(result.Stream)
		files, result.Answer = []op.FileInfo{file}, op.Answer{Data: schema.Marshal(file)}
	} else if result.Data, err = d.Job(result.Data); err == nil {
		var job op.JobState
		if json.Unmarshal(result.Data, &job) == nil && job.Result != nil {
			files = job.Result.Files
		}
	}
	if err != nil {
		return s.invoke(ctx, p, op.Call{Name: o.Name(), Refusal: inArguments(err)})
	}
	for _, file := range files {
		s.local.made.Store(pathURI(file.Path), file)
	}
	return result
}

// inArguments rewords a remedy that names a flag of the command line.
func inArguments(err error) error {
	if !errors.Is(err, fault.Conflict) {
		return err
	}
	e := fault.From(err)
	return e.WithRemediation("%s", strings.ReplaceAll(e.Remediation, "--force", `"force": true`))
}

func (l *localFiles) openInput(param, path string) (*os.File, error) {
	located, err := l.root.Input(param, path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(located)
	if err != nil {
		return nil, localfile.Unusable(param, path, err)
	}
	return file, nil
}

// open opens a file that a call delivered. No other is a resource: that would
// let a client read the root whatever its allow and deny patterns say.
func (l *localFiles) open(uri string) (*op.Stream, error) {
	made, ok := l.made.Load(uri)
	if !ok {
		return nil, fault.NoSuch("resource", uri)
	}
	info := made.(op.FileInfo)
	file, err := l.openInput("uri", info.Path)
	if err != nil {
		return nil, err
	}
	return &op.Stream{Name: info.Name, MIME: info.MIME, Size: -1, Content: file}, nil
}

func pathURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
