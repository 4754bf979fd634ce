package mcp

import (
	"context"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The default list is in a model's context for a whole conversation, so it
// never passes these.
const (
	maxListed      = 40
	maxListedBytes = 45_000
)

// The operations through which a model finds those that are not listed.
const (
	searchOperation   = "operations.list"
	describeOperation = "operations.get"
)

var signingOperations = []string{"files.upload_url", "files.download_url"}

// outwardModules are those whose writes can reach outside Bureau: by a request, by mail, or by steps that may do either.
var outwardModules = []op.Module{op.Webhooks, op.Mail, op.Automations}

// allToolsets is the toolset that holds every operation.
const allToolsets = "all"

// A tool is one entry of tools/list, with its size there.
type tool struct {
	*sdk.Tool
	bytes int
}

func newTool(name, description string, args *schema.Field, hints sdk.ToolAnnotations) tool {
	t := &sdk.Tool{Name: name, Description: description, InputSchema: schema.Marshal(typed(args)), Annotations: &hints}
	return tool{t, len(schema.Marshal(t)) + len(",")}
}

func (s *server) describeAll() map[string]tool {
	tools := map[string]tool{
		callRead: newTool(callRead,
			"Call any read-only operation by name, listed or not. Find it with operations_list, and its arguments with operations_get.",
			schema.For[wrapped](), sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}),
		callWrite: newTool(callWrite,
			"Call any operation that changes data or processes files by name, listed or not. Find it with operations_list, and its arguments with operations_get.",
			schema.For[wrapped](), sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)}),
	}
	for _, o := range s.Catalog.All() {
		tools[o.ID] = s.describe(o)
	}
	return tools
}

// toolOf describes an operation, afresh only if it is a workspace's own.
func (s *server) toolOf(o *op.Operation) tool {
	if s.Catalog.ByID(o.ID) == o {
		return s.tools()[o.ID]
	}
	return s.describe(o)
}

func (s *server) describe(o *op.Operation) tool {
	args, readOnly, destructive := o.Args, o.Kind == op.KindQuery, o.Destructive
	naming := " Name a stored file by its id (file_…)."
	if s.local != nil {
		args, naming = localArgs(o), " Name a file by its path."
		if makesFiles(o) { // it writes to the client's disk, and with force overwrites
			readOnly, destructive = false, true
		}
	}
	args = args.Clone()
	for i, field := range args.Fields {
		if field.IsFile() {
			args.Fields[i] = field.Clone()
			args.Fields[i].Doc += naming
		}
	}
	hints := sdk.ToolAnnotations{
		ReadOnlyHint:   readOnly,
		IdempotentHint: readOnly,
		OpenWorldHint:  new(!readOnly && (slices.Contains(outwardModules, o.Module) || o.Outward)),
	}
	if !readOnly {
		hints.DestructiveHint = &destructive
	}
	return newTool(o.Name(), s.Catalog.Reword(strings.TrimSpace(o.Summary+" "+o.Description), op.MCP), args, hints)
}

func (s *server) listTools(ctx context.Context, p *peer) (sdk.Result, error) {
	usable, failure := s.Invoker.List(ctx, p.origin)
	if failure != nil {
		return nil, protocolError(failure)
	}
	usable = slices.DeleteFunc(slices.Clone(usable), func(o *op.Operation) bool {
		return o.Body && s.local == nil // bytes can come only from a path
	})
	result := &sdk.ListToolsResult{Tools: []*sdk.Tool{}, Cacheable: private}
	for _, t := range s.choose(usable, p.toolsets) {
		result.Tools = append(result.Tools, t.Tool)
	}
	return result, nil
}

// choose returns what to list of the operations that the caller may use: the
// toolsets that it named, or else everything if that is small, or else the
// everyday ones. A list that leaves some out has the tools that reach them.
func (s *server) choose(usable []*op.Operation, toolsets []string) []tool {
	pick := func(wanted func(*op.Operation) bool) []tool {
		var tools []tool
		for _, o := range usable {
			if wanted(o) {
				tools = append(tools, s.toolOf(o))
			}
		}
		return tools
	}
	isFinder := func(o *op.Operation) bool { return o.ID == searchOperation || o.ID == describeOperation }
	everything := sync.OnceValue(func() []tool { return pick(func(*op.Operation) bool { return true }) })
	finders := pick(isFinder)
	searchable := len(finders) == 2
	if searchable {
		finders = append(finders, s.tools()[callRead], s.tools()[callWrite])
	}
	switch {
	case slices.Contains(toolsets, allToolsets):
		return everything()
	case len(toolsets) > 0:
		return append(finders, pick(func(o *op.Operation) bool {
			return !isFinder(o) && (slices.Contains(toolsets, o.Group()) || slices.Contains(toolsets, string(o.Module)))
		})...)
	case !searchable || len(usable) <= maxListed && len(withinBudget(everything())) == len(usable):
		return everything()
	default:
		return withinBudget(append(finders, pick(func(o *op.Operation) bool { return s.everyday(o) && !isFinder(o) })...))
	}
}

// everyday reports whether the default list has an operation. A client that can
// give paths has no use for signed URLs, nor always a server to send them to.
func (s *server) everyday(o *op.Operation) bool {
	return o.Everyday && (s.local == nil || !slices.Contains(signingOperations, o.ID))
}

// withinBudget returns as many of the first tools as a default list may hold.
func withinBudget(tools []tool) []tool {
	bytes := 0
	for i, t := range tools {
		if bytes += t.bytes; i == maxListed || bytes > maxListedBytes {
			return tools[:i]
		}
	}
	return tools
}

// readToolsets checks the names of toolsets, given alone or separated by
// commas. A toolset is a module, or the first half of an id.
func (c Config) readToolsets(ctx context.Context, from op.Origin, given []string) ([]string, error) {
	names := strings.FieldsFunc(strings.ToLower(strings.Join(given, ",")), func(r rune) bool { return r == ',' || r == ' ' })
	if checkToolsets(c.Catalog, names) == nil {
		return names, nil
	}
	catalog, failure := c.Invoker.CatalogOf(ctx, from) // only now, since it opens the store
	if failure != nil {
		return nil, failure
	}
	return names, checkToolsets(catalog, names)
}

func checkToolsets(catalog *op.Catalog, names []string) error {
	known := []string{allToolsets, string(op.Custom)}
	for _, o := range catalog.All() {
		if o.Offered(op.MCP) {
			known = append(known, string(o.Module), o.Group())
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			known = slices.Compact(slices.Sorted(slices.Values(known)))
			return fault.InvalidFields(schema.NotAllowed("toolsets", name, known, "must name only toolsets that exist"))
		}
	}
	return nil
}

// typed describes a field for a model. One that takes any value is called text, which
// is read leniently, so that it has a type. Limits that real use does not meet are
// left out: they would take a tenth of the list.
func typed(f *schema.Field) *schema.JSONSchema {
	if f.Max != nil && (f.Type == schema.String && *f.Max >= 100 || f.Type == schema.Array && *f.Max >= 20) {
		f = f.Clone()
		f.Max = nil
	}
	s := f.JSONSchemaWith(typed)
	if f.Type == schema.Any && f.Name != "" {
		s.Type = schema.String
	}
	return s
}
