package op

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/schema"
)

// DefaultWaitSeconds is how long a run waits for its job unless told otherwise.
const DefaultWaitSeconds = 30

// Options control a call and are not part of its input. The pipeline acts on
// them, so no operation declares them.
type Options struct {
	IdempotencyKey string `json:"idempotency_key" is:"option,min=1,max=255" doc:"Unique text, which makes the call safe to repeat."`
	DryRun         bool   `json:"dry_run" is:"option" doc:"Check and preview, changing nothing."`
	WaitSeconds    int    `json:"wait_seconds" is:"option,min=0,max=300,default=30" doc:"How long to wait for the job before returning it unfinished."`
	TimeoutSeconds int    `json:"timeout_seconds" is:"option,min=1,max=604800" doc:"Stop the job after this long."`
	AttachTo       string `json:"attach_to" is:"option,max=100" doc:"The id of a record to attach the outputs to, but not the inputs."`
	OutputName     string `json:"output_name" is:"option,max=200" doc:"What to call the outputs. {name} stands for the name that each would have, and {n} for its number."`
}

var optionsByKind = map[Kind][]string{
	KindMutation: {"idempotency_key", "dry_run"},
	KindJob:      {"idempotency_key", "dry_run", "wait_seconds", "timeout_seconds"},
	KindTool:     {"idempotency_key", "wait_seconds", "timeout_seconds", "attach_to", "output_name"},
}

func optionsFor(o *Operation) []*schema.Field {
	if o.Access == Public || o.Access == Personal {
		return nil // a key belongs to an account within a workspace
	}
	var fields []*schema.Field
	for _, name := range optionsByKind[o.Kind] {
		fields = append(fields, schema.For[Options]().Lookup(name))
	}
	return fields
}

// reserved holds the names that only an option may have: the options above,
// those of record writes, and the command line's own flags.
var reserved = []string{
	"idempotency_key", "dry_run", "wait_seconds", "timeout_seconds", "attach_to", "output_name",
	"clear", "if_version", "params",
	"server", "token", "workspace", "data_dir", "database", "blobs", "json", "quiet",
	"output", "force", "timeout", "help",
}

// IsReserved reports whether only an option may have the name.
func IsReserved(name string) bool { return slices.Contains(reserved, name) }

// Commands lists the command line's first words that are not groups of operations, and
// that no kind or tool may take. The modules that check this cannot import the command
// line, so a test in cmd/bureau holds the list equal to it.
func Commands() []string {
	return strings.Fields("backup completion doctor help mcp restore search serve trace types undo version")
}
